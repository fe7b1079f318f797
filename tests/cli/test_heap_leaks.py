"""Tests what `leaks` counts as a leak, how it ranks and names one, and which site it reports."""

import random

import pytest

from harness import SEED, gctrail, query
from heap_model import Heap, Recording, by_type, listeners, recorded

LEAKS = {
    "three snapshots": [10, 20, 30],
    "level at exit": [10, 20, 30, 30],
    "after a warm-up": [0, 300, 310, 320, 330, 340],
    "from halfway": [5, 5, 5, 5, 5, 10, 15, 20, 25],
    "uneven": [10, 18, 31, 36, 49, 61, 66, 80],
    "an extra snapshot in a longer run": [*range(10, 130, 10), 121, 130],
    "in steps": [10 * (i // 3) for i in range(24)],
    "under a sawtooth": [4 * i + 10 * (i % 3) for i in range(18)],
    "slow beside its size": [200 + i for i in range(7)],
    "many snapshots": list(range(80)),
}
SETTLED = {
    "warm-up": [10, 50, 50, 50],
    "short warm-up": [10, 50, 51],
    "a cache that fills": [10, 20, 30, 40, 40, 40],
    "a cache that fills late": [10, 20, 30, 40, 50, 60, 70, 70, 70],
    "a cache that fills ever slower": [0, 64, 96, 112, 120, 124, 126, 127],
    "a cache that fills ever slower, in fewer snapshots": [0, 64, 96, 112, 120, 124],
    "a cache that fills, and then grows slightly": [10, 20, 30, 40, 41, 41],
    "jitter": [200, 202, 204],
    "one step at the end": [10, 10, 10, 10, 50],
    "slight growth and then a jump": [10, 11, 11, 11, 50],
}
STEADY = {
    "flat": [20] * 5,
    "shrinking": [50, 40, 30, 20],
    "released at the end": [10, 20, 30, 40, 10],
    "sawtooth": [10, 20, 30] * 3,
    "sawtooth that ends high": [20, 30, 40, 10, 20, 30, 40, 45],
}


def leaks_of(counts):
    return query("leaks", recorded(*map(listeners, counts)))


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak(name):
    counts = LEAKS[name]
    (leak,) = leaks_of(counts)["rows"]
    assert (leak["type"], leak["count"], leak["root"]) == ("Ticket", counts[-1], "static Hub.All")
    assert leak["growth"] == 1024 * (counts[-1] - counts[0])


@pytest.mark.parametrize("name", {**SETTLED, **STEADY})
def test_no_leak(name):
    answer = leaks_of({**SETTLED, **STEADY}[name])
    assert answer["rows"] == [] and answer["summary"]["leaks"] == 0
    assert [row["type"] for row in answer["summary"]["settled"]] == ["Ticket"] * (name in SETTLED)


def on_a_clock(points):
    """Records a snapshot for each pair of the MiB allocated so far and the number of Tickets."""
    recording, clock = Recording("level=sampled"), 0
    for allocated, count in points:
        if allocated > clock:
            recording.emit("alloc_sample", 64, 1, 64, (allocated - clock) << 20, 0)
        clock = allocated
        recording.snapshot(listeners(count))
    return query("leaks", recording.record())


@pytest.mark.parametrize(
    "clock",
    [[10, 20, 30, 40, 50, 55, 60, 60], [10, 20, 30, 40, 40, 40, 40, 40], [1, 2, 4, 8, 16, 32, 64]],
    ids=["extra snapshots", "an idle end", "ever fewer snapshots"],
)
def test_the_times_of_the_snapshots_change_nothing(clock):
    answer = on_a_clock([(allocated, 10 * allocated) for allocated in clock])
    assert answer["summary"]["verdict"] == "leaking" and answer["rows"][0]["type"] == "Ticket"
    filled = on_a_clock([(allocated, min(100, 10 * allocated)) for allocated in [0, *clock]])
    assert filled["summary"]["verdict"] == "clean"


def test_without_a_clock_an_unchanged_heap_may_be_idle():
    answer = leaks_of([500, 1000, 1500, 2000, 2000, 2000, 2000])
    assert (answer["summary"]["verdict"], answer["rows"][0]["verdict"]) == ("unknown", "unknown")


@pytest.mark.parametrize("last_step, verdict", [(8, "leaking"), (4, "clean")])
def test_a_buffer_that_doubles_leaks_until_its_next_step_is_overdue(last_step, verdict):
    heaps = [Heap() for _ in range(17)]
    for i, heap in enumerate(heaps):
        steps = [step for step in (last_step / 4, last_step / 2, last_step) if step <= i]
        heap.hold(heap.add("Int64[]", 1 << (20 + len(steps))))
        heap.hold(heap.add("Scratch", 1 << (20 + i % 2)))
    answer = query("leaks", recorded(*heaps))
    assert answer["summary"]["verdict"] == verdict
    assert [row["type"] for row in answer["rows"]] == ["Int64[]"] * (verdict == "leaking")


@pytest.mark.parametrize("counts, status", [([10, 20, 30], 1), ([20, 20, 20], 0), ([10, 20], 2)])
def test_the_gate(counts, status):
    trace = recorded(*map(listeners, counts))
    gctrail("leaks", trace, "--fail", status=status)
    gctrail("leaks", trace)


def test_a_sawtooth_that_even_steps_would_take_for_a_ramp():
    """About every 41st of these snapshots is compared, and the sawtooth has a period of 40."""
    heaps = [Heap() for _ in range(30 * 41 + 2)]
    for i, heap in enumerate(heaps):
        heap.hold(heap.add("Buffer", 1024 * (i % 40 + 1)))
    answer = query("leaks", recorded(*heaps))
    assert answer["rows"] == [] and len(answer["summary"]["shots_read"]) == 32


def test_a_holder_that_takes_a_leak_over_is_not_charged_with_its_growth():
    heaps = [Heap() for _ in range(6)]
    for i, heap in enumerate(heaps):
        pages = heap.many(10 * (i + 1), "Page", 4096)
        cells = heap.many(4 * i, "Cell", 128)
        if heap is heaps[-1]:
            cells, pages = [*cells, heap.add("Cell", 128, *pages)], []
        heap.hold(heap.add(f"Cursor{i}", 32, *cells))
        heap.hold(heap.add(f"Holder{i}", 32, *pages))
    rows = query("leaks", recorded(*heaps))["rows"]
    assert {row["type"]: row["growth"] for row in rows} == {"Page": 50 * 4096, "Cell": 21 * 128}


def test_noise_in_many_types_hides_no_leak_and_makes_none():
    choices, heaps = random.Random(SEED), [Heap() for _ in range(20)]
    for i, heap in enumerate(heaps):
        for kind in range(60):
            pool = heap.many(choices.randint(0, 8), f"Buffer{kind}", 4096)
            heap.hold(heap.add("Pool", 32, *pool))
        heap.hold(heap.add("Log", 32, *heap.many(i, "Buffer0", 256)))
    assert [row["path"] for row in query("leaks", recorded(*heaps))["rows"]] == [["Log", "Buffer0"]]


def test_an_owner_that_moves_to_a_larger_slot_is_no_leak():
    heaps = [Heap() for _ in range(5)]
    for heap, size in zip(heaps[1:], [216, 216, 216, 256]):
        heap.hold(heap.add("Owner", size, *heap.many(9, "Part", 1024)))
    assert query("leaks", recorded(*heaps))["rows"] == []


def test_objects_that_change_hands_are_no_leak():
    heaps = [Heap() for _ in range(5)]
    for i, heap in enumerate(heaps):
        jobs = heap.many(50, "Job", 1024)
        heap.hold(heap.add("Done", 32, *jobs[: 10 * i]))
        heap.hold(heap.add("Waiting", 32, *jobs[10 * i :]))
    assert query("leaks", recorded(*heaps))["rows"] == []


def test_a_leak_whose_path_keeps_changing():
    heaps = [Heap() for _ in range(5)]
    for i, heap in enumerate(heaps):
        heap.hold(heap.add(f"Frame{i}", 32, *heap.many(10 * i + 10, "Job", 1024)), "stack")
    (leak,) = query("leaks", recorded(*heaps))["rows"]
    assert (leak["path"], leak["growth"]) == (["Frame4", "Job"], 40 * 1024)


def test_the_lasting_holder_is_named_and_not_a_stack():
    heaps = [listeners(10 * i + 10) for i in range(4)]
    for heap in heaps[1::2]:
        heap.hold(next(obj for obj, name in heap.types.items() if name == "Ticket[]"), "stack")
    assert [row["root"] for row in query("leaks", recorded(*heaps))["rows"]] == ["static Hub.All"]


def test_ranking_is_by_retained_growth():
    heaps = [Heap() for _ in range(4)]
    for i, heap in enumerate(heaps, 1):
        heap.hold(
            heap.add("Few[]", 32, *[heap.add("Few", 8, heap.add("Byte[]", 9000)) for _ in range(i)])
        )
        heap.hold(heap.add("Many[]", 32, *heap.many(100 * i, "Many", 24)))
        heap.hold(heap.chain(["Link"] * 20 * i))
        heap.hold(heap.add("Int32[]", 1000 * i))
        heap.hold(heap.add("Trifle[]", 100 * i))
    answer = query("leaks", recorded(*heaps))
    assert list(by_type(answer, "growth").items()) == [
        ("Few", 3 * 9008),
        ("Many", 300 * 24),
        ("Int32[]", 3000),
        ("Link", 60 * 32),
    ]
    parts = [row["type"] for row in answer["summary"]["parts"] if row["rank"] == 1]
    assert parts == ["Byte[]", "Few"]


def test_too_few_snapshots():
    assert b"only one whole" in gctrail("leaks", recorded(listeners(1)), status=2).stderr
    answer = leaks_of([10, 20])
    assert answer["summary"]["leaks"] is None and answer["rows"] == []
    assert answer["summary"]["settled"][0]["count_growth"] == 10


def moving_program(between=lambda recording: None, samples_leak=True):
    """Each Ticket is allocated where a dead one from Churn was, and then moves twice."""
    recording = Recording()
    methods = ["P:Leak ()", "P:Churn ()", "P:Fill ()", "Ticket:.ctor ()", "(wrapper alloc) New ()"]
    for method, name in enumerate(methods, 1):
        recording.emit("method_name", method, name)
    for frame in (1, 0, 1), (2, 0, 2), (3, 0, 3), (4, 1, 4), (5, 4, 5):
        recording.emit("stack_frame", *frame)
    vtable, placed = recording.vtable("Ticket"), 0
    for count in 50, 60, 70:
        heap = listeners(count)
        for obj in list(heap.types)[placed:count]:
            for stack in 2, 5 if placed else 3:
                recording.emit("alloc", 0x5000, vtable, 1024)
                if samples_leak or stack == 2:
                    recording.emit("alloc_sample", 0x5000, vtable, 1024, 1024, stack)
            recording.emit("copy", 0x5000, 0x6000, vtable, 1024)
            recording.emit("copy", 0x6000, obj, vtable, 1024)
        placed = count
        between(recording)
        recording.snapshot(heap)
    return recording.record()


def test_the_site_is_that_of_the_new_survivors():
    answer = query("leaks", moving_program())
    assert answer["rows"][0]["site"] == "Ticket:.ctor ()"
    (stack,) = answer["summary"]["stacks"]
    assert (stack["count"], stack["stack"]) == (20, "Ticket:.ctor <- P:Leak")


@pytest.mark.parametrize(
    "options",
    [
        {"samples_leak": False},
        {"between": lambda recording: recording.emit("lost", 1, 0)},
        {"between": lambda recording: recording.level("sampled").level("objects")},
    ],
    ids=["unsampled", "lost events", "lower level"],
)
def test_no_site_is_better_than_a_wrong_one(options):
    trace = moving_program(**options)
    assert query("leaks", trace)["rows"][0]["site"] is None
    assert b"`--stacks all` added" in gctrail("leaks", trace).stderr
