"""The command line: parse, call, print. A command's module is imported only when it is the one run."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from evolve.errors import EvolveError, Interrupted
from evolve.journal import StorageError

# Each is a module here with `add_arguments(parser)` and `execute(arguments)`.
COMMANDS = {
    "run": "evolve an agent; the same command again continues the run",
    "generate": "make a data set with an agent",
    "export": "write a data set out for training",
    "log": "show a population's lineage",
    "show": "show one revision: its note, diff, evidence and trajectories",
    "diff": "compare two agents, in text and in behaviour",
    "eval": "score agents on new documents or models",
    "report": "write an HTML report of a search, a data set or a sweep",
    "compare": "rank the settings of a sweep",
    "documents": "list documents as they are read",
    "init": "copy the baseline agent and a starter config, for editing",
}


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000, 20, 20)  # by default it takes a tenth of the CPU with many calls in flight
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    listing = "\n".join(f"  {name:<10} {purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="evolve",
        description="Evolve the agent that writes your training data.",
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND")
    parser.add_argument("rest", nargs=argparse.REMAINDER, help="see evolve COMMAND --help")
    chosen = parser.parse_args(list(sys.argv[1:] if argv is None else argv) or ["--help"])
    try:
        module = import_module(f"evolve.cli.{chosen.command}")
        own = argparse.ArgumentParser(prog=f"evolve {chosen.command}", description=COMMANDS[chosen.command])
        module.add_arguments(own)
        module.execute(own.parse_intermixed_args(chosen.rest))
    except BrokenPipeError:  # piped into head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Interrupted as stop:
        return _fail(str(stop), 128 + stop.signal)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except EvolveError as error:
        return _fail(str(error))
    except (OSError, StorageError) as error:
        return _fail(f"{error}. Finished work is kept: put that right, and repeat the command")
    return 0


def _fail(message: str, status: int = 1) -> int:
    from evolve.models.secrets import redact
    from evolve.report.terminal import plain

    print(f"evolve: {plain(redact(message))}", file=sys.stderr)
    return status
