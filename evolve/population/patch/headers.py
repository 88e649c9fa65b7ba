"""File headers: the ways they are written, and which file each one means."""

import codecs
import re
from collections.abc import Mapping

from evolve.population.patch.checks import MAX_PATH_BYTES, check_path
from evolve.population.patch.diff import NO_FILE, PatchError, Section, quote

_LONGEST_HEADER = 10 * MAX_PATH_BYTES  # two paths, every byte escaped
_GIT = re.compile(r'diff --git ("?a/.+?|\S+) ("?b/.+|\S+)')
_VERB = re.compile(r"\*\*\* (Update|Add|Delete) File: (.+)")
_MOVE = re.compile(r"(?:rename (from|to)|\*\*\* Move to:) (.+)")
_UNSUPPORTED = re.compile(
    r"(?:(?:new file|deleted file|old|new) mode|index \S+) 1[26]0000"
    r"|(?:old|new) mode \d|copy from |GIT binary patch|Binary files .* differ$"
)
_NOTE = re.compile(
    r"\t.*| \d{4}-\d\d-\d\d[ T]\d\d:.*| \((?:new|old|original|modified|updated|deleted)[ \w]*\)$"
)
_GIT_QUOTED = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*)"')
_CAPTION = re.compile(r"(?:(?:new )?file(?:name)?|path|index|in)[*: ]+|", re.IGNORECASE)


def clean_path(written: str) -> str:
    """A header's path without its quotes, timestamp or note."""
    path = _NOTE.sub("", written.strip()[:_LONGEST_HEADER]).strip()
    if quoted := _GIT_QUOTED.fullmatch(path):
        unescaped = codecs.decode(quoted[1].encode(errors="replace"), "unicode_escape")
        return unescaped.encode("latin-1").decode(errors="surrogateescape")
    path = path.strip("`'")
    return NO_FILE if path in ("dev/null", "a/dev/null", "b/dev/null") else path


def caption(line: str, files: Mapping[str, str]) -> str | None:
    """The path in a line that holds nothing else, such as '**File: `prompts/judge.md`**'."""
    text = _CAPTION.sub("", line[:_LONGEST_HEADER].strip("#*`: "), count=1).strip("*`: ")
    looks_like_path = re.fullmatch(r"[\w./-]*\w\.[a-z]\w*", text[: MAX_PATH_BYTES + 1])
    return text if looks_like_path or text in files else None


def git_header(line: str) -> Section | None:
    """The section that a 'diff --git' or '*** Update File:' line opens."""
    if git := _GIT.fullmatch(line[:_LONGEST_HEADER].rstrip()):
        return Section(clean_path(git[1]), clean_path(git[2]))
    if verb := _VERB.fullmatch(line):
        path = clean_path(verb[2])
        return Section(NO_FILE if verb[1] == "Add" else path, NO_FILE if verb[1] == "Delete" else path)
    return None


def starts_section(section: Section, side: str, written: str) -> bool:
    """Whether a '---' or '+++' line is about another file than the header so far."""
    if section.hunks:
        return True
    if side == "target" and section.target is None:
        return False
    path = _unprefixed(clean_path(written))
    named = {_unprefixed(name) for name in (section.source, section.target) if name}
    if path == NO_FILE:
        return side == "source" and section.target == NO_FILE
    return path not in named


def read_detail(section: Section | None, line: str) -> bool:
    """Take in one of git's extended header lines. False if the line is something else."""
    if _UNSUPPORTED.match(line):
        raise PatchError(
            f"{quote(line)}: links, file modes, copies and binary files are not allowed. Change text only."
        )
    if section is None or section.hunks:
        return False
    if move := _MOVE.fullmatch(line):
        section.renames = True
        if move[1] == "from":
            section.source = "a/" + clean_path(move[2])
        else:
            section.target = "b/" + clean_path(move[2])
    elif line.startswith("new file mode"):
        section.source, section.may_be_empty = NO_FILE, True
    elif line.startswith("deleted file mode"):
        section.target = NO_FILE
    else:
        return line.startswith(("index ", "similarity index ", "dissimilarity index "))
    return True


def plain_paths(section: Section, files: Mapping[str, str]) -> tuple[str, str]:
    """The section's two paths, checked, and without git's a/ and b/ unless those are real folders."""
    source, target = section.source or section.target or "", section.target or section.source or ""
    git_style = source.startswith(("a/", NO_FILE)) and target.startswith(("b/", NO_FILE))
    if not (source in files and (not git_style or _unprefixed(source) not in files)):
        source, target = _unprefixed(source), _unprefixed(target)
    if source == target == NO_FILE:
        raise PatchError("A header names only /dev/null. Name the file on its '---' or '+++' line.")
    for path in (source, target):
        if path != NO_FILE:
            check_path(path)
    return source, target


def _unprefixed(path: str) -> str:
    return re.sub(r"^(?:[ab]/)?(?:\./)?", "", path)


def existing(path: str, files: Mapping[str, str]) -> str | None:
    """The one file that a path means, though it may have too many leading folders or too few."""
    if path in files:
        return path
    alike = [name for name in files if name.endswith("/" + path) or path.endswith("/" + name)]
    return alike[0] if len(alike) == 1 else None
