"""Compares `life` with the true histories from toy_collector.py, and tests incomplete traces."""

import random

import pytest

from harness import SEED, not_sanitized, peak_bytes
from heap_answers import addresses, life, scaled
from script import MS, Script
from toy_collector import DESIGNS, PROMISED, Toy


def assert_history_matches(trace, thing, rng, order):
    start, arrival = rng.choice(thing.stays)
    offset = rng.randrange(thing.size)
    answer = life(trace, start + offset, arrival.entry)
    summary, rows = answer["summary"], answer["rows"]
    assert addresses(answer) == [address for address, _ in thing.stays]
    assert (summary["born"], summary["size"]) == (thing.stays[0][1].entry, thing.size)
    assert summary["offset"] == offset
    moves = [row["entry"] for row in rows if row["what"].startswith(("moved", "copied"))]
    assert moves == [event.entry for _, event in thing.stays[1:]]
    stores = {row["entry"]: row["holder"] for row in rows if row["event"] == "wbarrier"}
    truth = {event.entry: hex(holder) for event, holder in thing.stores}
    assert stores.keys() == truth.keys()
    assert all(
        stores[entry] == truth[entry] or order == "epoch" and not stores[entry] for entry in truth
    )
    if order == "epoch" and summary["fate"] == "unknown":
        assert any("unless" in row["what"] for row in rows)
        return
    assert summary["ended"] == (thing.end and thing.end.entry)
    assert summary["fate"] == ("freed" if thing.is_dead else "alive")


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("design", DESIGNS)
def test_random_objects(design, order):
    toy, rng = Toy(design, SEED), random.Random(SEED)
    trace = toy.record(order)
    busiest = sorted(toy.objects, key=lambda thing: len(thing.stays) + len(thing.stores))[-60:]
    for thing in rng.sample(busiest, scaled(8)) + rng.sample(toy.objects, scaled(4)):
        assert_history_matches(trace, thing, rng, order)


def test_every_occupant_is_listed_and_the_last_is_described():
    toy = Toy("generational", SEED)
    trace, address = toy.record("exact"), toy.spaces[0].start + 1000
    stays = sorted(
        (event.entry, thing.stays[0][1].entry)
        for thing in toy.objects
        for start, event in thing.stays
        if start <= address < start + thing.size
    )
    answer = life(trace, address)
    assert answer["summary"]["born"] == stays[-1][1]
    assert (
        [row["from"] for row in answer["summary"]["others"]]
        == [entry for entry, _ in stays[:-1]]
        != []
    )
    assert "by entry 3" in life(trace, address, 3, status=1)["notices"]


def promising(settings=""):
    script = Script(settings).emit("heap_space", 0x10000, 0x10000, 0, 1, "heap")
    for kind in PROMISED:
        script.emit("promise", kind)
    return script


@pytest.mark.parametrize("moves", [3, 4, 5, 6, 9, 30])
def test_any_number_of_moves_between_reused_addresses(moves):
    script = promising().emit("alloc", 0x10000, 1, 16).emit("alloc", 0x10010, 2, 16)
    route = [0x10000]
    for index in range(moves):
        old, new = route[-1], route[-1] ^ 0x8000
        script.emit("collection_begin", index, 0).emit("copy", old + 16, new + 16, 2, 16)
        script.emit("copy", old, new, 1, 16).emit("empty", old, 32).emit("collection_end", index, 0)
        route.append(new)
    trace = script.record()
    for address in route[-2:]:
        answer = life(trace, address + 15)
        assert addresses(answer) == route and answer["summary"]["born"] == 1 + len(PROMISED)
        assert answer["summary"]["stale"] == (address != route[-1])


