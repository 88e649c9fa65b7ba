"""evolve run documents=papers/ models=openai budget.usd=20"""

from argparse import ArgumentParser, Namespace

from evolve.cli.options import add_overrides
from evolve.errors import EvolveError


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    add_overrides(parser)


def execute(arguments: Namespace) -> None:
    from evolve.app.compose import compose
    from evolve.app.run import run
    from evolve.report.closing import closing_words
    from evolve.report.progress import TerminalWatcher
    from evolve.report.terminal import console

    summary = run(compose(arguments.overrides, arguments.config_dir), TerminalWatcher())
    out = console()
    for piece in closing_words(summary):
        out.print(piece, soft_wrap=isinstance(piece, str))
    if summary.trouble:
        raise EvolveError(summary.trouble)
