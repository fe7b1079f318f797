"""Tests `diff` and the heap commands on traces that hold only part of their run."""

import random

import pytest

import format_model
from harness import gctrail, query
from heap_model import Recording, listeners
from script import MS, Script

GATE = "--fail-above=5%"


def allocate(script, count):
    """Logs allocations that do not compress, so that a size limit is soon reached."""
    chance = random.Random(count)
    for i in range(count):
        script.emit("alloc", chance.getrandbits(60), 0x100, chance.randrange(16, 4096))
        if i % 1000 == 999:
            script.pause(i * MS, MS).say("flush")
    return script


def totals(answer):
    return {row["measure"]: row for row in answer["summary"]["totals"]}


def assert_undecided(*words, cause):
    done = gctrail("diff", *words, GATE, status=2)
    assert b"--fail-above cannot be checked" in done.stderr and cause in done.stderr
    assert query("diff", *words, GATE, status=2)["summary"]["above_limit"] is None


def limited(path):
    return allocate(Script("limit=128K"), 40_000).record(path)


def with_a_lost_allocation(path):
    return allocate(Script(), 1000).lose_event("alloc").record(path)


def for_a_time_at_the_level_gc(path):
    return allocate(allocate(Script(), 500).level("gc"), 5000).level("objects").record(path)


def failed(path):
    trace = allocate(Script(), 1000).record(path)
    return set_state(trace, format_model.FAILED)


def killed_at_once(path):
    return Script().say("kill").record(path)


def damaged(path):
    trace = allocate(Script(), 2000).record(path)
    block = [c for c in format_model.read(trace).chunks if c.type == format_model.BULK][0]
    data = bytearray(trace.read_bytes())
    data[block.offset + format_model.HEADER_SIZE] ^= 1
    trace.write_bytes(data)
    return trace


def set_state(trace, state):
    data = bytearray(trace.read_bytes())
    data[12] = state
    data[356:360] = format_model.checksum(bytes(data[:356])).to_bytes(4, "little")
    trace.write_bytes(data[:360] * 2 + data[720:])
    return trace


@pytest.mark.parametrize(
    "record, cause",
    [
        (limited, b"size limit"),
        (with_a_lost_allocation, b"dropped"),
        (for_a_time_at_the_level_gc, b"the level was gc"),
        (failed, b"stopped early"),
        (killed_at_once, b"no allocations"),
        (damaged, b"damaged"),
    ],
)
def test_a_partial_side_gives_no_verdict_and_no_percentage(record, cause):
    whole, partial = allocate(Script(), 20_000).record("whole.gct"), record("partial.gct")
    for sides in (whole, partial), (partial, whole), (partial, partial):
        assert_undecided(*sides, cause=cause)
    answer = query("diff", whole, partial, status=None)
    row = totals(answer)["allocated bytes"]
    assert row["before"] > 0 and (row["after"], row["ratio"], answer["rows"]) == (None, None, [])


def test_what_the_comparison_does_not_rest_on_may_be_missing():
    whole = allocate(Script(), 1000).record("whole.gct")
    script = allocate(Script(), 1000).lose_event("cpu_sample").lose_event("wbarrier")
    answer = query("diff", whole, script.say("kill").record("other.gct"), GATE)
    assert totals(answer)["allocated bytes"]["ratio"] == totals(answer)["pauses"]["ratio"] == 0


def test_a_lost_allocation_leaves_the_pauses_comparable():
    whole = allocate(Script(), 1000).record("whole.gct")
    assert totals(query("diff", whole, with_a_lost_allocation("lost.gct")))["pauses"]["change"] == 0


def test_a_scope_that_both_traces_have_whole_can_be_checked():
    whole, partial = allocate(Script(), 40_000).record("whole.gct"), limited("limited.gct")
    answer = query("diff", whole, partial, "--since=38s", GATE)
    assert totals(answer)["allocated bytes"]["ratio"] == 0
    late_loss = allocate(Script(), 40_000).lose_event("alloc").record("late.gct")
    gctrail("diff", whole, late_loss, "--until=10s", GATE)


def test_a_snapshot_that_was_asked_for_and_never_taken():
    sides = [allocate(Script("heap=exit"), 1000).say("kill").record(name) for name in "ab"]
    assert_undecided(*sides, cause=b"lacks a whole snapshot")


def snapshots_under_a_limit(path, *fates):
    """Each snapshot has ten more tickets than the last, and is whole, cut or removed."""
    recording = Recording("limit=10M")
    for number, fate in enumerate(fates):
        heap = listeners(10 * (number + 1))
        recording.begin()
        if fate != "removed":
            recording.contents(heap, list(heap.types)[: 3 if fate == "cut" else None])
        recording.totals(heap).end()
    return recording.record(path)


def test_the_whole_snapshots_are_used_and_the_limit_is_reported_once():
    trace = snapshots_under_a_limit("t.gct", *["removed"] * 3, *["whole"] * 3, "cut", "cut")
    summary = query("heap", trace)["summary"]
    assert (summary["shot"], summary["complete"]) == (5, True)
    assert query("leaks", trace)["summary"]["shots_read"] == [3, 4, 5]
    summary = query("diff", trace)["summary"]
    assert (summary["shot_before"], summary["shot_after"]) == (3, 5)
    for words in ["heap"], ["why", "Ticket"], ["leaks"], ["diff"]:
        assert gctrail(words[0], trace, *words[1:]).stderr.count(b"size limit") == 1
    refusal = gctrail("heap", trace, "--shot=1", status=2).stderr
    assert b"removed the contents of snapshot 1" in refusal


def test_the_gate_takes_no_other_snapshot_for_the_one_that_the_limit_removed():
    assert_undecided(snapshots_under_a_limit("a", "removed", "whole", "whole"), cause=b"limit")
    gctrail("diff", "a", "--shot=1", "--shot=2", GATE, status=1)
    whole = snapshots_under_a_limit("b", "whole")
    assert_undecided(whole, snapshots_under_a_limit("c", "whole", "cut"), cause=b"limit")
    assert_undecided(whole, snapshots_under_a_limit("d", "removed"), cause=b"limit")


def test_why_does_not_deny_an_object_that_a_cut_snapshot_may_lack():
    trace = snapshots_under_a_limit("t.gct", "removed", "cut")
    assert query("heap", trace)["summary"]["complete"] is False
    assert b"size limit" in gctrail("why", trace, "Absent", status=2).stderr
    gctrail("why", snapshots_under_a_limit("whole.gct", "whole"), "Absent", status=1)


def test_one_trace_needs_two_whole_snapshots():
    trace = snapshots_under_a_limit("t.gct", "removed", "whole", "cut")
    assert gctrail("diff", trace, status=2).stderr.count(b"size limit") == 1
