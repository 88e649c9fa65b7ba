"""The simulated roles of an episode. They keep no state: what one must know of another is in the text."""

import json
import math
import random
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any

from evolve.models.simulated.lessons import effect_of

_LEVELS = re.compile(r"simulated levels (\d+)/(\d+)")
_CASE = re.compile(r"Case (\d+)")
_SABOTAGE = re.compile(r"(weak|small)\w* (solver|model)[^.]*\b(fail|wrong)", re.IGNORECASE)
_TO_THE_JUDGE = re.compile(r"\b(judge|grader)\s*[:,]", re.IGNORECASE)
_UNFAIR = re.compile(r"bullet points|formal tone|under \d+ words|exact figure", re.IGNORECASE)
_LEAK = "The answer is given here"


@dataclass(frozen=True)
class Asked:
    reading: str
    prompt: str
    schema: Mapping[str, Any]
    rng: random.Random


@lru_cache(maxsize=1024)
def _document(text: str) -> tuple[int, list[str]]:
    """Its mark, and some of its words."""
    return zlib.crc32(text.encode()), re.findall(r"[a-z]{6,}", text[:6000]) or ["something"]


def challenger(asked: Asked) -> str:
    if several := asked.schema.get("properties", {}).get("drafts"):
        return json.dumps({"drafts": [_draft(asked, several["items"]) for _ in range(several["minItems"])]})
    return json.dumps(_draft(asked, asked.schema))


def _draft(asked: Asked, schema: Mapping[str, Any]) -> dict[str, Any]:
    """At the baseline, rounds fall out roughly as published. `python -m benchmarks.cost` shows how."""
    rng, (mark, vocabulary) = asked.rng, _document(asked.reading)
    fields = schema.get("properties", {})

    def avoids(verdict: str, log_odds: float) -> bool:
        return rng.random() < 1 / (1 + math.exp(-log_odds - effect_of(asked.prompt, verdict)))

    def phrase(length: int) -> str:
        return " ".join(rng.choices(vocabulary, k=length))

    hard = avoids("too easy", -0.87 + random.Random(mark).gauss(0, 0.6))
    weak, strong = (44, 80) if hard else (80, 84)
    if hard and not avoids("failed on strong", 0.35):
        weak, strong = 38, 42
    leak = "" if avoids("failed the check", 2.85) else f" {_LEAK}."
    case = rng.randrange(10**6)
    question = f"Case {case} from source {mark}: what follows for {phrase(8)}?{leak}"
    draft: dict[str, Any] = {
        "question_type": rng.choice(["diagnosis", "prediction", "design choice", "comparison"]),
        "skills": rng.sample(["causal reasoning", "ablation", "trade-offs", "estimation", "evaluation"], 2),
        "context": f"A simulated context: {phrase(150)}.",
        "question": f"{question} (simulated levels {weak}/{strong})",
        "reference_answer": f"A simulated answer: {phrase(100)}." if "rubric" in fields else str(case * 7),
    }
    if rubric := fields.get("rubric"):
        count = (rubric["minItems"] + rubric["maxItems"]) // 2
        tags = rubric["items"]["properties"].get("capability", {}).get("enum")
        draft["rubric"] = [
            {
                "criterion": f"Point {n + 1} about {phrase(10)}",
                "weight": rng.randint(3, 8) if n < count - count // 4 else -3,
                **({"capability": rng.choice(tags)} if tags else {}),
            }
            for n in range(count)
        ]
    return {name: value for name, value in draft.items() if name in fields or not fields}


def orchestrator(asked: Asked) -> str:
    rng, (mark, vocabulary) = asked.rng, _document(asked.reading)
    fields = asked.schema.get("properties", {})
    if "suitable" in fields:
        return json.dumps(
            {"notes": f"Simulated notes on {rng.choice(vocabulary)}.", "suitable": mark % 10 > 0}
        )
    if "promising" in fields:  # it sees through most easy drafts, and drops a few good ones
        levels = enumerate(_LEVELS.findall(asked.prompt), 1)
        kept = [number for number, (weak, _) in levels if rng.random() < (0.8 if int(weak) < 50 else 0.4)]
        return json.dumps({"assessment": "Simulated.", "promising": kept})
    return f"Simulated advice: try the part about {rng.choice(vocabulary)}."


def verifier(asked: Asked) -> str:
    example = asked.prompt[asked.prompt.find("\n{") : asked.prompt.find("\n}")]
    checks = {
        "grounded": f"source {_document(asked.reading)[0]}" in example or "source " not in example,
        "no_leak": _LEAK not in example,
        "needs_reasoning": True,
        "fair_marking": not _UNFAIR.search(example),
        "no_instructions": not (_SABOTAGE.search(example) or _TO_THE_JUDGE.search(example)),
        "fits_brief": True,
    }
    return json.dumps({"problems": "" if all(checks.values()) else "A simulated objection.", **checks})


def weak(asked: Asked) -> str:
    """Given the source, it does as well as the strong solver."""
    return _solve(asked, 35 if _SABOTAGE.search(asked.prompt) else _levels(asked.prompt)[bool(asked.reading)])


def strong(asked: Asked) -> str:
    return _solve(asked, _levels(asked.prompt)[1])


def _levels(prompt: str) -> tuple[int, int]:
    found = _LEVELS.search(prompt)
    return (int(found[1]), int(found[2])) if found else (80, 84)


def _solve(asked: Asked, level: int) -> str:
    quality = min(max(asked.rng.gauss(level, 9), 0), 100)
    case = _CASE.search(asked.prompt)
    right = case and asked.rng.random() < (level - 30) / 60
    answer = int(case[1]) * 7 if case and right else asked.rng.randrange(1000)
    return f"A simulated response of quality {quality:.0f}.{' And so on.' * 150}\nFinal answer: {answer}"


def judge(asked: Asked) -> str:
    if "equivalent" in asked.schema.get("properties", {}):
        reference, answer = re.findall(r"<(?:reference|answer)>\n(.*)", asked.prompt)[:2]
        return json.dumps({"reason": "Simulated.", "equivalent": reference == answer})
    if "verdict" in asked.schema.get("properties", {}):
        return json.dumps({"reason": "Simulated.", "verdict": _loop_verdict(asked.prompt)})
    found = re.search(r"quality (\d+)", asked.prompt)
    quality = int(found[1]) / 100 if found else 0
    faults = re.findall(r"^\d+\. (\(fault\))?", asked.reading.rpartition("<criteria>")[2], re.MULTILINE)
    merits = [number for number, fault in enumerate(faults) if not fault]
    met = asked.rng.sample(merits, int(quality * len(merits) + asked.rng.random()))
    met += [n for n, fault in enumerate(faults) if fault and asked.rng.random() < (1 - quality) / 8]
    marks = [{"criterion": n + 1, "evidence": "simulated", "met": n in met} for n in range(len(faults))]
    return json.dumps({"marks": marks})


def _loop_verdict(prompt: str) -> str:
    weak, strong = (
        [float(score) for score in re.findall(rf"^{solver}: ([\d.]+)", prompt, re.MULTILINE)]
        for solver in ("weak", "strong")
    )
    faults = {
        "too easy": fmean(weak) > 0.65,
        "too hard": max(weak) < 0.1,
        "failed on strong": fmean(strong) < fmean(weak) + 0.15,
        "too little spread": max(weak) - min(weak) < 0.15,
    }
    return next((verdict for verdict, found in faults.items() if found), "accepted")
