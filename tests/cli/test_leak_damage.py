"""Tests `leaks`, `why` and `report` on a leak whose events hold absurd values.

The trace has every event that bears on leaks, and is small enough to be a seed of the fuzzer."""

import pytest

from harness import gctrail, query
from heap_model import RANGE_BYTES, Heap, Recording
from script import KINDS, MS

MIB = 1 << 20
CHECKS = 8
SAMPLES_PER_CHECK = 6
WEIGHT = MIB // 4
STEP = 16 * MIB
STACK_KEY = 0xAB
DAMAGED = [
    "followed_sample",
    "sample_check",
    "sample_table",
    "snapshot_sample",
    "type_reference",
    "resident_size",
    "finalizer_blocked",
    "snapshot_ephemeron",
    "snapshot_thread",
    "root_offset_name",
]


class Leak(Recording):
    """A program that loses Tickets, with a buffer that doubles, and garbage that lives briefly."""

    def __init__(self, damage=lambda kind, values: values):
        self.damage = damage
        super().__init__("level=sampled")
        self.runtime = "Mono 6.8"
        self.ticket, self.buffer = self.vtable("Ticket"), self.vtable("Ticket[]")
        self.garbage = self.vtable("System.String")
        self.emit("method_name", 0x900, "Hub:Add ()").emit("stack_frame", 1, 0, 0x900)
        self.emit("type_reference", self.buffer, self.ticket)
        self.emit("type_reference", self.ticket, self.garbage)
        self.emit("root_register", 9 * RANGE_BYTES, 4096, 1, STACK_KEY, "")
        self.emit("root_offset_name", 1, 0, "Hub.scratch")
        self.samples, self.checks = {}, []
        for index in range(1, CHECKS + 1):
            self.collect(index)
        self.emit("sample_table", CHECKS, 0, 0).emit("teardown")
        self.emit("sample_check", CHECKS + 1, *self.checks[-1][1:4], 0)

    def emit(self, kind, *values):
        return super().emit(kind, *self.damage(kind, values))

    def follow(self, vtable, size, weight, born):
        number = len(self.samples) + 1
        self.samples[number] = vtable, size, weight, 1, born
        self.emit("alloc_sample", 64, vtable, size, weight, 1)
        self.emit("followed_sample", number, *self.samples[number], 1, 0)

    def collect(self, index):
        clock, earlier = index * STEP, len(self.samples)
        self.begin()
        for back in range(SAMPLES_PER_CHECK, 0, -1):
            self.follow(self.ticket, 1024, WEIGHT, clock - back * STEP // SAMPLES_PER_CHECK)
        self.follow(self.buffer, 16384 << index, 16384 << index, clock - 2)
        self.follow(self.garbage, 64, STEP // 2, clock - 1)
        dead = [earlier - 1, earlier] if earlier else []
        for number in dead:
            self.emit("followed_sample", number, *self.samples[number], 1, index)
        changes = len(self.samples) - earlier + len(dead)
        self.checks.append((index, clock, index * 1000 * MS, clock, changes))
        self.emit("sample_check", *self.checks[-1])

        # To keep the trace small, one large Ticket stands for all those of a period.
        heap = Heap()
        tickets = heap.many(index, "Ticket", SAMPLES_PER_CHECK * WEIGHT)
        array = heap.hold(heap.add("Ticket[]", 16384 << index, *tickets), name="Hub.All")
        self.emit("snapshot_thread", STACK_KEY, 77, "worker")
        self.emit("snapshot_root", 9 * RANGE_BYTES, tickets[0])
        self.emit("snapshot_ephemeron", array, tickets[0], tickets[-1])
        for position, ticket in enumerate(tickets):
            self.emit("snapshot_sample", 1 + position * (SAMPLES_PER_CHECK + 2), ticket)
        self.contents(heap).end()
        self.emit("heap_size", 4 * index * MIB)
        self.emit("resident_size", 40 * index * MIB, 41 * index * MIB)
        self.emit("finalizer_blocked", self.ticket, index * 1000 * MS)


def test_the_undamaged_trace_shows_its_leak():
    answer = query("leaks", Leak().record())
    assert (answer["summary"]["verdict"], answer["rows"][0]["type"]) == ("leaking", "Ticket")


@pytest.mark.parametrize("kind", DAMAGED)
def test_an_absurd_field_still_gets_an_answer(kind):
    numeric = [at for at, (type_, _) in enumerate(KINDS[kind][1]) if type_ != "text"]
    for at in numeric:
        for value in 0, 2**64 - 1:

            def damage(name, values):
                return (*values[:at], value, *values[at + 1:]) if name == kind else values

            trace = Leak(damage).record(f"{at}-{value}.gct")
            assert query("leaks", trace)["summary"]["verdict"] in ("leaking", "clean", "unknown")
            assert query("why", trace, "Ticket")["rows"]
            gctrail("report", trace, "--html", "page.html")
