"""A bubblewrap sandbox that starts empty, and is given the system's programs, Python and one checkout."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from evolve.errors import EvolveError
from evolve.tasks.command.settings import CommandSettings

CHECKOUT, ITEM = Path("/checkout"), Path("/item")
MEMORY_FOLDERS = ("/tmp", "/dev")  # each run has its own, in memory

_OPT_OUT = "or add task.sandbox=false to let model-written code run with all your rights"
_SYSTEM = (
    *("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store", "sys/devices/system/cpu"),
    *("etc/alternatives", "etc/ld.so.*", "etc/localtime", "etc/passwd", "etc/group", "etc/hosts"),
    *("etc/nsswitch.conf", "etc/fonts", "etc/java*", "etc/R"),
)
_NETWORK = (
    "etc/resolv.conf",
    "etc/ssl/certs",
    "etc/ca-certificates",
    "etc/pki/ca-trust",
    "etc/pki/tls/certs",
)
_GPU_DEVICES = ("dev/nvidia*", "dev/kfd", "dev/dri", "dev/dxg")
# The command's shell is the first process, so nothing that it started outlives it.
_ISOLATION = ("--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL")
_OWN_FOLDERS = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")

_Mount = tuple[Path, tuple[str, ...]]  # where, and bubblewrap's option for what goes there


class Sandbox:
    def __init__(self, settings: CommandSettings, python: Sequence[Path], hidden: Sequence[Path]) -> None:
        """`hidden` stays out of sight even where it lies inside something that is shown."""
        if not (program := shutil.which("bwrap")):
            raise EvolveError(
                "task=command needs bubblewrap for its sandbox, on Linux: install it "
                f"(apt install bubblewrap), {_OPT_OUT}"
            )
        system = _found([*_SYSTEM, *_NETWORK * settings.network, *["sys"] * settings.gpus])
        shown = dict.fromkeys((*system, *python, *settings.read), "--ro-bind")
        shown |= dict.fromkeys(settings.write, "--bind")
        shown |= dict.fromkeys(_found(_GPU_DEVICES * settings.gpus), "--dev-bind")
        mounts: list[_Mount] = [(path, (option, str(path))) for path, option in shown.items()]
        mounts += _covers(shown, hidden)
        self._arguments = [program, *_ISOLATION, *["--share-net"] * settings.network, *_OWN_FOLDERS]
        for path, option in sorted(mounts, key=lambda mount: len(mount[0].parts)):
            self._arguments += [*option, str(path)]
        self._require_working()

    def around(self, checkout: Path, item: Path) -> list[str]:
        """What goes before a command."""
        own = ["--bind", str(checkout), str(CHECKOUT), "--ro-bind", str(item), str(ITEM)]
        return [*self._arguments, *own, "--remount-ro", "/", "--chdir", str(CHECKOUT)]

    def _require_working(self) -> None:
        trial = subprocess.run(
            [*self._arguments, "/bin/sh", "-c", ":"], capture_output=True, text=True, env={}
        )
        if trial.returncode:
            raise EvolveError(
                f"the sandbox cannot start ({' '.join(trial.stderr.split())}): it needs unprivileged user "
                f"namespaces, which containers and AppArmor may forbid. Allow them, {_OPT_OUT}"
            )


def _found(patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(Path("/").glob(pattern)) if path.exists()]


def _covers(shown: Iterable[Path], hidden: Sequence[Path]) -> Iterator[_Mount]:
    for path in shown:
        source = path.resolve()
        for secret in map(Path.resolve, hidden):
            if secret.exists() and secret.is_relative_to(source):
                cover = ("--tmpfs",) if secret.is_dir() else ("--ro-bind", "/dev/null")
                yield path / secret.relative_to(source), cover
