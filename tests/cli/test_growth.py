"""Tests that time and memory grow no faster than the trace does.

Nothing is timed against a clock. Each size is one at which linear work takes about a second and
quadratic work takes many minutes, so a limit on CPU time tells them apart."""

import json
import random
import resource

import pytest

from harness import SEED, gctrail, not_sanitized, peak_bytes, query
from script import Script
from shapes import HEAP, IDENTITY, shaped

CPU_SECONDS = 30


def finishes(*arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    return gctrail(*arguments, preexec_fn=limit, timeout=600).stdout


def summary_of(*arguments):
    return json.loads(finishes(*arguments, "--format", "json"))["summary"]


@not_sanitized
def test_roots_among_many_ranges():
    [kind] = summary_of("heap", shaped("ranges", 800_000))["root_kinds"]
    assert (kind["kind"], kind["roots"]) == ("static", 800_000)


@not_sanitized
def test_many_snapshots_after_many_types_and_ranges():
    trace = shaped("snapshots", 100_000)
    snapshots = summary_of("report", trace)["snapshots"]
    assert [(row["count"], row["flaw"]) for row in snapshots[1:]] == [(1, None)] * 99_999
    assert finishes("mprof-report", trace).count(b"object count: 1,") == 99_999


@not_sanitized
def test_many_spaces_before_the_scope():
    trace, last = shaped("spaces", 500_000, 32, IDENTITY), HEAP + 499_999 * 32
    assert summary_of("life", trace, hex(last), "--since", 1_499_000)["addresses"] == [hex(last)]


@not_sanitized
@pytest.mark.parametrize(
    "command",
    ["report --html out", "export --to pprof -o out", "export --to folded -o out"],
)
def test_stacks_that_are_deep_share_their_memory(command):
    """A separate copy of 512 frames would take 32 KiB for each stack."""
    name, *options = command.split()
    small, large = (peak_bytes(name, shaped("deep", count), *options) for count in (1000, 5000))
    assert large - small < 4000 * 4096


def test_stacks_that_are_cut_alike_make_one_line():
    script = Script("level=sampled").emit("method_name", 1, "Again").emit("type_name", 1, "T")
    for stack in range(1, 601):
        script.emit("stack_frame", stack, stack - 1, 1)
    for stack in 510, 511, 512, 600:
        script.emit("alloc_sample", 64, 1, 8, 800, stack)
    lines = gctrail("export", script.record(), "--to", "folded").stdout.decode().splitlines()
    assert lines == ["Again;" * 511 + "T 2400", "Again;" * 510 + "T 800"]


def test_a_root_belongs_to_the_range_that_starts_last():
    """The root ranges overlap, and are registered and unregistered between snapshots."""
    rng, script = random.Random(SEED), Script()
    live, expected = {}, []
    for source in range(1, 9):
        script.emit("root_source", source, f"kind{source}", 0, 0, 0)
    for _ in range(12):
        for _ in range(10):
            start = 0x1000 + 8 * rng.randrange(40)
            if start in live and rng.random() < 0.8:
                script.emit("root_unregister", start)
                del live[start]
            else:
                live[start] = 8 * rng.choice([1, 2, 5, 20]), rng.randrange(1, 9)
                script.emit("root_register", start, *live[start], 0, "")
        script.emit("snapshot_begin").emit("snapshot_object", HEAP, 1, 16)
        kinds = {}
        for slot in range(0xFF0, 0x1200, 8):
            script.emit("snapshot_root", slot, HEAP)
            around = [start for start, (size, _) in live.items() if 0 <= slot - start < size]
            kind = f"kind{live[max(around)][1]}" if around else "unknown"
            kinds[kind] = kinds.get(kind, 0) + 1
        script.emit("snapshot_end")
        expected.append(kinds)
    trace = script.record()
    for shot, kinds in enumerate(expected):
        rows = query("heap", trace, "--shot", shot)["summary"]["root_kinds"]
        assert {row["kind"]: row["roots"] for row in rows} == kinds


@pytest.mark.parametrize("has_totals", [False, True])
def test_many_snapshots_in_one_pass_are_told_apart(has_totals):
    script = Script().emit("root_source", 1, "stack", 1, 0, 0)
    for shot in range(1, 41):
        if shot % 2:
            script.emit("root_register", 8, 8, 1, 0, "")
        else:
            script.emit("root_unregister", 8)
        script.emit("snapshot_object", HEAP - 16, 1, 16).emit("snapshot_begin")
        script.emit("snapshot_root", 8, HEAP)
        for index in range(shot):
            script.emit("snapshot_object", HEAP + index * 16, 1, 16)
        if has_totals:
            script.emit("snapshot_totals", shot + (shot == 7), 0, 1)
        script.emit("snapshot_end")
    trace = script.record()
    rows = query("report", trace)["summary"]["snapshots"]
    assert [row["count"] for row in rows] == list(range(1, 41))
    assert [row["count"] for row in rows if row["flaw"]] == [7] * has_totals
    lines = gctrail("mprof-report", "--traces", trace).stdout.decode().splitlines()
    pins = ["(1 pinning)" in line for line in lines if "root references" in line]
    assert pins == [True, False] * 20
