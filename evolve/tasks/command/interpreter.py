"""Finds the Python that the user's shell would run, which is often installed in the home folder."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

_WHERE = "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')"


@dataclass(frozen=True)
class Interpreter:
    programs: Path  # goes first on the PATH, ahead of shims such as pyenv's
    folders: list[Path]  # all that it needs


def find_interpreter() -> Interpreter:
    program = shutil.which("python") or shutil.which("python3") or sys.executable
    answer = subprocess.run([program, "-I", "-c", _WHERE], capture_output=True).stdout
    lines = os.fsdecode(answer).splitlines() or [sys.executable, sys.prefix, sys.base_prefix]
    executable, *prefixes = map(Path, lines)
    prefixes += [executable.resolve().parents[1]]
    if executable.is_symlink():  # a virtual environment may reach its Python through a linked folder
        prefixes += [(executable.parent / executable.readlink()).parents[1]]
    folders = []
    for prefix in dict.fromkeys(prefixes):
        # A prefix such as ~/.local holds much else, and only conda keeps what it needs all over its own.
        parts = (
            ["."] if (prefix / "conda-meta").is_dir() else ["bin", "lib", "lib64", "include", "pyvenv.cfg"]
        )
        folders += [prefix / part for part in parts if (prefix / part).exists()]
    return Interpreter(executable.parent, folders)
