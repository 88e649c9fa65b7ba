"""Which paths of a repository a search may change."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence

from pathspec import GitIgnoreSpec

from evolve.errors import EvolveError


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Patterns start at the repository's top: `*` stays in one folder, `**` does not, and `!` takes back."""
    anchored = [re.sub(r"^(!?)(\./|/)?", r"\1/", pattern) for pattern in patterns]
    try:
        return GitIgnoreSpec.from_lines(anchored).match_file
    except ValueError as error:
        raise EvolveError(f"{error}; write patterns like src/*.py") from None


class Editable:
    """A file that the command names is taken for the evaluator, and no wildcard makes it editable."""

    def __init__(self, patterns: Sequence[str], command: str) -> None:
        self._matches = matcher(patterns)
        words = {posixpath.normpath(word) for word in re.split(r"""[\s;&|<>()='"]+|::""", command) if word}
        modules = [name.replace(".", "/") for name in re.findall(r"\s-m\s+([\w.]+)", command)]
        self.named = words | {module + ending for module in modules for ending in (".py", "/__main__.py")}
        self._spared = self.named - set(map(posixpath.normpath, patterns))

    def __call__(self, path: str) -> bool:
        return self._matches(path) and path not in self._spared

    def spares(self, path: str) -> bool:
        return path in self._spared and self._matches(path)
