"""The simulated analyzer and implementer. Their edits are good, useless, harmful or malformed."""

import json
import re

from evolve.models.simulated.inner import Asked
from evolve.models.simulated.lessons import LESSONS

_FILE = re.compile(r'<file path="([^"]+)">\n(.*?)</file>', re.DOTALL)
_MALFORMED, _CRASHING = 0.15, 0.05


def analyzer(asked: Asked) -> str:
    verdicts = " ".join(re.findall(r"^Verdicts: .*", asked.prompt, re.MULTILINE))
    # Like a real analyzer, it mostly leaves alone what the history or the scaffold already holds.
    weights = [
        (1 + verdicts.count(each.against)) ** 0.5
        * (0.1 if each.advice[:60] in asked.prompt else 1)
        * (0.01 if each.advice in asked.reading else 1)
        for each in LESSONS
    ]
    lessons = dict.fromkeys(asked.rng.choices(LESSONS, weights, k=40))
    causes = [
        {
            "title": each.advice,
            "note": f"Simulated note: {verdicts.count(each.against)} rounds ended as '{each.against}'. "
            f'Tell the challenger: "{each.advice}".',
        }
        for each in lessons
    ]
    return json.dumps({"causes": causes[: asked.schema["properties"]["causes"]["maxItems"]]})


def implementer(asked: Asked) -> str:
    rng, files = asked.rng, dict(_FILE.findall(asked.reading))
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
    return f"A simulated edit.\n\n```diff\n--- a/{path}\n+++ b/{path}\n{header}\n {anchor}\n+{added}\n```\n"
