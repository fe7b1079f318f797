"""Tests that lost events are counted by family, and affect only analyses of that family."""

import struct
from collections import Counter

import pytest

import format_model
from harness import gctrail, query
from heap_model import Recording, listeners
from script import Script

OBJECT, CALL, CPU, CUSTOM = 2, 8, 9, 12


def announced(trace):
    counts = Counter()
    for row in query("grep", trace, "--event", "lost")["rows"]:
        counts[row.get("family")] += row["count"]
    return counts


def three_rounds_of_losses():
    script = Script().emit("heap_size", 1).lose_event("alloc").lose_event("cpu_sample").say("flush")
    script.thread(1).emit("heap_size", 2).lose_event("cpu_sample").lose_event("custom").say("flush")
    return script.lose_event("cpu_sample").lose_event("method_enter").lose_event("method_leave")


@pytest.mark.parametrize("ending", ["", "kill", "flush kill", "flush flush kill"])
def test_each_family_has_its_own_count_however_the_process_ends(ending):
    script = three_rounds_of_losses()
    for word in ending.split():
        script.say(word)
    trace = script.record()
    expected = {OBJECT: 1, CPU: 3, CALL: 2, CUSTOM: 1}
    assert announced(trace) == expected
    assert query("info", trace)["summary"]["lost"] == 7

    by_the_format_page = Counter()
    for event in format_model.read(trace).events:
        if event.kind.name == "lost":
            by_the_format_page[event.fields["family"]] += event.fields["count"]
    assert by_the_format_page == expected

    gctrail("convert", trace, "--to", "gct", "-o", "converted.gct")
    assert announced("converted.gct") == expected


def test_rings_without_counts_by_family_give_a_loss_of_no_family():
    trace = Script().emit("heap_size", 1).lose_event().lose_event().say("kill").record()
    data = bytearray(trace.read_bytes())
    for chunk in format_model.read(trace).chunks:
        if chunk.type == format_model.RINGS:
            state = chunk.offset + format_model.HEADER_SIZE + len(chunk.payload) - chunk.raw_length
            struct.pack_into("96x", data, state + 32)
    trace.write_bytes(data)
    assert announced(trace) == {None: 2}


def test_info_and_the_notice_name_the_families():
    trace = three_rounds_of_losses().record()
    losses = query("info", trace)["summary"]["losses"]
    assert {row["family"]: row["count"] for row in losses} == {
        "cpu": 3,
        "call": 2,
        "object": 1,
        "custom": 1,
    }
    notice = gctrail("pauses", trace).stderr
    assert b"7 events were dropped while recording, so counts of object, call, cpu" in notice
    assert b"--on-full" not in notice


def sampled_objects_and_a_loss(lose):
    heap = listeners(3)
    recording = Recording("stacks=all").emit("method_name", 0x900, "leak")
    recording.emit("stack_frame", 1, 0, 0x900)
    for obj, type_name in heap.types.items():
        vtable, size = recording.vtable(type_name), heap.sizes[obj]
        recording.emit("alloc", obj, vtable, size).emit("alloc_sample", obj, vtable, size, size, 1)
    lose(recording.say("flush")).say("flush")
    return recording.snapshot(heap).record()


@pytest.mark.parametrize(
    "lose, keeps_stacks",
    [
        (lambda script: script.lose_event("cpu_sample"), True),
        (lambda script: script.lose_event("wbarrier"), True),
        (lambda script: script.lose_event("copy"), False),
        (lambda script: script.emit("lost", 1, 0), False),
    ],
    ids=["cpu", "tracing", "object", "no family"],
)
def test_only_a_lost_allocation_or_move_costs_live_objects_their_stacks(lose, keeps_stacks):
    trace = sampled_objects_and_a_loss(lose)
    done = gctrail("export", trace, "--to=folded", "--profile=heap-sites", "-o", "-", status=None)
    assert (b"leak" in done.stdout) is keeps_stacks, done.stderr


@pytest.mark.parametrize("kind, is_whole", [("cpu_sample", True), ("snapshot_object", False)])
def test_only_lost_snapshot_events_make_a_snapshot_without_totals_incomplete(kind, is_whole):
    recording = Recording().begin().contents(listeners(3)).say("flush").lose_event(kind)
    trace = recording.say("flush").end().record()
    assert query("heap", trace)["summary"]["complete"] is is_whole


@pytest.mark.parametrize("kind, type_name", [("cpu_sample", "Oops"), ("copy", None)])
def test_the_type_of_an_exception_needs_only_allocations_and_moves(kind, type_name):
    script = Script().emit("type_name", 0x100, "Oops").emit("alloc", 0x1000, 0x100, 32)
    script.emit("copy", 0x1000, 0x2000, 0x100, 32).emit("exception_throw", 0x2000, 0)
    (row,) = query("report", script.lose_event(kind).record())["summary"]["exceptions"]
    assert row["type"] == type_name


@pytest.mark.parametrize("kind, is_followed", [("cpu_sample", True), ("copy", False)])
def test_life_follows_an_object_across_a_loss_that_cannot_have_moved_it(kind, is_followed):
    def history(lose):
        script = Script().emit("alloc", 0x1000, 0x100, 32).say("flush")
        lose(script).say("flush").at(10**9).emit("world_stopping", 0).emit("collection_begin", 0, 0)
        script.emit("copy", 0x1000, 0x2000, 0x100, 32).emit("collection_end", 0, 0)
        answer = query("life", script.emit("world_restarted", 0).record(), "0x2000")
        return [row["event"] for row in answer["rows"]]

    assert (history(lambda script: script.lose_event(kind)) == history(lambda s: s)) is is_followed
