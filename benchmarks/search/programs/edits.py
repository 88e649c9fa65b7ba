"""Edits of a program's text, and programs that are only a list of settings."""

import re
from collections.abc import Callable, Iterable

Edit = Callable[[str], str]


def put(pattern: str, new: str) -> Edit:
    return lambda text: re.sub(pattern, lambda _: new, text, count=1)


def add(after: str, new: str) -> Edit:
    return lambda text: text if new in text else text.replace(after, after + new, 1)


def change(name: str, how: Callable[[float], float]) -> Edit:
    return lambda text: re.sub(
        rf"(?m)^{name} = (.*)$", lambda old: f"{name} = {how(float(old[1])):.3g}", text
    )


def settings(values: Iterable[object]) -> str:
    return "".join(f"option{number} = {value}\n\n" for number, value in enumerate(values))


def values(text: str) -> list[str]:
    return re.findall(r"(?m)^option\d+ = (.*)$", text)
