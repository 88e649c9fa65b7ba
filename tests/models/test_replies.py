"""Fuzzes the readers of model replies."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolve.models.replies import json_object, reader_of, strip_reasoning
from evolve.tasks.autodata.draft import Draft

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
LEAVES = st.none() | st.booleans() | st.integers() | st.text('ab {}"\\\n`é', max_size=8)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=2), inner),
    max_leaves=6,
)
OBJECTS = st.dictionaries(st.text("abc", max_size=3), VALUES, min_size=1, max_size=3)
PIECES = [
    *'{}[]":,\\ \n1',
    '{"question":',
    '"rubric":[',
    "\n\n",
    "<think>",
    "</think>",
    "NaN",
    '"\\ud800"',
    "9" * 5000,
]
BEFORE = [
    "",
    "Here it is:\n```json\n",
    "The set {x} gives\n",
    'Form: {"met": true | false}\n\n',
    '{"a": 0}\n',
]


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_reply_is_read_or_refused_with_a_value_error(reply):
    assert reply.endswith(strip_reasoning(reply))
    with suppress(ValueError):
        assert isinstance(json_object(reply), dict)
        assert reader_of(Draft)(reply).question


@quick
@given(
    OBJECTS,
    st.sampled_from(BEFORE),
    st.sampled_from(["", "\n```", "\nDone {ok}."]),
    st.sampled_from([None, 2]),
)
def test_the_object_is_found_among_prose(value, before, after, indent):
    assert json_object(before + json.dumps(value, indent=indent) + after) == value


@quick
@given(OBJECTS, st.data())
def test_a_cut_off_object_never_yields_a_part_of_itself(value, data):
    whole = json.dumps(value, indent=1)
    with pytest.raises(ValueError, match="JSON"):
        json_object(whole[: data.draw(st.integers(0, len(whole) - 1))])


@pytest.mark.parametrize(
    "reply", ['{"a":' * 300_000, '{"a":' + "[" * 1_000_000, '{"a":1}' * 200_000], ids=len
)
def test_a_monstrous_reply_is_refused(reply):
    with pytest.raises(ValueError, match=r"too deeply|too many"):
        json_object(reply)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>Rome?</think>Paris", "Paris"),
        ("Rome?</think>Paris", "Paris"),
        ("Rome?\n</think>\n\nParis", "Paris"),
        ('Is "Rome right?</think>{"a": 1}', '{"a": 1}'),
        ("<think>Rome?</think>\n<think>Oslo?</think> Paris", "Paris"),
        ("<think>Rome?</think><think>Oslo?", ""),
        ("<think>Rome?", ""),
        *(
            (quoted, quoted)
            for quoted in ('{"a": "ends in </think> here"}', "Use `</think>`.", "A <think></think>")
        ),
    ],
)
def test_reasoning_is_removed_and_a_quoted_tag_is_not(reply, answer):
    assert strip_reasoning(reply) == answer


@pytest.mark.parametrize(
    "latex",
    [
        r"$\beta = \frac{1}{2}$, $\theta$, $\rho$",
        r"2 \times 3 \neq \nabla f \to \text{m} \right] \boxed{\tau}",
        r"\begin{cases} a \\ b \end{cases}",
        r"$E = h\nu$",
        r"a \ne b",
        r"$\tr A$",
        r"\alpha + \underline{x}",
    ],
)
def test_latex_is_read_as_it_was_meant_or_goes_back(latex):
    assert json_object(json.dumps({"a": latex})) == {"a": latex}
    try:
        assert json_object(f'{{"a": "{latex}"}}') == {"a": latex}
    except ValueError as error:
        assert "twice" in str(error) and "beta" not in latex and "times" not in latex


@pytest.mark.parametrize(
    "text",
    [
        "One.\nnext\r\nTwo\tthree",
        "def f():\n\ttext = 1\n\treturn text\ni = 2",
        "d) four\ne) five\ne.g. six\nuse it",
        "It costs $5\nand $6.\n$$\nab\n$$",
    ],
)
def test_real_line_breaks_and_tabs_are_kept(text):
    assert json_object(json.dumps({"a": text})) == {"a": text}
