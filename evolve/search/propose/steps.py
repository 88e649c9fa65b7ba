"""Most edits to a program change one number. A further step, or the opposite, needs no model."""

import re
from dataclasses import dataclass

from evolve.population.repository import Files
from evolve.population.weave import Change
from evolve.search.propose.proposer import Proposal

_NUMBER = re.compile(r"(?<![\w.])(-?\d*\.?\d+(?:[eE][-+]?\d+)?)(?![\w.])")
_LARGEST_FACTOR = 2  # of one step
_OVERSHOOT = 3.1  # a larger factor that did harm says nothing of the other direction


@dataclass(frozen=True)
class NumberChange:
    path: str
    before: str  # the code ahead of the number,
    after: str  # and behind it
    old: str
    new: str

    @classmethod
    def of(cls, change: Change) -> "NumberChange | None":
        if len(change.hunks) != 1 or (hunk := change.hunks[0]).prose:
            return None
        old, new = _NUMBER.split(hunk.old), _NUMBER.split(hunk.new)
        differing = [at for at, pair in enumerate(zip(old, new, strict=False)) if len(set(pair)) > 1]
        if len(old) != len(new) or len(differing) != 1 or not (at := differing[0]) % 2:
            return None
        return cls(hunk.path, "".join(old[:at]), "".join(old[at + 1 :]), old[at], new[at])

    @property
    def direction(self) -> tuple[str, str, str, float, bool]:
        """Equal for changes that move the same number the same way, from the same value."""
        return self.path, self.before, self.after, float(self.old), float(self.new) > float(self.old)

    def further(self) -> "NumberChange | None":
        return self._from(self.old, self.new)

    def opposite(self) -> "NumberChange | None":
        small, large = sorted(abs(float(number)) for number in (self.old, self.new))
        return None if large > _OVERSHOOT * small > 0 else self._from(self.new, self.old)

    def proposal(self, files: Files, note: str) -> Proposal | None:
        """None unless the old code stands exactly once in these files."""
        old, new = (f"\n{self.before}{number}{self.after}" for number in (self.old, self.new))
        if (text := "\n" + files.get(self.path, "")).count(old) != 1:
            return None
        return Proposal(f"{self.path}: {new.strip()}", note, {**files, self.path: text.replace(old, new)[1:]})

    def _from(self, previous: str, current: str) -> "NumberChange | None":
        a, b = float(previous), float(current)
        if a * b <= 0 or (a.is_integer() and abs(a - b) == 1):
            value = 2 * b - a
        elif 0.5 <= min(a, b) <= max(a, b) < 1:  # such as a momentum, which must stay below 1
            value = 1 - (1 - b) * _limited((1 - b) / (1 - a))
        else:
            value = b * _limited(b / a)
        if not abs(value) < 1e300:
            return None
        whole = all(number.lstrip("-").isdigit() for number in (previous, current))
        text = str(round(value)) if whole else repr(float(f"{value:.3g}"))
        return NumberChange(self.path, self.before, self.after, current, text) if float(text) != b else None


def _limited(factor: float) -> float:
    return min(max(factor, 1 / _LARGEST_FACTOR), _LARGEST_FACTOR)
