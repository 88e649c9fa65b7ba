"""Answers autosynth's prompts with the same simulated models, so that both tools face the same odds."""

import json
import random
import re

from evolve.app.compose import compose
from evolve.models.simulated import inner
from evolve.models.simulated.server import completion
from evolve.tasks.autodata.draft import Draft, draft_schema
from evolve.tasks.autodata.scoring import PROMPTS, rubric_score

_CASE = re.compile(r"Case \d+ from source \d+")


class Dialect:
    def __init__(self):
        self._schema, self._rng = draft_schema(compose([]).domain), random.Random(0)
        self._drafts = {}  # autosynth drops negative weights, and the judge here marks with them

    async def answer(self, body):
        """None for a request that is not autosynth's."""
        system, prompt = body["messages"][0]["content"], body["messages"][-1]["content"]
        if not (role := re.match(r"ROLE:([A-Z]+)", system)):
            return None
        if role[1] == "SOLVER":
            text = getattr(inner, body["model"].rpartition("/")[2])(self._asked("", prompt))
        else:
            text = json.dumps(getattr(self, f"_{role[1].lower()}")(prompt))
        return completion(
            text, usage={"prompt_tokens": len(prompt) // 4, "completion_tokens": len(text) // 4}
        )

    def _asked(self, reading, prompt, schema=None):
        return inner.Asked(reading, prompt, schema or {}, self._rng)

    def _challenger(self, prompt):
        document = prompt.split("\n---\n")[1]
        draft = Draft.model_validate_json(inner.challenger(self._asked(document, "", self._schema)))
        self._drafts[_CASE.search(draft.question)[0]] = draft, document
        return {
            "payload": {
                "question": draft.question,
                "context": draft.context,
                "reasoning_skills": draft.skills,
            },
            "reference_output": draft.reference_answer,
            "rubric": [
                {"id": f"c{number}", "description": each.criterion, "weight": abs(each.weight)}
                for number, each in enumerate(draft.rubric)
            ],
        }

    def _quality(self, prompt):
        draft, document = self._drafts[_CASE.search(prompt)[0]]
        checks = json.loads(inner.verifier(self._asked(document, f"\n{draft.model_dump_json(indent=1)}")))
        failures = [check for check, passed in checks.items() if passed is False]
        return {"passed": not failures, "failures": failures, "notes": ""}

    def _judge(self, prompt):
        draft, _ = self._drafts[_CASE.search(prompt)[0]]
        response = prompt.rpartition("SOLVER_RESPONSE:")[2]
        reply = inner.judge(self._asked(PROMPTS.render("judge-rubric", draft=draft), response))
        marks = [mark["met"] for mark in json.loads(reply)["marks"]]
        each = {f"c{number}": float(met) for number, met in enumerate(marks)}
        return {"per_criterion": each, "total": rubric_score(draft.rubric, marks), "failure_modes": []}

    def _reflection(self, prompt):
        return {"feedback": ["Simulated advice."], "new_angle": "Another part of the document."}
