"""The documents that a data set has opened. They stay in the journal, so none is held in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from evolve.documents import Document
from evolve.documents.document import shorten
from evolve.journal import Item, Journal, digest
from evolve.text import chars_within


def draw(seed: int, purpose: str, fingerprint: str) -> float:
    """A number from 0 to 1 that is the document's own, whatever else the corpus holds or comes to hold."""
    return int(digest(f"{seed} {purpose} {fingerprint}")[:12], 16) / 16**12


class DocumentStore(Mapping[str, Document]):
    def __init__(self, journal: Journal, room: int | None = None) -> None:
        """A document that was opened for a model with a larger context is cut again, to fit `room`."""
        self._journal, self._room = journal, room

    def add(self, document: Document, split: str) -> None:
        journal, key = self._journal, document.fingerprint
        with journal.transaction():
            journal.save(Item(id=key, split=split, name=document.id, title=document.title))
            journal.note(f"document/{key}", asdict(document) | {"text": journal.keep_text(document.text)})

    def __getitem__(self, key: str) -> Document:
        if not (stored := self._journal.fact(f"document/{key}")):
            raise KeyError(key)
        text = self._journal.text(stored["text"])
        if self._room:
            text = shorten(text, chars_within(text, self._room))
        return Document(**stored | {"text": text})

    def __contains__(self, key: object) -> bool:
        return key in self._journal.items

    def __iter__(self) -> Iterator[str]:
        return (item.id for item in self._journal.items)

    def __len__(self) -> int:
        return len(self._journal.items)
