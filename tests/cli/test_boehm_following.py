"""Tests that the Boehm adapter follows samples until they die, and changes nothing by doing so."""

import functools
import math
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from boehm import assert_unchanged, needs, needs_boehm, record
from boehm_programs import build_with_libgc
from harness import ROOT, not_sanitized, query, traces

pytestmark = needs_boehm

WORKLOADS = ROOT / "tests" / "cli" / "workloads"
KIB, MIB = 1 << 10, 1 << 20
WINDOW = 64 * KIB
SMALL, LARGE, MANY = 1000, 64 * KIB, 4096
MODES = ["", "--heap=major", "--stacks all", "--level objects"]


@functools.cache
def at_fixed_addresses():
    """Returns a command prefix, if the machine allows it. With random addresses, a number that has
    overwritten half of a stale pointer keeps some object alive in about one run in 500."""
    prefix = ["setarch", "-R"]
    return prefix if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else []


def lifetimes(*arguments):
    return [*at_fixed_addresses(), build_with_libgc("lifetimes.c"), *map(str, arguments)]


def events(kinds, trace="trace.gct"):
    return query("grep", trace, "--event", kinds, "--top", "all")["rows"]


@dataclass
class Check:
    event: dict
    live: dict  # each live sample's last event, by its number

    def bytes_by_type(self):
        weights = Counter()
        for sample in self.live.values():
            weights[sample["type"]] += sample["weight"]
        return weights

    def bytes_of(self, function):
        return sum(n for name, n in self.bytes_by_type().items() if name.split()[0] == function)


def checks(trace="trace.gct"):
    """Returns the checks of the program's own collections, which come before its teardown."""
    found, live = [], {}
    for event in events("followed_sample,sample_check,teardown", trace):
        if event["event"] == "teardown":
            break
        if event["event"] == "sample_check":
            found.append(Check(event, dict(live)))
        elif event["died"] or not event["weight"]:
            live.pop(event["sample"], None)
        else:
            live[event["sample"]] = event
    return found


def about(size):
    """Allows five standard errors of sampling, and the two windows at the ends."""
    return pytest.approx(size, abs=5 * math.sqrt(WINDOW * size) + 2 * WINDOW)


