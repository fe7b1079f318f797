"""Tests how `leaks` weighs samples against snapshots, on scripted programs that leave nothing to
chance."""

import dataclasses

import pytest

from harness import query
from heap_model import Heap, Recording, recorded
from script import MS

KIB = 1 << 10
MIB = 1 << 20
WEIGHT = 64 * KIB
STEPS = 20
FOREVER = 1 << 30


@dataclasses.dataclass
class Sample:
    fields: tuple
    last_step: int


class Program(Recording):
    """Each step allocates, and ends in a full collection. Every sample stands for `WEIGHT`."""

    def __init__(self, step_ms=100):
        super().__init__("level=sampled")
        self.runtime = "Mono 6.8"
        self.step_ms, self.step, self.clock, self.count = step_ms, 0, 0, 0
        self.alive, self.new, self.stacks = {}, {}, {}

    def stack(self, methods):
        """Takes one method, or a tuple that has the outermost first."""
        methods = (methods,) if isinstance(methods, str) else methods
        if methods and methods not in self.stacks:
            caller = self.stack(methods[:-1])
            number = self.stacks[methods] = len(self.stacks) + 1
            self.emit("method_name", number, methods[-1])
            self.emit("stack_frame", number, caller, number)
        return self.stacks.get(methods, 0)

    def allocate(self, type_name, method, samples=1, size=256, lives=FOREVER):
        for _ in range(samples):
            fields = self.vtable(type_name), size, max(size, WEIGHT), self.stack(method)
            self.emit("alloc_sample", 64, *fields)
            self.count += 1
            self.new[self.count] = Sample((*fields, self.clock), self.step + lives)
            self.clock += max(size, WEIGHT)

    def garbage(self, samples=16):
        self.allocate("System.String", "App:Render ()", samples, lives=0)

    def refers(self, type_name, target):
        self.emit("type_reference", self.vtable(type_name), self.vtable(target))

    def collect(self, is_full=True):
        self.step += 1
        self.at(self.step * self.step_ms * MS)
        every = self.alive | self.new
        self.alive = {n: sample for n, sample in every.items() if sample.last_step >= self.step}
        changed = [n for n in every if n in self.new or n not in self.alive]
        for n in changed:
            self.emit("followed_sample", n, *every[n].fields, 1, self.step * (n not in self.alive))
        self.new = {}
        time = self.step * self.step_ms * MS
        self.emit("sample_check", self.step, self.clock, time, self.clock * is_full, len(changed))

    def run(self, work, steps=STEPS):
        for _ in range(steps):
            work(self)
            self.collect()
        return self


def verdict_and_types(trace, *options):
    answer = query("leaks", trace, *options, status=None)
    return answer["summary"]["verdict"], [row["type"] for row in answer["rows"]]


def leak_tickets(program):
    program.allocate("Ticket", "App:Open ()", 4)
    program.garbage()


def test_start_up_is_no_leak():
    def load(program):
        program.allocate("Ticket", "App:Open ()")

    assert verdict_and_types(Program().run(load).record("short.gct")) == ("unknown", ["Ticket"])
    trace = Program().run(load, 3 * STEPS).record("long.gct")
    assert verdict_and_types(trace) == ("leaking", ["Ticket"])


def test_a_scope_in_which_nothing_was_checked_at_work_is_not_clean():
    program = Program().run(leak_tickets)
    program.garbage(64)
    program.collect(is_full=False)
    program.garbage(64)
    program.emit("teardown")
    for sample in program.alive.values():
        sample.last_step = 0
    program.collect()
    since = f"{100 * STEPS + 50}ms"
    assert verdict_and_types(program.record(), "--since", since) == ("unknown", [])


@pytest.mark.parametrize("later_steps, verdict", [(0, "leaking"), (7, "unknown"), (30, "clean")])
def test_growth_that_ends_late_is_not_clean(later_steps, verdict):
    program = Program().run(leak_tickets).run(Program.garbage, later_steps)
    assert verdict_and_types(program.record())[0] == verdict


@pytest.mark.parametrize("steps_of_filling, verdict", [(FOREVER, "leaking"), (30, "clean")])
def test_ever_larger_copies_do_not_hide_a_leak_or_make_one(steps_of_filling, verdict):
    def subscribe(program):
        if program.step < steps_of_filling:
            program.allocate("Subscriber", "App:Subscribe ()")
        copy = 16 * KIB * (program.step + 4)
        program.allocate("System.Delegate[]", "App:Notify ()", 4, copy, lives=0)

    assert verdict_and_types(Program().run(subscribe, 100).record())[0] == verdict


