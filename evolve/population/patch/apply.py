"""Decide which file each section is about, and apply all of them or none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import PurePosixPath

from evolve.population.patch.checks import check_change
from evolve.population.patch.diff import ADDED, NO_FILE, Hunk, PatchError, Section, quote
from evolve.population.patch.edit import edited
from evolve.population.patch.headers import existing, plain_paths
from evolve.population.patch.locate import File, Scaffold, without_blank_edges
from evolve.population.patch.parse import parse


@dataclass
class _Change:
    """A section with its paths settled. NO_FILE as source creates, and as target deletes."""

    source: str
    target: str
    hunks: list[Hunk] = field(default_factory=list)


def apply_diff(files: Mapping[str, str], reply: str) -> dict[str, str]:
    """The files after the diff in a model's reply. Raises PatchError rather than guess."""
    changes = _merged(_changes(parse(reply, files), files))
    sources = {change.source for change in changes}
    after = dict(files)
    for path in sources - {change.target for change in changes}:
        after.pop(path, None)
    for change in changes:
        if change.target != change.source and change.target in files and change.target not in sources:
            raise PatchError(
                f"{change.target} already exists. To change it, name it in both headers and quote its lines."
            )
        text = _created(change) if change.source == NO_FILE else _changed(change, files[change.source])
        if change.target != NO_FILE:
            after[change.target] = text
    check_change(files, after)
    return after


def _changed(change: _Change, text: str) -> str:
    result = edited(File(change.source, text), change.hunks)
    if change.target == NO_FILE and change.hunks and result.strip():
        raise PatchError(
            f"{change.source} is deleted, but its hunks leave {quote(result.strip())}. "
            f"To delete it, send the two header lines alone; to keep it, use '+++ b/{change.source}'."
        )
    return result


def _created(change: _Change) -> str:
    lines = [line for hunk in change.hunks for line in without_blank_edges(hunk).lines]
    for line in lines:
        if line.kind != ADDED and line.written.strip():
            raise PatchError(f"{change.target} is new, so start every line with '+': {quote(line.written)}.")
    return edited(File(change.target, ""), [Hunk(1, lines=[line._replace(kind=ADDED) for line in lines])])


def _changes(sections: list[Section], files: Mapping[str, str]) -> Iterator[_Change]:
    scaffold = Scaffold(files)
    misnamed, created = None, None
    for section in sections:
        if not (section.source or section.target):
            for hunk in section.hunks:
                path = scaffold.home(hunk)
                yield _Change(path, path, [hunk])
            continue
        source, target = plain_paths(section, files)
        if _names_the_result(section, source, target, sections, files):
            target = source
        change = _resolved(section, source, target, files)
        if change.source not in (source, target, NO_FILE):
            misnamed = f"{source} is really {change.source}"
        if change.target not in (change.source, NO_FILE):
            created = change.target
        if misnamed and created:
            raise PatchError(f"{misnamed}, so it is unclear where {created} belongs. Give exact paths.")
        yield change


def _names_the_result(
    section: Section, source: str, target: str, sections: list[Section], files: Mapping[str, str]
) -> bool:
    """Whether '+++' only labels the new version, as calc_fixed.py does, and no new file is meant."""
    if (
        section.renames
        or NO_FILE in (source, target)
        or existing(target, files)
        or not existing(source, files)
    ):
        return False
    if any(other.source == section.source and other.target != section.target for other in sections):
        return False
    # A new file would be of no use unless something named it.
    written = [line.text for other in sections for hunk in other.hunks for line in hunk.new]
    return not _mentions("\n".join([*files.values(), *written]), PurePosixPath(target), PurePosixPath(source))


def _mentions(text: str, path: PurePosixPath, other: PurePosixPath) -> bool:
    """By the shortest name that tells it from the other path: in full, imported, or as a quoted stem."""
    if path.name == other.name:
        return str(path) in text or ".".join(path.with_suffix("").parts) in text
    name, stem = re.escape(path.name), re.escape(path.stem)
    by_stem = rf"""(?:import|from) [\w., ]{{0,200}}\b{stem}\b|["'/]{stem}["']"""
    return bool(
        re.search(rf"(?<![\w.-]){name}\b", text) or (path.stem != other.stem and re.search(by_stem, text))
    )


def _resolved(section: Section, source: str, target: str, files: Mapping[str, str]) -> _Change:
    change = _Change(source, target, section.hunks)
    if not (section.hunks or section.renames or target == NO_FILE or section.may_be_empty):
        raise PatchError(f"{target} has a header but no hunk, as if cut off. Send the whole diff again.")
    if source == NO_FILE:
        return change
    if target == NO_FILE or section.renames:
        if source not in files:
            raise _no_such_file(source, files)
        return change
    old, new = existing(source, files), existing(target, files)
    if old and old != new:
        raise PatchError(
            f"The header names both {source} and {target}. Name one file twice, or to rename it add "
            "'diff --git', 'rename from' and 'rename to' lines."
        )
    path = old or new
    if path and (path in (source, target) or any(hunk.old for hunk in section.hunks)):
        return _Change(path, path, section.hunks)
    starts_from_nothing = all(not hunk.old and hunk.start == -1 for hunk in section.hunks)  # '@@ -0,0'
    if not path and starts_from_nothing:
        return replace(change, source=NO_FILE)
    raise _no_such_file(target, files)


def _no_such_file(path: str, files: Mapping[str, str]) -> PatchError:
    closest = ", ".join(get_close_matches(path, files, n=5, cutoff=0))
    return PatchError(
        f"There is no file {path}; the closest are: {closest}. To create it, use '--- /dev/null'."
    )


def _merged(changes: Iterator[_Change]) -> list[_Change]:
    """One change for each file, since a reply may come back to a file that it has left."""
    merged: dict[tuple[str, str], _Change] = {}
    claimed: set[tuple[str, str]] = set()
    for change in changes:
        key = change.source, change.target
        if key in merged and NO_FILE not in key:
            merged[key].hunks += change.hunks
            continue
        for side, path in (("source", change.source), ("target", change.target)):
            if path != NO_FILE and (side, path) in claimed:
                raise PatchError(f"{path} has two headers that conflict. Send one section for each file.")
            claimed.add((side, path))
        merged[key] = change
    return list(merged.values())
