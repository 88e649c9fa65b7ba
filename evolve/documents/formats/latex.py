"""LaTeX, which models read well. Only what a reader of the paper would not see is taken out.

Converters to plain text drop the commands that they do not know, and with them words and formulas.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from evolve.documents.formats.base import MAX_CHARS, Extract, read_text, too_many_chars

_VERBATIM = r"\\begin\{(verbatim|lstlisting|minted)\}(?s:.*?)(?:\\end\{\1\}|\Z)|\\(?:url|href)\{[^{}\n]*\}"
_COMMENT = re.compile(
    rf"{_VERBATIM}|\\verb(\W).{{0,200}}?\2|\\[\\%]|(?P<hidden>^[ \t]*%.*\n?|%.*"
    r"|\\begin\{comment\}(?s:.*?)(?:\\end\{comment\}|\Z))",
    re.MULTILINE,
)
_INPUT = re.compile(r"\\(?:input|include|subfile)\s*\{([^{}\n]{1,200})\}")
_OTHER_INPUT = re.compile(
    r"\\(?:sub)?import\*?\{([^{}\n]{0,200})\}\{([^{}\n]{1,200})\}|\\input +([\w./-]{1,200})"
)
_OPTIONS = r"\*?(?:\[[^\[\]]{0,300}\])?"
_DEFINITION = r"(?:(?:re)?newcommand|providecommand|def)\*?\s*+\{?\s*+(\\[A-Za-z]++)\s*+\}?"
_LAYOUT = re.compile(
    r"\\(?:maketitle|centering|noindent|newpage|clearpage|tableofcontents|xspace|hline|(?:top|mid|bottom)rule"
    r"|footnotesize|scriptsize|small)(?![A-Za-z])"
)
_DROPPED = "label|includegraphics|[vh]space|bibliography|bibliographystyle|title|author|thanks"
_LEVELS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_LONGEST_MACRO = 200


def read_latex(file: IO[bytes]) -> Extract:
    main, source = Path(file.name).resolve(), read_text(file)
    parts = {main}
    plain = _with_inputs(source, main.parent, parts, repair=False)
    title, text = _, unrepaired = _render(plain)
    if _OTHER_INPUT.search(plain):
        parts = {main}
        title, text = _render(_with_inputs(source, main.parent, parts, repair=True))
    return Extract(text, title or Path(file.name).stem, parts=frozenset(parts), unrepaired=unrepaired)


def _render(source: str) -> tuple[str, str]:
    """The title and the text."""
    macros = {match[1]: body for match, body, _ in _commands(source, _DEFINITION)}
    source = _expand(_replace(source, _DEFINITION, lambda *_: ""), macros)
    title = next((_plain(body) for _, body, _ in _commands(source, f"title{_OPTIONS}")), "")

    preamble, _, body = source.rpartition(r"\begin{document}")
    abstract = preamble.partition(r"\begin{abstract}")[2].partition(r"\end{abstract}")[0]
    body = body.partition(r"\end{document}")[0]
    before, _, bibliography = body.partition(r"\begin{thebibliography}")
    text = f"{abstract}\n\n{before}" + bibliography.partition(r"\end{thebibliography}")[2]
    text = text.replace(r"\begin{abstract}", "\n\n## Abstract\n\n").replace(r"\end{abstract}", "\n\n")
    text = _replace(_LAYOUT.sub("", text), f"(?:{_DROPPED}){_OPTIONS}", lambda *_: "")
    text = _replace(text, f"({'|'.join(_LEVELS)}){_OPTIONS}", _heading)
    text = _replace(text, "(?:emph|textit|textbf|textsc|texttt)", lambda _, words: words)
    text = re.sub(r"(?m)^(#+ .*\n)\s+", r"\1\n", text)
    text = re.sub(r"(?<![\\/])~", " ", text).replace(r"\%", "%")
    return title, f"# {title}\n\n{text}" if title else text


def _with_inputs(source: str, folder: Path, parts: set[Path], repair: bool, near: Path | None = None) -> str:
    """Bring in each .tex file once, and only from the paper's own folder.

    `repair` adds the rarer ways to name one, under which a name may also be relative to `near`.
    """

    def load(match: re.Match[str]) -> str:
        name = f"{match[1].strip().removesuffix('.tex')}.tex"
        paths = ((start / name).resolve() for start in (folder, near or folder))
        path = next((each for each in paths if each.is_relative_to(folder) and each.is_file()), None)
        if path is None or path in parts:
            return ""
        parts.add(path)
        with path.open("rb") as file:
            text = _with_inputs(read_text(file), folder, parts, repair, path.parent if repair else None)
        return text.rpartition(r"\begin{document}")[2].partition(r"\end{document}")[0]

    if len(source) > MAX_CHARS:
        raise too_many_chars()
    source = _COMMENT.sub(lambda match: "" if match["hidden"] else match[0], source)
    if repair:
        source = _OTHER_INPUT.sub(lambda m: rf"\input{{{Path(m[1] or '', m[2] or m[3])}}}", source)
    return _INPUT.sub(load, source)


def _expand(source: str, macros: dict[str, str]) -> str:
    """Spell out short macros that take no arguments, such as the name of the paper's method."""
    for _ in range(3):  # macros use macros, and may use themselves
        length = len(source)

        def spell(match: re.Match[str]) -> str:
            nonlocal length
            body = macros.get(match[1])
            if body is None or len(body) > _LONGEST_MACRO:
                return match[0]
            if (length := length + len(body)) > MAX_CHARS:
                raise too_many_chars()
            return body

        source = re.sub(r"(\\[A-Za-z]+)(?:\{\}|\\(?= ))?", spell, source)
    return source


def _commands(source: str, name: str) -> Iterator[tuple[re.Match[str], str, int]]:
    """Each outermost use of a command, with its argument and where that ends."""
    opening, position = re.compile(rf"\\{name}\s*\{{"), 0
    while match := opening.search(source, position):
        depth = 1
        for brace in re.compile(r"\\.|[{}]|\Z").finditer(source, match.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                break
        else:
            return  # never closed, so the rest stays as it is
        position = brace.end()
        yield match, source[match.end() : brace.start()], position


def _replace(source: str, name: str, rewrite: Callable[[re.Match[str], str], str]) -> str:
    pieces, position = [], 0
    for match, argument, end in _commands(source, name):
        pieces += [source[position : match.start()], rewrite(match, argument)]
        position = end
    return "".join(pieces) + source[position:]


def _heading(match: re.Match[str], words: str) -> str:
    return f"\n\n{'#' * _LEVELS[match[1]]} {' '.join(words.split())}\n\n"


def _plain(title: str) -> str:
    title = _replace(title, r"(?:thanks|footnote|[vh]space\*?)", lambda *_: "").replace("\\\\", " ")
    return " ".join(re.sub(r"\\(?:text\w+|emph|bf|it|sc|xspace|[Ll]arge|LARGE)\b|[{}]", "", title).split())
