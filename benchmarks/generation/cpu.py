"""Our CPU for each call, beside that of bare litellm on the very same requests.

python -m benchmarks.generation.cpu
"""

import json
import sys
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

MEDIAN, DOCUMENTS = 0.2, 300


def both(folder, documents):
    """The number of calls, and the CPU seconds of each side."""
    folder.mkdir()
    with server(MEDIAN, keep_bodies=True) as url:
        command = generate_command(url, write_corpus(folder / "corpus", documents), "domain.rounds=3")
        ours = measure(command, folder)
        bodies = record(url)["bodies"]
    (folder / "bodies.json").write_text(json.dumps(bodies))
    with server(MEDIAN) as url:
        bare = measure(
            [sys.executable, "-m", "benchmarks.generation.bare", url, "bodies.json", str(CONCURRENCY)], folder
        )
    return len(bodies), ours.cpu, bare.cpu


def main():
    with TemporaryDirectory() as scratch:
        few, many = both(Path(scratch, "few"), 8), both(Path(scratch, "many"), DOCUMENTS)
    calls, ours, bare = (more - less for less, more in zip(few, many, strict=True))
    print_table(
        ["CPU for each call, less start-up", "evolve", "bare litellm", "ratio", "target"],
        [
            f"over {calls:,} calls",
            f"{1000 * ours / calls:.2f} ms",
            f"{1000 * bare / calls:.2f} ms",
            f"{ours / bare:.2f}",
            "at most 1.3",
        ],
    )


if __name__ == "__main__":
    main()
