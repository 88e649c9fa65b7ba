"""`evolve documents`: what a run with these settings would read."""

from collections.abc import Iterator
from dataclasses import dataclass

from evolve.app.autodata import open_corpus
from evolve.app.config import Config
from evolve.documents import Corpus, Document, Groups, split_documents
from evolve.errors import EvolveError
from evolve.population.agents import Memory, load_agent


@dataclass
class Listed:
    id: str
    title: str
    split: str | None  # in a search; None if it would use neither it nor a near-duplicate
    length: int  # characters, after any cut
    cut: bool
    source: str
    fingerprint: str
    near_duplicate_of: str | None = None  # the id of the document that a search uses in its place


def survey(config: Config) -> tuple[list[Listed], list[str]]:
    """The documents, and notes on the rest. No text is kept."""
    if not config.documents:
        raise EvolveError("no documents are given: name a file, a folder or a glob")
    has_models = any(role["model"] for role in config.models.values())  # their contexts may cut a document
    corpus = open_corpus(config) if has_models else Corpus(config.documents, config.reader)
    memory = load_agent(config.agent, config.populations).memory if config.agent else Memory()
    listed: dict[str, Listed] = {}

    def listing() -> Iterator[Document]:
        for each in corpus:
            key = each.fingerprint
            listed[key] = Listed(each.id, each.title, None, len(each.text), each.cut, each.source, key)
            yield each

    groups = Groups(listing())
    notes = [f"Skipped {source}: {reason}" for source, reason in corpus.skipped]
    sides = {}
    try:
        seed, sizes = config.split.seed, config.split.sizes
        splits = split_documents(groups.representatives, seed, groups.seen(memory.known), sizes)
        sides = {key: split for split, keys in vars(splits).items() for key in keys}
    except EvolveError as problem:
        notes.append(f"A search could not split them. {problem}")
    for key, representative in groups.representative.items():
        listed[key].split = sides.get(representative)
        if representative != key:
            listed[key].near_duplicate_of = listed[representative].id
    cut = sum(each.cut for each in listed.values())
    notes.append(f"{len(listed):,} documents, {cut:,} cut, {corpus.skipped.total:,} skipped.")
    return list(listed.values()), notes
