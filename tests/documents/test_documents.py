"""The corpus as a whole: paths, order, identity, cuts, skips and streaming."""

import gzip
import json
import os
import subprocess
import sys
import tracemalloc
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolve.documents import Corpus, ReaderSettings
from evolve.documents.document import shorten
from evolve.errors import EvolveError

SAMPLES = Path(__file__).parents[2] / "examples" / "sample_corpus"


def corpus(*paths, **options):
    return Corpus([str(path) for path in paths], ReaderSettings(**{"min_chars": 1, **options}))


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def ids(documents):
    return [document.id for document in documents]


def test_the_sample_corpus_is_24_short_titled_passages():
    documents = list(Corpus([str(SAMPLES)], ReaderSettings(max_chars=800)))
    assert len(documents) == 24
    for document in documents:
        assert document.text.startswith(f"# {document.title}\n\n")
        assert 110 <= len(document.text.split()) <= 140
        assert not document.cut


def test_folders_are_read_in_order_without_litter(tmp_path):
    names = ["b.txt", "a/z.MD", "é, (1).txt", ".git/x.txt", "~$lock.docx", "__MACOSX/a.txt"]
    found = corpus(write(tmp_path, {name: name for name in names}))
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert ids(found) == ids(found) == ["a/z.MD", "b.txt", "é, (1).txt"]
    assert found.skipped == []


def test_a_path_that_exists_is_never_a_glob(tmp_path):
    write(tmp_path, {"[a]/[b].txt": "one", "[a]/b.txt": "two", "[a]/deep/c.txt": "three", "a/b.txt": "four"})
    assert ids(corpus(tmp_path / "[a]/[b].txt")) == ["[b].txt"]
    assert ids(corpus(tmp_path / "[a]/**/?.txt")) == ["b.txt", "deep/c.txt"]


def test_overlapping_paths_read_a_file_once(tmp_path):
    write(tmp_path, {"a/one.txt": "one", "two.txt": "two"})
    found = corpus(tmp_path / "**", tmp_path / "two.txt", tmp_path)
    assert ids(found) == ["a/one.txt", "two.txt"]
    assert found.skipped == []


@pytest.mark.parametrize("name", ["nowhere", "*.pdf"])
def test_a_missing_path_is_refused_at_once(tmp_path, name):
    with pytest.raises(EvolveError, match="No file or folder matches"):
        corpus(tmp_path / name)


def test_a_text_keeps_its_fingerprint_however_it_is_saved(tmp_path):
    text = "Café menus\n\nThey list  each day's dish.\n"
    copies = [text, "\ufeff" + text, text.replace("\n", "\r\n"), unicodedata.normalize("NFD", text)]
    copies += [" ".join(text.split()), text.replace(" ", "\xa0"), text.replace("'", "’")]
    found = corpus(write(tmp_path, {f"{n}.txt": copy for n, copy in enumerate([*copies, text + "!"])}))
    assert ids(found) == ["0.txt", "7.txt"]
    assert found.skipped.counts == {"duplicate": 6}


def test_a_cut_is_recorded_and_leaves_the_fingerprint_alone():
    whole, cut = next(iter(corpus(SAMPLES))), next(iter(corpus(SAMPLES, max_chars=400)))
    assert (whole.cut, cut.cut) == (False, True)
    assert (cut.fingerprint, cut.full_length) == (whole.fingerprint, len(whole.text))


@pytest.mark.parametrize(
    ("tail", "kept"),
    [
        ("one\n\n## Two\n\nThree.\n\nFour", "one"),
        ("one.\n\nTwo. Three", "one."),
        ("one. Two et al. Three", "one."),
        ("one, two", "one, two"),
    ],
)
def test_a_cut_prefers_a_section_then_a_paragraph_then_a_sentence(tail, kept):
    opening = "word " * 14
    assert shorten(f"{opening}{tail} {'x' * 100}", 100) == opening + kept


