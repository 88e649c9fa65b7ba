"""`evolve export`: a data set as files for a trainer, with its card."""

from dataclasses import dataclass
from pathlib import Path

from evolve.datasets.destination import exporting_to
from evolve.datasets.examples import open_dataset, read_examples
from evolve.datasets.formats import FORMATS
from evolve.errors import EvolveError
from evolve.population.folder import Folder
from evolve.report.card import data_card
from evolve.report.dataset import summarise_journal


@dataclass(frozen=True)
class Export:
    path: str
    format: str
    files: dict[str, str]  # by split; a split with no example has no file
    examples: dict[str, int]
    simulated: bool


def export(folder: Folder, form: str, destination: Path) -> Export:
    with open_dataset(folder) as journal:
        summary = summarise_journal(journal, folder)
        if not summary.examples:
            raise EvolveError(f"{folder.path} has no example yet: go on with evolve generate")
        files = {split: split + FORMATS[form].suffix for split, count in summary.splits.items() if count}
        with exporting_to(destination) as place:
            for split, name in files.items():
                FORMATS[form].write(
                    place / name, read_examples(journal, split), summary.settings["domain"]["scoring"]
                )
            (place / "README.md").write_text(data_card(summary, form, files), encoding="utf-8")
    return Export(str(destination), form, files, summary.splits, summary.simulated)
