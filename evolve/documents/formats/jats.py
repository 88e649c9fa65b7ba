"""JATS, the XML of PubMed Central and most journals: title, abstract, body, figures and appendices."""

import re
from collections.abc import Iterator
from typing import IO

from evolve.decoding import decode
from evolve.documents.formats import markup
from evolve.documents.formats.base import Extract, Found, Unreadable, read_bytes
from evolve.documents.formats.markup import Element, each
from evolve.documents.formats.repairs import repair


def _title(element: Element, pieces: list[str]) -> str:
    parents = [markup.name(parent) for parent in element.iterancestors()]
    if parents[0] in ("sec", "app"):
        return markup.heading(1 + sum(tag in ("sec", "app", "abstract") for tag in parents), pieces)
    return "" if parents[0] == "abstract" else markup.block(element, pieces)


def _tex(_: Element, pieces: list[str]) -> str:
    """PubMed Central wraps each formula in a whole LaTeX document."""
    formula = markup.flat(pieces).rpartition(r"\begin{document}")[2].partition(r"\end{document}")[0]
    return f"${formula.strip('$ ')}$"


_RULES = {
    **markup.COMMON,
    **each("ref-list object-id graphic inline-graphic alt-text supplementary-material", None),
    **each("sec fig table-wrap list disp-formula disp-quote def-item boxed-text fn", markup.block),
    **each("code preformat", markup.verbatim),
    **each("label term", lambda _, pieces: f" {markup.flat(pieces)} "),
    "abstract": lambda element, pieces: "\n\n## Abstract" + markup.block(element, pieces),
    "alternatives": lambda _, pieces: next(filter(str.strip, pieces), ""),
    "break": lambda _, pieces: " ",
    "list-item": markup.item,
    "tex-math": _tex,
    "title": _title,
}
_PARTS = ("{*}front//{*}abstract", "{*}body", "{*}floats-group", "{*}back//{*}app")
_DECLARES_ENCODING = re.compile(rb"\s*<\?xml[^>]*encoding")


def read_jats(file: IO[bytes], _text_key: str | None) -> Iterator[Found]:
    data = read_bytes(file)
    root = markup.parse_xml(data if _DECLARES_ENCODING.match(data) else _as_utf8(data))
    articles = [each for each in root.iter("{*}article") if {"front", "body"} & set(map(markup.name, each))]
    if not articles:
        raise Unreadable("unsupported", f"XML that holds <{markup.name(root)}> and no JATS article")
    for number, article in enumerate(articles, 1):
        title = markup.to_text(article.find("{*}front//{*}title-group/{*}article-title"), markup.COMMON)
        unrepaired = _render(article, title)
        text = _render(article, title) if repair(article) else unrepaired
        yield Extract(text, title, place=f"#{number}" if len(articles) > 1 else "", unrepaired=unrepaired)


def _render(article: Element, title: str) -> str:
    parts = [markup.to_text(part, _RULES) for path in _PARTS for part in article.iterfind(path)]
    return "\n\n".join([markup.heading(1, [title]), *parts])


def _as_utf8(data: bytes) -> bytes:
    return markup.XML_DECLARATION.sub("", decode(data)).encode()
