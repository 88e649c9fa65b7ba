import re
import subprocess
import sys

import pytest

from tests.support import ROOT, SIMULATED


@pytest.mark.slow
def test_the_example_trains_a_real_model_on_an_export(evolve):
    evolve("generate", *SIMULATED, "generate.examples=8", "generate.sample=0", "generate.test_share=0.4")
    evolve("export", "cs-data", "--format", "trl", "--to", "export")
    options = ["--steps", "2", "-k", "2", "--tokens", "8"]
    command = [sys.executable, ROOT / "examples" / "grpo.py", "export", "models=simulated", *options]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)

    assert finished.returncode == 0, finished.stderr[-3000:]
    assert len(re.findall(r"rewards/referee/mean", finished.stdout)) == 2
    assert re.search(r"Before: mean@2 [\d.]+, best@2 [\d.]+.*\nAfter:  mean@2", finished.stdout)
