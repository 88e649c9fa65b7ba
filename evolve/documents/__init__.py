"""Files to text, and texts to splits. The library for a format is imported when that format is first met."""

from evolve.documents.corpus import Corpus, Skip, Skipped
from evolve.documents.document import Document
from evolve.documents.groups import Groups
from evolve.documents.settings import ReaderSettings, SplitSettings
from evolve.documents.splits import Splits, split_documents
from evolve.documents.spool import Spool

__all__ = [
    "Corpus",
    "Document",
    "Groups",
    "ReaderSettings",
    "Skip",
    "Skipped",
    "SplitSettings",
    "Splits",
    "Spool",
    "split_documents",
]
