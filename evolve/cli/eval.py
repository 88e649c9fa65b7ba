"""evolve eval baseline cs@best documents=more/ models=openai budget.usd=10"""

import re
from argparse import ArgumentParser, Namespace

from evolve.cli.options import add_overrides
from evolve.errors import EvolveError

_SETTING = re.compile(r"~[\w.]+$|[+~]*\w[\w.-]*=")


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s AGENT [AGENT ...] KEY=VALUE ... [--repeats N] [--json] [--config-dir DIR]"
    parser.epilog = f"An AGENT is NAME@REV, a folder, `baseline` or `cot`. Example: {__doc__}"
    add_overrides(parser)
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="runs on each document")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")


def execute(arguments: Namespace) -> None:
    from evolve.app.evaluate import evaluate
    from evolve.report.machine import print_json
    from evolve.report.scores import score_words
    from evolve.report.terminal import show, tell

    overrides = [each for each in arguments.overrides if _SETTING.match(each)]
    if not (agents := [each for each in arguments.overrides if each not in overrides]):
        raise EvolveError(f"name at least one agent, as in: {__doc__}")
    if arguments.repeats < 1:
        raise EvolveError("--repeats must be at least 1")
    scores = evaluate(agents, overrides, arguments.config_dir, arguments.repeats, tell)
    if arguments.json:
        print_json(scores)
    else:
        show(score_words(scores))
