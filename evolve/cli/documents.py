"""evolve documents papers/ reader.text_key=body"""

import os
import re
import sys
from argparse import ArgumentParser, Namespace

from evolve.cli.options import add_overrides

_SETTING = re.compile(r"[+~]*[\w.]+=.*", re.DOTALL)


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH ... [KEY=VALUE ...] [--json] [--config-dir DIR]"
    parser.epilog = f"A PATH is a file, a folder or a glob. Example: {__doc__}"
    add_overrides(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON array")


def execute(arguments: Namespace) -> None:
    from evolve.app.compose import compose
    from evolve.app.documents import survey
    from evolve.report.machine import print_json
    from evolve.report.terminal import plain

    settings = [
        each for each in arguments.overrides if _SETTING.fullmatch(each) and not os.path.lexists(each)
    ]
    paths = [each for each in arguments.overrides if each not in settings]
    config = compose(settings, arguments.config_dir)
    listed, notes = survey(config.model_copy(update={"documents": [*paths, *config.documents]}))
    if arguments.json:
        print_json(listed)
    else:
        width = min(max(len(each.id) for each in listed), 50)
        print(f"{'id':{width}}  {'split':10}  {'length':>9}      title")
        for each in listed:
            cut = "cut" if each.cut else ""
            title = (
                f"(near-duplicate of {each.near_duplicate_of})" if each.near_duplicate_of else each.title[:80]
            )
            print(plain(f"{each.id:{width}}  {each.split or '-':10}  {each.length:9,} {cut:3}  {title}"))
    for note in notes:
        print(plain(note), file=sys.stderr)
