"""Brings git's refs into line with the journal, and never overwrites what a person did."""

import git

from evolve.journal import Journal
from evolve.population.repository import Repository

MAIN, BEST, BASELINE = "refs/heads/main", "refs/heads/best", "refs/tags/baseline"
_ABSENT = "0" * 40


class Refs:
    def __init__(self, repository: Repository, journal: Journal) -> None:
        self._repository, self._journal = repository, journal

    def set(self, name: str, target: str | None) -> None:
        """Note where a ref belongs; None removes it. `publish` tells git."""
        self._journal.db.execute(
            "INSERT INTO refs VALUES (?, ?, NULL) ON CONFLICT DO UPDATE SET target = excluded.target",
            (name, target),
        )

    def target(self, name: str) -> str:
        return str(self._journal.value("SELECT target FROM refs WHERE name = ?", name))

    def publish(self, *, restore: bool = False) -> list[str]:
        """Move refs by compare-and-swap. Returns those left alone because of someone's own work."""
        due = self._journal.rows("SELECT * FROM refs WHERE ? OR target IS NOT published", restore)
        if not due:
            return []
        listing = self._repository.git("for-each-ref", "--format=%(HEAD)%(refname) %(objectname)")
        actual = dict(line[1:].split() for line in listing.splitlines())
        head = next((line[1:].split()[0] for line in listing.splitlines() if line[0] == "*"), None)
        moves, settled, left = [], [], []
        for name, target, published in due:
            now = actual.get(name)
            if now != target:
                checked_out = name == (head or (None if actual else MAIN))
                if now not in (published, None) or (checked_out and not self._check_out(now, target)):
                    left.append(name)
                    continue
                moves.append(f"update {name} {target or _ABSENT} {now or _ABSENT}\n")
            settled.append((name,))
        try:
            self._repository.git("update-ref", "--stdin", given="".join(moves))
        except git.GitCommandError:  # someone else holds a lock or moved a ref just now; try again later
            return [name for name, *_ in due]
        with self._journal.transaction():
            self._journal.db.executemany("UPDATE refs SET published = target WHERE name = ?", settled)
        return left

    def _check_out(self, old: str | None, new: str | None) -> bool:
        """Git refuses if that would lose an uncommitted change."""
        if new is None:
            return False
        try:
            self._repository.git("update-index", "-q", "--refresh")
            self._repository.git("read-tree", "-m", "-u", *filter(None, [old, new]))
        except git.GitCommandError:
            return False
        return True
