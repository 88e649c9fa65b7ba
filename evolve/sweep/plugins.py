"""Hydra's own sweeper and launcher, set up so that nothing they write to disk holds a setting's secret."""

import copy
import json
import logging
import os
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict

from evolve.app.compose import plain_errors, search_path
from evolve.models.secrets import redact
from evolve.nested import flatten
from evolve.sweep.space import MOST_JOBS, Space
from evolve.sweep.worker import Worker

_A_MONTH = 30 * 24 * 60


class JobConfigLoader(ConfigLoaderImpl):
    """A job's config is Hydra's node and the job's own overrides. The worker composes the rest."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        job_config = copy.deepcopy(master_config)
        with open_dict(job_config):
            job_config.job = json.dumps(sweep_overrides).encode().hex()  # or ${...} would be interpolated
        return job_config


def open_sweeper(space: Space, worker: Worker) -> Sweeper:
    config = space.hydra_config
    setup_globals()
    _set_defaults(config.hydra, worker.sweep / "hydra")
    with plain_errors():
        context = HydraContext(JobConfigLoader(search_path(space.config_dirs)), Callbacks(config))
        sweeper = Plugins.instance().instantiate_sweeper(
            hydra_context=context, task_function=worker, config=config
        )
    logging.getLogger("optuna").setLevel(logging.WARNING)
    _empty(config)  # the plugins have read what they need, and keep this very object
    return sweeper


def jobs_at_once(launcher: DictConfig) -> int:
    """The most jobs that a launcher would run side by side."""
    if launcher._target_.endswith(".BasicLauncher"):
        return 1
    if launcher._target_.endswith(".JoblibLauncher"):
        count = int(launcher.n_jobs)
        return count if count > 0 else max((os.cpu_count() or 1) + 1 + count, 1)
    return int(OmegaConf.select(launcher, "array_parallelism", default=MOST_JOBS))


def _set_defaults(hydra: DictConfig, folder: Path) -> None:
    silent = {"version": 1, "root": None}
    hydra.hydra_logging, hydra.job_logging = silent, silent
    hydra.sweep.dir, hydra.sweep.subdir = str(folder).replace("${", r"\${"), "."
    hydra.job.name, hydra.job.chdir, hydra.output_subdir = "evolve", False, None
    sweeper = hydra.sweeper
    for key in ("params", "max_batch_size"):  # a grid is planned whole
        if key in sweeper:
            sweeper[key] = None
    if "direction" in sweeper:
        sweeper.direction = "maximize"
    if "sampler" in sweeper and OmegaConf.select(sweeper, "sampler.seed", default=0) is None:
        sweeper.sampler.seed = 0  # the same trials are proposed again, and so the sweep resumes
    is_typed = any("timeout_min" in each for each in hydra.overrides.hydra)
    if hydra.launcher._target_.endswith(".LocalLauncher") and not is_typed:
        hydra.launcher.timeout_min = _A_MONTH


def _empty(config: DictConfig) -> None:
    with open_dict(config):
        for key in set(config) - {"hydra"}:
            del config[key]
    hydra = config.hydra
    hydra.overrides.task, hydra.overrides.hydra, hydra.job.override_dirname = [], [], ""
    for name in hydra.job.env_copy:  # jobs inherit the environment
        hydra.job.env_set[name] = f"${{oc.env:{name}}}"
    values: Any = OmegaConf.to_container(hydra.sweeper)
    for key, value in flatten(values).items():
        if isinstance(value, str) and redact(value) != value:  # such as the address of Optuna's storage
            OmegaConf.update(hydra.sweeper, key, redact(value))
