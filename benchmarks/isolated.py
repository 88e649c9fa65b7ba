"""Runs a trial Ray cluster where it can reach nothing, and nothing can reach it."""

import secrets
import socket
import sys

ISOLATED = (
    *("unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"),  # leaves no process behind
    *("bwrap", "--dev-bind", "/", "/", "--unshare-net"),  # only loopback
    *("--setenv", "RAY_USAGE_STATS_ENABLED", "0", "--unsetenv", "RAY_ADDRESS"),
    *("--setenv", "RAY_AUTH_MODE", "token", "--setenv", "RAY_AUTH_TOKEN", secrets.token_hex(32)),
    sys.executable,
)


def is_isolated() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]
