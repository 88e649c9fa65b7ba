"""Each format, from files made here."""

import csv
import gzip
import io
import json
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from evolve.documents import Corpus, ReaderSettings
from evolve.documents.document import fingerprint
from evolve.errors import EvolveError
from tests.pdfs import draw, pdf

RECORDS = [
    {"id": "a", "title": "Café", "text": 'One, "two";\nthree.'},
    {"id": "b", "title": "Long", "text": "word " * 30_000 + "end."},
]


@pytest.fixture
def read(tmp_path):
    def corpus(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Corpus([str(tmp_path / name)], ReaderSettings(min_chars=1, max_chars=10**6, **options))

    return corpus


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(header=("id", "title", "text"), **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([header, [], [""] * 3, *(each.values() for each in RECORDS)])
    return file.getvalue()


def parquet(records):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
    return file.getvalue()


COLLECTIONS = {
    "plain.jsonl": jsonl(RECORDS),
    "windows.JSONL": "\ufeff" + jsonl(RECORDS).replace("\n", "\r\n\r\n"),
    "mac.jsonl": jsonl(RECORDS).replace("\n", "\r"),
    "indented.jsonl": "".join(json.dumps(each, indent=2) for each in RECORDS),
    "array.jsonl": json.dumps(RECORDS),
    "pes2o.json.gz": gzip.compress(jsonl(RECORDS).encode()),
    "array.json": "\ufeff" + json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 2, "data": RECORDS}),
    "keyed.json": json.dumps({each["id"]: each for each in RECORDS}),
    "commas.csv": table(),
    "excel.csv": "\ufeffsep=;\r\nOur papers;;\r\n" + table((" ID", "Title ", "Full Text"), delimiter=";"),
    "tabs.tsv.gz": gzip.compress(table(delimiter="\t").encode()),
    "rows.parquet": parquet([{**each, "vector": [0.5]} for each in RECORDS]),
}


@pytest.mark.parametrize("name", COLLECTIONS)
def test_records_read_the_same_in_every_container(read, name):
    corpus = read(name, COLLECTIONS[name])
    assert [{"id": each.id, "title": each.title, "text": each.text} for each in corpus] == RECORDS
    assert corpus.skipped == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.txt", "%s"),
        ("a.md", "%s"),
        ("a.tex", "%s"),
        ("a.html", "<p>%s"),
        ("a.xml", "<article><body><p>%s</p></body></article>"),
        ("a.csv", "id,text\r\n1,%s\r\n"),
        ("a.jsonl", '{"text": "%s"}\r\n'),
        ("a.json", '[{"text": "%s"}]'),
    ],
)
def test_every_encoding_reads_as_utf_8_does(read, name, form, encoding):
    text = "The café’s “crème brûlée” costs 5 € – no more."
    assert [each.text for each in read(name, (form % text).encode(encoding))] == [text]


def test_an_encoding_shows_late_in_a_long_file(read):
    rows = "".join(f"{number} {'word ' * 200}\n" for number in range(300))
    corpus = read("a.csv", f"text\n{rows}The café’s crème.\n".encode("cp1252"))
    assert [each.text for each in corpus][300:] == ["The café’s crème."]


@pytest.mark.parametrize(
    ("name", "form", "place"),
    [
        ("a.csv", b"text\n%s\n%s\n%s\n", ":3"),
        ("a.jsonl", b'"%s"\n"%s"\n"%s"', ":2"),
        ("a.json", b'["%s", "%s", "%s"]', "#2"),
    ],
)
def test_a_bad_byte_costs_one_record(read, name, form, place):
    corpus = read(name, form % ("café".encode(), b"b\xffd", "thé".encode()))
    assert [each.text for each in corpus] == ["café", "thé"]
    [(source, reason)] = corpus.skipped
    assert source.endswith(name + place) and "save it as UTF-8" in reason


ABSTRACT = [{"section": "Abstract", "text": "Brief."}]
BODY = [{"section": "Method", "text": "One."}, {"section": "Method", "text": "Two."}]
SECTIONS = "## Method\n\nOne.\n\nTwo."


@pytest.mark.parametrize(
    ("record", "title", "text"),
    [
        ({"id": "7", "text": "Name\n\nBody."}, "Name", "Name\n\nBody."),
        ({"corpusid": 7, "content": {"text": "Name\nBody.", "annotations": {}}}, "Name", "Name\nBody."),
        (
            {"paper_id": "7", "abstract": ABSTRACT, "body_text": BODY},
            "7",
            f"## Abstract\n\nBrief.\n\n{SECTIONS}",
        ),
        (
            {"paper_id": "7", "title": "T", "abstract": "Brief.", "pdf_parse": {"body_text": BODY}},
            "T",
            f"Brief.\n\n{SECTIONS}",
        ),
        (
            {
                "paper_id": "7",
                "metadata": {"title": "T", "abstract": "Brief."},
                "latex_parse": None,
                "grobid_parse": {"body_text": BODY},
            },
            "T",
            f"Brief.\n\n{SECTIONS}",
        ),
    ],
)
def test_paper_corpora(read, record, title, text):
    for corpus in read("a.json", json.dumps(record, indent=1)), read("a.jsonl", jsonl([record])):
        assert [(each.id, each.title, each.text) for each in corpus] == [("7", title, text)]


