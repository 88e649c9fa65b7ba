"""Real diffs of known edits, damaged as models damage them, must give the known result."""

import difflib
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from unidiff import PatchSet

from evolve.population.patch import PatchError, apply_diff, check_change

seeded = settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
randoms = st.randoms(use_true_random=True)

MARKDOWN = ["- rule {}", "+ plus {}", "  - nested {}", "# Title {}", "-- dash {}", "++ {}", "@@ {}", "é\f {}"]
MARKDOWN += ["A long paragraph {}. " + "More words. " * 30, "--- a/{}.md", "diff --git a/{} b/x"]
FURNITURE = ["", "", "---", "```", "```json", "~~~", "  ```", "- same", "same", "same "]
PYTHON = [" " * depth + text for depth in (0, 4, 8) for text in ("x = {}", "if y == {}:", "return {}")]


def edit(rng, shapes, repeats=()):
    """A file's lines before and after. Lines made from `shapes` are unique; `repeats` are not."""
    numbers = iter(range(100, 1000))

    def lines(count):
        return [rng.choice([*shapes, *repeats]).format(next(numbers)) for _ in range(count)]

    before = lines(rng.randint(1, 40))
    after = list(before)
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(after))
        after[at : at + rng.randint(0, 2)] = lines(rng.randint(0, 3))
    assume(after and after != before)
    return before, after


def text(lines, ending="\n"):
    return "".join(line + ending for line in lines)


def hunks(before, after, context=3):
    return list(difflib.unified_diff(before, after, n=context, lineterm=""))[2:]


def fenced(lines, header=("--- a/f.md", "+++ b/f.md")):
    return f"Here is my change.\n\n```diff\n{text([*header, *lines])}```\n\n- It helps.\n- It is small."


def renumbered(rng, diff):
    def header():
        a, b, c, d = (rng.randint(0, 60) for _ in range(4))
        return rng.choice(["@@", "@@ ... @@", f"@@ -{a},{b} +{c},{d} @@", f"@@ -{a} +{c} @@ def f():"])

    return [header() if line.startswith("@@") else line for line in diff]


def is_ambiguous(before, diff):
    """Judged apart from the applier: whether some hunk's old lines stand in more than one place."""
    bare = [line.strip() for line in before]
    for hunk in PatchSet(text(["--- a/f", "+++ b/f", *diff]))[0]:
        old = text(line.value.strip() for line in hunk.source_lines()).strip("\n").split("\n")
        if old == [""] or sum(bare[at : at + len(old)] == old for at in range(len(bare))) != 1:
            return True
    return False


@seeded
@given(randoms, st.sampled_from(["\n", "\r\n"]), st.integers(1, 3))
def test_a_correct_diff_applies_however_repetitive_the_file(rng, ending, context):
    before, after = edit(rng, rng.choice([MARKDOWN, []]), FURNITURE)
    reply = fenced(hunks(before, after, context))
    assert apply_diff({"f.md": text(before, ending)}, reply) == {"f.md": text(after, ending)}


@seeded
@given(randoms, st.booleans(), st.booleans())
def test_final_newlines_follow_the_markers(rng, old_ends, new_ends):
    old, new = (
        [line + "\n" for line in lines[:-1]] + [lines[-1] + "\n" * ends]
        for lines, ends in zip(edit(rng, MARKDOWN), (old_ends, new_ends), strict=True)
    )
    diff = difflib.unified_diff(old, new, "a/f.md", "b/f.md")
    reply = "".join(line if line[-1] == "\n" else line + "\n\\ No newline at end of file\n" for line in diff)
    assert apply_diff({"f.md": "".join(old)}, reply) == {"f.md": "".join(new)}


HEADERS = [
    (),
    ("--- f.md", "+++ f.md"),
    ("+++ b/f.md",),
    ("--- a/f.md",),
    ("diff --git a/f.md b/f.md",),
    ("diff --git a/f.md b/f.md", "index 12ab..34cd 100644", "--- a/f.md", "+++ b/f.md"),
    ("--- ./f.md\t2025-01-01 10:00:00", "+++ ./f.md\t2025-01-02 10:00:00"),
    ("--- a/agent/f.md", "+++ b/agent/f.md"),
    ("--- f.md.orig", "+++ f.md"),
    ("*** Update File: f.md",),
]


@seeded
@given(randoms, st.sampled_from(HEADERS))
def test_a_damaged_diff_is_refused_only_if_ambiguous(rng, header):
    before, after = edit(rng, MARKDOWN, FURNITURE[:7])
    diff = hunks(before, after)
    ambiguous = is_ambiguous(before, diff)
    damaged = [re.sub("^@@.*", "@@", line) for line in diff] if ambiguous else renumbered(rng, diff)
    damaged = [
        line + "  " if line[0] in " -" and line.strip() and rng.random() < 0.2 else line for line in damaged
    ]
    damaged = ["" if line == " " else line for line in damaged]
    reply = rng.choice([fenced(damaged, header), text([*header, *damaged])])
    files = {"f.md": text(before), "other.md": "unrelated\n"}
    with suppress(*[PatchError] * ambiguous):
        assert apply_diff(files, reply.replace("\n", rng.choice(["\n", "\r\n"]))) == files | {
            "f.md": text(after)
        }


