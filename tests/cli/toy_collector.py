"""Simulates correct collectors of several designs. They log what they do, and remember the true
history of every object so that tests can compare it with gctrail's.

Threads 0 to 2 run the program and share the tracing. Thread 3 marks and sweeps in the
background."""

import random
from dataclasses import dataclass, field

from script import Script

SPACE_BYTES = 0x40000
ROOTS = 0x1000
WEAK_LINKS = 0x2000
BACKGROUND = 3
HEADER_BYTES = 8
PROMISED = """alloc copy empty pin mark gray_enqueue gray_dequeue scan_begin scan_process_reference
    ptr_update dislink_add dislink_update dislink_remove""".split()

# For each design, what each generation does with its survivors, youngest first.
DESIGNS = {
    "generational": ["promote", "sweep"],
    "three-generations": ["promote", "promote", "sweep"],
    "concurrent": ["promote", "sweep"],
    "concurrent-three": ["promote", "promote", "sweep"],
    "copying": ["copy"],
    "mark-sweep": ["sweep"],
    "sliding": ["slide"],
    "sliding-old": ["promote", "slide"],
}


@dataclass(eq=False)
class Event:
    thread: int
    kind: str
    values: tuple
    entry: int = None


@dataclass(eq=False)
class Object:
    size: int
    vtable: int
    slots: list
    generation: int = 0
    stays: list = field(default_factory=list)  # (address, the event that put it there)
    stores: list = field(default_factory=list)  # (event, the holder's address)
    end: Event = None  # the event that freed or overwrote it
    is_dead: bool = False

    @property
    def address(self):
        return self.stays[-1][0]

    def slot(self, index):
        return self.address + HEADER_BYTES + 8 * index


class Space:
    def __init__(self, generation):
        self.start = 0x10000000 * (generation + 1)
        self.objects = []
        self.free = [[self.start, self.start + SPACE_BYTES]]
        self.unswept = []  # (range, the dead objects in it)