def test_text_key_names_the_text(read):
    record = {"text": "wrong", "case": {"opinion": "right"}}
    for name, content in ("a.jsonl", jsonl([record])), ("a.parquet", parquet([record])):
        assert [each.text for each in read(name, content, text_key="case.opinion")] == ["right"]
    assert [each.text for each in read("a.csv", "text,Prose\nwrong,right", text_key="prose")] == ["right"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "n,prose\n1,words"),
        ("a.parquet", parquet([{"n": 1, "prose": "words"}])),
        ("a.jsonl", jsonl([{"abstract": "Brief.", "prose": "words " * 50}])),
        ("b.csv", "abstract,prose\nBrief.," + "words " * 50),
    ],
    ids=["csv", "parquet", "beside an abstract", "csv beside an abstract"],
)
def test_an_unknown_text_column_is_never_guessed(read, name, content):
    with pytest.raises(EvolveError, match=r"set text_key to one of: \w+, prose"):
        list(read(name, content))


@pytest.mark.parametrize(
    ("name", "content", "places"),
    [
        ("a.jsonl", b'{"text": "one"}\n{"text": \n\xff\n{"text": null}\n{"text": "two"}', [":2", ":3", ":4"]),
        ("a.csv", 'id,text\n1,one\n2,an unquoted, comma\n3,"a "stray" quote"\n4,two', [":3", ":4"]),
        ("a.json", '[{"text": "one"}, 5, {"text": "two"}, {"text": "cut', ["#2", "#4"]),
        ("b.json", '[{"text": "one"}, {"text": "two"}', ["#3"]),
    ],
)
def test_a_bad_record_is_named_and_its_neighbours_are_kept(read, name, content, places):
    corpus = read(name, content)
    assert [each.text for each in corpus] == ["one", "two"]
    assert [source.rpartition(name)[2] for source, _ in corpus.skipped] == places


def test_markdown_loses_its_front_matter_and_embedded_images(read):
    [document] = read("a.md", "---\r\ntitle: 'It''s'\r\nx: [\r\n---\r\nBody ![](data:image/png;base64,QUJD)")
    assert (document.title, document.text) == ("It's", "Body ![]()")


def test_html_keeps_the_article(read):
    page = """<title>Site</title><style>p {}</style><nav>Home</nav><div>Advert</div><main><h1>Café</h1>
    <p>Up to 10<sup>6</sup> <b>re</b>quests
    &amp; more.<script>x()</script><p hidden>No<ul><li>one<li>two</ul><pre>if a:\n  b</pre>
    <table><tr><th>n<th>t<tr><td>1<td>2</table><math><mfrac><mi>a</mi><mi>b</mi></mfrac></math></main>"""
    expected = "# Café\n\nUp to 10^6 requests & more.\n\n- one\n- two\n\nif a:\n  b\n\n| n | t |\n| 1 | 2 |"
    for content in page, f'<meta charset="windows-1252">{page}'.encode("cp1252"), page.encode("utf-16"):
        [document] = read("a.html", content)
        assert (document.title, document.text) == ("Café", expected + "\n\n$\\frac{a}{b}$")


def test_jats_keeps_the_paper_and_loads_nothing_else(read, tmp_path):
    (tmp_path / "private").write_text("private")
    [document] = read(
        "a.nxml",
        f"""<!DOCTYPE article SYSTEM "absent.dtd" [<!ENTITY x SYSTEM "{tmp_path}/private">]><article><front>
        <journal-meta>Journal</journal-meta><article-meta><title-group><article-title>On <italic>It</italic>
        </article-title></title-group><abstract><p>Brief &alpha;.</p></abstract></article-meta></front><body>
        <sec><title>Method</title><sec><title>Step</title><p>CO<sub>2</sub> &x;</p></sec></sec></body>
        <back><ref-list><ref>A book</ref></ref-list></back></article>""",
    )
    assert document.title == "On It"
    assert document.text == "# On It\n\n## Abstract\n\nBrief α.\n\n## Method\n\n### Step\n\nCO_2 &x;"


