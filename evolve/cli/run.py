"""evolve run documents=papers/ models=openai budget.usd=20"""

import shlex
from argparse import ArgumentParser, Namespace

from evolve.cli.options import add_overrides
from evolve.errors import EvolveError


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    add_overrides(parser)
    parser.add_argument(
        "-m",
        "--multirun",
        action="store_true",
        help="sweep over values such as seed=0,1,2; budget.usd then caps all jobs together",
    )


def execute(arguments: Namespace) -> None:
    (_sweep if arguments.multirun else _search)(arguments)


def _search(arguments: Namespace) -> None:
    from evolve.app.compose import compose
    from evolve.app.run import run
    from evolve.report.progress import TerminalWatcher
    from evolve.report.terminal import show
    from evolve.report.text.summary import summary_words

    summary = run(compose(arguments.overrides, arguments.config_dir), TerminalWatcher())
    show(summary_words(summary))
    if summary.trouble:
        raise EvolveError(summary.trouble)


def _sweep(arguments: Namespace) -> None:
    from evolve.report.terminal import show
    from evolve.sweep.compare import compare
    from evolve.sweep.launch import run_sweep
    from evolve.sweep.text import ranking_words

    sweep, failures = run_sweep(arguments.overrides, arguments.config_dir)
    show([*ranking_words(compare(sweep)), f"\nNext: evolve report {shlex.quote(str(sweep))}"])
    if failures:
        name, cause = next(iter(failures.items()))
        others = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
        raise EvolveError(f"the job {name}{others} failed: {cause}")
