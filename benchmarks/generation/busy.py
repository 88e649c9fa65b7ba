"""How full we keep a slow endpoint, from the first document's first call to the last document's.

python -m benchmarks.generation.busy

It takes over four minutes, most of them waiting for the longest episodes to end.
"""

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

MEDIAN, DOCUMENTS = 5.0, 600


def busy_share(calls, start, end):
    occupied = sum(max(min(call["end"], end) - max(call["start"], start), 0) for call in calls)
    return occupied / (CONCURRENCY * (end - start))


def main():
    with TemporaryDirectory() as scratch, server(MEDIAN) as url:
        corpus = write_corpus(Path(scratch, "corpus"), DOCUMENTS)
        used = measure(generate_command(url, corpus, "domain.rounds=1"), Path(scratch))
        calls = [call for call in record(url)["calls"] if not call["check"]]
    # With one round, a document's only challenger call is its first call.
    opened = [call["start"] for call in calls if call["role"] == "challenger"]
    start, tail = min(opened), max(opened)
    print_table(
        [
            f"median {MEDIAN:g} s, concurrency {CONCURRENCY}",
            "until the tail",
            "whole run",
            "busy until the tail",
            "target",
        ],
        [
            f"{DOCUMENTS} documents, {len(calls):,} calls",
            f"{tail - start:.0f} s",
            f"{used.seconds:.0f} s",
            f"{busy_share(calls, start, tail):.1%}",
            "at least 90%",
        ],
    )


if __name__ == "__main__":
    main()