def test_a_short_opening_starts_at_the_abstract():
    paper = "Venue\nTitle\n" + "An address\n" * 20 + "Abstract\n" + "We show a thing. " * 500
    assert shorten(paper, 200).startswith("We show a thing.")
    assert shorten(paper.replace("Abstract\n", "Abstract "), 200).startswith("We show a thing.")
    assert shorten(paper, 5000).startswith("Venue")
    assert shorten(paper.replace("Abstract\n", "Abstract syntax trees\n"), 200).startswith("Venue")


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("aB .\n#。", min_size=1, max_size=200), st.integers(1, 100))
def test_a_cut_is_a_long_enough_prefix(text, limit):
    cut = shorten(text, limit)
    assert text.startswith(cut)
    assert min(len(text), limit * 6 // 10) <= len(cut) <= limit


def test_bad_files_are_named_and_the_rest_are_read(tmp_path):
    bad = {
        "blank.md": (" \n", "empty"),
        "cut.jsonl.gz": (gzip.compress(b"{}" * 999)[:20], "broken"),
        "deep.json": ("[" * 100_000, "oversized: nested"),
        "deep.jsonl": ('{"a":' * 100_000, "oversized: nested"),
        "deep.html": ("<div>" * 100_000 + "words", "oversized: nested"),
        "deep.xml": ("<a>" * 100_000, "oversized: nested"),
        "huge.txt.gz": (gzip.compress(b"a" * 2**20) * 65, "oversized: more than 64 MB"),
        "macros.tex": ("\\def\\a{" + "\\a" * 99 + "}" + "\\a" * 200_000, "oversized"),
        "mixed.txt": ("café\nthé ".encode() + b"\xe9 au lait", "broken: line 2 has bytes"),
        "old.doc": ("words", "unsupported"),
        "tiny.txt": ("hi", "short"),
        "zero.pdf": ("", "empty"),
        **{
            f"fake.{kind}": ("not what it says", "broken")
            for kind in ("pdf", "docx", "parquet", "xml", "json")
        },
    }
    write(tmp_path, {"good.txt": "a good text", **{name: content for name, (content, _) in bad.items()}})
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "gone.txt").symlink_to("nowhere")
    expected = {"pipe.txt": "broken", "gone.txt": "broken", **{name: why for name, (_, why) in bad.items()}}
    found = corpus(tmp_path, min_chars=5)
    assert ids(found) == ["good.txt"]
    reasons = {Path(source).name.split(":")[0].split("#")[0]: reason for source, reason in found.skipped}
    assert {name: reason[: len(expected[name])] for name, reason in reasons.items()} == expected


def test_an_empty_corpus_names_the_causes(tmp_path):
    with pytest.raises(EvolveError, match="there are no files"):
        list(corpus(tmp_path))
    write(tmp_path, {"a.jsonl": '{"prose": "x"}\n{"prose": "y"}', "b.png": "x"})
    with pytest.raises(EvolveError, match=r"2 ambiguous \(.*a.jsonl:1.*text_key.*prose\); 1 unsupported"):
        list(corpus(tmp_path))


def test_the_list_of_skips_is_bounded_and_the_count_is_not(tmp_path):
    found = corpus(write(tmp_path, {"a.jsonl": '{"text": "same"}\n' * 501, "b.png": "x"}))
    assert len(list(found)) == 1
    assert (len(found.skipped), found.skipped.total) == (101, 501)
    assert found.skipped[-1].source.endswith("b.png")


def test_control_codes_and_broken_characters_never_get_through(tmp_path):
    record = {"id": "a\x1b[2J\nb", "title": "t\x07", "text": "x\x00y\ud800z"}
    [document] = corpus(write(tmp_path, {"\x1b.jsonl": json.dumps(record)}))
    assert (document.id, document.title, document.text) == ("a b", "t", "xyz")
    assert document.source.isprintable()


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [
        ("a.jsonl", "", '{"text": "%s"}\n', ""),
        ("a.json", "[", '{"text": "%s"},', '"end"]'),
        ("a.csv", "text\n", "%s\n", ""),
    ],
)
def test_records_stream(tmp_path, name, start, row, end):
    write(tmp_path, {name: start + "".join(row % f"{n} {'x' * 10_000}" for n in range(400)) + end})
    next(iter(corpus(tmp_path)))  # imports the reader
    tracemalloc.start()
    count = sum(1 for _ in corpus(tmp_path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count >= 400
    assert peak < 1_000_000  # a quarter of the file


def test_importing_loads_no_format_library():
    code = "import sys, evolve.documents; print({'lxml', 'pyarrow', 'pypdfium2', 'yaml'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True, cwd=SAMPLES.parents[2]) == "set()\n"
    )
