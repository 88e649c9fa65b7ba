"""Word documents, as they read with all tracked changes accepted."""

import re
from typing import IO
from zipfile import ZipFile

from evolve.documents.formats import markup
from evolve.documents.formats.base import Extract, read_bytes
from evolve.documents.formats.markup import Element, attribute, each
from evolve.documents.formats.repairs import repair

_RULES = {
    **each("del moveFrom instrText Fallback pPr tblPrEx posOffset align pctWidth pctHeight", None),
    **each("br cr", lambda _, pieces: "\n"),
    **each("tbl footnote endnote", markup.block),
    "tr": markup.row,
    "tab": lambda _, pieces: " ",
    "noBreakHyphen": lambda _, pieces: "-",
    "sub": markup.script("_"),
    "sup": markup.script("^"),
    "num": lambda _, pieces: f"({markup.flat(pieces)})/",
    "den": lambda _, pieces: f"({markup.flat(pieces)})",
    "stack": markup.stack,
    "rad": lambda _, pieces: f"√({markup.flat(pieces)})",
    "d": lambda _, pieces: f"({markup.flat(pieces)})",
    "nary": lambda element, pieces: (_value(element, "{*}naryPr/{*}chr") or "∫") + markup.flat(pieces),
}
_SCRIPTS = {"superscript": markup.script("^"), "subscript": markup.script("_")}


def read_docx(file: IO[bytes]) -> Extract:
    with ZipFile(file) as archive:
        body, *notes, styles, properties = (
            _part(archive, pattern)
            for pattern in (
                r"word/document\d*",
                "word/footnotes",
                "word/endnotes",
                "word/styles",
                "docProps/core",
            )
        )
    if body is None:
        raise ValueError("a zip archive with no Word document in it")
    # A style's id is in the author's language; its name is always in English.
    style_names = {
        attribute(style, "styleId"): _value(style, "{*}name").lower()
        for style in ([] if styles is None else styles.iter("{*}style"))
    }
    titles = []

    def paragraph(element: Element, pieces: list[str]) -> str:
        style_id = _value(element, "{*}pPr/{*}pStyle")
        style = style_names.get(style_id, style_id.lower())
        if style == "title":
            titles.append(markup.flat(pieces))
            return markup.heading(1, pieces)
        if level := re.fullmatch(r"heading ?(\d)", style):
            return markup.heading(int(level[1]) + 1, pieces)
        listed = element.find("{*}pPr/{*}numPr") is not None
        return (markup.item if listed else markup.block)(element, pieces)

    rules = {**_RULES, "p": paragraph, "r": _run}
    parts = [part for part in (body, *notes) if part is not None]

    def render() -> str:
        return "\n\n".join(markup.to_text(part, rules) for part in parts)

    unrepaired = render()
    text = render() if sum(map(repair, parts)) else unrepaired
    titles.append("" if properties is None else properties.findtext("{*}title", ""))
    return Extract(text, titles[0], unrepaired=unrepaired)


def _part(archive: ZipFile, pattern: str) -> Element | None:
    for member in archive.namelist():
        if re.fullmatch(rf"{pattern}\.xml", member):
            with archive.open(member) as file:
                return markup.parse_xml(read_bytes(file))
    return None


def _run(element: Element, pieces: list[str]) -> str:
    if element.find("{*}rPr/{*}vanish") is not None and _value(element, "{*}rPr/{*}vanish") in (
        "",
        "1",
        "true",
    ):
        return ""
    rule = _SCRIPTS.get(_value(element, "{*}rPr/{*}vertAlign"), markup.inline)
    return rule(element, pieces[1::2])


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else attribute(found, "val")
