"""Benchmarks of the search. Each prints Markdown, and saves it with JSON in the output folder."""

import os

# One thread per process, set before NumPy or PyTorch loads: the matrices are small.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection
from itertools import product
from pathlib import Path

from benchmarks.search import gain, luck, speed
from benchmarks.search.gepa_peer import Gepa
from benchmarks.search.methods import METHODS
from benchmarks.search.programs import comparison as programs
from benchmarks.search.runs import Plan, Report
from benchmarks.search.saved import SavedRuns
from benchmarks.search.scenarios import NAMED, Scenario, generate

BUDGETS = [300, 1000, 1500, 2000, 3000]
SELECTIONS = ["pareto", "current_best", "epsilon_greedy", "top_k_pareto"]
IN_ALL = ["gain", "programs", "luck", "parallel", "overhead", "real"]


def _scenarios(options: Namespace) -> list[Scenario]:
    if options.generated:
        return [generate(number) for number in range(options.generated)]
    return [NAMED[name] for name in options.landscapes]


def _gain(plan: Plan, options: Namespace) -> Report:
    return gain.compare(plan, options.methods, _scenarios(options), options.budgets, options.out / "gain.png")


def _tune(plan: Plan, options: Namespace) -> Report:
    merges = [choice == "on" for choice in options.merge]
    grid = [Gepa(*each) for each in product(options.edits, options.minibatches, options.selections, merges)]
    return gain.tune(plan, grid, [each for each in _scenarios(options) if each.can_improve], options.budgets)


def _programs(plan: Plan, options: Namespace) -> Report:
    problems = programs.problems(options.tables)
    if missing := [name for name in options.problems or [] if name not in problems]:
        raise SystemExit(f"{', '.join(missing)}: give the folder of measurements with --tables")
    chosen = {name: problems[name] for name in options.problems or problems}
    saved = SavedRuns(options.out / "runs" / "programs", plan, chosen, options.budgets)
    return programs.compare(saved, options.methods, options.slots)


def _real(plan: Plan, options: Namespace) -> Report:
    from benchmarks.search import real  # needs PyTorch

    return real.compare(plan, options.methods, options.budget)


def _add_methods(command: ArgumentParser, choices: Collection[str], default: Collection[str]) -> None:
    text = "those to run; the others are shown too if the output folder holds the same runs of them"
    command.add_argument("--methods", nargs="*", choices=choices, default=list(default), help=text)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m benchmarks.search", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    shared = ArgumentParser(add_help=False)
    shared.add_argument("--seeds", type=int, help="how many (default: as the published figures)")
    shared.add_argument("--first-seed", type=int, default=0)
    shared.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="overrides for evolve")
    shared.add_argument("--processes", type=int, default=1)
    shared.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    shared.add_argument("--tables", type=Path, metavar="FOLDER", help="public data for programs and real")

    def command(name: str, run: Callable[[Plan, Namespace], Report], seeds: int, text: str) -> ArgumentParser:
        added = commands.add_parser(name, parents=[shared], help=text)
        added.set_defaults(run=run, usual_seeds=seeds)
        return added

    curves = command("gain", _gain, 30, "true gain by landscape, method and budget")
    curves.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    tune = command("tune", _tune, 10, "rank GEPA's settings")
    tune.add_argument("--edits", nargs="+", type=int, default=[2, 4, 6, 8, 12])
    tune.add_argument("--minibatches", nargs="+", type=int, default=[5, 10, 20])
    tune.add_argument("--selections", nargs="+", choices=SELECTIONS, default=SELECTIONS[:2])
    tune.add_argument("--merge", nargs="+", choices=["off", "on"], default=["off", "on"])
    for each in curves, tune:
        each.add_argument("--budgets", nargs="+", type=int, default=BUDGETS)
        source = each.add_mutually_exclusive_group()
        source.add_argument("--landscapes", nargs="+", choices=NAMED, default=list(NAMED))
        source.add_argument("--generated", type=int, metavar="N", help="use N generated landscapes")
    each = command("programs", _programs, 16, "headroom closed on programs, against keep-or-discard")
    _add_methods(each, programs.methods(), default=["pooled", *programs.PEERS])
    each.add_argument("--problems", nargs="+", choices=programs.problems(Path()))
    each.add_argument("--budgets", nargs="+", type=int, default=[60, 120, 200, 400, 600])
    each.add_argument("--slots", type=int, default=1, help="for evolve; keep-or-discard is serial")
    each = command("luck", lambda plan, o: luck.measure(plan, o.budget), 60, "false merges, false gains")
    each.add_argument("--budget", type=int, default=1000)
    each = command("parallel", lambda plan, o: speed.parallel(plan, o.budget, o.slots), 10, "idle slots")
    each.add_argument("--budget", type=int, default=3000)
    each.add_argument("--slots", type=int, default=64)
    each = command("overhead", lambda plan, o: speed.overhead(plan, o.budgets), 3, "the search's own time")
    each.add_argument("--budgets", nargs="+", type=int, default=[1000, 30000])
    each = command("real", _real, 6, "evolve a prompt for a real local model")
    each.add_argument("--methods", nargs="+", choices=METHODS, default=["pooled", "paper", "gepa-tuned"])
    each.add_argument("--budget", type=int, default=400)
    commands.add_parser("all", parents=[shared], help=", ".join(IN_ALL))
    return parser


def _run(options: Namespace) -> None:
    seeds = range(options.first_seed, options.first_seed + (options.seeds or options.usual_seeds))
    options.out.mkdir(parents=True, exist_ok=True)
    report = options.run(Plan(seeds, options.set, options.processes), options)
    print(report.markdown, end="", flush=True)
    record = {"seeds": list(seeds), "overrides": options.set, **report.data}
    (options.out / f"{options.command}.json").write_text(json.dumps(record), encoding="utf-8")
    (options.out / f"{options.command}.md").write_text(report.markdown, encoding="utf-8")


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if options.command != "all":
        _run(options)
        return
    for name in IN_ALL:
        shared = {key: value for key, value in vars(options).items() if key != "command"}
        _run(Namespace(**vars(parser.parse_args([name])) | shared))


if __name__ == "__main__":
    main()