def test_docx_reads_with_changes_accepted(read):
    def run(text, properties=""):
        return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"

    parts = {
        "styles": '<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>',
        "document": '<w:p><w:pPr><w:pStyle w:val="Titel"/></w:pPr>' + run("Name") + "</w:p>"
        f"<w:p>{run('It is ')}<w:del>{run('old')}</w:del><w:ins>{run('10')}</w:ins>"
        + run("6", '<w:vertAlign w:val="superscript"/>')
        + f"{run('hidden', '<w:vanish/>')}</w:p><w:tbl><w:tr><w:trPr/>"
        f"<w:tc><w:p>{run('a')}</w:p></w:tc><w:tc><w:p>{run('b')}</w:p></w:tc></w:tr></w:tbl>",
        "footnotes": f"<w:footnote><w:p>{run('A note.')}</w:p></w:footnote>",
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f'<w:{name} xmlns:w="urn:word">{xml}</w:{name}>')
    [document] = read("a.docx", file.getvalue())
    assert (document.title, document.text) == ("Name", "# Name\n\nIt is 10^6\n\n| a | b |\n\nA note.")


def docx(body):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="w" xmlns:m="m">{body}</w:document>')
    return file.getvalue()


def word_row(*cells):
    return (
        "<w:tr>"
        + "".join(f"<w:tc><w:tcPr>{span}</w:tcPr><w:p>{text}</w:p></w:tc>" for text, span in cells)
        + "</w:tr>"
    )


SPANS = """<table><tr><th>Shelf</th><th colspan="2">Lamp</th></tr>
<tr><td rowspan="2">Top</td><td>Red</td><td rowspan="2">5</td></tr><tr><td>Blue</td></tr></table>"""
WORD_SPANS = (
    word_row(("Shelf", ""), ("Lamp", '<w:gridSpan w:val="2"/>'))
    + word_row(("Top", '<w:vMerge w:val="restart"/>'), ("Red", ""), ("5", '<w:vMerge w:val="restart"/>'))
    + word_row(("", "<w:vMerge/>"), ("Blue", ""), ("", "<w:vMerge/>"))
)


@pytest.mark.parametrize(
    ("name", "content", "unrepaired"),
    [
        ("a.html", SPANS, "| Shelf | Lamp |\n| Top | Red | 5 |\nBlue"),
        (
            "a.xml",
            f"<article><body>{SPANS}</body></article>",
            "| Shelf | Lamp |\n| Top | Red | 5 |\nBlue",
        ),
        ("a.docx", docx(f"<w:tbl>{WORD_SPANS}</w:tbl>"), "| Shelf | Lamp |\n| Top | Red | 5 |\n| | Blue | |"),
    ],
    ids=["html", "jats", "docx"],
)
def test_a_spanned_cell_fills_its_places_and_leaves_the_fingerprint_alone(read, name, content, unrepaired):
    [document] = read(name, content)
    assert document.text == "| Shelf | Lamp | Lamp |\n| Top | Red | 5 |\n| Top | Blue | 5 |"
    assert document.fingerprint == fingerprint(unrepaired)


def test_an_article_in_a_spanned_cell_is_not_repeated(read):
    [document] = read("a.html", f"<table><tr><td>Menu<td colspan=2>Start. {'word ' * 100}</table>")
    assert document.text.count("Start.") == 1


def test_spans_cannot_fill_the_memory(read):
    with pytest.raises(EvolveError, match="oversized"):
        list(read("a.html", "<table><tr>" + "<td colspan=99 rowspan=9999>x" * 50 + "<tr>" * 9999))


def test_a_binomial_is_no_division(read):
    parts = '<m:fPr><m:type m:val="noBar"/></m:fPr><m:num>n+1</m:num><m:den>2</m:den>'
    [word] = read("a.docx", docx(f"<w:p><m:d><m:e><m:f>{parts}</m:f></m:e></m:d></w:p>"))
    [page] = read("a.html", '<math>(<mfrac linethickness="0pt"><mn>5</mn><mn>2</mn></mfrac>)</math>')
    assert (word.text, page.text) == ("((n+1) choose 2)", "$(5 choose 2)$")
    assert word.fingerprint == fingerprint("((n+1)/(2))")


def test_latex_follows_every_way_to_name_a_part(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "main.tex").write_text(
        "\\documentclass{article}\\begin{document}\\input a \\import{parts/}{b}"
    )
    for name, text in {"a": "One.", "parts/b": "Two. \\input{c}", "parts/c": "Three."}.items():
        (tmp_path / f"{name}.tex").write_text(text)
    corpus = Corpus([str(tmp_path)], ReaderSettings(min_chars=1))
    assert ([each.text for each in corpus], corpus.skipped) == (["One. Two. Three."], [])


