"""`evolve documents`: what a run with these settings would read."""

from dataclasses import dataclass

from evolve.app.autodata import open_corpus
from evolve.app.config import Config
from evolve.documents import Corpus, split_documents
from evolve.errors import EvolveError
from evolve.population.agents import load_agent


@dataclass
class Listed:
    id: str
    title: str
    split: str | None  # in a search; None if it would not use the document
    length: int  # characters, after any cut
    cut: bool
    source: str
    fingerprint: str


def survey(config: Config) -> tuple[list[Listed], list[str]]:
    """The documents, and notes on the rest. No text is kept."""
    if not config.documents:
        raise EvolveError("no documents are given: name a file, a folder or a glob")
    has_models = any(role["model"] for role in config.models.values())  # their contexts may cut a document
    corpus = open_corpus(config) if has_models else Corpus(config.documents, config.reader)
    seen = set(load_agent(config.agent, config.populations).memory.seen) if config.agent else set()
    listed = {
        each.fingerprint: Listed(
            each.id, each.title, None, len(each.text), each.cut, each.source, each.fingerprint
        )
        for each in corpus
    }
    notes = [f"Skipped {source}: {reason}" for source, reason in corpus.skipped]
    try:
        for split, keys in vars(split_documents(listed, config.split.seed, seen, config.split.sizes)).items():
            for key in keys:
                listed[key].split = split
    except EvolveError as problem:
        notes.append(f"A search could not split them. {problem}")
    cut = sum(each.cut for each in listed.values())
    notes.append(f"{len(listed):,} documents, {cut:,} cut, {corpus.skipped.total:,} skipped.")
    return list(listed.values()), notes