@pytest.mark.parametrize(
    "mode, allocator, ending, size",
    [("", allocator, "free", size) for allocator in ("normal", "atomic", "uncollectable")
     for size in (100, SMALL, LARGE)]
    + [("", allocator, "free", SMALL) for allocator in ("aligned", "finalized")]
    + [("", "debug", ending, SMALL) for ending in ("debug-free", "debug-realloc")]
    + [("", "normal", ending, size) for ending in ("move", "zero", "stay")
       for size in (SMALL, LARGE)]
    + [(mode, "uncollectable", ending, SMALL) for mode in MODES[1:] for ending in ("free", "stay")],
)
def test_a_freed_sample_is_dead_although_its_slot_is_marked(mode, allocator, ending, size):
    done = record(mode, *lifetimes("reuse", allocator, ending, size))
    assert int(done.stdout) > 90, "the slots were not reused"
    *_, before, after = checks()
    total = min(4 * MIB // size, MANY) * size
    assert 0 < before.bytes_of("first_owner") == about(total)
    assert after.bytes_of("first_owner") == 0
    assert 0 < after.bytes_of("give_back" if ending == "stay" else "next_owner") == about(total)


def test_samples_die_in_blocks_that_are_unmapped_and_reused():
    assert int(record("", *lifetimes("unmap")).stdout) > MIB
    found = checks()
    assert max(check.bytes_of("first_owner") for check in found) == 64 * LARGE
    assert found[-1].bytes_of("first_owner") == 0
    assert found[-1].bytes_of("keep") == about(MANY * SMALL)


@pytest.mark.parametrize("mode", MODES)
def test_a_growing_buffer_is_a_series_of_samples(mode):
    record(mode, *lifetimes("grow"))
    last_states = {event["sample"]: event for event in events("followed_sample")}
    assert [(sample["size"], sample["died"] != 0) for _, sample in sorted(last_states.items())] == [
        (LARGE << step, step < 8) for step in range(9)
    ]
    # The reallocations start these collections themselves, and the buffer never seems to be gone.
    during = [check for check in checks() if check.event["clock"] > 0]
    assert len(during) > 2
    assert {len(check.live) for check in during} == {1}


def test_memory_from_an_out_of_memory_handler():
    """A failed reallocation leaves its object alive. Memory from malloc is not followed, and an
    object that the handler allocates from libgc counts once."""
    record("", *lifetimes("run-out"))
    assert sorted(sample["size"] for sample in checks()[-1].live.values()) == [LARGE, 8 * MIB]


@pytest.mark.parametrize("mode", MODES)
def test_finalizers_and_disappearing_links_are_unchanged(mode):
    done = assert_unchanged(mode, lifetimes("finalize"))
    assert done.stdout.split()[-2:] == [b"128", b"128"]
    # A sample is alive while it is held, and then until its finalizer has run.
    assert [c.bytes_of("first_owner") for c in checks()[-3:]] == [16 * LARGE, 16 * LARGE, 0]


@not_sanitized
def test_no_address_of_a_sample_stays_on_the_stack():
    plain = subprocess.check_output(lifetimes("stack")).split()
    recorded = record("", *lifetimes("stack")).stdout.split()
    assert checks()[-1].bytes_of("first_owner") == 16 * LARGE
    assert all(int(ours) <= int(libgcs) for ours, libgcs in zip(recorded, plain, strict=True))


def test_an_abandoned_collection_checks_nothing():
    assert int(record("", *lifetimes("abandon")).stdout) > 10
    assert len(events("mark_start")) > len(events("collection_end")) == len(checks())
    assert checks()[-1].bytes_of("keep") == about(MANY * SMALL)
    assert not [e for e in events("followed_sample") if e["died"] and "keep" in e["type"]]


def test_a_partial_collection_proves_nothing():
    assert record("", *lifetimes("partial")).stdout == b"1\n"
    *_, full, partial, after_dropped, last = checks()
    assert [c.event["proven"] > 0 for c in (full, partial, after_dropped, last)] == [1, 0, 0, 1]
    assert {sample["generation"] for sample in full.live.values()} == {1}
    assert after_dropped.bytes_of("first_owner") == full.bytes_of("first_owner")
    assert full.bytes_of("first_owner") == about(MANY * SMALL)
    assert last.bytes_of("first_owner") <= WINDOW


def test_objects_that_are_born_during_a_marking():
    record("", *lifetimes("while-marking"))
    found = checks()
    assert any(0 < check.event["proven"] < check.event["clock"] for check in found)
    assert not [e for e in events("followed_sample") if e["died"] and "keep" in e["type"]]
    assert found[-1].bytes_of("keep") == about(MANY * SMALL)
    assert found[-1].bytes_of("waste") <= 2 * WINDOW


@pytest.mark.parametrize("mode", ["", "--heap=major"])
def test_threads_that_free_while_others_collect(mode):
    record(mode, *lifetimes("threads"))
    weights = checks()[-1].bytes_by_type()
    assert sum(n for name, n in weights.items() if "(atomic)" in name) == about(MANY * SMALL)
    assert not [name for name in weights if name.startswith("churn") and "(atomic)" not in name]
    assert not [e for e in events("followed_sample") if e["died"] and "(atomic)" in e["type"]]


def test_a_forked_child_follows_its_own_samples():
    record("", *lifetimes("fork"))
    (child,) = set(traces()) - {"trace.gct"}
    for trace, expected in ("trace.gct", [16 * LARGE, 0]), (child, [0, 8 * LARGE]):
        last = checks(trace)[-1]
        assert [last.bytes_of("first_owner"), last.bytes_of("next_owner")] == expected
        assert len(events("teardown", trace)) == 1


def test_nothing_is_followed_when_libgc_looks_for_leaks():
    record("", *lifetimes("find-leaks"))
    assert events("alloc_sample") and not events("followed_sample")


@not_sanitized  # a sanitizer replaces calloc, and `teardown` then follows the later handlers
@pytest.mark.parametrize("ending", ["return", "exit", "thread"])
@pytest.mark.parametrize("mode", ["--level gc", "", "--heap=exit"])
def test_teardown_comes_before_all_other_work_at_exit(mode, ending):
    record(mode, *lifetimes("end", ending))
    kinds = [event["event"] for event in events("teardown,collection_end,snapshot_end")]
    expected = ["teardown"] if ending == "thread" else ["teardown", "collection_end"]
    if mode == "--heap=exit":
        expected += ["snapshot_end", "collection_end"]
    assert kinds[kinds.index("teardown"):] == expected


def assert_agreement_with_snapshot(group, least_bytes):
    """Compares the program's last snapshot with the samples of the same collection. `group` maps a
    type to the name under which its bytes are summed."""
    marks = events("snapshot_begin,snapshot_end,teardown")
    *_, begin, end = marks[: [mark["event"] for mark in marks].index("teardown")]
    assert end["event"] == "snapshot_end"
    kinds = "snapshot_object,snapshot_sample"
    span = ["--since", begin["entry"], "--until", end["entry"], "--top", "all"]
    rows = query("grep", "trace.gct", "--event", kinds, *span)["rows"]
    objects = {row["obj"]: row for row in rows if row["event"] == "snapshot_object"}
    places = {row["sample"]: row["obj"] for row in rows if row["event"] == "snapshot_sample"}
    (check,) = [c for c in checks() if begin["entry"] < c.event["entry"] < end["entry"]]

    assert places.keys() == check.live.keys()
    estimated, exact = Counter(), Counter()
    for number, sample in check.live.items():
        estimated[group(sample["type"])] += sample["weight"]
        if sample["born"] < check.event["proven"]:
            found = objects[places[number]]
            assert group(found["type"]) == group(sample["type"])
            assert found["size"] == sample["size"]
    for found in objects.values():
        if not found["type"].startswith("[libgc's"):
            exact[group(found["type"])] += found["size"]
    assert sum(exact.values()) > least_bytes
    for name in {*estimated, *exact}:
        assert estimated[name] == about(exact[name]), name


@pytest.mark.parametrize("mode", ["", "--stacks all"])
def test_estimates_agree_with_a_snapshot(mode):
    record(f"--heap=major {mode}", *lifetimes("mix"))
    assert_agreement_with_snapshot(lambda name: name, 12 * MIB)


def assert_deaths_are_unchanged(command):
    """The program drops 150 of its 200 objects of each sort, and prints how many were finalized and
    how many weak references were cleared. Returns the second count of a recorded run.

    In a real runtime, a chance word keeps one or two objects alive in some runs, recorded or not.
    So the counts of two runs need not be equal, as they are for lifetimes.c."""
    for output in subprocess.check_output(command), record("", *command).stdout:
        finalized, cleared = map(int, output.split())
        assert 140 <= finalized <= 150 and 140 <= cleared <= 150
    return cleared


def live_samples_of_size(least, most):
    return sum(least <= sample["size"] <= most for sample in checks()[-1].live.values())


@needs("guile")
def test_guile():
    command = ["guile", "--no-auto-compile", WORKLOADS / "guarded.scm"]
    cleared = assert_deaths_are_unchanged(command)
    assert live_samples_of_size(80000, 80016) == 200 - cleared
    record("--heap=major", *command)
    # Some of Guile's types show only in what refers to the object, which only a snapshot knows.
    assert_agreement_with_snapshot(lambda name: name if name == "vector" else "other", 12 * MIB)


@pytest.mark.extended
@not_sanitized
@needs("crystal")
def test_crystal(monkeypatch):
    monkeypatch.setenv("CRYSTAL_CACHE_DIR", str(Path("cache").resolve()))
    subprocess.run(["crystal", "build", WORKLOADS / "guarded.cr"], check=True)
    cleared = assert_deaths_are_unchanged(["./guarded"])
    assert live_samples_of_size(LARGE + 1, LARGE + 16) == 200 - cleared
    record("--heap=major", "./guarded")
    assert_agreement_with_snapshot(lambda name: name, 10 * MIB)
