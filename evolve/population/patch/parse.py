"""Read the sections and hunks out of a reply, leaving no changed line behind as prose."""

import re
from collections.abc import Mapping
from functools import cached_property

from evolve.population.patch.diff import (
    ADDED,
    BOM,
    CONTEXT,
    NO_FILE,
    REMOVED,
    Hunk,
    Line,
    PatchError,
    Section,
    quote,
)
from evolve.population.patch.fences import FENCE_ADVICE, Block, blocks
from evolve.population.patch.headers import caption, clean_path, git_header, read_detail, starts_section
from evolve.population.patch.search_replace import as_hunks

MAX_REPLY = 1_000_000  # characters
MAX_HUNKS = 500

_RANGES = re.compile(r"@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))? *(?:@@|$)")
_STRAY = re.compile(r"\+|-(\w|- |  |$)|<<<<<<< |[ \t>]++(@@|\+\+\+ )")  # but "- text" is a bullet
_DIVIDER = re.compile(r"\*\*\* (Begin Patch|End Patch|End of File)|diff -\w+ .*|Index: \S+|={60,}")
_FORMAT = (
    "Send one unified diff in a ```diff fence: '--- a/PATH', '+++ b/PATH', then hunks that start with '@@'."
)


def parse(reply: str, files: Mapping[str, str]) -> list[Section]:
    if len(reply) > MAX_REPLY:
        raise PatchError(f"The reply has {len(reply):,} characters; the limit is {MAX_REPLY:,}. Send less.")
    if "\0" in reply:
        raise PatchError("The reply contains a NUL character, which cannot be stored as text. Remove it.")
    reader = _Reader(files)
    for block in blocks(as_hunks(reply.removeprefix(BOM), files)):
        reader.read(block)
    if not reader.sections:
        raise PatchError(f"The reply holds no diff. {_FORMAT}")
    if reader.ends_short and not reply.endswith("\n"):
        raise PatchError(f"The reply looks cut off: it stops short of what its last '@@' promises. {_FORMAT}")
    return reader.sections


