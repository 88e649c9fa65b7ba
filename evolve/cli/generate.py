"""evolve generate agent=cs@best documents=more/ models=openai budget.usd=50"""

import shlex
from argparse import ArgumentParser, Namespace

from evolve.cli.options import add_overrides
from evolve.errors import EvolveError


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}; add generate.pilot=true to try 20 documents first"
    add_overrides(parser)


def execute(arguments: Namespace) -> None:
    from evolve.app.compose import compose
    from evolve.app.generate import DEFAULTS, generate
    from evolve.report.generating import dataset_words, watch
    from evolve.report.terminal import show, tell

    summary = generate(compose([*DEFAULTS, *arguments.overrides], arguments.config_dir), watch)
    if summary.skipped:
        tell(f"Skipped {summary.skipped_summary}")
    show(dataset_words(summary))
    if not summary.finished_documents:
        raise EvolveError(f"{summary.stopped} ran out before one document was finished: raise it")
    if 2 * summary.documents.get("unresolved", 0) >= summary.finished_documents:
        raise EvolveError(f"half of the documents or more are unresolved: {next(iter(summary.unresolved))}")
    if not summary.examples:
        raise EvolveError(f"no example was made; see why with evolve show {shlex.quote(summary.path)} --runs")
