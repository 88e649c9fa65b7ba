"""evolve diff cs@baseline cs@best"""

import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Compare two agents. Into a pipe or a file goes a patch for git apply, and no more."
    parser.epilog = f"example: {__doc__}"
    parser.add_argument("a", metavar="A", help="NAME@REV, or a folder")
    parser.add_argument("b", metavar="B", help="the same")
    parser.add_argument("--split", choices=("test", "validation", "train"), help="the runs to compare")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--words", action="store_true", help="print for reading, even into a pipe")
    form.add_argument("--patch", action="store_true", help="print the patch, and nothing on behaviour")
    form.add_argument("--json", action="store_true", help="print both as JSON")


def execute(arguments: Namespace) -> None:
    from evolve.report.changes import readable
    from evolve.report.difference import difference
    from evolve.report.machine import print_json
    from evolve.report.terminal import console, plain
    from evolve.report.text.changes import change_lines
    from evolve.report.text.diff import behaviour_lines
    from evolve.report.text.lines import write

    found = difference(arguments.a, arguments.b, arguments.split)
    on_screen = sys.stdout.isatty()
    if arguments.json:
        print_json(found)
    elif arguments.words or (on_screen and not arguments.patch):
        out = console()
        write(out, [*change_lines(readable(found.patch), out), *behaviour_lines(found, out.width)])
    else:
        sys.stdout.buffer.write((plain(found.patch) if on_screen else found.patch).encode())
        sys.stdout.flush()
        if not arguments.patch:
            aside = console(stderr=True)
            write(aside, behaviour_lines(found, aside.width))
