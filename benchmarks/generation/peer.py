"""Examples a minute and calls an example, beside autosynth 0.4: same corpus, tries, thresholds and odds.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install 'autosynth==0.4.*'
    python -m benchmarks.generation.peer /tmp/peer/bin/autosynth

Each tool is timed from launch to exit. autosynth's default thresholds are those of `domain=cs`.
"""

import argparse
import json
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.generation.harness import (
    CONCURRENCY,
    generate_command,
    measure,
    print_table,
    record,
    server,
    write_corpus,
)
from evolve.population.folder import Folder
from evolve.report.dataset import summarise_dataset

MEDIAN, ROUNDS, TRIES = 0.5, 3, 3


def ours(url, corpus, folder, options):
    used = measure(generate_command(url, corpus, f"domain.rounds={ROUNDS}"), folder)
    return used, summarise_dataset(Folder(folder / "populations" / "data")).examples


def theirs(url, corpus, folder, options):
    roles = {"orchestrator": "orchestrator", "challenger": "challenger", "judge": "judge"}
    roles |= {"weak_solver": "weak", "strong_solver": "strong"}
    extra = {"api_base": url, "api_key": "none"}
    config = {
        "domain": {"name": "qa_from_documents", "params": {"source_dir": str(corpus)}},
        "loop": {"max_rounds": ROUNDS, "weak_samples": TRIES, "strong_samples": TRIES},
        "dispatcher": {"concurrency": CONCURRENCY},
        "max_examples": options.documents,  # it counts documents
        **{
            key: {"provider_model": f"openai/simulated/{role}", "extra": extra} for key, role in roles.items()
        },
    }
    folder.mkdir()
    (folder / "config.yaml").write_text(json.dumps(config))
    used = measure([options.autosynth, "run", "--config", "config.yaml"], folder)
    return used, int(re.findall(r"\baccepted +\W +(\d+)", (folder / "output.txt").read_text())[-1])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "autosynth", nargs="?", default="autosynth", type=shutil.which, help="the peer's command"
    )
    parser.add_argument("--documents", type=int, default=300)
    options = parser.parse_args()
    if not options.autosynth:
        parser.error("autosynth is not installed there")
    rows, figures = [], []
    with TemporaryDirectory() as scratch:
        corpus = write_corpus(Path(scratch, "corpus"), options.documents)
        for name, run in (("evolve", ours), ("autosynth 0.4", theirs)):
            with server(MEDIAN) as url:
                used, examples = run(url, corpus, Path(scratch, name), options)
                calls = len(record(url)["calls"])
            rate, each = 60 * examples / used.seconds, calls / examples
            figures.append((rate, each))
            rows.append(
                [
                    name,
                    examples,
                    f"{used.seconds:.0f}",
                    f"{1000 * used.cpu / calls:.1f}",
                    f"{rate:.0f}",
                    f"{each:.1f}",
                ]
            )
    faster, fewer = (mine / other for mine, other in zip(*figures, strict=True))
    print_table(
        [
            f"{options.documents} documents, median {MEDIAN:g} s",
            "examples",
            "seconds",
            "CPU ms a call",
            "examples a minute",
            "calls an example",
        ],
        *rows,
        ["ratio", "", "", "", f"{faster:.2f}", f"{fewer:.2f}"],
        ["target", "", "", "", "at least 2", "at most 0.75"],
    )


if __name__ == "__main__":
    main()
