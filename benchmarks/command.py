"""What one evaluation of task=command costs beyond the command: python -m benchmarks.command"""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from evolve.app.compose import compose
from evolve.tasks.command.runner import Job, Runner, Setup
from evolve.tasks.command.snapshot import list_repository

TARGETS = {20: 50, 5000: 300}  # files, and milliseconds
RUNS = 100


def measure(files: int, folder: Path) -> list[float]:
    """Milliseconds for each run of a command that does next to nothing. The first makes the checkout."""
    root, snapshot = folder / "repository", folder / "snapshot.tar"
    names = [f"package{number // 50}/module{number}.py" for number in range(files)]
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("value = 1\n" * 400)
    list_repository(root, [], [], []).archive(snapshot)
    settings = compose(["task=command", "task.command=echo made > output; echo 1"]).task
    assert settings.kind == "command"
    times = []
    with (
        snapshot.open("rb") as archive,
        closing(Runner(Setup(settings, names[:5], [], {}), archive)) as runner,
    ):
        for seed in range(RUNS):
            job = Job(dict.fromkeys(names[:5], f"value = {seed}\n" * 400), "item", "train", seed)
            start = time.perf_counter()
            run = runner.run(job)
            times.append(1000 * (time.perf_counter() - start))
            assert (run.finished.out, run.tampered) == ("1\n", []), run
    return times


def main() -> None:
    print(f"| files of 4 kB | mean of {RUNS} runs, first included | median | first run of a slot | target |")
    print("| --- | --- | --- | --- | --- |")
    for files, target in TARGETS.items():
        with tempfile.TemporaryDirectory() as folder:
            times = measure(files, Path(folder))
        figures = (statistics.fmean(times), statistics.median(times), times[0], target)
        print(f"| {files:,} | " + " | ".join(f"{figure:,.0f} ms" for figure in figures) + " |")


if __name__ == "__main__":
    main()