class Toy:
    def __init__(self, design, seed, steps=1500):
        self.policies = DESIGNS[design]
        self.is_concurrent = design.startswith("concurrent")
        self.random = random.Random(seed)
        self.spaces = [Space(generation) for generation in range(len(self.policies))]
        self.oldest = len(self.spaces) - 1
        self.counts = [0] * len(self.spaces)
        self.events, self.objects = [], []
        self.roots, self.weak_links = [None] * 12, [None] * 4
        self.remembered = {}
        self.marked, self.unmarked = None, []  # used during a concurrent collection
        self.thread = 0
        for generation, space in enumerate(self.spaces):
            moving = self.policies[generation] != "sweep"
            self.emit("heap_space", space.start, SPACE_BYTES, generation, moving, "space")
        for kind in PROMISED:
            self.emit("promise", kind)
        for step in range(1, steps + 1):
            self.mutate()
            if step % 50 == 0:
                self.pause()

    def emit(self, kind, *values):
        self.events.append(Event(self.thread, kind, values))
        return self.events[-1]

    def name(self, kind, thing):
        return self.emit(kind, thing.address, thing.vtable, thing.size)

    def sweep(self, space):
        gap, dead = space.unswept.pop(0)
        freeing = self.emit("empty", gap[0], gap[1] - gap[0])
        for thing in dead:
            thing.end = freeing
        space.free.append(gap)

    def take(self, generation, thing):
        space = self.spaces[generation]
        while not (gap := next((g for g in space.free if g[1] - g[0] >= thing.size), None)):
            self.sweep(space)
        space.objects.append(thing)
        thing.generation = generation
        if self.marked is not None and generation == self.oldest:
            self.marked.add(thing)  # allocated black, so no mark event is logged
        gap[0] += thing.size
        return gap[0] - thing.size

    def pick(self):
        thing = self.random.choice(self.roots)
        while thing and thing.slots and self.random.random() < 0.6:
            thing = self.random.choice(thing.slots) or thing
        return thing

    def allocate(self):
        count = self.random.randrange(4)
        size = HEADER_BYTES + 8 * count + self.random.choice([0, 0, 8, 40, 600])
        thing = Object(size, 0x100 + 8 * count, [None] * count)
        generation = self.oldest if self.random.random() < 0.1 else 0
        address = self.take(generation, thing)
        thing.stays.append((address, self.emit("alloc", address, thing.vtable, size)))
        self.objects.append(thing)
        return thing

    def mutate(self):
        if self.random.random() < 0.2:
            self.work_in_background()
            self.thread = self.random.randrange(BACKGROUND)
        value = self.allocate() if self.random.random() < 0.7 else self.pick()
        holder, dice = self.pick(), self.random.random()
        if value and dice < 0.05:
            link = self.random.randrange(len(self.weak_links))
            self.weak_links[link] = value
            self.emit("dislink_add", WEAK_LINKS + 8 * link, value.address, 0)
        elif value and holder and holder.slots and dice < 0.9:
            index = self.random.randrange(len(holder.slots))
            store = self.emit("wbarrier", holder.slot(index), value.address, value.vtable)
            value.stores.append((store, holder.address))
            holder.slots[index] = value
            if holder.generation > value.generation:
                self.remembered[holder, index] = None
        elif not holder or not holder.slots or dice > 0.96:
            self.roots[self.random.randrange(len(self.roots))] = value

    def work_in_background(self):
        self.thread = BACKGROUND
        if self.unmarked:
            self.mark_in_background()
        elif self.spaces[-1].unswept:
            self.sweep(self.spaces[-1])

    def mark_in_background(self):
        thing = self.unmarked.pop()
        self.name("mark", thing)
        self.name("scan_begin", thing)
        for index, value in enumerate(thing.slots):
            address = value.address if value else 0
            self.emit("scan_process_reference", thing.address, thing.slot(index), address)

    def pause(self):
        self.thread = self.random.randrange(BACKGROUND)
        generation = self.random.choice([0, *range(len(self.spaces))])
        self.emit("world_stopping", generation)
        self.emit("world_stopped", generation)
        if generation == self.oldest and self.marked is not None:
            self.emit("concurrent_finish")
            while self.unmarked:
                self.mark_in_background()
            self.collect(generation)
        else:
            while generation == self.oldest and self.spaces[-1].unswept:
                self.sweep(self.spaces[-1])
            self.emit("collection_begin", self.counts[generation], generation)
            if generation == self.oldest and self.is_concurrent:
                self.take_snapshot()
            else:
                self.collect(generation)
        self.emit("world_restarting", generation)
        self.emit("world_restarted", generation)

    def take_snapshot(self):
        reached = dict.fromkeys(filter(None, self.roots))
        for thing in (queue := list(reached)):
            for value in thing.slots:
                if value and value not in reached:
                    reached[value] = None
                    queue.append(value)
        self.unmarked = [thing for thing in reached if thing.generation == self.oldest]
        self.marked = set(self.unmarked)

    def collect(self, generation):
        leader = self.thread
        survivors = Tracing(self, generation).survivors
        self.thread = leader
        self.emit("finish_gray_stack_end", generation)
        if generation == self.oldest:
            self.marked = None
        for younger in range(generation + 1):
            self.reclaim(younger, survivors)
        self.remembered = {key: None for key in self.remembered if not key[0].is_dead}
        self.emit("collection_end", self.counts[generation], generation)
        self.counts[generation] += 1

    def reclaim(self, generation, survivors):
        space = self.spaces[generation]
        here = {thing for thing in space.objects if thing.generation == generation}
        space.objects = sorted(here & survivors.keys(), key=lambda thing: thing.address)
        dead = here - survivors.keys()
        for thing in dead:
            thing.is_dead = True
        if self.policies[generation] == "slide":
            self.slide(space, survivors, dead)
        starts = [space.start] + [thing.address + thing.size for thing in space.objects]
        ends = [thing.address for thing in space.objects] + [space.start + SPACE_BYTES]
        space.free = []
        space.unswept = [
            ([start, end], [t for t in dead if start <= t.address < end and not t.end])
            for start, end in zip(starts, ends)
            if start < end
        ]
        while space.unswept and self.policies[generation] != "sweep":
            self.sweep(space)

    def slide(self, space, survivors, dead):
        """References are updated first, and objects then slide over dead ones and each other."""
        targets, free = {}, space.start
        for thing in space.objects:
            targets[thing] = thing.address if survivors[thing] == "pin" else free
            free = targets[thing] + thing.size
        for link, thing in enumerate(self.weak_links):
            if thing in targets and targets[thing] != thing.address:
                self.emit("dislink_update", WEAK_LINKS + 8 * link, targets[thing], 0)
        for thing, to in targets.items():
            if to != thing.address:
                move = self.emit("copy", thing.address, to, thing.vtable, thing.size)
                thing.stays.append((to, move))
                for other in dead:
                    if other.address < to + thing.size and to < other.address + other.size:
                        other.end = other.end or move

    def record(self, order, path="toy.gct"):
        """Writes the trace. In epoch order, the events between two phase events are grouped by
        thread."""
        script = Script(f"order={order}")
        runs = [[]]
        for event in self.events:
            is_phase = event.kind.startswith(("world", "collection", "concurrent", "finish"))
            runs += [[event], []] if is_phase else []
            runs[-1] += [] if is_phase else [event]
        for run in runs:
            if order == "epoch":
                ranks = self.random.sample(range(4), 4)
                run.sort(
                    key=lambda e: -1 if e.kind in ("heap_space", "promise") else ranks[e.thread]
                )
            for event in run:
                event.entry = len(script.events)
                if event.thread != script.current:
                    script.at(event.entry).thread(event.thread)
                script.emit(event.kind, *event.values)
        return script.record(path)