@seeded
@given(randoms)
def test_context_that_lost_its_marker_never_moves_added_code(rng):
    before, after = edit(rng, PYTHON)
    diff = [line.removeprefix(" ") if rng.random() < 0.7 else line for line in hunks(before, after)]
    assert apply_diff({"f.md": text(before)}, fenced(renumbered(rng, diff))) == {"f.md": text(after)}


@seeded
@given(randoms)
def test_markdown_context_that_lost_its_marker_is_right_or_refused(rng):
    before, after = edit(rng, MARKDOWN[:4], FURNITURE[:5])
    diff = [line.removeprefix(" ") if rng.random() < 0.3 else line for line in hunks(before, after)]
    with suppress(PatchError):
        assert apply_diff({"f.md": text(before)}, fenced(diff)) == {"f.md": text(after)}


REINDENTS = [
    lambda code: code[4:],
    lambda code: "    " + code,
    lambda code: code.replace("    ", "  "),
    lambda code: code.replace("    ", "\t"),
]


@seeded
@given(randoms, st.sampled_from(REINDENTS))
def test_reindented_code_lands_at_its_true_depth(rng, reindent):
    before, after = edit(rng, ["    " + shape for shape in PYTHON])
    diff = hunks(before, after)
    unquoted_depth = any(
        {len(re.match(" *", line.value)[0]) for line in hunk if line.is_added}
        - {len(re.match(" *", line.value)[0]) for line in hunk.source_lines()}
        for hunk in PatchSet(text(["--- a/f", "+++ b/f", *diff]))[0]
    )
    damaged = [line if line[0] == "@" else line[0] + reindent(line[1:]) for line in diff]
    with suppress(*[PatchError] * unquoted_depth):
        assert apply_diff({"f.md": text(before)}, fenced(damaged)) == {"f.md": text(after)}


@seeded
@given(randoms, st.sampled_from(REINDENTS))
def test_reindented_context_around_true_changes_is_right_or_refused(rng, reindent):
    before, after = edit(rng, ["    " + shape for shape in PYTHON])
    diff = hunks(before, after)
    assume(all("\n-" in hunk for hunk in text(diff).split("@@ -")[1:]))  # else nothing shows the damage
    damaged = [" " + reindent(line[1:]) if line[0] == " " else line for line in diff]
    with suppress(PatchError):
        assert apply_diff({"f.md": text(before)}, fenced(damaged)) == {"f.md": text(after)}


@seeded
@given(randoms)
def test_a_reply_cut_inside_its_fence_is_refused(rng):
    before, after = edit(rng, MARKDOWN, FURNITURE)
    reply = fenced(hunks(before, after))
    with pytest.raises(PatchError):
        apply_diff({"f.md": text(before)}, reply[: rng.randint(0, reply.rindex("```") + 2)])


FRAGMENTS = [
    "```diff",
    "```",
    "@@",
    "@@ -0,0 +1 @@",
    "@@ -2 +2 @@",
    "--- a/f.md",
    "+++ b/f.md",
    "+++ b/new.md",
]
FRAGMENTS += [
    "--- /dev/null",
    "+++ /dev/null",
    "diff --git a/f.md b/g.md",
    "rename to g.md",
    "new file mode 1",
]
FRAGMENTS += [
    "+++ b/../x",
    '+++ "b/\\377"',
    "--- ",
    "+++ ",
    "\\ No newline",
    "*** Add File: e",
    "f.md",
    "<diff>",
]
FRAGMENTS += [marker + line for marker in ("", " ", "+", "-") for line in ("", "a", "\tb", " b", "\ufeffa")]
FRAGMENTS += ["+\ud800", "+\r", "-\xa0a", "- a", "-  b"]


@seeded
@given(randoms, st.text())
def test_any_reply_gives_a_sound_result_or_a_patch_error(rng, noise):
    files = {"f.md": "\ufeffa\r\n\n\tb\n b", "e": ""}
    for _ in range(50):
        start = rng.choice([[], ["--- a/f.md", "+++ b/f.md", "@@"], ["--- e", "+++ e", "@@"]])
        reply = text(start + rng.choices([*FRAGMENTS, noise], k=rng.randint(0, 6)))
        try:
            after = apply_diff(files, reply)
        except PatchError:
            continue
        check_change(files, after)
        assert files == {"f.md": "\ufeffa\r\n\n\tb\n b", "e": ""}
