"""Refuses a new file that the evaluator would load in place of a module or a header that it uses."""

import re
import sys
import tarfile
from collections.abc import Iterable, Set
from pathlib import Path, PurePosixPath

from evolve.population.patch import PatchError

_MODULES = (".py", ".pyc", ".so")
_SOURCES = (".py", ".c", ".cc", ".cpp", ".cu", ".h", ".hpp", ".cuh")
_LOADED_UNASKED = {"sitecustomize", "usercustomize", "conftest"}
_IMPORT = re.compile(r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))")
_INCLUDE = re.compile(r"""(?m)^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)""")


class Shadowing:
    def __init__(self, snapshot: Path, editable: Set[str], named: Set[str], installed: Iterable[str]) -> None:
        """`named` are the paths in the command, and `installed` the top-level modules of its Python."""
        self._editable, self._fixed = editable, set[PurePosixPath]()
        self._modules = {*sys.stdlib_module_names, *installed}
        self._headers = set[str]()
        with tarfile.open(snapshot) as archive:
            for member in archive:
                if member.isfile() and member.name not in editable:
                    self._fixed.add(PurePosixPath(member.name))
                    if member.name.endswith(_SOURCES) and (file := archive.extractfile(member)):
                        self._note_imports(file.read().decode("utf-8-sig", errors="replace"))
        paths = {*self._fixed, *map(PurePosixPath, editable)}
        self._fixed_folders = {
            folder for path in self._fixed if path.suffix == ".py" for folder in path.parents
        }
        # Python looks for top-level modules beside a script, and may be told to in any folder but a package.
        scripts = {path.parent for path in paths if str(path) in named and path.suffix == ".py"}
        packages = {path.parent for path in paths if path.name == "__init__.py"}
        self._packages = packages - {*scripts, PurePosixPath("."), PurePosixPath("src")}
        self._own = {_module(PurePosixPath(name)) for name in editable if name.endswith(".py")}

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._editable and self._shadows(PurePosixPath(name)):
                raise PatchError(
                    f"{name} could be loaded in place of code that the evaluator uses. Give it another name."
                )

    def _shadows(self, path: PurePosixPath) -> bool:
        if "node_modules" in path.parts or any(path.match(header) for header in self._headers):
            return True
        if path.suffix not in _MODULES or (module := _module(path)) in self._own:
            return False
        if module in self._fixed_folders or module.parent / f"{module.name}.py" in self._fixed:
            return True
        if module.name in _LOADED_UNASKED:
            return True
        is_own_package = any(module in each.parents for each in self._own)
        return module.name in self._modules and module.parent not in self._packages and not is_own_package

    def _note_imports(self, source: str) -> None:
        self._headers.update(filter(lambda header: header.strip("./"), _INCLUDE.findall(source)))
        for package, listed in _IMPORT.findall(source):
            self._modules.update(re.findall(r"(?:^|,)\s*(\w+)", package or listed))


def _module(path: PurePosixPath) -> PurePosixPath:
    """As Python names it: `a/b.py`, `a/b.abi3.so` and `a/b/__init__.py` are all `a/b`."""
    stem = path.name.partition(".")[0]
    return path.parent if stem == "__init__" else path.parent / stem
