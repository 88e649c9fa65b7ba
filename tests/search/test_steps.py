import pytest

from evolve.population.weave import Weave
from evolve.search.propose.steps import NumberChange


def change(old, new, path="train.py"):
    weave = Weave({path: old})
    weave.add(1, frozenset(), {path: new})
    return NumberChange.of(weave.changes[1])


@pytest.mark.parametrize(
    ("old", "new", "further", "opposite"),
    [
        ("0.1", "0.2", "0.4", "0.05"),
        ("3e-4", "6e-4", "0.0012", "0.00015"),
        ("64", "128", "256", "32"),
        ("8", "9", "10", "7"),
        ("0", "-1", "-2", "1"),
        ("0.8", "0.9", "0.95", "0.6"),
        ("0.1", "1.0", "2.0", None),
    ],
)
def test_a_number_is_stepped_on_its_own_scale(old, new, further, opposite):
    found = change(f"run(x2, rate={old})\n", f"run(x2, rate={new})\n")
    assert (found.further().new, found.opposite() and found.opposite().new) == (further, opposite)


def test_only_one_number_in_code_is_stepped():
    assert not change("a = f(1, 2)\n", "a = f(2, 3)\n")
    assert not change("a = relu1(x)\n", "a = relu2(x)\n")
    assert not change("Write 3 criteria.\n", "Write 5 criteria.\n", "prompt.md")
