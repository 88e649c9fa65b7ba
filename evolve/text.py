"""Small operations on traces and program output."""


def last_line(text: str) -> str:
    """As a terminal shows it, after a progress bar."""
    return text.rstrip().rpartition("\n")[2].rpartition("\r")[2].strip()