@pytest.mark.parametrize("full_steps, verdict", [(40, "clean"), (24, "unknown")])
def test_a_working_set_with_old_members_needs_a_late_full_collection(full_steps, verdict):
    program = Program()
    for step in range(40):
        for lives in 1, 2, 4, 8, 16:
            program.allocate("Tile", "App:Cache ()", 4, lives=lives)
        program.collect(is_full=step < full_steps)
    assert verdict_and_types(program.record())[0] == verdict


@pytest.mark.parametrize("steps, verdict", [((7, 14, 28), "leaking"), ((1, 2, 16), "unknown")])
def test_a_buffer_whose_steps_have_slowed_may_have_filled(steps, verdict):
    def append(program):
        if program.step in steps:
            done = steps.index(program.step)
            lives = (*steps, FOREVER)[done + 1] - program.step
            program.allocate("System.Int64[]", "App:Append ()", size=MIB << done, lives=lives)
        program.garbage(160)

    assert verdict_and_types(Program().run(append, 40).record())[0] == verdict


def test_a_change_of_wrapper_does_not_split_a_leak():
    def open_tickets(program):
        wrapper = "Fast" if program.step < STEPS / 2 else "Slow"
        program.allocate("Ticket", ("App:Open ()", f"(wrapper alloc) object:{wrapper} ()"), 4)
        program.garbage()

    (leak,) = query("leaks", Program().run(open_tickets).record())["rows"]
    assert leak["growth"] == 4 * STEPS * WEIGHT


def test_a_table_is_one_leak_with_what_its_nodes_hold():
    def remember(program):
        if program.step in (3, 7, 15):
            size = 8 * KIB * (program.step + 1) * 2
            program.allocate("System.Node[]", "App:Remember ()", size=size, lives=program.step + 1)
        program.allocate("Session", "App:Remember ()", 4)
        program.garbage()

    program = Program()
    program.refers("System.Node[]", "System.Node")
    program.refers("System.Node", "Session")
    answer = query("leaks", program.run(remember).record())
    assert [part["type"] for part in answer["summary"]["parts"]] == ["Session", "System.Node[]"]
    assert len(answer["rows"]) == 1


def test_the_keys_and_the_values_of_a_table_are_one_leak():
    def remember(program):
        program.allocate("Key", "App:Remember ()", 2)
        program.allocate("Value", "App:Remember ()", 4)
        program.garbage()

    program = Program()
    for target in "Key", "Value":
        program.refers("System.Collections.Generic.Dictionary.Entry<Key,Value>[]", target)
    assert verdict_and_types(program.run(remember).record()) == ("leaking", ["Value"])


class TestTimeouts:
    SITE = "System.Net.HttpConnection:.ctor ()"

    def serve(self, step_ms, leaks=False, has_timer_samples=True):
        def accept(program):
            program.allocate("System.Byte[]", self.SITE, 8, 8 * KIB)
            if has_timer_samples:
                program.allocate("System.Net.HttpConnection", self.SITE)
            if leaks:
                program.allocate("Session", "App:Handle ()")
            program.garbage()

        program = Program(step_ms)
        for target in "System.Threading.Timer", "System.Byte[]":
            program.refers("System.Net.HttpConnection", target)
        program.refers("Session", "System.Byte[]")
        return program.run(accept).record()

    def test_they_are_no_leak_in_a_short_run(self):
        assert verdict_and_types(self.serve(500)) == ("clean", [])

    def test_they_are_not_charged_to_a_leak(self):
        (leak,) = query("leaks", self.serve(500, leaks=True))["rows"]
        assert (leak["type"], leak["growth"]) == ("Session", STEPS * WEIGHT)

    def test_without_a_sample_that_shows_them_the_growth_is_unclear(self):
        assert verdict_and_types(self.serve(500, has_timer_samples=False))[0] == "unknown"

    def test_what_outlasts_any_timeout_is_a_leak(self):
        assert verdict_and_types(self.serve(60_000))[0] == "leaking"


