"""A corpus by fingerprint, with its texts on disk until they are asked for."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from evolve.documents.document import Document
from evolve.errors import EvolveError


class Spool(Mapping[str, Document]):
    """Texts go to a temporary file: a compressed source has no random access, and any source may change."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.headers: dict[str, Document] = {}
        """Each document without its text."""
        self.cut: set[str] = set()
        self._places: dict[str, tuple[int, int]] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        weakref.finalize(self, self._file.close)
        for document in documents:
            self.add(document)

    def add(self, document: Document) -> None:
        key = document.fingerprint
        try:
            self._places[key] = self._file.seek(0, os.SEEK_END), self._file.write(document.text.encode())
            self._file.flush()
        except OSError as error:
            raise EvolveError(
                f"cannot keep the documents' texts in {tempfile.gettempdir()} ({error.strerror}): "
                "set TMPDIR to a folder with room for them"
            ) from None
        self.headers[key] = replace(document, text="")
        if document.cut:
            self.cut.add(key)

    def __getitem__(self, key: str) -> Document:
        start, size = self._places[key]
        self._file.seek(start)
        return replace(self.headers[key], text=self._file.read(size).decode())

    def __contains__(self, key: object) -> bool:
        return key in self.headers

    def __iter__(self) -> Iterator[str]:
        return iter(self.headers)

    def __len__(self) -> int:
        return len(self.headers)
