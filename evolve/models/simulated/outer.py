"""The simulated analyzer and implementer. Their edits are good, useless, harmful or malformed."""

import json
import re
from itertools import product

from evolve.models.simulated.inner import Asked
from evolve.models.simulated.lessons import LESSONS

_FILE = re.compile(r'<file path="([^"]+)">\n(.*?)</file>', re.DOTALL)
_MALFORMED, _CRASHING = 0.15, 0.05
_NUMBER = re.compile(r"(?<![\w.])\d+(\.\d+)?(e-?\d+)?(?![\w.])")
_RESCALE = re.compile(r"Multiply (\S+) at column (\d+) of line (\d+) in (.+) by ([\d.]+)$", re.MULTILINE)
_FACTORS = (0.25, 0.5, 2, 4)


def analyzer(asked: Asked) -> str:
    files = dict(_FILE.findall(asked.reading))
    writes_data = any("challenger" in path for path in files)
    causes = ([] if writes_data else _rescalings(asked, files)) or _lessons(asked)
    return json.dumps({"causes": causes[: asked.schema["properties"]["causes"]["maxItems"]]})


def _rescalings(asked: Asked, files: dict[str, str]) -> list[dict[str, str]]:
    """Of any other scaffold it understands nothing, and picks numbers to change at random."""
    numbers = [
        (path, row, found)
        for path, text in files.items()
        for row, line in enumerate(text.split("\n"), 1)
        for found in _NUMBER.finditer(line.partition("#")[0])
        if float(found[0]) and found[0] != "1" and not path.endswith((".md", ".txt"))
    ]
    changes = list(product(numbers, _FACTORS))
    causes = []
    for (path, row, found), factor in asked.rng.sample(changes, min(len(changes), 100)):
        place = f"{found[0]} at column {found.start() + 1} of line {row} in {path}"
        title = f"Scale {found[0]} by {factor} in `{found.string.strip()[:60]}`"
        causes.append({"title": title, "note": f"Simulated note. Multiply {place} by {factor}"})
    return sorted(causes, key=lambda cause: cause["title"] in asked.prompt)  # the untried first


def _lessons(asked: Asked) -> list[dict[str, str]]:
    verdicts = " ".join(re.findall(r"^Verdicts: .*", asked.prompt, re.MULTILINE))
    # Like a real analyzer, it mostly leaves alone what the history or the scaffold already holds.
    weights = [
        (1 + verdicts.count(each.against)) ** 0.5
        * (0.1 if each.advice[:60] in asked.prompt else 1)
        * (0.01 if each.advice in asked.reading else 1)
        for each in LESSONS
    ]
    lessons = dict.fromkeys(asked.rng.choices(LESSONS, weights, k=40))
    return [
        {
            "title": each.advice,
            "note": f"Simulated note: {verdicts.count(each.against)} rounds ended as '{each.against}'. "
            f'Tell the challenger: "{each.advice}".',
        }
        for each in lessons
    ]


def implementer(asked: Asked) -> str:
    rng, files = asked.rng, dict(_FILE.findall(asked.reading))
    if rescalings := _RESCALE.findall(asked.prompt.rpartition("# The analyzer's note")[2]):
        return _rescale(files, *rescalings[-1])
    advice = re.findall(r'Tell the challenger: "(.*?)"', asked.prompt)[-1]
    if rule := asked.schema.get("properties", {}).get("after"):
        return json.dumps({"new_rule": f"{advice}.", "after": rng.choice(rule["enum"])})
    path = next((path for path in files if "challenger" in path), next(iter(files)))
    lines = [line for line in files[path].splitlines() if line.strip()] or [""]
    anchor = rng.choice([line for line in lines if line.startswith("- ")] or lines)
    added = f"# {advice}." if path.endswith(".py") else f"- {advice}."
    fate = rng.random()
    if fate < _MALFORMED:
        anchor = "- A line that the file does not have."
    elif fate < _MALFORMED + _CRASHING and "    failures = []" in files.get("agent.py", ""):
        path, anchor, added = "agent.py", "    failures = []", f'    task["hints"].append("{advice}")'
    header = rng.choice(["@@", "@@ -1,3 +1,3 @@"])
    return _reply(path, f"{header}\n {anchor}\n+{added}")


def _rescale(files: dict[str, str], number: str, column: str, row: str, path: str, factor: str) -> str:
    old, start = files[path].split("\n")[int(row) - 1].rstrip("\r"), int(column) - 1
    value = float(number) * float(factor)
    scaled = int(value) if number.isdigit() else float(f"{value:.3g}")
    new = f"{old[:start]}{scaled}{old[start + len(number) :]}"
    return _reply(path, f"@@ -{row} +{row} @@\n-{old}\n+{new}")


def _reply(path: str, hunk: str) -> str:
    return f"A simulated edit.\n\n```diff\n--- a/{path}\n+++ b/{path}\n{hunk}\n```\n"
