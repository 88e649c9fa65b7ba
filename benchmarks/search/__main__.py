"""Benchmarks of the search. Each prints Markdown, and saves it with JSON in the output folder."""

import os

# One thread per process, set before NumPy or PyTorch loads: the matrices are small.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection
from pathlib import Path

from benchmarks.search import filler, gain, luck, speed, temperature, tune
from benchmarks.search.methods import METHODS, REAL_METHODS
from benchmarks.search.problem import Problems
from benchmarks.search.programs import comparison as programs
from benchmarks.search.runs import Plan, Report
from benchmarks.search.saved import SavedRuns
from benchmarks.search.scenarios import NAMED, Scenario, generate, simulations

BUDGETS = [300, 1000, 1500, 2000, 3000]
IN_ALL = ["gain", "programs", "luck", "filler", "temperature", "parallel", "overhead", "real"]


def _scenarios(options: Namespace) -> list[Scenario]:
    if options.generated:
        return [generate(number) for number in range(options.generated)]
    return [NAMED[name] for name in options.landscapes]


def _improvable(options: Namespace) -> list[Scenario]:
    if improvable := [each for each in _scenarios(options) if each.can_improve]:
        return improvable
    raise SystemExit("name at least one landscape that can improve")


def _saved(plan: Plan, options: Namespace, problems: Problems) -> SavedRuns:
    return SavedRuns(options.out / "runs" / options.command, plan, problems, options.budgets)


def _gain(plan: Plan, options: Namespace) -> Report:
    scenarios = _scenarios(options)
    saved = _saved(plan, options, simulations(scenarios))
    return gain.compare(saved, options.methods, scenarios, options.out / "gain.png")


def _tune(plan: Plan, options: Namespace) -> Report:
    return tune.rank(_saved(plan, options, simulations(_improvable(options))), options.peers)


def _luck(plan: Plan, options: Namespace) -> Report:
    return luck.measure(plan, options.budget, options.groups)


def _parallel(plan: Plan, options: Namespace) -> Report:
    return speed.parallel(plan, _improvable(options), options.budget, options.slots)


def _programs(plan: Plan, options: Namespace) -> Report:
    problems = programs.problems(options.tables)
    if missing := [name for name in options.problems or [] if name not in problems]:
        raise SystemExit(f"{', '.join(missing)}: give the folder of measurements with --tables")
    chosen = {name: problems[name] for name in options.problems or problems}
    return programs.compare(_saved(plan, options, chosen), options.methods, options.slots)


def _real(plan: Plan, options: Namespace) -> Report:
    if options.tables is None:
        raise SystemExit("real: give the folder that holds banking77.csv.gz with --tables")
    from benchmarks.search import real  # needs PyTorch

    return real.compare(plan, options.methods, options.budget, options.tables, options.out / "runs" / "real")


def _add_methods(command: ArgumentParser, choices: Collection[str], default: Collection[str]) -> None:
    text = "those to run; the others are shown too if the output folder holds the same runs of them"
    command.add_argument("--methods", nargs="*", choices=choices, default=list(default), help=text)


def _add_landscapes(command: ArgumentParser) -> None:
    source = command.add_mutually_exclusive_group()
    source.add_argument("--landscapes", nargs="+", choices=NAMED, default=list(NAMED))
    source.add_argument("--generated", type=int, metavar="N", help="use N generated landscapes")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m benchmarks.search", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    shared = ArgumentParser(add_help=False)
    shared.add_argument("--seeds", type=int, help="how many (default: as the published figures)")
    shared.add_argument("--first-seed", type=int)
    shared.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="overrides for evolve")
    shared.add_argument("--processes", type=int, default=1)
    shared.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    shared.add_argument("--tables", type=Path, metavar="FOLDER", help="public data for programs and real")

    def command(
        name: str, run: Callable[[Plan, Namespace], Report], seeds: int, text: str, first: int = 0
    ) -> ArgumentParser:
        added = commands.add_parser(name, parents=[shared], help=text)
        added.set_defaults(run=run, usual_seeds=seeds, usual_first_seed=first)
        return added

    each = command("gain", _gain, 30, "true gain by landscape, method and budget")
    _add_methods(each, METHODS, default=METHODS)
    _add_landscapes(each)
    each.add_argument("--budgets", nargs="+", type=int, default=BUDGETS)
    each = command("tune", _tune, 4, "rank the peers' settings; the leaders get more seeds", tune.FIRST_SEED)
    _add_landscapes(each)
    each.add_argument("--peers", nargs="+", choices=tune.GRIDS, default=list(tune.GRIDS))
    each.add_argument("--budgets", nargs="+", type=int, default=[1000, 3000])
    each = command("programs", _programs, 16, "headroom closed on programs, against keep-or-discard")
    _add_methods(each, programs.methods(), default=["pooled", *programs.PEERS])
    each.add_argument("--problems", nargs="+", choices=programs.problems(Path()))
    each.add_argument("--budgets", nargs="+", type=int, default=[60, 120, 200, 400, 600])
    each.add_argument("--slots", type=int, default=1, help="for evolve; keep-or-discard is serial")
    each = command("luck", _luck, 60, "false merges, false gains, missed gains")
    each.add_argument("--groups", nargs="+", choices=luck.GROUPS, default=luck.GROUPS)
    each.add_argument("--budget", type=int, default=1000)
    each = command("filler", lambda plan, o: filler.measure(plan, o.budget), 20, "idle edits in the winner")
    each.add_argument("--budget", type=int, default=1000)
    each = command("temperature", lambda plan, o: temperature.measure(plan, o.budget), 5, "where it matters")
    each.add_argument("--budget", type=int, default=600)
    each = command("parallel", _parallel, 10, "idle slots, and the gain that width costs")
    _add_landscapes(each)
    each.add_argument("--budget", type=int, default=3000)
    each.add_argument("--slots", type=int, default=64)
    each = command("overhead", lambda plan, o: speed.overhead(plan, o.budgets), 3, "the search's own time")
    each.add_argument("--budgets", nargs="+", type=int, default=[1000, 30000])
    each = command("real", _real, 10, "evolve a prompt for a real local model")
    _add_methods(each, REAL_METHODS, default=REAL_METHODS)
    each.add_argument("--budget", type=int, default=400)
    commands.add_parser("all", parents=[shared], help=", ".join(IN_ALL))
    return parser


def _run(options: Namespace) -> None:
    first = options.usual_first_seed if options.first_seed is None else options.first_seed
    seeds = range(first, first + (options.seeds or options.usual_seeds))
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
        if name == "real" and options.tables is None:
            print("Skipped real, which needs --tables.")
            continue
        shared = {key: value for key, value in vars(options).items() if key != "command"}
        _run(Namespace(**vars(parser.parse_args([name])) | shared))


if __name__ == "__main__":
    main()
