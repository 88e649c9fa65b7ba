"""The diff applier, case by case: what it copes with, and what it says when it refuses."""

import difflib
import os
import random
import subprocess
import textwrap
from contextlib import suppress

import pytest

from evolve.population.patch import PatchError, apply_diff, check_change, check_path
from evolve.population.patch.checks import MAX_GROWTH, MAX_NEW_FILES, MAX_SIZE
from evolve.population.patch.parse import MAX_HUNKS, MAX_REPLY

PROMPT = "# Rules\n\n- Be brief.\n- Cite the paper.\n\n```json\n{}\n```\n+ Extra\nThe end.\n"
AGENT = "class Agent:\n    def run(self):\n        if ready:\n            go()\n        return 1\n"
FILES = {"prompts/ask.md": PROMPT, "agent.py": AGENT}
ASK = "--- a/prompts/ask.md\n+++ b/prompts/ask.md\n"
CODE = "--- a/agent.py\n+++ b/agent.py\n"
CHANGE = "-- Be brief.\n+- Be exact.\n"
HUNK = "@@\n" + CHANGE


def fence(diff):
    return f"```diff\n{diff}```\n"


def swap(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


SWAP = swap("- Be brief.\n", "- Be exact.\n")


@pytest.mark.parametrize(
    "reply",
    [
        HUNK,
        fence(CHANGE),
        ASK + CHANGE,
        f"Sure.\n\n{ASK}{HUNK}\nThat should do it.\n- It is short.\n",
        f"{ASK}{HUNK}\n---\n\nThat should do it.",
        f"**File: `prompts/ask.md`**\n{fence(HUNK)}",
        f"It fails here:\n```python\ngo()\n```\nSo:\n~~~\n{ASK}{HUNK}~~~",
        f"````diff\n{ASK}{HUNK} - Cite the paper.\n\n```json\n{{}}\n```\n````",
        "1. Change this:\n" + textwrap.indent(fence(ASK + HUNK), "   "),
        "Change this:\n\n" + textwrap.indent(ASK + HUNK, "    "),
        f"agent.py:\n```python\ngo()\n```\nis fine.\n{fence(ASK + HUNK)}",
        fence(f"diff -u old new\n{ASK}{HUNK}diff -u old new\n{CODE}@@\n class Agent:\n"),
        f"<diff>\n{ASK}{HUNK}</diff>",
        f"*** Begin Patch\n*** Update File: prompts/ask.md\n{HUNK}*** End Patch",
        f"--- ask.md (original)\n+++ ask.md (modified)\n{HUNK}",
        f"{ASK}@@\n- - Be brief.\n+ - Be exact.\n - Cite the paper.\n",
        f"{ASK}@@ -{'9' * 5000},1 +1,1 @@\n{CHANGE}",
        f"{ASK}@@\n\n{CHANGE} \n",
        f"--- prompts/ask.md\n+++ prompts/ask_fixed.md\n{HUNK}",
        f"--- prompts/ask.md\n+++ prompts/ask.md.new\n{HUNK}",
        f"--- ask.md\n+++ fixed/ask.md\n{HUNK}",
        f"{ASK}@@\n # Rules\n{CHANGE} - Cite the paper.\n ```json\n",
        f"{ASK}{HUNK}@@\n ## Another section\n of another file\n",
        f"No change to agent.py:\n{fence('')}{fence(ASK + HUNK)}",
        f"```\n```\n{fence(ASK + HUNK)}agent.py\n{fence('')}",
        f"prompts/ask.md\n{SWAP}That is all.",
        f"prompts/ask.md\n```markdown\n{SWAP}```\n".replace("\n", "\r\n"),
        fence(f"prompts/ask.md\n{SWAP}"),
        "```\n" + swap(PROMPT, PROMPT.replace("brief", "exact")) + "```",
    ],
    ids=lambda reply: repr(reply[:30]),
)
def test_the_ways_that_models_wrap_a_diff(reply):
    assert apply_diff(FILES, reply) == FILES | {"prompts/ask.md": PROMPT.replace("brief", "exact")}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("I would make it more exact.", "holds no diff"),
        (f"```diff\n{ASK}{HUNK}", "cut off"),
        (f"{ASK}{HUNK}@@ -9,1 +9,1 @@\n", "cut off"),
        (f"{ASK}{HUNK}{CODE}", "cut off"),
        (f"{ASK}@@ -3,2 +3,4 @@\n-- Be brief.\n+- Be ex", "cut off"),
        (f"{ASK}@@\n-- Be brief.\n+- Be brief.\n", "leaves every file as it was"),
        (f"{ASK}@@ -3,0 +4 @@\n+- New.\n", "nothing shows where"),
        (f"{ASK}{HUNK}{HUNK}", "hunks 1 and 2 both change line 3"),
        (f"{ASK}@@\n- Be brief.\n+- New.\n", "' - Be brief.' keeps it and '-- Be brief.' removes it"),
        (f"{ASK}@@\n-Cite the\n+Quote the\n", "only part of line 4"),
        (f"{ASK}@@\n+ Extra\n-The end.\n", "already a line of the file"),
        (f"{ASK}@@\n+ Extra\n+New.\n The end.\n", "already a line of the file"),
        (
            f"{CODE}@@\n-    def run(self):\n+    def go(self):\n+            x\n             if ready:\n",
            "unclear",
        ),
        (f"{ASK}{HUNK}and the rest of that line\n", "where line 4 has"),
        (f"{ASK}{HUNK}\nAlso:\n+- Lost.\n", "outside every hunk"),
        (fence(f"{ASK}{HUNK} - Cite the paper.\n\n```\n-{{}}\n```\n"), "needs its marker"),
        (fence(f"{ASK}{HUNK}\n```\n-{{}}\n```\n The end.\n"), "outside every hunk"),
        (f"{ASK}{HUNK} - Cite the paper.\nNo marker.\n ```json\n", "'No marker.'"),
        (f"{ASK}{HUNK}\nAlso:\n" + textwrap.indent(fence(f"{CODE}@@\n+x\n"), "  "), "outside every hunk"),
        (fence("--- /dev/null\n+++ b/new.md\nx\n+y\n"), "start every line with"),
        ("--- a/ask.md\n+++ b/ask.md\n@@ -0,0 +1 @@\n+x\n", "There is no file ask.md"),
        (f"{fence(ASK + HUNK)}\nnew.md:\n```markdown\nHello\n```\n", "'new.md' is not a diff"),
        (f"{ASK}{HUNK}{CODE}@@\n-nowhere\n+x\n", "agent.py, hunk 2: nothing in the file resembles"),
        (f"agent.py\n{fence(HUNK)}", "agent.py, hunk 1"),
        (f"--- a/agnet.py\n+++ b/agnet.py\n{HUNK}", "closest are: agent.py"),
        (f"--- a/agent.py\n+++ b/prompts/ask.md\n{HUNK}", "names both"),
        ("--- /dev/null\n+++ b/agent.py\n@@\n+x\n", "already exists"),
        (fence("--- /dev/null\n+++ b/new.md\n@@\n+x\ny\n"), "start every line with"),
        ("--- a/agent.py\n+++ /dev/null\n@@\n-class Agent:\n", "its hunks leave"),
        (
            f"--- x/prompts/ask.md\n+++ x/prompts/ask.md\n{HUNK}--- /dev/null\n+++ x/n\n@@\n+n\n",
            "unclear where",
        ),
        (f"--- a/../prompts/ask.md\n+++ b/../prompts/ask.md\n{HUNK}", "'..' part"),
        ("--- /dev/null\n+++ b/.git/hooks/pre-commit\n@@\n+x\n", "reaches into .git"),
        ("diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@\n+agent.py\n", "links"),
        (f"{CODE}@@\n if ready:\n go()\n+stop()\n return 1\n", "depth of the added lines is unclear"),
        (f"{CODE}@@\n return 1\n+        log()\n", "depth of the added lines is unclear"),
        (f"{CODE}@@\n   def run(self):\n+  def f():\n+      x\n", "depth of the added lines is unclear"),
        (f"{fence(ASK + HUNK)}-\n", "outside every hunk"),
        (f"{ASK}{HUNK}+\0\n", "NUL"),
        (f"--- prompts/ask.md\n+++ prompts/b.md\n{HUNK}{CODE}@@\n+B = 'b.md'\n class Agent:\n", "names both"),
        ("--- agent.py\n+++ base.py\n@@\n+import base\n class Agent:\n", "names both"),
        (f"{ASK}@@\n # Rules\n+New.\n - Be brief.\n", "where line"),
        (f"{ASK}@@\n-# Rules\n{CHANGE}", "where line"),
        (f"{ASK}{HUNK}@@\n + Extra\n The finish.\n", "hunk 2"),
        (fence(f"{ASK}{HUNK}@@\nA line without its marker.\n"), "hunk 2"),
        (f"{ASK}{HUNK} - Cite the paper.\nA line without its marker.\n", "where line 5"),
        (f"{ASK}@@ -3,3 +3,4 @@\n{CHANGE} - Cite the paper.\n\nA line without its marker.\n", "where line 6"),
        (f"{fence(ASK + HUNK)}empty.py\n```python\n```\n", "empty fenced block"),
        (SWAP[:-20], "cut off"),
        (swap("- Be brief.\n", "Title\n=======\n"), "2 lines of"),
        (f"agent.py\n{SWAP}", "agent.py, hunk 1"),
        ("agent.py\n" + swap("", "x = 1\n"), "nothing shows where"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_refusal_names_its_cause(reply, message):
    with pytest.raises(PatchError) as refusal:
        apply_diff(FILES, reply)
    assert message in str(refusal.value)


def test_search_and_replace_blocks_edit_several_files_and_create_one():
    reply = f"prompts/ask.md\n{SWAP}" + swap("The end.\n", "") + "\nagent.py\n"
    reply += (
        swap("            go()\n", "            go()\n            stop()\n")
        + "new.md\n"
        + swap("", "Hello\n")
    )
    assert apply_diff(FILES, reply) == {
        "prompts/ask.md": PROMPT.replace("brief", "exact").removesuffix("The end.\n"),
        "agent.py": AGENT.replace("go()\n", "go()\n            stop()\n"),
        "new.md": "Hello\n",
    }


def test_skipped_blank_lines_are_forgiven_only_where_the_hunk_fits_once():
    hunk = "@@\n a\n-b\n+c\n d\n"
    assert apply_diff({"f": "a\n\n\nb\n\nd\n"}, hunk) == {"f": "a\n\n\nc\n\nd\n"}
    with pytest.raises(PatchError):
        apply_diff({"f": "a\n\nb\nd\na\nb\n\nd\n"}, hunk)


def test_a_diff_without_its_blank_context_is_never_applied_wrongly():
    rng, applied = random.Random(0), 0
    for _ in range(500):
        old = [rng.choice([f"line {number}\n", f"line {number}\n", "\n"]) for number in range(12)]
        at = rng.randrange(12)
        new = [*old[:at], *["new\n"] * rng.randrange(3), *old[at + rng.randrange(3) :]]
        diff = [line for line in difflib.unified_diff(old, new, "f", "f") if line != " \n"]
        # An addition at the edge of a hunk reads as a sound diff, and no one could tell.
        if diff and diff[3][0] == diff[-1][0] == " ":
            with suppress(PatchError):
                assert apply_diff({"f": "".join(old)}, "".join(diff)) == {"f": "".join(new)}
                applied += 1
    assert applied > 100


def test_a_misquote_is_shown_beside_the_real_lines():
    with pytest.raises(PatchError) as refusal:
        apply_diff(FILES, f"{ASK}@@\n - Be brief.\n-- Cite the article.\n+- Quote it.\n")
    message = str(refusal.value)
    assert (
        "prompts/ask.md, hunk 1: it has '- Cite the article.' where line 4 has '- Cite the paper.'" in message
    )
    assert "    3 |- Be brief.\n    4 |- Cite the paper.\n" in message


@pytest.mark.parametrize(
    ("before", "hunk", "after"),
    [
        ("a\r\nb\nc\r\n", "-c\n+d\n", "a\r\nb\nd\r\n"),
        ("a\r\nb", " b\n+c\n", "a\r\nb\r\nc"),
        ("a\nb", "-a\n+c\n", "c\nb"),
        ("a\nb", "-b\n", "a\n"),
        ("\ufeffa\nb\n", "-a\n+c\n", "\ufeffc\nb\n"),
        ("a  \nb\n", " a\n+c\n", "a  \nc\nb\n"),
        ("a\u2028b\x0cc\nd\n", "-d\n+e\n", "a\u2028b\x0cc\ne\n"),
        ("", "+a\n", "a\n"),
        ("-- a\nb\n", "--- a\n+++ c\n b\n", "++ c\nb\n"),
        ("a\nb\nc\n", "-c\n+C\n@@\n-a\n+A\n", "A\nb\nC\n"),
        ("    if a:\n        b\n", " if a:\n+    c\n", "    if a:\n        c\n        b\n"),
        ("\ta\n", " a\n+if b:\n+\tc\n", "\ta\n\tif b:\n\t\tc\n"),
    ],
)
def test_untouched_bytes_stay_and_new_lines_fit_in(before, hunk, after):
    assert apply_diff({"f": before}, f"--- a/f\n+++ b/f\n@@\n{hunk}") == {"f": after}


def test_line_numbers_break_a_tie_only_when_they_are_credible():
    filler = "".join(f"line {number}\n" for number in range(50))
    files = {"f": f"twin\n{filler}twin\n"}
    for number in (52, 50):
        assert apply_diff(files, f"@@ -{number} +{number} @@\n-twin\n+new\n") == {"f": f"twin\n{filler}new\n"}
    for header in ("@@", "@@ -30 +30 @@", "@@ -1 +1 @@\n-line 40\n+x\n@@ -1 +1 @@"):
        with pytest.raises(PatchError, match=r"more than one place \(lines 1, 52\)"):
            apply_diff(files, f"{header}\n-twin\n+new\n")


def test_a_hunk_without_a_header_must_fit_one_file():
    with pytest.raises(PatchError, match="fits several places in a, b"):
        apply_diff({"a": "x\n", "b": "x\n"}, "@@\n-x\n+y\n")


def test_a_diff_from_git_creates_deletes_renames_and_edits(tmp_path):
    def git(*arguments):
        isolated = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(["git", *arguments], cwd=tmp_path, env=isolated).decode()

    def tree(files):
        git("rm", "-rqf", "--ignore-unmatch", ".")
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(text.encode())
        git("add", ".")
        return git("write-tree").strip()

    before = FILES | {"gone.md": "bye\n", "a/é b.md": "one\r\n", "my notes": "x", "moved": "m\n"}
    after = {"prompts/pose.md": PROMPT + "More.\n", "agent.py": AGENT[:-1], "a/é b.md": "two\r\n"}
    after |= {"my notes": "y\n", "empty file": "", "b/new.md": "+ new\n\n```\n", "b/moved": "m\n"}
    git("init", "-q")
    assert apply_diff(before, git("diff", "-M", tree(before), tree(after))) == after


@pytest.mark.parametrize(
    "path",
    ["", "/etc/x", "C:x", "../x", "a/../x", "a//b", "a/", "./a", ".git", "a/.GiT/b", ".git./x", "GIT~1/x"],
)
def test_paths_that_leave_the_scaffold_are_refused(path):
    with pytest.raises(PatchError, match="plain path inside the scaffold"):
        check_path(path)


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ({}, "as it was"),
        ({"a\\b": ""}, "backslash"),
        ({"a\nb": ""}, "control"),
        ({".g\u200cit/x": ""}, "invisible"),
        ({"x" * 256: ""}, "longer than"),
        ({"prompts": ""}, "clashes"),
        ({"agent.py/x": ""}, "clashes"),
        ({"Agent.py": ""}, "clashes"),
        ({"Prompts/new.md": ""}, "clashes"),
        ({"é": "", "e\u0301": ""}, "clashes"),
        ({"x": "a\n\0"}, "x, line 2"),
        ({"x": "\ud800"}, "cannot be stored"),
        ({"x": "x" * (MAX_GROWTH + 1)}, "limit is 200,000"),
        ({str(number): "" for number in range(MAX_NEW_FILES + 1)}, "limit is 500"),
    ],
)
def test_an_unsound_result_is_refused(added, message):
    with pytest.raises(PatchError, match=message):
        check_change(FILES, FILES | added)


def test_sound_results_pass():
    check_change(FILES, FILES | {".gitignore": "x" * MAX_GROWTH, "prompts/é, b..md": ""})
    check_change(FILES, {"agent.py": AGENT, "prompts": "a file where the folder was"})


def test_a_scaffold_past_the_size_limit_may_change_but_not_grow():
    before = {"big": "x" * MAX_SIZE, "f": "old"}
    check_change(before, before | {"f": "new"})
    with pytest.raises(PatchError, match="limit is 10,000,000"):
        check_change(before, before | {"f": "longer"})


def test_oversized_replies_are_refused():
    with pytest.raises(PatchError, match="limit is 1,000,000"):
        apply_diff(FILES, "x" * (MAX_REPLY + 1))
    with pytest.raises(PatchError, match="over 500 hunks"):
        apply_diff(FILES, HUNK * (MAX_HUNKS + 1))
