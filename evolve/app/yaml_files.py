"""Hands Hydra a user's YAML files as editors save them. Its own source reads only UTF-8."""

import io
import re
from pathlib import Path

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from evolve.decoding import decode
from evolve.errors import EvolveError

# Hydra stops looking for `# @package` at the first line of any other kind.
_BEFORE_HEADER = re.compile(r"^(?:---|%YAML.*|#(?!\s*@).*)[ \t]*", re.MULTILINE)


class _UserFiles(FileConfigSource):
    @staticmethod
    def scheme() -> str:
        return "evolve-user"

    def load_config(self, config_path: str) -> ConfigResult:
        if not self.is_config(config_path):
            return super().load_config(config_path)  # raises what Hydra expects
        path = Path(self.path, self._normalize_file_name(config_path))
        try:
            stream = io.StringIO(text := decode(path.read_bytes()))
            stream.name = str(path)  # for YAML's messages
            header = self._get_header_dict(_BEFORE_HEADER.sub("", text))
            if config_path.startswith("experiment/"):
                header["package"] = header["package"] or "_global_"  # no other package has a meaning
            return ConfigResult(self.provider, f"file://{self.path}", OmegaConf.load(stream), header)
        except (ValueError, OSError) as error:
            raise EvolveError(f"cannot read {path}: {str(error).splitlines()[0]}") from None


def address_of(folder: Path) -> str:
    """What stands for a user's config folder on Hydra's search path."""
    SourcesRegistry.instance().register(_UserFiles)
    return f"{_UserFiles.scheme()}://{folder.resolve()}"
