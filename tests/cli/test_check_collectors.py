"""Tests `check` on the small collectors of tests/collectors: healthy, and with each seeded bug.

The collectors' own audit says what a bug struck and what it damaged. The tests compare the first
finding with that, and never take the truth from the trace."""

import json
import os
import random
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest

from harness import BUILD, ROOT, SEED
from heap_answers import assert_silent, findings, scaled

PROGRAM = BUILD / "tests" / "seeded-collectors"
STRIKES = 4  # of each bug in each collector

INCREMENTAL = ["dijkstra", "steele"]
SNAPSHOT = ["snapshot", "concurrent"]
GENERATIONAL = ["sticky", "promoting"]
EVACUATING = ["sticky", "cheney"]
MOVING = EVACUATING + ["sliding"]
TRACING = INCREMENTAL + SNAPSHOT + GENERATIONAL + ["cheney", "sliding"]

# How much is logged: the last section of docs/checking.md, and whether there is a walk.
WALK, MARKS, ALL, NO_WALK = (1, "walk"), (3, "walk"), (6, "walk"), (6, "no-walk")
TIERS = [WALK, (2, "walk"), MARKS, (4, "walk"), (5, "walk"), ALL, NO_WALK]


def run(collector, seed, tier=WALK, bug=(), trace=None, order="exact"):
    """Runs the program, recording it if there is a `trace`. Returns the truth that it prints."""
    settings = {"GCTRAIL": f"level=objects,order={order},output={trace}"} if trace else {}
    command = [PROGRAM, collector, *map(str, (seed, *tier, *bug))]
    done = subprocess.run(
        command, env={**os.environ, **settings}, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, ""), command
    return json.loads(done.stdout)


def in_parallel(function, values):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, values))


def rules_at_work(collector, tier):
    """Returns the rules that must have judged something in the healthy runs."""
    section, walk = tier
    traces, moves = collector in TRACING, collector in MOVING
    needs = {
        "no-overlap": True,
        "reachable-alive": walk == "walk",
        "moved-once": moves,
        "freed-once": not moves,
        "live-not-freed": section >= 3 and traces,
        "marked-once": section >= 3 and collector in GENERATIONAL + ["sliding"],
        "pinned-stays": section >= 3 and collector == "sticky",
        "reached-survives": section >= 4 and traces,
        "gray-scanned": section >= 4 and traces and collector != "cheney",
        "no-dangling": section >= 5,
        "barrier-honoured": section >= 5 and collector in INCREMENTAL + SNAPSHOT,
        "remembered-scanned": section >= 5 and collector in GENERATIONAL,
        "slot-current": section >= 6,
        "root-holds": section >= 6,
        "handle-holds": section >= 6,
        "finalized-first": section >= 6,
        "weak-follows": section >= 6 and traces,
        "ephemeron-holds": section >= 6 and traces,
    }
    return {rule for rule, is_needed in needs.items() if is_needed}


@pytest.mark.parametrize("collector", TRACING + ["counting"])
def test_healthy_seeds(collector):
    def judge(seed):
        tier, trace = TIERS[seed % len(TIERS)], Path(f"{seed}.gct")
        truth = run(collector, seed, tier, trace=trace, order=["exact", "epoch"][seed % 2])
        assert truth["damage"] == [] and (truth["collections"] > 0) == (collector in TRACING)
        coverage = assert_silent(trace)["summary"]["coverage"]
        trace.unlink()
        return tier, Counter({row["rule"]: row["judged"] for row in coverage})

    judged = {tier: Counter() for tier in TIERS}
    for tier, counts in in_parallel(judge, range(200 * SEED, 200 * SEED + scaled(200))):
        judged[tier] += counts
    for tier in TIERS:
        assert rules_at_work(collector, tier) - set(judged[tier]) == set(), tier


class Bug(NamedTuple):
    """`causes` has a pattern for each tier that can show the bug. It must match the start of the
    first finding, which is written as `rule/diagnosis: explanation`."""

    name: str
    collectors: list
    causes: dict
    # The finding may be about an object that the bug lost, instead of the one that it struck.
    loses_others: bool = False
    # The bug leaves no wrong reference behind, so every strike counts.
    does_no_damage: bool = False
    # The program hides the object, so the damage is never in the slot that the bug struck.
    damages_elsewhere: bool = False
    # A snapshot collector skips a reference whose first store may not have been logged.
    shrinks_snapshot: bool = False


def walked(diagnosis, words=""):
    return f"reachable-alive/({diagnosis}):.*({words})"


def either(*patterns):
    return "|".join(f"({pattern})" for pattern in patterns)


def everywhere(pattern, tiers=(WALK, MARKS, ALL, NO_WALK)):
    return dict.fromkeys(tiers, pattern)


def fully_logged(pattern):
    return everywhere(pattern, (ALL, NO_WALK))


def by_the_walk(diagnosis, words=""):
    return everywhere(walked(diagnosis, words), (WALK, MARKS))


