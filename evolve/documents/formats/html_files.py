"""Web pages, without their menus and scripts."""

import re
from typing import IO

from lxml import etree

from evolve.decoding import decode
from evolve.documents.formats import markup
from evolve.documents.formats.base import Extract, read_bytes
from evolve.documents.formats.markup import Element, each
from evolve.documents.formats.repairs import repair

_DECLARES_ENCODING = re.compile(rb"<meta[^<>]{1,200}charset", re.IGNORECASE)
_FURNITURE = (
    "//body//*[@hidden or @aria-hidden='true' or @role='navigation' or @role='banner' or @role='contentinfo'"
    " or contains(translate(@style, ' ', ''), 'display:none')]"
)
_RULES = {
    **markup.COMMON,
    **each("head script style noscript template nav footer button select svg iframe dialog", None),
    **each("div section article header aside blockquote ul ol dl dt dd figure figcaption hr", markup.block),
    **each("address center details summary main", markup.block),
    **each("h1 h2 h3 h4 h5 h6", lambda element, pieces: markup.heading(int(markup.name(element)[1]), pieces)),
    "br": lambda _, pieces: "\n",
    "li": markup.item,
    "pre": markup.verbatim,
}


def read_html(file: IO[bytes]) -> Extract:
    data = read_bytes(file)
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, huge_tree=True)
    declared = _DECLARES_ENCODING.search(data[:8192])  # left to itself, lxml takes the rest for Latin-1
    source = data if declared else markup.XML_DECLARATION.sub("", decode(data))
    page: Element | None = etree.fromstring(source, parser)
    markup.refuse_if_too_big(parser)
    if page is None:
        return Extract("")
    for element in page.xpath(_FURNITURE):
        element.clear(keep_tail=True)
    content = _content(page)
    titles = [
        *page.xpath("//meta[@name='citation_title']/@content"),
        markup.to_text(content.find(".//h1"), markup.COMMON),
        page.findtext(".//title"),
    ]
    unrepaired = markup.to_text(content, _RULES)
    text = markup.to_text(content, _RULES) if repair(content) else unrepaired
    return Extract(text, next(filter(None, titles), ""), unrepaired=unrepaired)


def _content(page: Element) -> Element:
    """The part that the page marks as its own, if that holds a fair share of its text."""
    whole = len(markup.to_text(page, _RULES))
    for path in ("//main | //*[@role='main']", "//article"):
        parts: list[Element] = page.xpath(path)
        if len(parts) == 1 and len(markup.to_text(parts[0], _RULES)) > whole / 4:
            return parts[0]
    return page
