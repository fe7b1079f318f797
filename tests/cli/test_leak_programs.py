"""Runs `leaks` on a generated program of each kind, on Mono and on libgc.

bench/leak_accuracy.py runs many more, down to the smallest leaks that must be found. Sampling is
random, so the leaks here are larger, which makes a miss by chance very rare."""

import sys
from dataclasses import replace

import pytest

from boehm import needs, needs_boehm
from harness import GCTRAIL, ROOT
from mono import needs_mono

# It goes last, because bench/ has modules with the same names as ours.
sys.path.append(str(ROOT / "bench"))

from leak_programs.model import MIB, Runtime  # noqa: E402
from leak_programs.plan import SEEDS_FOR_ALL_KINDS, plan_for  # noqa: E402
from leak_programs.trial import Outcome, run_trial  # noqa: E402

PLANS = [plan_for(seed, smallest_leak=8 * MIB) for seed in range(SEEDS_FOR_ALL_KINDS)]
MARKS = {Runtime.MONO: needs_mono, Runtime.LIBGC: [*needs_boehm, needs("cc")]}


@pytest.mark.parametrize(
    "plan",
    [
        pytest.param(plan, marks=MARKS[plan.runtime], id=f"{plan.kind}-{plan.runtime.value}")
        for plan in PLANS
        if plan.leak
    ],
)
def test_a_leak_is_first(plan, tmp_path):
    outcome = run_trial(GCTRAIL, plan, tmp_path)
    assert outcome.verdict == "leaking" and outcome.is_first, outcome.describe()


@pytest.mark.parametrize(
    "runtime",
    [pytest.param(runtime, marks=MARKS[runtime], id=runtime.value) for runtime in Runtime],
)
def test_no_healthy_program_is_leaking_and_most_are_clean(runtime, tmp_path):
    """In runs this short, the samples of a cache sometimes leave room for `unknown`."""
    plans = [plan for plan in PLANS if plan.runtime is runtime and not plan.leak]
    outcomes = [run_trial(GCTRAIL, plan, tmp_path) for plan in plans]
    verdicts = [outcome.verdict for outcome in outcomes]
    doubts = "\n".join(outcome.describe() for outcome in outcomes if not outcome.is_right)
    assert "leaking" not in verdicts, doubts
    assert verdicts.count("clean") > len(verdicts) / 2, doubts


def test_every_planned_leak_is_one_that_must_be_found():
    for plan in map(plan_for, range(1000)):
        if plan.leak:
            assert plan.lost_bytes >= max(2 * MIB, 0.05 * plan.live_bytes), plan.describe()


def test_a_row_needs_both_the_type_and_the_function():
    plan = PLANS[0]
    name = plan.leak.item.name
    row = {"type": name, "stack": [f"Program:{plan.leak.verb.title()}{name}", "Program:Main"]}
    right = Outcome(plan, "leaking", None, [row])
    assert right.is_first and right.is_one_row
    for wrong in {"type": f"{name}[]"}, {"type": f"{name}Detail"}, {"stack": ["Program:Main"]}:
        assert not replace(right, rows=[row | wrong, row]).is_first
    assert not replace(right, rows=[row, row]).is_one_row
