"""From Hydra overrides to a `Config`, with one clear line for each mistake."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError
from yaml import YAMLError

from evolve.app.bundled import CONF
from evolve.app.config import Config
from evolve.app.yaml_files import address_of
from evolve.errors import EvolveError
from evolve.models.replies import explain
from evolve.models.secrets import SECRET_NAME
from evolve.nested import flatten
from evolve.population.agents import load_agent

# Paths, addresses and prose, in which Hydra's grammar would trip over commas, brackets and accents.
_TEXT_KEY = re.compile(
    r"\+*(name|populations|documents|agent|task\.(goal|command|items)|reader\.text_key|generate\.benchmarks"
    r"|.*\.(api_base|model))"
)
_DEFAULT_DOMAIN = "cs"
_NESTED_KEY = re.compile(r"models\.\w+\.(price|extra_body)\..+")


def compose(overrides: Sequence[str], config_dirs: Sequence[Path] = ()) -> Config:
    composed = load(overrides, config_dirs)
    if OmegaConf.select(composed, "hydra.sweeper.params"):
        raise EvolveError("this experiment is a sweep: add -m to evolve run")
    return validate(composed, config_dirs)


def load(overrides: Sequence[str], config_dirs: Sequence[Path], mode: RunMode = RunMode.RUN) -> DictConfig:
    # A loader of our own leaves Hydra's global state to the program that called us.
    with plain_errors():
        loader = ConfigLoaderImpl(search_path(config_dirs))
        composed = loader.load_configuration("config", [for_hydra(each) for each in overrides], mode)
        if mode == RunMode.RUN and composed.task.kind == "autodata" and composed.agent:
            own = agents_domain([str(composed.agent)], composed, overrides, config_dirs)
            return load([*own, *overrides], config_dirs) if own else composed
        return composed


def agents_domain(
    agents: Sequence[str], composed: DictConfig, overrides: Sequence[str], config_dirs: Sequence[Path]
) -> list[str]:
    """The override for the domain that these agents evolved for, unless the user has chosen one."""
    typed = any(each.partition("=")[0] in ("domain", "domain.name") for each in overrides)
    if typed or composed.hydra.runtime.choices.domain != _DEFAULT_DOMAIN:
        return []
    domains = {load_agent(name, Path(str(composed.populations))).memory.domain for name in agents} - {None}
    if len(domains) > 1:
        raise EvolveError("these agents evolved for different domains: choose one with domain=")
    if not (own := domains - {composed.domain.name}):
        return []
    [domain] = own
    if not any((folder / "domain" / f"{domain}.yaml").exists() for folder in (*config_dirs, CONF)):
        raise EvolveError(
            f"the agent evolved for the domain {domain}: add the --config-dir that defines it, "
            "or choose one with domain="
        )
    return [f"domain={domain}"]


def search_path(config_dirs: Sequence[Path]) -> ConfigSearchPath:
    path = create_config_search_path(str(CONF))
    for folder in reversed(config_dirs):
        if not folder.is_dir():
            raise EvolveError(f"the config folder {folder} does not exist")
        path.prepend("user", address_of(folder))
    return path


def validate(composed: DictConfig, config_dirs: Sequence[Path]) -> Config:
    config = _resolve(composed, config_dirs)
    if not config.dollars_are_imaginary:
        return config
    composed.default_budget.usd = None  # it is there for real money; an experiment's cap may refer to it
    return _resolve(composed, config_dirs)


def _resolve(composed: DictConfig, config_dirs: Sequence[Path]) -> Config:
    keys = [str(key) for key in composed if key != "hydra"]
    with plain_errors():
        values: Any = OmegaConf.to_container(
            OmegaConf.masked_copy(composed, keys), resolve=True, throw_on_missing=True
        )
        folders = [*(folder.resolve() for folder in config_dirs), CONF]
        return Config.model_validate({**values, "config_dirs": folders})


def for_hydra(override: str) -> str:
    key, assigned, value = override.partition("=")
    if not assigned and not key.startswith("~"):
        raise EvolveError(f"settings are written key=value, and the one that starts {key[:5]!r} has no =")
    if SECRET_NAME.search(key):
        raise EvolveError(
            f"{key}: keys are never settings; export one, and name it in models.ROLE.api_key_env"
        )
    if _NESTED_KEY.fullmatch(key):
        return f"++{override}"
    return f"{key}={quoted(value)}" if is_text(key, value) else override


def is_text(key: str, value: str) -> bool:
    """Whether a value is taken as it stands, and not read by Hydra's grammar."""
    is_syntax = value == "null" or value[:1] in "'\"" or (value[0] + value[-1] == "[]")
    return bool(_TEXT_KEY.fullmatch(key)) and not is_syntax


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


@contextmanager
def plain_errors() -> Iterator[None]:
    """Hydra's own messages repeat the values typed, which may be secret, and run to many lines."""
    try:
        yield
    except ValidationError as error:
        raise EvolveError(f"bad value for {explain(error)}".replace("Value error, ", "")) from None
    except OverrideParseException as error:
        key = error.override.partition("=")[0]
        raise EvolveError(f"cannot read the value of {key}: put it in quotes, as \"{key}='...'\"") from None
    except MissingConfigException as error:
        options = sorted(set(error.options or ()) - {"base"})
        if str(error.missing_cfg_file).startswith("hydra/"):
            options.append("or install the extra `sweep`, which has more")
        raise EvolveError(f"there is no {error.missing_cfg_file}; choose from {', '.join(options)}") from None
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        if unknown := re.match(r"Could not override '(.+?)'", str(error)):
            near = difflib.get_close_matches(unknown[1], list(_known_keys()), n=3)
            hint = f"; did you mean {' or '.join(near)}?" if near else ""
            raise EvolveError(f"unknown key {unknown[1]}{hint}") from None
        if sweep := re.match(r"Ambiguous value for argument '([^=]+)", str(error)):
            raise EvolveError(f"{sweep[1]} has several values: add -m to sweep over them") from None
        raise EvolveError(f"bad configuration: {' '.join(str(error).split())[:300]}") from None


def _known_keys() -> Iterator[str]:
    yield from ("models", "domain", "search", "task", "executor", "experiment")
    yield from flatten(compose([]).model_dump())
