"""evolve log cs"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    parser.add_argument("population", help="its name, or its path")
    parser.add_argument("--json", action="store_true", help="print every mutant and edit as JSON")


def execute(arguments: Namespace) -> None:
    from evolve.population.folder import find_population
    from evolve.report.lineage import nodes
    from evolve.report.machine import print_json
    from evolve.report.reading import read
    from evolve.report.status import status_of
    from evolve.report.terminal import console
    from evolve.report.text.lines import write
    from evolve.report.text.log import log_lines

    with read(find_population(arguments.population)) as reading:
        reading.require_search(begun=False)
        state, known = status_of(reading), nodes(reading)
        if arguments.json:
            print_json({**reading.labels, **vars(state), "lineage": list(known.values())})
        else:
            out = console()
            write(out, log_lines(reading, state, known, out))
