"""Opens a population for writing: one process at a time, and only under the settings it began with."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import yaml
from filelock import FileLock, Timeout

from evolve.errors import EvolveError
from evolve.journal import Journal
from evolve.models.secrets import HIDDEN, SECRET_NAME, public_address, redact
from evolve.nested import flatten
from evolve.population.folder import Folder

MAY_CHANGE = re.compile(
    r"(name|populations|documents|agent|concurrency|search\.parallel|(default_)?budget\..*"
    r"|task\.(read|write|env|gpus|sandbox|network)|generate\.(examples|pilot|sample|sample_share|benchmarks)"
    r"|generate\.forget_benchmarks|task\.memory_gb"
    r"|models\.\w+\.(api_base|api_key_env|timeout|patience|concurrency|context_tokens|structured|price.*"
    r"|service_tier|extra_body\.provider\.max_price\.\w+))"
)


@contextmanager
def open_workspace(
    folder: Folder, settings: dict[str, Any], contents: Mapping[str, str]
) -> Iterator[Journal]:
    """`contents` has a digest for each key that names files, since files can change under the same name."""
    if (
        folder.path.exists()
        and not folder.journal.exists()
        and any(p.name != "lock" for p in folder.path.iterdir())
    ):
        raise EvolveError(f"{folder.path} holds other files and is no population: choose another name")
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.path / "lock").acquire(blocking=False)
    except Timeout:
        raise EvolveError(
            f"another process is running {folder.path}: wait for it, or choose another name"
        ) from None
    with lock, closing(Journal(folder.journal, writable=True)) as journal:
        settings = without_secrets(settings)
        # A run that stopped at a mistyped model name has nothing to lose by starting afresh.
        begun = journal.mutants.baseline() or journal.evaluations.last_id()
        if begun and (changed := _changed(journal, settings, contents)):
            raise EvolveError(f"cannot continue {folder.path}: {changed}. Restore it, or choose another name")
        with journal.transaction():
            journal.note("settings", settings)
            journal.note("contents", dict(contents))
        folder.config.write_text(
            yaml.safe_dump(settings, sort_keys=False, allow_unicode=True), encoding="utf-8"
        )
        yield journal


def _changed(journal: Journal, settings: dict[str, Any], contents: Mapping[str, str]) -> str | None:
    before, now = flatten(journal.fact("settings", {})), flatten(settings)
    for key, old in before.items():
        new = now.get(key)
        grown = key.endswith(".max_tokens") and (new or 0) >= old
        if new != old and not grown and not MAY_CHANGE.fullmatch(key):
            return f"{key} was {old} and is now {new}"
    for key in now.keys() - before.keys():
        free_form = (
            key.startswith("domain.accept.") or ".extra_body." in key or key.endswith(".reasoning_effort")
        )
        if before and free_form and now[key] is not None and not MAY_CHANGE.fullmatch(key):
            return f"{key} is new"
    for key, digest in journal.fact("contents", {}).items():
        if contents.get(key) != digest:
            return f"the contents of `{key}` have changed"
    return None


def without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: HIDDEN if SECRET_NAME.search(key) else without_secrets(v) for key, v in value.items()}
    if isinstance(value, list):
        return [without_secrets(each) for each in value]
    if isinstance(value, str):
        return public_address(value) if value.startswith("http") else redact(value)
    return value
