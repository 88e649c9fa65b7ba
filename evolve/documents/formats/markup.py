"""Element trees to Markdown-like text. HTML, JATS and DOCX differ only in what their tags mean."""

import html
import re
from collections.abc import Callable, Mapping

from lxml import etree

from evolve.documents.formats.base import Unreadable

Element = etree._Element
Rule = Callable[[Element, list[str]], str]
"""Makes an element's text from the pieces in it: its children's texts and what lies between them."""

XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_SPACE = re.compile(r"\s+")
_INDENT = "\x01"  # stands for a space that must survive; XML cannot hold it


def parse_xml(data: bytes) -> Element:
    """Nothing outside the file is ever loaded, and entities are not expanded."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError:
        refuse_if_too_big(parser)
        raise


def refuse_if_too_big(parser: etree.XMLParser | etree.HTMLParser) -> None:
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise Unreadable("oversized", "nested too deeply, or one element is too large")


def name(element: Element) -> str:
    """A tag without its namespace or prefix."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def attribute(element: Element, key: str) -> str:
    """An attribute in any namespace."""
    return next((value for full, value in element.items() if full.endswith("}" + key)), "")


def to_text(element: Element | None, rules: Mapping[str, Rule | None]) -> str:
    """An element whose rule is None is dropped, and one that has no rule is replaced by its contents."""
    text = "" if element is None else _render(element, rules)
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return "\n".join(lines).replace(_INDENT, " ").strip()


def _render(element: Element, rules: Mapping[str, Rule | None]) -> str:
    if isinstance(element, etree._Entity):
        return html.unescape(element.text or "")
    rule = rules.get(name(element), inline)
    if rule is None:
        return ""
    pieces = [_SPACE.sub(" ", element.text or "")]
    for child in element:
        pieces += [_render(child, rules), _SPACE.sub(" ", child.tail or "")]
    return rule(element, pieces)


def each(tags: str, rule: Rule | None) -> dict[str, Rule | None]:
    return dict.fromkeys(tags.split(), rule)


def flat(pieces: list[str]) -> str:
    return " ".join("".join(pieces).split())


def inline(_: Element, pieces: list[str]) -> str:
    return "".join(pieces)


def block(_: Element, pieces: list[str]) -> str:
    return f"\n\n{''.join(pieces)}\n\n"


def heading(level: int, pieces: list[str]) -> str:
    return f"\n\n{'#' * min(level, 6)} {text}\n\n" if (text := flat(pieces)) else ""


def item(_: Element, pieces: list[str]) -> str:
    return f"\n- {text}" if (text := "".join(pieces).strip()) else ""


def row(element: Element, pieces: list[str]) -> str:
    cells = [text for child, text in zip(element, pieces[1::2], strict=True) if name(child) != "trPr"]
    if len(cells) == 1:  # a table used for layout
        return block(element, pieces)
    return "\n| " + " | ".join(flat([cell]) for cell in cells) + " |"


def verbatim(element: Element, _: list[str]) -> str:
    code = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return "\n\n" + code.expandtabs(4).replace(" ", _INDENT) + "\n\n"


def script(mark: str) -> Rule:
    """Keep raised and lowered text apart, or ten to the sixth would read 106."""

    def rule(_: Element, pieces: list[str]) -> str:
        text = flat(pieces)
        return text and (f"{mark}{text}" if len(text) == 1 else f"{mark}{{{text}}}")

    return rule


def template(pattern: str) -> Rule:
    """Fill a pattern with the texts of an element's children."""
    return lambda _, pieces: pattern % tuple([*pieces[1::2], "", "", ""][: pattern.count("%s")])


def stack(_: Element, pieces: list[str]) -> str:
    """Its brackets are the file's own, so a binomial reads (n choose k)."""
    parts = [flat([piece]) for piece in pieces[1::2]]
    return " choose ".join(part if part.isalnum() else f"({part})" for part in parts)


def _math(element: Element, pieces: list[str]) -> str:
    return f"${element.get('alttext') or flat(pieces)}$"


COMMON: dict[str, Rule | None] = {
    **each("p table caption", block),
    **each("annotation annotation-xml", None),
    **each("msub munder", template("%s_{%s}")),
    **each("msup mover", template("%s^{%s}")),
    **each("msubsup munderover", template("%s_{%s}^{%s}")),
    "mfrac": template(r"\frac{%s}{%s}"),
    "mroot": template("(%s)^{1/%s}"),
    "msqrt": lambda _, pieces: rf"\sqrt{{{flat(pieces)}}}",
    "stack": stack,
    "math": _math,
    "sub": script("_"),
    "sup": script("^"),
    "tr": row,
}
