"""Models behind an HTTP API, through litellm."""

import gc
import os
import warnings

# Read by litellm on import: no price download, no .env file, and no connection limit below ours.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT_PER_HOST", "0")
warnings.filterwarnings("ignore", "Items? .* `ReadOnly` qualifier")  # pydantic, about litellm's own types

import litellm  # noqa: E402

from evolve.models.remote.models import RemoteModels  # noqa: E402

litellm.suppress_debug_info = True
gc.freeze()  # or every full collection walks the objects of that import again

__all__ = ["RemoteModels"]
