"""Where conf/ and baseline_agent/ are: inside an installed wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
CONF, BASELINE_AGENT = _ROOT / "conf", _ROOT / "baseline_agent"
