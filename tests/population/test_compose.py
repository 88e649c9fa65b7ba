from hypothesis import given, settings
from hypothesis import strategies as st

from evolve.population.compose import change_between, compose, conflict, rebase

SEEDED = settings(derandomize=True, deadline=None, database=None)
LINE = "Ask one clear question about the method, and mark the answer by its substance alone.\n"
texts = st.lists(st.sampled_from(["a", "b", "c ", " ", "\n", "\r\n", "é"]), max_size=30).map("".join)
scaffolds = st.dictionaries(st.sampled_from(["x", "y"]), texts)


def change(before, after):
    return change_between({"f": before}, {"f": after})


@SEEDED
@given(scaffolds, scaffolds)
def test_one_change_gives_back_exactly_what_was_written(before, after):
    assert compose(before, [change_between(before, after)]) == after


@SEEDED
@given(texts, texts, texts)
def test_rebasing_an_edit_is_the_same_as_composing_it(base, one, other):
    first, second = change(base, one), change(base, other)
    moved = rebase(second, first)
    assert (moved is None) == conflict(first, second)
    if moved is not None:
        assert compose({"f": one}, [moved]) == compose({"f": base}, [first, second])


def test_edits_to_one_line_compose_word_by_word():
    one, other = change(LINE, LINE.replace("clear", "hard")), change(LINE, LINE.replace(" its ", " the "))
    assert compose({"f": LINE}, [one, other])["f"] == LINE.replace("clear", "hard").replace(" its ", " the ")


def test_insertions_at_one_place_go_in_one_after_the_other():
    one, other = change(LINE, LINE + "- first\n"), change(LINE, LINE + "- second\n")
    assert compose({"f": LINE}, [one, other])["f"] == LINE + "- first\n- second\n"


def test_edits_to_the_same_words_or_a_deleted_file_conflict():
    reworded = change(LINE, LINE.replace("clear", "hard"))
    assert conflict(reworded, change(LINE, LINE.replace("clear", "short")))
    assert conflict(reworded, change_between({"f": LINE}, {}))
