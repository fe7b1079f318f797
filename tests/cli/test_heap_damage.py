"""Tests snapshots that are cut short, damaged or inconsistent."""

import random
from pathlib import Path

import pytest

from harness import SEED, gctrail, query
from heap_model import Heap, Recording, by_type, listeners, recorded
from mlpd_model import Capture


def assert_incomplete(trace, cause, *options, status=0):
    summary = query("heap", trace, *options, status=status)["summary"]
    assert summary["complete"] is False and cause in summary["flaw"]
    done = gctrail("why", trace, "*", *options, status=None)
    assert b"INCOMPLETE" in done.stdout and b"is incomplete" in done.stderr


def test_a_kill_inside_a_snapshot():
    recording = Recording()
    for count in 10, 20, 30:
        recording.snapshot(listeners(count))
    heap = listeners(40)
    trace = recording.begin().contents(heap, list(heap.types)[:5]).say("kill").record()
    assert_incomplete(trace, "cut short")
    assert b"try --shot 2" in gctrail("heap", trace).stderr
    assert query("heap", trace, "--shot", 2)["summary"]["complete"] is True
    leaks = query("leaks", trace)
    assert (leaks["summary"]["shots_read"], leaks["summary"]["incomplete"]) == ([0, 1, 2], 1)
    assert by_type(leaks, "count") == {"Ticket": 30}
    assert query("diff", trace)["rows"] == []
    assert b"cannot be checked" in gctrail("diff", trace, "--fail-above=1G", status=2).stderr


def test_a_walk_that_was_given_up_and_one_that_starts_afresh():
    recording = Recording().begin().contents(listeners(1)).emit("world_restarted", 1)
    recording.begin().emit("snapshot_root", 8, 0x999).emit("snapshot_begin")
    trace = recording.contents(listeners(2)).end().record()
    assert_incomplete(trace, "cut short", "--shot", 0)
    summary = query("heap", trace)["summary"]
    assert [summary[key] for key in ("shots", "complete", "count", "dangling")] == [2, True, 4, 0]


def test_totals_decide_whether_a_loss_matters():
    heap = listeners(5)
    unproven = Recording().begin().contents(heap).emit("lost", 1, 0).end()
    assert_incomplete(unproven.record(), "lost")
    short = Recording().begin().contents(heap, list(heap.types)[1:]).totals(heap).end()
    assert_incomplete(short.record(), "lost")
    proven = Recording().begin().contents(heap).emit("lost", 1, 0).totals(heap).end()
    assert query("heap", proven.record())["summary"]["complete"] is True


def test_a_missing_beginning():
    assert_incomplete(Recording().contents(listeners(5)).end().record(), "beginning is missing")


