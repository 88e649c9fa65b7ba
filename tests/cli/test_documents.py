import json
from collections import Counter

from evolve.app.autodata import autodata_problem
from evolve.app.compose import compose
from tests.support import CORPUS, SIMULATED


def test_lists_the_splits_that_a_search_would_use(evolve):
    listed = json.loads(evolve("documents", CORPUS, "split.seed=3", "--json").out)
    items = autodata_problem(compose([*SIMULATED, "split.seed=3"])).items
    assert {each["id"]: each["split"] for each in listed} == {item.name: item.split for item in items}
    assert Counter(each["split"] for each in listed) == {"train": 12, "validation": 6, "test": 6}


def test_names_what_is_cut_or_skipped_in_a_corpus_too_small_to_split(evolve, tmp_path):
    (tmp_path / "year=2020").mkdir()
    (tmp_path / "year=2020" / "rows.csv").write_text(
        f"title;words\nFirst \x1b[2J;{'A sentence. ' * 40}\nSecond;Brief\n"
    )
    finished = evolve("documents", "year=2020", "reader.text_key=words", "reader.max_chars=300")
    assert finished.out.splitlines()[1].split() == ["rows.csv:2", "-", "299", "cut", "First"]
    assert "rows.csv:3: short" in finished.err and "1 documents, 1 cut, 1 skipped" in finished.err
