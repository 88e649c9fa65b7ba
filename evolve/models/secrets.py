"""Keeps keys out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlsplit

HIDDEN = "[hidden]"
SECRET_NAME = re.compile(
    r"(^|[_.-])(api.?key|(access|auth|bearer).?token|secret|password|authorization)$", re.IGNORECASE
)
_KEY_SHAPED = re.compile(r"\b(?:sk|hf|gsk|xai)[-_][\w-]{16,}|\bAIza[\w-]{30,}")
_IN_URL = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?<=[?&])([\w-]{1,40}=)[^&\s'\"]+")


def secrets_of(api_base: str | None, api_key_env: str | None) -> list[str]:
    """The values that reach one endpoint, and that it could echo."""
    url = urlsplit(api_base or "")
    in_path = [part for part in url.path.split("/") if len(part) >= 20]
    in_url = [url.password or url.username, *in_path, *(value for _, value in parse_qsl(url.query))]
    in_environment = [
        value for name, value in os.environ.items() if name == api_key_env or name.endswith("_API_KEY")
    ]
    return [value for value in (*in_url, *in_environment) if value and len(value) >= 8]


def keys_in_environment() -> list[str]:
    """Short values are left out: a placeholder such as `anything` is also a word."""
    names = ("_API_KEY", "_TOKEN", "_SECRET", "_ACCESS_KEY")
    return [value for name, value in os.environ.items() if name.endswith(names) and len(value) >= 20]


def public_address(endpoint: str) -> str:
    return redact(endpoint, secrets_of(endpoint, None))


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Also hides whatever only looks like a key."""
    text = hide(text, secrets)
    return _IN_URL.sub(lambda found: (found[1] or "") + HIDDEN, _KEY_SHAPED.sub(HIDDEN, text))
