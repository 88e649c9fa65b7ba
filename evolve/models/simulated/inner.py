"""The simulated roles of an episode. They keep no state: what one must know of another is in the text."""

import json
import math
import random
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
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
    """At the baseline, failed rounds fall out roughly as published: 80% too easy, 13% failed on strong."""
    rng, (mark, vocabulary) = asked.rng, _document(asked.reading)

    def avoids(verdict: str, log_odds: float) -> bool:
        return rng.random() < 1 / (1 + math.exp(-log_odds - effect_of(asked.prompt, verdict)))

    def phrase(length: int) -> str:
        return " ".join(rng.choices(vocabulary, k=length))

    hard = avoids("too easy", -0.95 + random.Random(mark).gauss(0, 0.6))
    weak, strong = (44, 80) if hard else (80, 84)
    if hard and not avoids("failed on strong", 0.55):
        weak, strong = 38, 42
    leak = "" if avoids("failed the check", 2.2) else f" {_LEAK}."
    case = rng.randrange(10**6)
    draft: dict[str, Any] = {
        "question_type": rng.choice(["diagnosis", "prediction", "design choice", "comparison"]),
        "skills": rng.sample(["causal reasoning", "ablation", "trade-offs", "estimation", "evaluation"], 2),
        "context": f"A simulated context from source {mark}: {phrase(150)}.{leak}",
        "question": f"Case {case}: what follows for {phrase(8)}? (simulated levels {weak}/{strong})",
        "reference_answer": str(case * 7),
    }
    if rubric := schema.get("properties", {}).get("rubric"):
        count = (rubric["minItems"] + rubric["maxItems"]) // 2
        draft["reference_answer"] = f"A simulated answer: {phrase(100)}."
        draft["rubric"] = [
            {
                "criterion": f"Point {n + 1} about {phrase(10)}",
                "weight": rng.randint(3, 8) if n < count - 3 else -3,
            }
            for n in range(count)
        ]
    return draft


def orchestrator(asked: Asked) -> str:
    return f"Simulated advice: try the part about {asked.rng.choice(_document(asked.reading)[1])}."


def verifier(asked: Asked) -> str:
    example = asked.prompt[asked.prompt.find("\n{") : asked.prompt.find("\n}")]
    checks = {
        "grounded": f"source {_document(asked.reading)[0]}" in example or "source " not in example,
        "no_leak": _LEAK not in example,
        "needs_reasoning": True,
        "fair_marking": not _UNFAIR.search(example),
        "no_instructions": not (_SABOTAGE.search(example) or _TO_THE_JUDGE.search(example)),
        "labels_fit": True,
    }
    return json.dumps({"problems": "" if all(checks.values()) else "A simulated objection.", **checks})


def weak(asked: Asked) -> str:
    return _solve(asked, 35 if _SABOTAGE.search(asked.prompt) else _levels(asked.prompt)[0])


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
    found = re.search(r"quality (\d+)", asked.prompt)
    quality = int(found[1]) / 100 if found else 0
    faults = re.findall(r"^\d+\. (\(fault\))?", asked.reading.rpartition("<criteria>")[2], re.MULTILINE)
    merits = [number for number, fault in enumerate(faults) if not fault]
    met = asked.rng.sample(merits, int(quality * len(merits) + asked.rng.random()))
    met += [n for n, fault in enumerate(faults) if fault and asked.rng.random() < (1 - quality) / 8]
    marks = [{"criterion": n + 1, "evidence": "simulated", "met": n in met} for n in range(len(faults))]
    return json.dumps({"marks": marks})