def or_when_used(pattern):
    """Without a walk, a reference whose store was not logged shows only when it is used."""
    return {ALL: pattern, NO_WALK: either(pattern, USED)}


USED = "no-dangling/(missed-reference|unrooted): it was used.*missed.*call gct_walk_heap"
ROOT_MISSED = by_the_walk("missed-root", "skipped root")
FIELD_MISSED = by_the_walk(
    "missed-field|missed-during-marking|missed-old-slot|lost-remembered-slot", "untraced field"
)
BARRIER_SUSPECTED = by_the_walk(
    r"missed-[\w-]+|missing-barrier|lost-remembered-slot", "barrier|remembered"
)
WEAK_MISSED = by_the_walk("stale-weak-reference")
SKIPPED_ROOT = walked("skipped-root|root-not-rescanned")
UNTRACED = either(
    "(reachable-alive|slot-current)/untraced-field",
    walked("missed-during-marking", "the field is not traced"),
)
NOT_UPDATED = either(walked("slot-not-updated"), "no-dangling/.*without updating that slot")
STALE_LINK = either(walked("stale-weak-reference"), "weak-follows/.*weak link")
NOT_REMEMBERED = either(
    "remembered-scanned/.*never scanned that", "slot-current/lost-remembered-slot"
)
NEVER_MARKED = "reached-survives/.*never marked, pinned or copied it"
LATE_FINALIZER = "finalized-first/.*its finalizer began"
UNLOGGED_STORE = walked("missing-barrier|missed-old-slot", "barrier call")
# The program may pass an object on after a snapshot has missed it, and the finding is then about
# that later reference. It can only say that the earlier one was skipped or had no barrier.
NOT_IN_SNAPSHOT = r"[\w-]+/.*(held it when marking began|skipped the slot or root that held it)"
HIDDEN = either(walked("missing-barrier"), NOT_IN_SNAPSHOT)

BUGS = [
    Bug("skipped-root", TRACING, ROOT_MISSED | or_when_used(SKIPPED_ROOT),
        shrinks_snapshot=True),
    # A handle names its object and not its slot, so only the walk shows one that was not updated.
    Bug("ignored-handle", INCREMENTAL + SNAPSHOT + ["promoting", "sliding"],
        ROOT_MISSED | fully_logged("handle-holds/.*strong handle")),
    Bug("ignored-handle", EVACUATING,
        ROOT_MISSED | or_when_used(either("handle-holds/.*strong handle", SKIPPED_ROOT))),
    Bug("ignored-global", TRACING,
        ROOT_MISSED | fully_logged("root-holds/(skipped-root|root-not-rescanned)")),
    Bug("untraced-field", TRACING,
        FIELD_MISSED | or_when_used(UNTRACED), shrinks_snapshot=True),
    Bug("unfollowed-field", INCREMENTAL + SNAPSHOT + ["promoting", "sliding"],
        FIELD_MISSED | fully_logged(NEVER_MARKED)),
    Bug("unfollowed-field", EVACUATING,
        FIELD_MISSED | or_when_used(either(NEVER_MARKED, NOT_UPDATED))),
    Bug("dropped-gray-object", TRACING,
        FIELD_MISSED | or_when_used(r"[\w-]+/.*(never scanned|list of objects to rescan)"),
        loses_others=True, shrinks_snapshot=True),
    Bug("uncleared-weak-link", TRACING, WEAK_MISSED | fully_logged(STALE_LINK)),
    Bug("stale-weak-link", MOVING, WEAK_MISSED | fully_logged(STALE_LINK)),
    Bug("dropped-ephemeron-value", TRACING,
        FIELD_MISSED | fully_logged("ephemeron-holds/.*kept the key but not the value")),
    Bug("finalized-after-free", TRACING,
        ROOT_MISSED | {ALL: SKIPPED_ROOT, NO_WALK: LATE_FINALIZER}),
    Bug("finalized-after-free", ["counting"], fully_logged(LATE_FINALIZER), does_no_damage=True),
    Bug("missing-barrier", INCREMENTAL + GENERATIONAL,
        BARRIER_SUSPECTED | or_when_used(UNLOGGED_STORE)),
    Bug("missing-barrier", SNAPSHOT,
        BARRIER_SUSPECTED | or_when_used(HIDDEN), damages_elsewhere=True),
    Bug("missing-read-barrier", SNAPSHOT, BARRIER_SUSPECTED | or_when_used(HIDDEN)),
    Bug("ignored-store", INCREMENTAL,
        BARRIER_SUSPECTED | fully_logged("barrier-honoured/.*it was stored.*the write barrier")),
    Bug("ignored-store", SNAPSHOT,
        BARRIER_SUSPECTED | fully_logged("barrier-honoured/.*it was overwritten.*write barrier"),
        damages_elsewhere=True),
    Bug("ignored-store", GENERATIONAL, BARRIER_SUSPECTED | fully_logged(NOT_REMEMBERED)),
    Bug("lost-remembered-slot", ["sticky"], BARRIER_SUSPECTED | fully_logged(NOT_REMEMBERED)),
    Bug("forgotten-survivor", ["promoting"],
        BARRIER_SUSPECTED | fully_logged("remembered-scanned/.*stayed young"), loses_others=True),
    Bug("wrong-birth-colour", SNAPSHOT,
        everywhere("live-not-freed/.*born black") | {WALK: walked(r"[\w-]+", "was freed")}),
    # The trace has this object as white, and as one that was reached but never marked.
    Bug("wrong-birth-colour", INCREMENTAL,
        by_the_walk(r"[\w-]+") | or_when_used(either(NEVER_MARKED, "barrier-honoured/")),
        loses_others=True),
    Bug("swept-live-object", INCREMENTAL + SNAPSHOT + GENERATIONAL,
        everywhere("live-not-freed/.*it was freed.*but (it was|no collection of its)")
        | {WALK: walked(r"[\w-]+", "was freed")}),
    Bug("not-resurrected", INCREMENTAL + SNAPSHOT,
        by_the_walk(r"[\w-]+") | fully_logged(r"[\w-]+/.*(reviv|resurrect)")),
    Bug("double-free", INCREMENTAL + SNAPSHOT + ["promoting", "counting"],
        everywhere("freed-once/(None|freed-by-count): it was freed"), does_no_damage=True),
    Bug("stale-slot", MOVING,
        by_the_walk("missed-root|missed-field|slot-not-updated", "moved|inside")
        | {ALL: NOT_UPDATED}),
    Bug("copied-twice", EVACUATING,
        everywhere("moved-once/.*already been copied"), does_no_damage=True),
    Bug("moved-pinned-object", ["sticky"],
        everywhere("pinned-stays/.*it was pinned", (MARKS, ALL, NO_WALK)), does_no_damage=True),
    Bug("uncounted-reference", ["counting"],
        everywhere(r"[\w-]+/.*not counted") | {WALK: walked(r"[\w-]+", "was freed")}),
]  # fmt: skip
CASES = [(bug, collector) for bug in BUGS for collector in bug.collectors]


