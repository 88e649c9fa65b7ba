"""A LaTeX source folder is one document, and a folder of papers is not."""

import json
import re

import pytest

from tests.pdfs import draw, pdf


def paper(title, body="Some words."):
    return f"\\documentclass{{article}}\\title{{{title}}}\\begin{{document}}{body}\\end{{document}}"


FIGURE, ARTICLE = pdf(*draw(["Hours of light"])), pdf(*draw(["Page one", "Page two"]))
SOURCE = {
    "main.tex": paper("Lamps", "\\input{intro}\n% \\input{intro-old}\n"),
    "intro.tex": "We count lamps.",
    "intro-old.tex": "We counted lamps.",
    "main_old.tex": paper("Lamps", "A longer draft, with more words than the paper has."),
    "main.pdf": ARTICLE,
    "drafts/first.tex": paper("Lamps"),
    "figures/hours.pdf": FIGURE,
    "tables/unused.tex": "Red & 5",
}


@pytest.fixture
def listed(evolve, tmp_path):
    def call(folder, files, *paths):
        for name, text in files.items():
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_text(text)
        finished = evolve("documents", *paths, "reader.min_chars=1", "--json")
        leftovers = re.findall(rf"Skipped {folder}/(.*): leftover", finished.err)
        return [each["source"].removeprefix(f"{folder}/") for each in json.loads(finished.out)], set(
            leftovers
        )

    return call


@pytest.mark.parametrize("path", ["papers", "papers/lamps", "papers/**/*.*"])
def test_old_drafts_and_figures_are_listed_as_skipped(listed, path):
    assert listed("papers/lamps", SOURCE, path) == (["main.tex"], SOURCE.keys() - {"main.tex", "intro.tex"})


@pytest.mark.parametrize(
    ("folder", "mark"), [("arXiv-2401.01234v2", {}), ("a", {"00README.json": "{}"}), ("a", {"main.bbl": "x"})]
)
def test_a_submission_has_one_main_file(listed, folder, mark):
    files = {**SOURCE, "rebuttal.tex": paper("Our reply"), **mark}
    assert listed(folder, files, folder)[0] == ["main.tex"]


def test_papers_that_share_a_folder_are_all_read(listed):
    files = {"a.tex": paper("A"), "b.tex": paper("B"), "c.pdf": ARTICLE, "d.md": "D", "e/e.tex": paper("E")}
    assert listed("papers", files, "papers") == (list(files), set())


@pytest.mark.parametrize("name", ["intro-old.tex", "main_old.tex", "main.pdf"])
def test_a_leftover_is_read_when_it_is_named_alone(listed, name):
    assert listed("lamps", SOURCE, f"lamps/{name}") == ([name], set())
