import asyncio
import runpy

import pytest

from tests.support import ROOT


def run_example():
    return runpy.run_path(str(ROOT / "examples" / "prompt.py"))["result"]


async def as_in_a_notebook():
    return run_example()


@pytest.mark.parametrize(
    "run", [run_example, lambda: asyncio.run(as_in_a_notebook())], ids=["script", "loop"]
)
def test_the_prompt_example_improves(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run()
    assert result.improved and "- Send any" in result.files["prompt.md"]
