"""Decides with math-verify that two formulas are equal, which saves asking the judge.

Only a yes is trusted. SymPy can compute without end, so it works in a process that can be lost.
"""

import asyncio
import atexit
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from evolve.errors import EvolveError

_SECONDS = 3.0
_WRAPPING = re.compile(r"\$|\\[()\[\],;!]|\\(?:left|right|displaystyle)\b")
_BOXED = re.compile(r"^\\boxed\{(.*)\}$")
_COMMAND = re.compile(r"\\(?:[dt]?frac|sqrt|cdot|times|pi|ln|log|exp|sin|cos|tan|binom)(?![a-zA-Z])")
# Numbers, operators and single letters. math-verify reads a word as a product and drops units, so that
# "5 km" would equal "5 m". Nothing that matches can name a function, either.
_FORMULA = re.compile(r"(?:[0-9 .+\-*/^_!(){}\[\]]|[a-zA-Z](?![a-zA-Z])){1,200}")


def require_math_verify() -> None:
    if not find_spec("math_verify"):
        raise EvolveError(
            "domain.scoring=math needs math-verify: in evolve's checkout, pip install '.[science]'"
        )


async def same_formula(reference: str, answer: str) -> bool:
    formulas = [_BOXED.sub(r"\1", _WRAPPING.sub("", each).strip()) for each in (reference, answer)]
    bare = [_COMMAND.sub(" ", each) for each in formulas]
    if not all(map(_FORMULA.fullmatch, bare)):
        return False
    letters = set(filter(str.isalpha, "".join(bare)))
    if len(letters) > len({letter.lower() for letter in letters}):  # math-verify takes M for m
        return False
    return await asyncio.get_running_loop().run_in_executor(_WORKER.thread, _WORKER.compare, formulas)


class _Worker:
    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[str] | None = None
        atexit.register(self._stop)

    def compare(self, formulas: list[str]) -> bool:
        if not self._process:
            require_math_verify()
            command = [sys.executable, "-P", str(Path(__file__).with_name("maths_worker.py"))]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps([*formulas, _SECONDS]), file=self._process.stdin, flush=True)
        if not (verdict := self._process.stdout.readline()):
            self._stop()
        return verdict == "True\n"

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None


_WORKER = _Worker()
