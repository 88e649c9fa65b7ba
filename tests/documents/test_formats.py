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
from evolve.errors import EvolveError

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


def test_a_latex_project_is_one_document(tmp_path):
    files = {
        "paper/main.tex": r"""\documentclass{article}\newcommand{\ours}{Porter\xspace}
\title{On \ours\thanks{x}}
\begin{document}\maketitle
% a remark
\input{intro}\input{../private}\input{main}
\begin{thebibliography}{9}A book\end{thebibliography}\end{document}Notes""",
        "paper/intro.tex": r"\section*{Why}\label{s}\ours{} saves 5\% of \emph{all} $\frac{a}{b}$ \odd. % no",
        "paper/loose.tex": r"\section{Alone} A body with no preamble.",
        "private.tex": "private",
    }
    (tmp_path / "paper").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    documents = Corpus([str(tmp_path / "paper")], ReaderSettings(min_chars=1))
    assert [(each.title, each.text) for each in documents] == [
        ("On Porter", "# On Porter\n\n## Why\n\nPorter saves 5% of all $\\frac{a}{b}$ \\odd."),
        ("loose", "## Alone\n\nA body with no preamble."),
    ]


def pdf(*pages):
    """A PDF whose pages are drawn by the given operators."""
    setup = "/MediaBox[0 0 600 800]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R{setup}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(page)}>>stream\n{page}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


def draw(lines, x=50, first_row=0):
    return [
        f"BT /F 10 Tf {x} {750 - 12 * row} Td ({line}) Tj ET\n" for row, line in enumerate(lines, first_row)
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