class _Reader:
    """Sorts lines into headers, hunks and prose. The files settle what a line's form leaves open."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = files
        self.sections: list[Section] = []
        self.section: Section | None = None
        self.hunk: Hunk | None = None
        self.hunks = 0
        self.caption: str | None = None  # a path that stood alone on the last line of prose
        self.ends_short = False

    @cached_property
    def file_lines(self) -> set[str]:
        return {line.strip() for text in self.files.values() for line in text.split("\n")} - {""}

    def read(self, block: Block) -> None:
        fenced, hunks_before = block.label is not None, self.hunks
        language, _, title = (block.label or "").replace(":", " ").partition(" ")
        named = self.caption = caption(title, self.files) or self.caption
        is_diff = language.lower() in ("diff", "patch", "udiff")
        if fenced and not block.lines and not is_diff and (self.hunks or named):
            # It may be a file's own fence that has ended the diff early, or stand for an empty file.
            raise PatchError(f"The reply has an empty fenced block. {FENCE_ADVICE}")
        for line, following in zip(block.lines, [*block.lines[1:], ""], strict=False):
            if self._read_header(line, following):
                continue
            if line.startswith("@@"):
                self._open_hunk(line)
            elif self.hunk and (fenced or not self._starts_prose(self.hunk, line, following)):
                _append(self.hunk, line)
            elif self._starts_hunk(line, following, is_diff):
                _append(self._open_hunk(""), line)
            else:
                self._read_prose(line)
        if fenced and named and self.hunks == hunks_before and not self.section:
            self._check_is_quotation(block, named)
        self.ends_short = not fenced and self.hunk is not None and _stops_short(self.hunk)
        self._close_hunk()
        if fenced or (self.section and self.section.hunks):
            self.section = None
        if fenced:
            self.caption = None

    def _check_is_quotation(self, block: Block, path: str) -> None:
        """New text under a file's name is a change, and would be lost."""
        if any(line.strip() not in self.file_lines for line in block.lines if line.strip()):
            raise PatchError(f"The block for {quote(path)} is not a diff. {_FORMAT}")

    def _read_header(self, line: str, following: str) -> bool:
        if line.startswith(("--- ", "+++ ")) and self._is_path_line(line, following):
            side = "source" if line[0] == "-" else "target"
            if self.section is None or starts_section(self.section, side, line[4:]):
                self.section = self._open_section(Section())
            if getattr(self.section, side) != NO_FILE and not self.section.renames:
                setattr(self.section, side, clean_path(line[4:]))
            return True
        if section := git_header(line):
            self._open_section(section)
            return True
        if _DIVIDER.fullmatch(line.rstrip()) and line.strip() not in self.file_lines:
            self._close_hunk()
            return True
        return not self.hunk and read_detail(self.section, line)

    def _is_path_line(self, line: str, following: str) -> bool:
        """'--- x' also removes the line '-- x', and '+++ x' also adds the line '++ x'."""
        paired = line[0] == "-" and following.startswith("+++ ")
        if self.hunk is None:
            return paired or line[0] == "+" or following.startswith("@@")
        if line[1:].strip() in self.file_lines:
            return False
        return paired or (following.startswith("@@") and caption(line[4:], self.files) is not None)

    def _starts_hunk(self, line: str, following: str, is_diff: bool) -> bool:
        """Whether a hunk starts here although its '@@' is missing."""
        if not line or (following.startswith("@@") and line[0] not in "+-"):
            return False
        under_header = self.section is not None and not self.section.hunks
        return (is_diff and under_header) or (line[0] in "+- " and (is_diff or under_header))

    def _starts_prose(self, hunk: Hunk, line: str, following: str) -> bool:
        """Outside a fence, unmarked text ends a hunk, unless it may be a line that lost its marker."""
        if not hunk.lines or hunk.lines[-1].kind != CONTEXT:
            return False
        if hunk.lines[-1].text.strip() or _lacks_additions(hunk):
            return False
        if following.startswith(CONTEXT) and following.strip() in self.file_lines:
            return False
        return line == "---" or (line[:1] not in "+- \\" and line.strip() not in self.file_lines)

    def _read_prose(self, line: str) -> None:
        self._close_hunk()
        if not line.strip():
            return
        if (line[0] == REMOVED and line[1:].strip() in self.file_lines) or _STRAY.match(line):
            raise PatchError(
                f"The line {quote(line)} looks like a change but is outside every hunk. {_FORMAT} "
                f"Start each line of a hunk with ' ', '+' or '-'. {FENCE_ADVICE}"
            )
        self.caption = caption(line, self.files)
        if self.caption and self.section and self.section.hunks:
            self.section = None

    def _open_section(self, section: Section) -> Section:
        self._close_hunk()
        self.sections.append(section)
        if len(self.sections) > MAX_HUNKS:
            raise PatchError(f"The diff has over {MAX_HUNKS} file headers, which is the limit. Send less.")
        self.section, self.caption = section, None
        return section

    def _open_hunk(self, header: str) -> Hunk:
        self._close_hunk()
        self.hunks += 1
        if self.hunks > MAX_HUNKS:
            raise PatchError(f"The diff has over {MAX_HUNKS} hunks, which is the limit. Send less.")
        section = self.section or self._open_section(Section(self.caption, self.caption))
        self.hunk = Hunk(self.hunks)
        if ranges := _RANGES.match(header):
            self.hunk.start = int(ranges[1]) - 1
            self.hunk.counts = int(ranges[2] or 1), int(ranges[3] or 1)
        section.hunks.append(self.hunk)
        return self.hunk

    def _close_hunk(self) -> None:
        hunk, self.hunk = self.hunk, None
        if hunk is None:
            return
        if hunk.counts != (len(hunk.old), len(hunk.new)):
            while hunk.lines and not hunk.lines[-1].written:  # spacing, not context
                hunk.lines.pop()
        if not hunk.lines:
            raise PatchError(f"Hunk {hunk.number} is empty, as if cut off. Send the whole diff again.")


def _append(hunk: Hunk, line: str) -> None:
    if line.lower().startswith("\\ no newline"):
        hunk.lines[-1:] = [last._replace(unterminated=True) for last in hunk.lines[-1:]]
    elif line.startswith((ADDED, REMOVED, CONTEXT)):
        hunk.lines.append(Line(line[0], line[1:], line))
    else:
        hunk.lines.append(Line(CONTEXT, line, line))


def _stops_short(hunk: Hunk) -> bool:
    ends_in_change = bool(hunk.lines) and hunk.lines[-1].kind != CONTEXT and not hunk.lines[-1].unterminated
    return ends_in_change and hunk.counts is not None and len(hunk.new) < hunk.counts[1]


def _lacks_additions(hunk: Hunk) -> bool:
    return hunk.counts is not None and hunk.counts[1] - hunk.counts[0] > len(hunk.new) - len(hunk.old)
