"""Puts each document of a data set in train or test, on the same side as its near-duplicates."""

from collections.abc import Iterable

from evolve.datasets.store import DocumentStore, draw
from evolve.documents import Document
from evolve.documents.similarity import SketchIndex, sketch
from evolve.journal import Journal
from evolve.population.agents import SKETCH, Memory


class Sides:
    def __init__(
        self, journal: Journal, memory: Memory, seed: int, test_share: float, corpus: Iterable[Document]
    ) -> None:
        """`corpus` is read only if a document that was seen or opened has no sketch yet."""
        self._journal, self._seen, self._seed, self._test_share = journal, set(memory.seen), seed, test_share
        self._sides = dict.fromkeys(memory.seen, "train") | {item.id: item.split for item in journal.items}
        self._index = SketchIndex()
        self.left_out: list[str] = []  # the sources of the documents that could join neither side
        missing = set()
        for key in self._sides:
            if (known := memory.sketches.get(key, journal.fact(SKETCH + key))) is None:
                missing.add(key)
            else:
                self._index.add(key, known)
        self._recover(missing, corpus)

    def place(self, document: Document) -> str | None:
        """None for a document that has near-duplicates on both sides, and so can join neither."""
        key = document.fingerprint
        sides = {self._sides[other] for other in self._index.near(document.sketch)}
        if key in self._seen:
            sides.add("train")
        if len(sides) > 1:
            self.left_out.append(document.source)
            return None
        drawn = "test" if draw(self._seed, "test", key) < self._test_share else "train"
        self._sides[key] = sides.pop() if sides else drawn
        self._keep(key, document.sketch)
        return self._sides[key]

    def _recover(self, missing: set[str], corpus: Iterable[Document]) -> None:
        documents, opened = iter(corpus), DocumentStore(self._journal)
        for key in [key for key in missing if key in opened and not opened[key].cut]:
            self._keep(key, sketch(opened[key].text))
            missing.remove(key)
        while missing and (document := next(documents, None)):
            if document.fingerprint in missing:
                self._keep(document.fingerprint, document.sketch)
                missing.remove(document.fingerprint)
        for key in missing:
            self._keep(key, sketch(opened[key].text) if key in opened else "")

    def _keep(self, key: str, sketch: str) -> None:
        self._journal.note(SKETCH + key, sketch)
        self._index.add(key, sketch)
