"""How files are read."""

from pydantic import NonNegativeInt, PositiveInt

from evolve.settings import Settings


class ReaderSettings(Settings):
    text_key: str | None = None
    """The column or key that holds a record's text; dots reach into nested records."""
    max_chars: PositiveInt = 120_000
    """A longer document is cut at the end of a section, paragraph or sentence."""
    min_chars: NonNegativeInt = 200
    """A shorter document is skipped."""


class SplitSettings(Settings):
    seed: int
    sizes: tuple[PositiveInt, PositiveInt, PositiveInt] | None
