"""Brings git's refs into line with the journal, and never overwrites what a person did."""

import git

from evolve.journal import Journal
from evolve.population.repository import Repository

MAIN, BEST, BASELINE = "refs/heads/main", "refs/heads/best", "refs/tags/baseline"
_ABSENT = git.Object.NULL_HEX_SHA


def publish_refs(repository: Repository, journal: Journal, *, restore: bool = False) -> list[str]:
    """Move refs by compare-and-swap. Returns those left alone because of someone's own work."""
    due = list(journal.refs) if restore else journal.refs.unpublished()
    if not due:
        return []
    actual, branch = repository.ref_targets(), repository.current_branch
    moves, settled, left = [], [], []
    for name, target, published in due:
        now = actual.get(name)
        if now != target:
            # A new repository needs its files. One whose branch was deleted has them still.
            checked_out = name == branch and (now or not actual)
            if now not in (published, None) or (checked_out and not _check_out(repository, now, target)):
                left.append(name)
                continue
            moves.append(f"update {name} {target or _ABSENT} {now or _ABSENT}\n")
        settled.append(name)
    try:
        repository.git("update-ref", "--stdin", given="".join(moves))  # GitPython's refs cannot compare
    except git.GitCommandError:  # someone else holds a lock or moved a ref just now; try again later
        return [ref.name for ref in due]
    with journal.transaction():
        journal.refs.mark_published(settled)
    return left


def _check_out(repository: Repository, old: str | None, new: str | None) -> bool:
    """Git refuses if that would lose an uncommitted change."""
    if new is None:
        return False
    try:
        repository.git("update-index", "-q", "--refresh")
        repository.git("read-tree", "-m", "-u", *filter(None, [old, new]))
    except git.GitCommandError:
        return False
    return True