def test_every_bug_is_tested():
    source = "".join(path.read_text() for path in (ROOT / "tests" / "collectors").glob("*.c"))
    names = set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source)) - {"no-walk"}
    assert names == {bug.name for bug in BUGS}


def is_telling(bug, truth):
    """Says whether a strike has left a sign at every tier. Most strikes are harmless, since the
    object is garbage or has another reference. No walk can tell that an address has a new object,
    and a walk alone cannot tell that an object is dead until it has been freed. And if the program
    has moved the reference since, through its stack, no trace shows where the reference was."""
    damage = truth["damage"]
    if bug.does_no_damage:
        return True
    if not damage or any(place["state"] not in ("freed", "moved") for place in damage):
        return False
    has_place = (truth["strike"]["slot"] or truth["strike"]["holder"]) and not bug.damages_elsewhere
    return not has_place or all(place["is_where_it_struck"] for place in damage)


def victims(bug, truth):
    strike = truth["strike"]
    others = [place["object"] for place in truth["damage"]] + strike["referents"]
    # The program may put another object into the slot before the collection ends.
    successors = [place["object"] for place in truth["damage"] if place["slot"] == strike["slot"]]
    return {strike["object"], *successors, *(others if bug.loses_others else [])} - {0}


def find_strike(bug, collector, rng):
    """Returns a seed, and the opportunities to let pass, with which the bug does harm."""
    limit = 64
    for _ in range(2000):
        seed, opportunities = rng.randrange(10**6), rng.randrange(limit)
        truth = run(collector, seed, bug=(bug.name, opportunities))
        if not truth["has_struck"]:
            limit = max(limit * 3 // 4, 4)
        elif is_telling(bug, truth):
            return seed, opportunities
    pytest.fail("the bug never does harm")


@pytest.mark.parametrize(
    "bug, collector", CASES, ids=[f"{bug.name} in {collector}" for bug, collector in CASES]
)
def test_the_first_finding_names_the_cause(bug, collector):
    def judge(number):
        seed, opportunities = find_strike(bug, collector, random.Random(f"{SEED} {number}"))
        for tier, cause in bug.causes.items():
            trace = Path(f"{number}-{tier[0]}-{tier[1]}.gct")
            truth = run(collector, seed, tier, (bug.name, opportunities), trace)
            first = findings(trace)[0]
            text = f"{first['rule']}/{first['diagnosis']}: {first['explanation']}"
            case = f"{collector} {seed} {tier[0]} {tier[1]} {bug.name} {opportunities}: {text}"
            if bug.shrinks_snapshot and collector in SNAPSHOT and tier in (ALL, NO_WALK):
                cause = either(cause, NOT_IN_SNAPSHOT)
            assert re.match(cause, text), case
            assert int(first["address"], 16) in victims(bug, truth), case
            slots = [
                hex(place["slot"])
                for place in truth["damage"]
                if hex(place["object"]) == first["address"]
            ]
            if slots and first["rule"] == "reachable-alive":
                assert any(slot in text for slot in slots), case

    in_parallel(judge, range(scaled(STRIKES)))
