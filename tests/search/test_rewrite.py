import json

import evolve
from evolve.models.simulated.server import completion, serving
from tests.support import rows, served


def test_an_edit_that_conflicts_with_a_better_one_goes_back_to_the_implementer(tmp_path):
    async def answer(request, body):
        prompt = json.dumps(body["messages"])
        if "You are the analyzer" in prompt:
            causes = [{"title": name, "note": f"Wrap it in {name}."} for name in ("polish", "cache")]
            return completion(json.dumps({"causes": causes}))
        if "You are the implementer" in prompt:
            name = "polish" if "Wrap it in polish" in prompt.rpartition("analyzer's note")[2] else "cache"
            old = "polish(x)" if "was first written as" in prompt else "x"
            return completion(f"```diff\n--- a/p.py\n+++ b/p.py\n@@\n-y = {old}\n+y = {name}({old})\n```")
        return None

    def evaluate(files, item):
        return 0.5 + 2 * ("polish" in files["p.py"]) + ("cache" in files["p.py"]) + item / 1000

    with serving(answer) as url:
        result = evolve.optimize(
            {"p.py": "y = x\n"},
            evaluate,
            train=range(10),
            validation=range(10, 20),
            population=tmp_path / "p",
            overrides=[*served(url, ["analyzer", "implementer"]), "budget.evaluations=50"],
        )
    assert result.files == {"p.py": "y = cache(polish(x))\n"}
    assert rows(
        tmp_path / "p", "SELECT source FROM edits WHERE origin = 'rewrite' AND status = 'merged'"
    ) == [(2,)]
