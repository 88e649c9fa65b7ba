"""Finds what a name stands for, and makes the page or the data that suit it."""

from pathlib import Path

from evolve.errors import EvolveError
from evolve.population.folder import Folder, find_population
from evolve.report.dataset import summarise_dataset
from evolve.report.html.dataset import dataset_page
from evolve.report.html.search import search_data, search_page
from evolve.report.reading import read
from evolve.sweep.compare import compare
from evolve.sweep.jobs import find_sweep, is_sweep
from evolve.sweep.page import sweep_page


def find_subject(name: str) -> Path:
    """The folder of a search, a data set or a sweep."""
    try:
        return find_population(name).path
    except EvolveError as no_population:
        try:
            return find_sweep(name)
        except EvolveError as no_sweep:
            raise EvolveError(f"{no_population} ({no_sweep})") from None


def page_of(subject: Path) -> str:
    if is_sweep(subject):
        return sweep_page(subject)
    with read(Folder(subject)) as reading:
        return dataset_page(reading) if reading.kind == "dataset" else search_page(reading)


def data_of(subject: Path) -> object:
    if is_sweep(subject):
        return compare(subject)
    with read(Folder(subject)) as reading:
        return summarise_dataset(reading.folder) if reading.kind == "dataset" else search_data(reading)
