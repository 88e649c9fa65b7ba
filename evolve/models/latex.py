r"""LaTeX in JSON. A model may write \beta for \\beta, and \b, \f, \n, \r and \t are legal escapes."""

import re

ADVICE = r"write each backslash of LaTeX twice, as in \\frac, and put a space after a real \n or \t"
_ESCAPE = re.compile(r"\\\\|\\([bfnrt][A-Za-z]*)")
_COMMAND = re.compile(
    r"[bf][A-Za-z]+|r[a-zV][A-Za-z]*"
    r"|t(anh?|au|heta|herefore|hinspace|imes|ilde|frac|binom|ext[a-z]*|riangle[a-z]*|op?|ag)"
    r"|n(abla|eq|otin|mid|leq|geq|less|gtr|sim|cong|parallel|exists|subseteq|ewline|ewcommand|onumber"
    r"|oindent|olimits|icefrac|[rR]ightarrow)"
)
# These read as well as a line that starts with u, e, i, eg or orm.
_AMBIGUOUS = re.compile(r"\\(nu(?![A-Za-z])|n(e|i|eg|ot|orm)(?![A-Za-z.)_]| =))")
_INLINE_MATH = re.compile(r"(?<!\$)\$(?![\s$])[^$\"]{1,200}(?<!\s)\$(?![\d$])|\\\\\([^\"]{1,200}?\\\\\)")


def restore_latex(source: str) -> str:
    """JSON source, with the backslash of each LaTeX command doubled. Raises ValueError if in doubt."""
    formulas = {at for found in _INLINE_MATH.finditer(source) for at in range(*found.span())}

    def restore(escape: re.Match[str]) -> str:
        name, at = escape[1], escape.start()
        indents = name and name[0] == "t" and source.endswith((r"\n", r"\t"), 0, at) and at not in formulas
        if not name or len(name) == 1 or (indents and name in ("to", "top", "tag", "text")):
            return escape[0]
        command = _COMMAND.fullmatch(name)
        # In a matrix, a \\ that ends a row cannot be told from one escaped backslash.
        if command and r"\begin{" not in source.replace("\\\\", ""):
            return f"\\{escape[0]}"
        if command or _AMBIGUOUS.match(source, at) or (at in formulas and name[1].islower()):
            raise ValueError(f"\\{name} is ambiguous in JSON: {ADVICE}")
        return escape[0]

    return _ESCAPE.sub(restore, source)
