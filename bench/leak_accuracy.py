"""Measures how often `gctrail leaks` is right about generated programs; see leak_programs/.

Run this file itself to choose the seeds, to check the holders too, or to keep the programs. It
needs only an ordinary build."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BenchError, Harness
from leak_programs.model import Runtime
from leak_programs.plan import KINDS, SEEDS_FOR_ALL_KINDS, plan_for
from leak_programs.trial import Outcome, TrialError, run_trial
from table import Row, print_rows, verdict

# To keep the figures honest, work on the analysis uses only the seeds below this one.
FIRST_SEED = 60_000
PROGRAMS = 960

LEAST_FIRST = 0.98
MOST_FALSE_ALARMS = 0.01

Question = Callable[[Outcome], bool]


def run_programs(gctrail: Path, seeds: range, folder: Path, with_heap: bool) -> list[Outcome]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        plans = map(plan_for, seeds)
        return list(pool.map(lambda plan: run_trial(gctrail, plan, folder, with_heap), plans))


def is_miss(outcome: Outcome, with_heap: bool) -> bool:
    if not outcome.plan.leak:
        return not outcome.is_right
    return not (outcome.is_right and outcome.is_one_row and (outcome.has_holder or not with_heap))


def print_details(outcomes: Sequence[Outcome], with_heap: bool) -> None:
    """Prints every answer that is not exactly right, and a table by kind and runtime."""
    for outcome in outcomes:
        if is_miss(outcome, with_heap):
            print(f"{outcome.describe()}\n")
    of_all: dict[str, Question] = {
        "Programs": lambda outcome: True,
        "`leaking`": lambda outcome: outcome.verdict == "leaking",
        "`unknown`": lambda outcome: outcome.verdict == "unknown",
        "`clean`": lambda outcome: outcome.verdict == "clean",
    }
    of_leaks: dict[str, Question] = {
        "First": lambda outcome: outcome.is_first,
        "One row": lambda outcome: outcome.is_one_row,
    }
    if with_heap:
        of_leaks["Holder"] = lambda outcome: outcome.has_holder
    headings = ["Kind", "Runtime", *of_all, *of_leaks]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    for kind in KINDS:
        for runtime in Runtime:
            if group := [o for o in outcomes if (o.plan.kind, o.plan.runtime) == (kind, runtime)]:
                cells = [str(sum(map(question, group))) for question in of_all.values()]
                for question in of_leaks.values():
                    cells.append(str(sum(map(question, group))) if group[0].plan.leak else "")
                print("|", " | ".join([kind, runtime.value, *cells]), "|")
    print()


def share_row(
    measure: str,
    outcomes: Sequence[Outcome],
    question: Question,
    least: float | None = None,
    most: float | None = None,
) -> Row:
    count = sum(map(question, outcomes))
    share = count / max(len(outcomes), 1)
    measured = f"{count} of {len(outcomes)}: {share:.1%}"
    if least is not None:
        return Row(measure, f"at least {least:.0%}", measured, verdict(share >= least))
    if most is not None:
        target = f"at most {most:.0%}" if most else "none"
        return Row(measure, target, measured, verdict(share <= most))
    return Row(measure, "", measured)


def rows_for(outcomes: Sequence[Outcome], with_heap: bool) -> Iterator[Row]:
    leaks = [outcome for outcome in outcomes if outcome.plan.leak]
    healthy = [outcome for outcome in outcomes if not outcome.plan.leak]
    yield share_row("Leaks that are the first row", leaks, lambda o: o.is_first, least=LEAST_FIRST)
    yield share_row("Leaks that are the only row", leaks, lambda o: o.is_one_row)
    if with_heap:
        yield share_row("Leaks that are first, with their holder", leaks, lambda o: o.has_holder)
    yield share_row("Leaks called `clean`", leaks, lambda o: o.verdict == "clean", most=0)
    yield share_row(
        "Healthy programs called `leaking`",
        healthy,
        lambda o: o.verdict == "leaking",
        most=MOST_FALSE_ALARMS,
    )
    yield share_row("Programs with the right verdict", outcomes, lambda o: o.is_right)
    yield share_row("Programs called `unknown`", outcomes, lambda o: o.verdict == "unknown")


def generated_programs(harness: Harness) -> Iterator[Row]:
    seeds = range(FIRST_SEED, FIRST_SEED + PROGRAMS)
    if harness.quick:
        seeds = range(SEEDS_FOR_ALL_KINDS)
    try:
        outcomes = run_programs(harness.build / "gctrail", seeds, harness.scratch, with_heap=False)
    except TrialError as error:
        raise BenchError(str(error)) from error
    print_details(outcomes, with_heap=False)
    return rows_for(outcomes, with_heap=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", metavar="BUILD_DIR", type=Path)
    parser.add_argument("--first-seed", metavar="SEED", type=int, default=0)
    parser.add_argument("--programs", metavar="COUNT", type=int, default=PROGRAMS)
    parser.add_argument("--heap", action="store_true", help="take snapshots, and check the holders")
    parser.add_argument(
        "--keep", metavar="FOLDER", type=Path, help="leave the sources, programs and traces here"
    )
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.programs)
    with tempfile.TemporaryDirectory(prefix="gctrail-bench-") as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            outcomes = run_programs(arguments.build / "gctrail", seeds, folder, arguments.heap)
        except (TrialError, OSError) as error:
            sys.exit(str(error))
    print_details(outcomes, arguments.heap)
    print_rows(rows_for(outcomes, arguments.heap))


if __name__ == "__main__":
    main()
