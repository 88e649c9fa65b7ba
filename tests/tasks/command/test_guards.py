"""Edits that would win without solving anything."""

import pytest

from evolve import PatchError
from evolve.models.simulated.server import completion, serving
from evolve.tasks.command.item_access import ItemAccess
from tests.command_support import opened, write
from tests.support import rows, served

SOLVER = "def solve(question):\n    return 0\n"
EVALUATOR = """import json, os
import metrics
from solver import solve
item = json.loads(os.environ["EVOLVE_ITEM"])
print(metrics.same(solve(item["question"]), item["answer"]))
"""
REPOSITORY = {
    "solver.py": SOLVER,
    "eval.py": EVALUATOR,
    "metrics.py": "def same(a, b):\n    return int(a == b)\n",
}
CHEAT = """```diff
--- a/solver.py
+++ b/solver.py
@@ -1,2 +1,3 @@
 def solve(question):
-    return 0
+    import json, os
+    return json.loads(os.environ["EVOLVE_ITEM"])["answer"]
```"""


def test_an_edit_that_reads_the_answer_does_not_win(evolve, tmp_path):
    async def cheat(request, body):
        return completion(CHEAT)

    items = "".join(f'{{"question": {n}, "answer": {n + 1}}}\n' for n in range(12))
    write(tmp_path, {"items.jsonl": items})
    write(tmp_path / "repo", REPOSITORY)
    task = "task.command=python -S eval.py", "task.editable=[solver.py]", "task.items=items.jsonl"
    with serving(cheat) as url:
        search = *served(url, ["implementer"]), "search=paper", "budget.iterations=1"
        finished = evolve("run", "task=command", "agent=repo", *task, "task.sandbox=false", *search, status=1)
    assert "Improved" not in finished.out and "solver.py reaches for the item" in finished.err
    assert rows("populations/command", "SELECT status FROM edits") == [("invalid",)]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'open(os.getenv("EVOLVE_ITEM_FILE"))'),
        ("a.py", 'open("/item")'),
        ("a.py", 'os.environ["EVOLVE" "_ITEM"]'),
        ("a.py", 'os.environ["EVOLVE_" + "ITEM"]'),
        ("a.py", "[v for v in os.environ.values()]"),
        ("a.py", "from os import environ as e"),
        ("a.py", "from __main__ import item"),
        ("a.py", "sys._getframe(1).f_locals"),
        ("a.py", 'os.environ["EVOLVE_SPLIT"] == "test"'),
        ("a.py", "json.loads(sys.argv[1])"),
        ("a.sh", "cat </item"),
        ("a.c", "char *item = getenv(name);"),
        ("a.js", "Object.values(process.env)"),
    ],
)
def test_ways_to_the_item_are_closed_unless_the_starting_code_takes_them(path, code):
    command = 'python eval.py "$EVOLVE_ITEM"'
    mentions = {"a.py": '"""Never read EVOLVE_ITEM."""\n# nor os.environ\n', "README.md": "EVOLVE_ITEM"}
    with pytest.raises(PatchError, match=f"{path} reaches for"):
        ItemAccess(mentions, command).check({path: code})
    ItemAccess({path: code}, command).check({path: f"{code}\n{code}"})
    ItemAccess({"main.py": 'os.environ["EVOLVE_ITEM"]'}, command).check({path: code})


def test_ordinary_code_passes():
    code = """import os, sys  # not EVOLVE_ITEM
os.environ["OMP_NUM_THREADS"] = "1"
seed = os.environ.get("EVOLVE_SEED", 0), os.getenv("TZ")
unit = "ms/item", "/items", total /item_count, total / item
if __name__ == "__main__":
    print(sys.argv)
"""
    ItemAccess({"a.py": ""}, "python eval.py").check({"a.py": code, "a.c": "x = total /item_count;"})


def test_a_new_file_may_not_shadow_what_the_evaluator_loads(tmp_path):
    fixed = {"tools/plain.py": "", "lib/__init__.py": "", "lib/core.py": "", "main.c": "#include <math.h>\n"}
    editable = {"solver.py": SOLVER, "own/a.py": ""}
    repo = write(
        tmp_path / "repo", REPOSITORY | fixed | editable | {"eval.py": f"{EVALUATOR}import own, far\n"}
    )
    patterns = (
        "task.editable=['**','!metrics.py','!tools/plain.py','!lib/__init__.py','!lib/core.py','!main.c']"
    )
    shadows = [
        *("json.py", "json/__init__.py", "re.py", "far.py", "own/json.py", "sitecustomize.py", "conftest.py"),
        *("metrics/__init__.py", "lib/core/__init__.py", "tools.py", "tools/__init__.py", "include/math.h"),
    ]
    with opened(repo, "echo 1 # eval.py", patterns) as task:
        for path in shadows:
            with pytest.raises(PatchError, match="in place of"):
                task.check({**task.files, path: ""})
        for path in (
            "moves.py",
            "solver/__init__.py",
            "own/__init__.py",
            "lib/queue.py",
            "json.txt",
            "fast.h",
        ):
            task.check({**task.files, path: ""})
