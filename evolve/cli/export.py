"""evolve export cs-data --format trl"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    parser.add_argument("name", metavar="NAME", help="a data set's name or path")
    parser.add_argument(
        "--format",
        choices=("jsonl", "parquet", "trl", "trl-sft", "verl"),
        default="jsonl",
        help="trl is for GRPO (default: jsonl)",
    )
    parser.add_argument("--to", type=Path, metavar="FOLDER", help="default: exports/NAME-FORMAT")
    parser.add_argument("--json", action="store_true", help="print what was written as JSON")


def execute(arguments: Namespace) -> None:
    from evolve.app.export import export
    from evolve.population.folder import find_population
    from evolve.report.machine import print_json
    from evolve.report.tables import counted
    from evolve.report.terminal import SIMULATED, plain

    folder = find_population(arguments.name)
    destination = arguments.to or Path("exports", f"{folder.path.resolve().name}-{arguments.format}")
    written = export(folder, arguments.format, destination.expanduser())
    if arguments.json:
        print_json(written)
        return
    if written.simulated:
        print(SIMULATED)
    print(plain(f"Wrote {counted(written.examples)} examples and a data card to {written.path}"))