def test_a_compaction_keeps_neighbours_apart():
    script = promising().emit("alloc", 0x10010, 1, 16).emit("alloc", 0x10020, 2, 16)
    script.emit("dislink_add", 0xA0, 0x10010, 0).emit("dislink_add", 0xB0, 0x10020, 0)
    script.emit("collection_begin", 0, 0).emit("mark", 0x10010, 1, 16).emit("mark", 0x10020, 2, 16)
    script.emit("finish_gray_stack_end", 0)
    for slot, old, vtable in (0xA0, 0x10010, 1), (0xB0, 0x10020, 2):
        script.emit("dislink_update", slot, old - 16, 0)
        script.emit("ptr_update", slot + 8, old, old - 16, vtable, 16)
    script.emit("copy", 0x10010, 0x10000, 1, 16).emit("copy", 0x10020, 0x10010, 2, 16)
    rows = life(script.emit("finalizer_queue", 0x10010).record(), 0x10000)["rows"]
    assert [(row["what"].split()[0], row["slot"]) for row in rows] == [
        ("allocated", None),
        ("given", "0xa0"),
        ("marked", None),
        ("followed", "0xa0"),
        ("its", "0xa8"),
        ("moved", None),
    ]


def test_an_allocation_just_before_a_cut_is_not_dropped():
    script = promising("order=epoch").emit("alloc", 0x10000, 1, 16)
    script.emit("world_restarted", 0).thread(1).emit("alloc", 0x10000, 2, 16)
    alloc = len(script.events) - 1
    trace = script.at(10).thread(2).emit("empty", 0x10000, 16).record()
    assert life(trace, 0x10000)["summary"]["born"] == alloc
    assert life(trace, 0x10000, None, "--until", alloc)["summary"]["born"] == alloc


def test_a_store_of_the_next_occupant_that_is_logged_early():
    script = promising("order=epoch").emit("alloc", 0x10000, 1, 16)
    script.emit("collection_begin", 0, 0).emit("collection_end", 0, 0)
    script.emit("wbarrier", 0xA0, 0x10000, 2).at(10).thread(1)
    trace = script.emit("empty", 0x10000, 16).emit("alloc", 0x10000, 2, 16).record()
    first, second = life(trace, 0x10000, 1 + len(PROMISED)), life(trace, 0x10000)
    assert [row["event"] for row in first["rows"]] == ["alloc", "collection_end", "empty"]
    assert [row["event"] for row in second["rows"]] == ["alloc", "wbarrier"]


def test_a_gap_ends_the_history_and_may_hide_a_later_object():
    script = promising().emit("alloc", 0x10000, 1, 16).emit("alloc", 0x10010, 1, 16)
    script.emit("empty", 0x10010, 16).level("gc").level("objects").emit("mark", 0x10000, 1, 16)
    trace, born = script.record(), 1 + len(PROMISED)
    before, after = life(trace, 0x10000, born)["summary"], life(trace, 0x10000)["summary"]
    assert (before["born"], before["fate"], after["born"]) == (born, "unknown", None)
    assert "a later object may have been" in life(trace, 0x10010)["notices"]
    assert "a later object may have been" not in life(trace, 0x10010, born + 1)["notices"]


def test_objects_that_are_too_small_give_no_fate():
    answer = life(
        promising().emit("alloc", 0x10000, 1, 4).emit("copy", 0x10000, 0x10004, 1, 4).record(),
        0x10000,
    )
    assert answer["summary"]["fate"] == "unknown" and "less than 8 bytes" in answer["notices"]


def test_a_slot_that_sgen_logs_too_high_gets_no_holder():
    script = Script().emit("alloc", 0x10000, 1, 32).emit("alloc", 0x10020, 1, 32)
    script.emit("wbarrier", 0x10028, 0x10000, 1).emit("wbarrier", 0x10030, 0x10000, 1)
    rows = life(script.record(as_sgen=True), 0x10000)["rows"]
    assert [row["holder"] for row in rows[1:]] == [None, "0x10020"]


