import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolve.population.weave import Weave

SEEDED = settings(derandomize=True, deadline=None, database=None)
LINE = "Ask one clear question about the method, and mark the answer by its substance alone.\n"
CODE = "def f(tour):\n    for step in tour:\n        use(step)\n    return tour\n"
CALL = "model = build(\n    width=32,\n    depth=2,\n)\n"
texts = st.lists(st.sampled_from(["a", "b", "c ", " ", "\n", "\r\n", "é"]), max_size=30).map("".join)
scaffolds = st.dictionaries(st.sampled_from(["x", "y.py"]), texts)


def woven(path, text, *versions):
    """Each version is an edit to the baseline, numbered from 1."""
    weave = Weave({path: text})
    for number, version in enumerate(versions, 1):
        weave.add(number, frozenset(), {} if version is None else {path: version})
    return weave


def both(path, text, one, other):
    """The text with both edits, or None if they conflict."""
    weave = woven(path, text, one, other)
    edits = weave.with_edit(frozenset([1]), 2)
    return weave.files(edits)[path] if edits == {1, 2} else None


@SEEDED
@given(scaffolds, st.lists(st.tuples(st.lists(st.integers(0, 9), max_size=3), scaffolds), max_size=6))
def test_each_edit_gives_back_what_was_written_whatever_is_added_later(baseline, steps):
    weave, written = Weave(baseline), {frozenset(): baseline}
    for number, (toggles, files) in enumerate(steps, 1):
        base = frozenset()
        for edit in (each for each in toggles if 0 < each < number):
            base = weave.toggle(base, edit)
        weave.add(number, base, files)
        written[base | {number}] = files
    assert all(weave.files(edits) == files for edits, files in written.items())


def test_edits_to_one_line_of_prose_compose_word_by_word():
    one, other = LINE.replace("clear", "hard"), LINE.replace(" its ", " the ")
    assert both("f", LINE, one, other) == one.replace(" its ", " the ")


def test_insertions_at_one_place_go_in_one_after_the_other():
    assert both("f", LINE, LINE + "- first\n", LINE + "- second\n") == LINE + "- first\n- second\n"


def test_edits_to_the_same_words_or_a_deleted_file_conflict():
    assert both("f", LINE, LINE.replace("clear", "hard"), LINE.replace("clear", "short")) is None
    assert both("f", LINE, LINE.replace("clear", "hard"), None) is None


@pytest.mark.parametrize("path", ["solver.py", "program.txt"])
@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        (
            CODE,
            ("return tour", "return polish(tour)"),
            ("    return tour", "    best = tour\n    return best"),
        ),
        (CODE, ("return tour", "return tour * 2"), ("return tour", "return tour + [0]")),
        (
            CODE,
            ("return tour", "return g(tour)\n\n\ndef g(tour):\n    return tour"),
            ("return tour", "return best"),
        ),
        (CALL, ("width=32", "width=64"), ("depth=2", "depth=3")),
        (CALL, ("    depth", "    bias=True,\n    depth"), ("    width", "    bias=False,\n    width")),
    ],
)
def test_two_changes_to_one_statement_conflict(path, text, one, other):
    assert both(path, text, text.replace(*one), text.replace(*other)) is None


def test_a_line_that_ends_a_block_stays_in_it():
    after = CODE.replace("    return", "    if tour:\n        log(tour)\n    return")
    inside = CODE.replace("    return", "        count(step)\n    return")
    assert "use(step)\n        count(step)\n    if tour:" in both("f.py", CODE, after, inside)


def test_no_insertion_is_applied_twice():
    one, other = "import math\n" + CODE.replace("use", "try_"), "import math\n" + CODE + "X = 1\n"
    assert both("f.py", CODE, one, other).count("import math") == 1
    rule = "- Never cite the paper.\n"
    assert both("f.md", LINE, rule + LINE, LINE + rule + "- Be brief.\n") is None


def test_an_edit_to_an_edit_needs_it_and_leaves_with_it():
    weave = woven("f.py", "LR = 1\nN = 5\n", "LR = 2\nN = 5\n", "LR = 1\nN = 6\n", "LR = 9\nN = 5\n")
    weave.add(4, frozenset([1, 2]), {"f.py": "LR = 4\nN = 6\n"})
    assert weave.files(weave.with_edit(frozenset(), 4)) == {"f.py": "LR = 4\nN = 5\n"}
    assert weave.without(frozenset([1, 2, 4]), {1}) == {2}
    assert weave.with_edit(frozenset([1, 2, 4]), 3) == {2, 3}
