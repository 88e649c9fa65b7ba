"""Finds the Python that the user's shell would run, which is often installed in the home folder."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_WHERE = "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')"
_MODULES = "import pkgutil; print(*(module.name for module in pkgutil.iter_modules()))"
_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")


@dataclass(frozen=True)
class Interpreter:
    search_path: str  # it comes ahead of shims such as pyenv's; evolve's own Python comes last
    folders: list[Path]  # all that the two need


def find_interpreter() -> Interpreter:
    own = [sys.executable, sys.prefix, sys.base_prefix]
    users = _ask(_WHERE).splitlines() or own
    search_path = (Path(users[0]).parent, os.environ.get("PATH", os.defpath), Path(own[0]).parent)
    folders = [*_folders(*map(Path, users)), *_folders(*map(Path, own))]
    return Interpreter(os.pathsep.join(map(str, search_path)), folders)


def installed_modules() -> list[str]:
    return _ask(_MODULES).split()


def _ask(code: str) -> str:
    program = shutil.which("python") or shutil.which("python3") or sys.executable
    return os.fsdecode(subprocess.run([program, "-I", "-c", code], capture_output=True).stdout)


def _folders(executable: Path, *prefixes: Path) -> Iterator[Path]:
    prefixes += (executable.resolve().parent.parent,)
    if executable.is_symlink():  # a virtual environment may reach its Python through a linked folder
        prefixes += ((executable.parent / executable.readlink()).parent.parent,)
    for prefix in prefixes:
        # A prefix such as ~/.local holds much else, and only conda keeps what it needs all over its own.
        parts = ["."] if (prefix / "conda-meta").is_dir() else _PARTS
        yield from (prefix / part for part in parts if (prefix / part).exists())
