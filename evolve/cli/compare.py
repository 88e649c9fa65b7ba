"""evolve compare temperature --csv table.csv --plot plot.png"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evolve.errors import EvolveError

_PLOTS = (".png", ".svg", ".pdf")


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    parser.add_argument("sweep", metavar="SWEEP", help="a sweep's name or path")
    parser.add_argument("--json", action="store_true", help="print every setting and job as JSON")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write the table, one row for each setting")
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"write a plot: {', '.join(_PLOTS)}")


def execute(arguments: Namespace) -> None:
    from evolve.report.machine import print_json
    from evolve.report.terminal import show
    from evolve.sweep.compare import compare
    from evolve.sweep.jobs import find_sweep
    from evolve.sweep.text import ranking_words, write_csv

    if arguments.plot and arguments.plot.suffix.lower() not in _PLOTS:
        raise EvolveError(f"--plot needs a file name that ends in {' or '.join(_PLOTS)}")
    ranking = compare(find_sweep(arguments.sweep))
    if arguments.csv:
        write_csv(ranking, arguments.csv)
    if arguments.plot:
        from evolve.sweep.figure import figure

        figure(ranking).savefig(arguments.plot, dpi=150)
    if arguments.json:
        print_json(ranking)
    else:
        show(ranking_words(ranking))
