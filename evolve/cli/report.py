"""evolve report cs"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    parser.add_argument("name", help="of a search, a data set or a sweep; or its path")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: NAME-report.html")
    form.add_argument("--json", action="store_true", help="print the report's numbers instead")


def execute(arguments: Namespace) -> None:
    from evolve.cli.subjects import data_of, find_subject, page_of
    from evolve.report.html.page import save
    from evolve.report.machine import print_json
    from evolve.report.terminal import plain

    subject = find_subject(arguments.name)
    if arguments.json:
        print_json(data_of(subject))
    else:
        output = (arguments.output or Path(f"{subject.resolve().name}-report.html")).expanduser()
        save(page_of(subject), output)
        print(plain(f"Wrote {output}"))
