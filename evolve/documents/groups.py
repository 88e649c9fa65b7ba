"""Groups of near-duplicates. One document stands for each, so that a group cannot be in two splits."""

from collections.abc import Iterable, Mapping

from evolve.documents.document import Document
from evolve.documents.similarity import SketchIndex, group_near_duplicates


class Groups:
    def __init__(self, documents: Iterable[Document]) -> None:
        """The documents' texts are not needed."""
        order = sorted((-each.full_length, each.fingerprint, each.sketch) for each in documents)
        self._sketches = {key: sketch for _, key, sketch in order}
        self.representative = group_near_duplicates(self._sketches)
        """For each fingerprint, that of the longest document in its group."""
        self.representatives = set(self.representative.values())

    def seen(self, sketches: Mapping[str, str]) -> set[str]:
        """The representatives of the groups that hold one of these documents, or a near-duplicate of one."""
        index = SketchIndex(sketches)
        return {
            self.representative[key]
            for key, sketch in self._sketches.items()
            if key in sketches or index.near(sketch)
        }