def test_a_latex_project_is_one_document(tmp_path):
    files = {
        "paper/main.tex": r"""\documentclass{article}\newcommand{\ours}{Porter\xspace}
\title{On \ours\thanks{x}}
\begin{document}\maketitle
% a remark
\input{intro}\input{../private}\input{main}
\begin{thebibliography}{9}A book\end{thebibliography}\end{document}Notes""",
        "paper/intro.tex": r"\section*{Why}\label{s}\ours{} saves 5\% of \emph{all} $\frac{a}{b}$ \odd. % no",
        "paper/unused.tex": "A part that nothing brings in.",
        "loose.tex": r"\section{Alone} A body with no preamble.",
        "private.tex": "private",
    }
    (tmp_path / "paper").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    documents = Corpus([str(tmp_path / "paper"), str(tmp_path / "loose.tex")], ReaderSettings(min_chars=1))
    assert [(each.title, each.text) for each in documents] == [
        ("On Porter", "# On Porter\n\n## Why\n\nPorter saves 5% of all $\\frac{a}{b}$ \\odd."),
        ("loose", "## Alone\n\nA body with no preamble."),
    ]


@pytest.mark.parametrize("row_by_row", [False, True])
def test_two_columns_are_read_one_after_the_other(read, row_by_row):
    left, right = (
        [f"This is line {n} of the {side} column of the page." for n in range(12)] for side in "AB"
    )
    columns = draw(left, 50, 2), draw(right, 320, 2)
    order = zip(*columns, strict=True) if row_by_row else columns
    page = "".join(draw(["A title across the page"], 250) + [line for part in order for line in part])
    [document] = read("a.pdf", pdf(page))
    assert document.text.splitlines() == ["A title across the page", *left, *right]


def test_pdf_words_are_mended_and_running_heads_dropped(read):
    first = ["A span-based seman-", "tic model is span-", "based and BIO-", "tagged. It goes end-", "to-end."]
    bodies = [first, *([f"{word} {n}th" for n in range(5)] for word in ("Second", "Third"))]
    pages = ["".join(draw(["Journal of Tests", *body, str(n)])) for n, body in enumerate(bodies, 1)]
    [document] = read("a.pdf", pdf(*pages))
    assert document.text.splitlines() == [
        "A span-based semantic model is span-based and BIO-tagged. It goes end-to-end.",
        *bodies[1],
        *bodies[2],
    ]


def test_a_scan_is_named(read):
    image = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q\n"
    with pytest.raises(EvolveError, match=r"1 scanned \(.*a.pdf.*OCR"):
        list(read("a.pdf", pdf(image + draw(["Scanned by a phone"])[0])))


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (r"(The \034rst \035ask is e\036cient, not o\033.) Tj", "The first flask is efficient, not off."),
        (r"(The \014rst \015ask is e\016cient, not o\013.) Tj", "The first flask is efficient, not off."),
        ("(Rate 10) Tj /F 8 Tf 4 Ts (-3) Tj /F 12 Tf 0 Ts ( in 2020.) Tj", "Rate 10^{-3} in 2020."),
        ("(Some CO) Tj /F 8 Tf -2 Ts (2) Tj /F 12 Tf 0 Ts ( in A4.) Tj", "Some CO_{2} in A4."),
    ],
)
def test_pdf_ligatures_and_raised_numbers_are_kept(read, drawn, text):
    assert [each.text for each in read("a.pdf", pdf(f"BT /F 12 Tf 50 700 Td {drawn} ET"))] == [text]


def test_a_pdf_title_is_all_the_lines_in_the_largest_type(read):
    title = draw(["Counting Lamps With"], first_row=2, size=18) + draw(
        ["Small Mirrors"], first_row=4, size=18
    )
    stamp = ["BT /F 20 Tf 0 1 -1 0 30 200 Tm (arXiv:0000.00000v1) Tj ET"]
    [document] = read("a.pdf", pdf("".join(draw(["A Journal"]) + title + draw(["We count."], 50, 6) + stamp)))
    assert document.title == "Counting Lamps With Small Mirrors"


@pytest.mark.parametrize(("heading", "size"), [("A Proofs", 12), ("Appendix A", 10)])
def test_a_pdf_loses_its_references_and_keeps_its_appendix(read, heading, size):
    body = ["References", "are counted in this paper.", *(f"Step {word}." for word in "abcdefghijklmnop")]
    cited = ["7 References", "A. Lamp. 2001. On light.", "A Survey of Wicks", "B. Wick. 1999a. On oil."]
    appendix = draw([heading], size=size) + draw(["As shown in 2001."], first_row=2)
    [document] = read("a.pdf", pdf("".join(draw([*body, *cited])), "".join(appendix)))
    assert document.text.splitlines() == [*body, heading, "As shown in 2001."]
    assert document.fingerprint == fingerprint("".join([*body, *cited, heading, "As shown in 2001."]))