def test_a_path_that_stays_level_is_no_part_of_a_leak():
    """A window holds the latest of the Tickets that a list loses."""
    program = Program(step_ms=1000)
    for step in range(1, STEPS + 1):
        leak_tickets(program)
        heap = Heap()
        tickets = heap.many(32 * step, "Ticket", WEIGHT // 8)
        heap.hold(heap.add("Window", 32, *tickets[-96:]), name="App.Latest")
        heap.hold(heap.add("Hub", 32, heap.add("Ticket[]", 64, *tickets)), name="App.Hub")
        program.begin().collect()
        for number, ticket in zip(program.alive, tickets[::8]):
            program.emit("snapshot_sample", number, ticket)
        program.contents(heap).totals(heap).end()
    assert [row["root"] for row in query("leaks", program.record())["rows"]] == ["static App.Hub"]


def test_a_stray_sample_of_a_leak_does_not_give_its_site_to_a_cache():
    """The cache fills early with Pages, and holds one of the Tickets that a list loses."""
    program = Program(step_ms=1000)
    for step in range(1, STEPS + 1):
        leak_tickets(program)
        program.allocate("Page", "App:Load ()", 16 * (step in (2, 3)))
        program.begin().collect()
        heap = Heap()
        objects = {"Page": [], "Ticket": []}
        for number, sample in program.alive.items():
            name = "Page" if sample.fields[0] == program.vtable("Page") else "Ticket"
            objects[name].append(heap.add(name, WEIGHT))
            program.emit("snapshot_sample", number, objects[name][-1])
        stray = [objects["Ticket"].pop(4)] if step > 1 else []
        heap.hold(heap.add("Page[]", 64, *objects["Page"], *stray), name="App.Cache")
        heap.hold(heap.add("Ticket[]", 64, *objects["Ticket"]), name="App.Hub")
        program.contents(heap).totals(heap).end()
    (cache,) = query("leaks", program.record())["summary"]["settled"]
    assert (cache["type"], cache["site"]) == ("Page", "App:Load ()")


def growing_list(cursor):
    """A small list grows, and in the end the variable `cursor` points into the middle of it."""
    program = Program(step_ms=1000)
    program.runtime = "libgc 8.2.2"
    for step in range(1, 10):
        program.allocate("Ticket", "App:Open ()", step % 3 == 1)
        heap = Heap()
        heap.hold(heap.chain(["Ticket"] * 600 * min(step, 8)), name="tickets")
        tickets = list(heap.types)
        if step >= 8:
            heap.hold(tickets[4000], name=cursor)
        program.begin().collect()
        for number in program.alive:
            program.emit("snapshot_sample", number, tickets[1800 * (number - 1)])
        program.contents(heap).totals(heap).end()
    return program.record()


def test_a_few_samples_do_not_hide_a_small_leak_whose_path_changes():
    (leak,) = query("leaks", growing_list("cursor"))["rows"]
    assert (leak["type"], leak["growth"], leak["estimated"]) == ("Ticket", 4200 * 32, False)


@pytest.mark.parametrize("symbol", ["last_addr.0", "GC_unix_mmap_get_mem.last_addr"])
def test_a_variable_of_a_static_libgc_is_not_blamed(symbol):
    (leak,) = query("leaks", growing_list(symbol))["rows"]
    assert (leak["root"], len(leak["holders"])) == ("static tickets", 1)


def test_objects_and_their_buffers_are_one_leak_although_their_path_changes():
    heaps = [Heap() for _ in range(6)]
    for i, heap in enumerate(heaps):
        jobs = [heap.add("Job", 64, heap.add("System.Byte[]", KIB)) for _ in range(40 * i + 40)]
        heap.hold(heap.add(f"Frame{i}", 32, *jobs), "stack")
    assert verdict_and_types(recorded(*heaps)) == ("leaking", ["Job"])


def test_a_stale_copy_of_a_buffer_is_no_second_leak():
    heaps = [Heap() for _ in range(8)]
    for i, heap in enumerate(heaps):
        heap.hold(heap.add("Series", 32, heap.add("System.Int64[]", (i + 2) * MIB)))
        heap.hold(heap.add("System.Int64[]", (i + 1) * MIB), "stack")
    (leak,) = query("leaks", recorded(*heaps))["rows"]
    assert leak["path"] == ["Series", "System.Int64[]"]


def test_a_buffer_is_not_named_after_the_few_objects_that_lead_to_it():
    heaps = [Heap() for _ in range(8)]
    for i, heap in enumerate(heaps):
        threads = heap.many(i + 1, "System.Threading.Thread")
        heap.link(threads[0], heap.add("System.Double[]", (i + 1) * MIB))
        heap.hold(heap.add("System.Threading.Thread[]", 64, *threads))
    assert verdict_and_types(recorded(*heaps)) == ("leaking", ["System.Double[]"])