def test_a_history_in_part_of_a_trace():
    toy, rng = Toy("copying", SEED), random.Random(SEED)
    trace = toy.record("exact")
    for thing in rng.sample([thing for thing in toy.objects if len(thing.stays) > 3], scaled(8)):
        (before, _), (address, arrival), (_, departure) = thing.stays[1:4]
        scope = "--since", arrival.entry - 1, "--until", departure.entry - 1
        answer = life(trace, address, arrival.entry, *scope)
        assert addresses(answer) == [before, address]
        assert (answer["summary"]["born"], answer["summary"]["fate"]) == (None, "alive")


def test_handles_and_finalizers():
    script = promising().emit("alloc", 0x10000, 1, 16).emit("handle_created", 7, 3, 0x10000, 0)
    script.emit("handle_freed", 8, 3, 0).emit("handle_freed", 7, 3, 0)
    for step in "register", "queue", "begin", "end":
        script.emit(f"finalizer_{step}", 0x10000).emit(f"finalizer_{step}", 0x10010)
    rows = life(script.record(), 0x10000)["rows"]
    assert [row["what"] for row in rows[1:]] == [
        "given to pinning handle 0x7",
        "released by pinning handle 0x7",
        "given a finalizer",
        "unreachable, and kept for its finalizer",
        "its finalizer began",
        "its finalizer ended",
    ]


@pytest.mark.parametrize(
    "steps, apart_ms, fate",
    [
        ("alloc 0, alloc 1, empty 0", 0.001, "unknown"),
        ("alloc 1, alloc 0, empty 0", 0.001, "unknown"),
        ("alloc 0, empty 0, alloc 1", 0.001, "unknown"),
        ("alloc 0, empty 0, alloc 1", 500, "alive"),
        ("alloc 0, empty 0, alloc 0", 0.001, "alive"),
        ("alloc 0, empty 1", 0.001, "freed"),
        ("alloc 0, alloc 1, snapshot 0", 0.001, "alive"),
    ],
)
def test_threads_that_race_for_a_slot_of_libgc(steps, apart_ms, fate):
    script = Script("level=objects,order=epoch").emit("promise", "alloc").emit("promise", "copy")
    script.emit("native_frame", 1, 0x400000).emit("native_site", 1, 1, "normal", 0)
    for index, (step, thread) in enumerate(map(str.split, steps.split(","))):
        script.say("flush").at(int((1 + index * apart_ms) * MS)).thread(int(thread))
        script.name_thread(thread)  # gives the thread's next event this time
        if step == "snapshot":
            script.emit("snapshot_begin").emit("snapshot_object", 0x10000, 1, 16)
            script.emit("snapshot_end")
        else:
            script.emit(step, 0x10000, *[1] * (step == "alloc"), 16)
    answer = life(script.record(), 0x10000)
    assert answer["summary"]["fate"] == fate
    assert ("out of order" in answer["notices"]) == (fate == "unknown")


@pytest.mark.parametrize("stacks", ["sampled", "all"])
def test_advice_on_a_missing_stack(stacks):
    script = Script(f"level=objects,stacks={stacks}").emit("stack_frame", 1, 0, 0x900)
    notices = life(script.emit("alloc", 0x10000, 1, 16).record(), 0x10000)["notices"]
    assert ("--stacks all" in notices) == (stacks == "sampled")


@not_sanitized
def test_memory_does_not_grow_with_the_earlier_occupants_of_an_address():
    def peak(occupants):
        script = promising().emit("heap_space", 1 << 32, 1 << 32, 1, 0, "old")
        for index in range(occupants):
            last = (1 << 32) + (index << 16)
            script.emit("alloc", 0x10000, 1, 16).emit("collection_begin", index, 0)
            script.emit("copy", 0x10000, last, 1, 16).emit("empty", 0x10000, 16)
            script.emit("collection_end", index, 0)
        assert addresses(life(script.record(), last)) == [0x10000, last]
        return peak_bytes("life", script.path, hex(last))

    assert peak(20_000) < peak(2000) + (4 << 20)
