"""The part of a repository that evolves, and what the user and the models are told of the rest."""

import tarfile
from collections.abc import Iterator
from pathlib import Path

from evolve.errors import EvolveError
from evolve.population.patch import PatchError, check_path
from evolve.population.patch.checks import MAX_SIZE
from evolve.population.repository import Files
from evolve.prompts import Prompts, shorten
from evolve.tasks.command.editable import Editable, matcher
from evolve.tasks.command.runner import Setup
from evolve.tasks.command.settings import CommandSettings
from evolve.tasks.command.snapshot import Listing

PROMPTS = Prompts(__file__)


def read_editable(listing: Listing, editable: Editable, settings: CommandSettings) -> Files:
    paths = {name: listing.root / name for name in listing.files if editable(name)}
    paths = {name: path for name, path in paths.items() if not path.is_symlink()}
    if not paths:
        spared = [name for name in listing.files if editable.spares(name)]
        raise EvolveError(
            f"task.editable={settings.editable} matches no file in {listing.root}: "
            + (f"the command names {spared[0]}, so list it" if spared else "patterns start at that folder")
        )
    if sum(path.stat().st_size for path in paths.values()) > MAX_SIZE:
        raise EvolveError("task.editable matches more than 10 MB: make fewer files editable")
    files = {}
    for name, path in paths.items():
        try:
            check_path(name)
            files[name] = path.read_bytes().decode()  # line endings and all, so that the patch applies
        except UnicodeDecodeError:
            raise EvolveError(f"{path} is not UTF-8 text: leave it out of task.editable") from None
        except PatchError as error:
            raise EvolveError(f"task.editable: {error}") from None
    return files


def notices_of(listing: Listing, editable: Editable) -> Iterator[str]:
    if listing.secrets:
        yield f"Left out of the snapshot, as secrets: {shorten(', '.join(listing.secrets), 300)}"
    for name in filter(editable.named.__contains__, listing.files):
        if editable.spares(name):
            yield f"{name} stays fixed, since the command names it. List it in task.editable to evolve it."
        elif editable(name):
            yield f"{name} is editable and the command names it: if it prints the score, edits can fake it."


def describe(snapshot: Path, setup: Setup, *, may_read_item: bool) -> tuple[set[str], str]:
    """The files that cannot change, and the goal as the models are told it."""
    settings, context = setup.settings, {}
    with tarfile.open(snapshot) as archive:
        fixed = set(archive.getnames()) - set(setup.editable)
        for name in sorted(filter(matcher(settings.context), fixed)):
            if archive.getmember(name).isfile() and (file := archive.extractfile(name)):
                context[name] = file.read().decode(errors="replace")
    if settings.context and not context:
        raise EvolveError(f"task.context={settings.context} matches no fixed file of the snapshot")
    return fixed, PROMPTS.render(
        "goal", **settings.model_dump() | {"context": context, "may_read_item": may_read_item}
    )
