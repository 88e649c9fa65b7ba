"""Which documents a search uses: a new split of the corpus, or the one that its population began with."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from evolve.documents import Corpus, Groups, SplitSettings, Spool, split_documents
from evolve.errors import EvolveError
from evolve.journal import Item, Journal, digest
from evolve.population.agents import SKETCH, Memory
from evolve.population.folder import Folder

_CORPUS_DIGEST = "corpus digest"  # a fact in the journal


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    documents: Spool
    digest: str  # what a population's record of its contents is compared with
    facts: dict[str, str]  # for the journal
    notices: list[str]


def select_documents(corpus: Corpus, memory: Memory, split: SplitSettings, folder: Folder) -> Selection:
    documents = Spool(corpus)
    groups = Groups(documents.headers.values())
    now = held = digest(" ".join(sorted(documents)))
    items, first_digest, last_digest = _stored(folder)
    if not items:
        items = _split(documents, groups, memory, split)
    elif _find_all(items, documents, corpus) and last_digest in (None, now):
        # Without a last digest, the population was begun by readers that found other files usable.
        held = first_digest
    # With the sketches, an evolved agent knows the other versions of what it has seen.
    seeable = (item.id for item in items if item.split != "test" and item.id in documents)
    facts = {_CORPUS_DIGEST: now} | {SKETCH + key: documents.headers[key].sketch for key in seeable}
    return Selection(items, documents, held, facts, list(_notices(items, documents, groups, corpus)))


def _stored(folder: Folder) -> tuple[list[Item], str, str | None]:
    """A population's items, the digest of the corpus that it began with, and that of its last run."""
    with suppress(EvolveError), Journal.snapshot(folder.journal) as journal:  # a new run has no journal
        first_digest = journal.fact("contents", {}).get("documents", "")
        items = list(journal.items) if first_digest and journal.mutants.baseline() else []
        return items, first_digest, journal.fact(_CORPUS_DIGEST)
    return [], "", None


def _split(documents: Spool, groups: Groups, memory: Memory, split: SplitSettings) -> list[Item]:
    try:
        splits = split_documents(groups.representatives, split.seed, groups.seen(memory.known), split.sizes)
    except EvolveError as error:
        copies = len(documents) - len(groups.representatives)
        raise EvolveError(f"{error} {copies:,} near-duplicates do not count." if copies else error) from None
    headers = documents.headers
    return [
        Item(id=key, split=name, name=headers[key].id, title=headers[key].title)
        for name, keys in vars(splits).items()
        for key in keys
    ]


def _find_all(items: list[Item], documents: Spool, corpus: Corpus) -> bool:
    if missing := {item.id for item in items if item.id not in documents}:
        for leftover in corpus.leftovers():
            if leftover.fingerprint in missing:
                documents.add(leftover)
    return all(key in documents for key in missing)


def _notices(items: list[Item], documents: Spool, groups: Groups, corpus: Corpus) -> Iterator[str]:
    if corpus.skipped.total:
        yield f"Skipped {corpus.skipped.summary()}"
    group = {item.id: groups.representative.get(item.id, item.id) for item in items}
    used_to_choose = {group[item.id] for item in items if item.split != "test"}
    if leaked := sum(group[item.id] in used_to_choose for item in items if item.split == "test"):
        yield (
            f"Warning: this population keeps its splits, in which {leaked} test documents have a "
            "near-duplicate in training or validation. A run under a new name has none."
        )
    elif spare := groups.representative.keys() - groups.representatives - group.keys():
        yield f"Left out {len(spare):,} near-duplicates of other documents; evolve documents lists them."
    if cut := len(documents.cut & group.keys()):
        yield f"{cut} of {len(items)} documents are cut to fit (reader.max_chars, or a model's context)"
