"""What a sweep's command asks for: the settings that stay fixed, those that vary, and the jobs they make."""

import glob
import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from hydra.types import RunMode
from omegaconf import OmegaConf

from evolve.app.compose import for_hydra, is_text, load, plain_errors, quoted, search_path
from evolve.errors import EvolveError
from evolve.models.secrets import redact

MOST_JOBS = 1000
_NEVER_SWEPT = ("name", "populations", "experiment")
_LISTED_TEXT = re.compile(r"\+*(documents|agent|task\.items|.*\.(api_base|model))")
_SECRET_INSIDE = re.compile(r"(key|token|secret|password|authorization)\s*:", re.IGNORECASE)


class Space:
    def __init__(self, overrides: Sequence[str], config_dirs: Sequence[Path]) -> None:
        self.config_dirs = [folder.resolve() for folder in config_dirs]
        self.hydra_config = load([_listed(each) for each in overrides], config_dirs, RunMode.MULTIRUN)
        self._sweeper = self.hydra_config.hydra.sweeper
        with plain_errors():
            from_file = [f"{key}={value}" for key, value in (self._sweeper.get("params") or {}).items()]
            parser = OverridesParser.create(ConfigLoaderImpl(search_path(config_dirs)))
            parsed = parser.parse_overrides([for_hydra(_listed(each)) for each in (*from_file, *overrides)])
        latest = {each.get_key_element().lstrip("+"): each for each in parsed if not each.is_hydra_override()}
        self.typed = list(latest)
        self.fixed = [str(each.input_line) for each in latest.values() if not each.is_sweep_override()]
        self._swept = {key: each for key, each in latest.items() if each.is_sweep_override()}
        self._values = {key: self._values_of(key, each) for key, each in self._swept.items()}
        if not 0 < self.size <= MOST_JOBS:
            raise EvolveError(f"this sweep has {self.size:,} jobs: it must have from 1 to {MOST_JOBS:,}")

    @property
    def axes(self) -> list[str]:
        return list(self._swept)

    @property
    def arguments(self) -> list[str]:
        """All that the sweeper is told, since it writes what it knows to disk."""
        return [str(each.input_line) for each in self._swept.values()]

    @property
    def is_grid(self) -> bool:
        return str(self._sweeper._target_).endswith(".BasicSweeper")

    @property
    def size(self) -> int:
        if self.is_grid:
            return math.prod(map(len, self._values.values()))
        if not (trials := OmegaConf.select(self._sweeper, "n_trials")):
            raise EvolveError("this sweeper has no n_trials, so the budget cannot be divided: use optuna")
        return int(trials)

    def known_jobs(self) -> list[list[str]]:
        """Every job of a grid. If the sweeper chooses as it goes, one for each choice or end of a range."""
        axes = list(self._values.values())
        if self.is_grid or not axes:
            return [list(job) for job in itertools.product(*axes)]
        return [[values[index % len(values)] for values in axes] for index in range(max(map(len, axes)))]

    def _values_of(self, key: str, override: Override) -> list[str]:
        line, sweep = str(override.input_line), override.value()
        if key in _NEVER_SWEPT:
            raise EvolveError(f"{key} cannot be swept: give it one value")
        if redact(line) != line or _SECRET_INSIDE.search(line):
            raise EvolveError(
                f"swept values are written to disk, and {key} holds a credential: put each value in a "
                "file of its own under --config-dir's models/, and sweep over models="
            )
        if isinstance(sweep, IntervalSweep):
            if self.is_grid:
                raise EvolveError(f"{key} is an interval: list its values, or add hydra/sweeper=optuna")
            values = [str(sweep.start), str(sweep.end)]
        else:
            values = list(itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1))
        if override.is_range_sweep() and not self.is_grid:
            values = values[:1] + values[-1:]
        if not 0 < len(values) <= MOST_JOBS:
            raise EvolveError(f"{key} must have from 1 to {MOST_JOBS:,} values")
        return [f"{override.get_key_element()}={value}" for value in values]


def _listed(override: str) -> str:
    """Commas part the paths and models to sweep over, unless the whole value names something on disk."""
    key, _, value = override.partition("=")
    if "," not in value or not _LISTED_TEXT.fullmatch(key) or not is_text(key, value):
        return override
    path = value.rpartition("@")[0] if key == "agent" and value.count("@") == 1 else value
    path = re.sub("^~(?=/)", lambda _: str(Path.home()), path)
    patterns = path, glob.escape(path), f"populations/{glob.escape(path)}"
    if any(next(glob.iglob(pattern, recursive=True), None) for pattern in patterns):  # noqa: PTH207
        return override
    return f"{key}={','.join(map(quoted, value.split(',')))}"