def test_a_damaged_block_without_totals():
    """The sizes do not compress, so the middle of the file falls among the snapshot's objects."""
    choices, heap = random.Random(SEED), Heap()
    for _ in range(6000):
        heap.add("Node", choices.randrange(1 << 32))
    recording = Recording().begin()
    for first in range(0, 6000, 1000):
        recording.contents(heap, list(heap.types)[first : first + 1000]).say("flush")
    data = bytearray(recording.end().record().read_bytes())
    assert query("heap", recording.path)["summary"]["complete"] is True
    data[-query("info", recording.path)["summary"]["block_bytes"] // 2] ^= 0xFF
    Path("damaged.gct").write_bytes(data)
    assert_incomplete("damaged.gct", "lost or damaged", status=3)


def two_shots():
    """Returns a capture with two snapshots, of which the second spans three buffers."""
    capture = Capture().type(0x500, "Node").shot([0x1000], [(0x1000, 0x500, 32)]).flush()
    capture.stop(1).begin_shot()
    for i in range(3):
        capture.heap_object(0x1000 + 32 * i, 0x500, 32).flush()
    return capture.end_shot().restart(1).shut_down()


def test_mlpd_that_loses_a_buffer_or_its_end():
    capture = two_shots()
    data, offsets = bytearray(capture.bytes()), capture.offsets()
    assert query("heap", capture.save())["summary"]["complete"] is True
    Path("cut.mlpd").write_bytes(data[: offsets[2]])
    assert_incomplete("cut.mlpd", "cut short")
    data[offsets[2] + 48] = 0xFF
    Path("damaged.mlpd").write_bytes(data)
    assert_incomplete("damaged.mlpd", "lost or damaged", status=3)
    assert query("heap", "damaged.mlpd", "--shot", 0, status=3)["summary"]["complete"] is True


def test_dangling_references_duplicates_and_garbage_sizes():
    recording = Recording().begin()
    node, big = recording.vtable("Node"), recording.vtable("Big")
    for event in [
        ("reference", 0x1040, 8, 0x1060),  # logged before its object
        ("root", 8, 0x1000),
        ("root", 8, 0x5555),
        ("root", 8, 0),
        ("object", 0x1000, node, 32),
        ("reference", 0x1000, 8, 0x1021),
        ("reference", 0x1000, 8, 0),
        ("reference", 0x1000, 2**64 - 1, 0x1020),
        ("object", 0x1020, node, 32),
        ("object", 0x1020, big, 4096),
        ("reference", 0x1020, 8, 0x1040),
        ("reference", 0x7777, 8, 0x1040),
        ("object", 0x1040, node, 40),
        ("object", 0x1060, 0x999, 32),
        ("object", 2**64 - 8, big, 2**64 - 1),
    ]:
        recording.emit(f"snapshot_{event[0]}", *event[1:])
    trace = recording.end().record()
    answer = query("heap", trace)
    assert by_type(answer, "retained") == {"Node": 136, "0x999": 32, "Big": 0}
    keys = "count", "bytes", "dangling", "duplicates", "bad_sizes"
    assert [answer["summary"][key] for key in keys] == [5, 136, 3, 1, 2]
    assert b"not consistent" in gctrail("heap", trace).stderr
    assert query("why", trace, "0x999")["rows"][0]["depth"] == 4


@pytest.mark.parametrize("oddity", [None, "duplicate", "unaligned"])
def test_references_among_crowded_and_scattered_objects_in_any_order(oddity):
    choices = random.Random(SEED)
    crowded = choices.sample(range(0x1_0000, 0x3_0000, 8), 600)
    objects = crowded + choices.sample(range(1 << 40, 1 << 41, 8), 50)
    objects += [0x1_8003] * (oddity == "unaligned")
    choices.shuffle(objects)
    recording = Recording().begin().emit("snapshot_root", 8, objects[0])
    node = recording.vtable("Node")
    for obj, following in zip(objects, objects[1:] + [0]):
        recording.emit("snapshot_object", obj, node, 1)
        recording.emit("snapshot_reference", obj, 8, following)
        recording.emit("snapshot_reference", obj, 16, obj + 4)
    if oddity == "duplicate":
        recording.emit("snapshot_object", crowded[0], node, 1)
    trace = recording.end().record()
    summary = query("heap", trace)["summary"]
    keys = "count", "dangling", "duplicates", "unreached_count"
    assert [summary[key] for key in keys] == [len(objects), len(objects), oddity == "duplicate", 0]
    for place in choices.sample(range(len(objects)), 3):
        (row,) = query("why", trace, hex(objects[place]))["rows"]
        assert (row["depth"], row["retained"]) == (place + 1, len(objects) - place)


def test_an_empty_snapshot():
    trace = recorded(Heap(), Heap(), Heap())
    for command in "heap", "leaks", "diff":
        assert query(command, trace)["rows"] == []
    gctrail("why", trace, "0", status=1)


def test_too_many_objects_are_refused_at_once():
    trace = Recording().begin().emit("snapshot_totals", 2**32, 0, 0).end().record()
    assert b"4 billion" in gctrail("heap", trace, status=2).stderr


@pytest.mark.parametrize("moves", [[(0x8000, 0x9000), (0x9000, 0x1020)], []])
def test_roots_from_before_the_move_in_mono_4(moves):
    """The owner is part of a cycle, and is logged after the object that it holds."""
    capture = Capture(13).type(0x500, "Owner").type(0x600, "Item").stop(1)
    capture.phase("collection_begin", 1).roots([0x8000])
    capture.phase("collection_end", 1).begin_shot().heap_object(0x1000, 0x600, 32)
    capture.heap_object(0x1020, 0x500, 32, [(16, 0x1000), (24, 0x1020)]).end_shot()
    trace = capture.moves(moves).restart(1).save()
    (row,) = query("why", trace, "Item")["rows"]
    assert (row["root"], row["path"]) == ("handle" if moves else "other", ["Owner", "Item"])
    assert (b"moved without a record" in gctrail("heap", trace).stderr) == (not moves)


def test_changed_bytes_never_crash():
    choices = random.Random(SEED)
    capture = Capture().type(0x500, "Node").root_range(0x800, 64, 3, 0x500, "Statics")
    for count in 20, 60, 100:
        nodes = [0x1000 + 32 * i for i in range(count)]
        objects = [(obj, 0x500, 32, [(16, obj + 32), (24, choices.choice(nodes))]) for obj in nodes]
        capture.shot([0x1000], objects)
    for i in range(45):
        data = bytearray(capture.bytes())
        for _ in range(3):
            data[choices.randrange(150, len(data))] ^= 1 << choices.randrange(7)
        Path("changed.mlpd").write_bytes(data)
        command = ["heap", "leaks", "diff"][i % 3]
        done = gctrail(command, "changed.mlpd", status=None)
        assert done.returncode in (0, 2, 3) and b"runtime error" not in done.stderr, done.stderr
