"""Whether a corpus streams: time to the first example, and memory, at 10,000 and 100,000 documents.

    python -m benchmarks.generation.scale [--complete]

The models run in the process, with no latency. Memory is measured only with --complete, which takes every
document through one round, and needs about half an hour and 6 GB of disk.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.generation.harness import CONCURRENCY, measure, print_table, text


def at_size(folder, documents, complete):
    folder.mkdir()
    with (folder / "corpus.jsonl").open("w") as file:
        file.writelines(json.dumps({"text": text(number, 300)}) + "\n" for number in range(documents))
    command = [sys.executable, "-m", "evolve", "generate", "documents=corpus.jsonl", "models=simulated"]
    command += [f"concurrency={CONCURRENCY}", f"budget.evaluations={documents}", "generate.sample=0"]
    first = min(
        measure([*command, f"name=first-{n}", "generate.examples=1"], folder).seconds for n in range(3)
    )
    if not complete:
        return [first]
    whole = measure([*command, "name=whole", "domain.rounds=1"], folder)
    return [
        first,
        whole.megabytes,
        (folder / "populations/whole/journal.sqlite").stat().st_size / documents / 1000,
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--complete", action="store_true")
    parser.add_argument("--documents", type=int, default=100_000)
    options = parser.parse_args()
    sizes = options.documents // 10, options.documents
    with TemporaryDirectory() as scratch:
        small, large = (at_size(Path(scratch, str(size)), size, options.complete) for size in sizes)
    targets = {
        "seconds to the first example": "about 1",
        "peak memory, MB": "under 1.5",
        "journal, kB a document": "about 1",
    }
    print_table(
        ["documents", *(f"{size:,}" for size in sizes), "ratio", "target"],
        *(
            [name, f"{less:.1f}", f"{more:.1f}", f"{more / less:.2f}", target]
            for (name, target), less, more in zip(targets.items(), small, large, strict=False)
        ),
    )


if __name__ == "__main__":
    main()
