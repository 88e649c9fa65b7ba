"""evolve init my-project domain=legal"""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evolve.errors import EvolveError


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"example: {__doc__}"
    parser.add_argument("words", nargs="*", metavar="[FOLDER] [domain=NAME]", help="default: . domain=cs")


def execute(arguments: Namespace) -> None:
    from evolve.app.compose import compose
    from evolve.app.init import init

    domains = [word.removeprefix("domain=") for word in arguments.words if word.startswith("domain=")]
    folders = [word for word in arguments.words if not word.startswith("domain=")]
    if folders[1:] or any("=" in word for word in folders):
        raise EvolveError("init takes a folder and domain=NAME; other settings go in the file that it writes")
    folder, domain = Path(*folders), (domains or ["cs"])[-1]
    init(folder, compose([f"domain={domain}"]), domain)
    print(f"Edit {folder / 'agent'} and {folder / 'conf/experiment/mine.yaml'}, then:")
    conf = shlex.quote(str(folder / "conf"))
    print(f"evolve run --config-dir {conf} experiment=mine documents=PAPERS models=openai")
