"""evolve show cs@best"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    parser.add_argument(
        "revision", metavar="NAME[@REV]", help="REV is a name from evolve log, or any git revision"
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--runs", action="store_true", help="list its runs; without @REV, the population's")
    instead.add_argument("--run", type=int, metavar="N", help="read one run's trajectory")
    instead.add_argument("--to", type=Path, metavar="FOLDER", help="write its files to a new folder")
    parser.add_argument("--json", action="store_true", help="print JSON")


def execute(arguments: Namespace) -> None:
    from evolve.population.folder import find_population
    from evolve.report.machine import print_json
    from evolve.report.reading import read
    from evolve.report.revision import account, revision_of, runs_named, split_name
    from evolve.report.scaffolds import write_scaffold
    from evolve.report.terminal import console
    from evolve.report.text.lines import remarks, write
    from evolve.report.text.show import account_lines, listing_lines, trajectory_lines
    from evolve.report.trajectories import trajectory

    out, name = console(), arguments.revision
    with read(find_population(split_name(name)[0])) as reading:
        if arguments.run is not None:
            whole = trajectory(reading, arguments.run)
            data, lines = vars(whole), trajectory_lines(whole)
        elif arguments.runs:
            runs = runs_named(reading, name)
            data, lines = {"runs": runs}, listing_lines(runs)
        elif arguments.to:
            agent = revision_of(reading, name).scaffold()
            write_scaffold(agent, arguments.to.expanduser())
            data = {"folder": arguments.to, "files": sorted(agent.files)}
            lines = iter([f"Wrote {len(agent.files)} files to {arguments.to}."])
        else:
            told = account(revision_of(reading, name))
            data, lines = vars(told), account_lines(told, out)
        if arguments.json:
            print_json({**reading.labels, **data})
        else:
            write(out, [*remarks(reading.simulated, reading.lower_is_better), *lines])