class Tracing:
    """Traces one generation and the younger ones. `survivors` says how each object survived."""

    def __init__(self, toy, generation):
        self.toy, self.generation = toy, generation
        is_finish = toy.marked is not None and generation == toy.oldest
        self.survivors = dict.fromkeys(toy.marked if is_finish else [], "mark")
        self.addresses = {}  # the old address of each object that moved
        self.gray = []
        for index, thing in enumerate(toy.roots[:2]):
            if self.is_white(thing):
                toy.emit("pin_stage", ROOTS + 8 * index, thing.address + thing.size - 8)
                self.keep(thing, "pin")
        for index, thing in enumerate(toy.roots):
            toy.emit("scan_root", ROOTS + 8 * index, self.old_address(thing))
            self.reach(ROOTS + 8 * index, thing)
        remembered, toy.remembered = toy.remembered, {}
        for holder, index in remembered:
            if holder.generation > generation and holder not in self.addresses:
                self.scan(holder, index)
            elif is_finish and holder in toy.marked and holder not in self.addresses:
                self.scan(holder, index)
        while self.gray:
            self.scan_gray_object()
        self.update_weak_links()

    def is_white(self, thing):
        return thing and thing not in self.survivors and thing.generation <= self.generation

    def old_address(self, thing):
        return self.addresses.get(thing, thing.address) if thing else 0

    def keep(self, thing, how):
        toy = self.toy
        self.survivors[thing] = how
        if how == "copy":
            before = self.addresses[thing] = thing.address
            to = toy.take(thing.generation + (toy.policies[thing.generation] == "promote"), thing)
            thing.stays.append((to, toy.emit("copy", before, to, thing.vtable, thing.size)))
        else:
            toy.name(how, thing)
        toy.emit("gray_enqueue", 0, 0, thing.address)
        self.gray.append(thing)

    def reach(self, slot, thing):
        if self.is_white(thing):
            moves = self.toy.policies[thing.generation] in ("promote", "copy")
            self.keep(thing, "copy" if moves else "mark")
        if thing in self.addresses:
            old = self.addresses[thing]
            self.toy.emit("ptr_update", slot, old, thing.address, thing.vtable, thing.size)

    def scan(self, holder, index):
        toy, value, slot = self.toy, holder.slots[index], holder.slot(index)
        toy.emit("scan_process_reference", holder.address, slot, self.old_address(value))
        self.reach(slot, value)
        if value and holder.generation > value.generation:
            toy.emit("global_remset", slot, value.address, value.vtable)
            toy.remembered[holder, index] = None

    def scan_gray_object(self):
        toy = self.toy
        if toy.random.random() < 0.2:
            toy.thread = toy.random.randrange(BACKGROUND)
        thing = self.gray.pop(toy.random.choice([0, -1]))
        toy.emit("gray_dequeue", 0, 0, thing.address)
        toy.name("scan_begin", thing)
        for index in range(len(thing.slots)):
            self.scan(thing, index)

    def update_weak_links(self):
        toy = self.toy
        for link, thing in enumerate(toy.weak_links):
            if thing in self.addresses:
                toy.emit("dislink_update", WEAK_LINKS + 8 * link, thing.address, 0)
            elif self.is_white(thing):
                toy.weak_links[link] = None
                toy.emit("dislink_remove", WEAK_LINKS + 8 * link, 0)
