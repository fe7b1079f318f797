"""Builds heaps with known contents and writes them as snapshots.

Depths and dominators are computed straight from their definitions, as a check on gctrail."""

import itertools
from collections import deque

from script import MS, Script

GAP = "..."
# A root source's number is its position here. The values are `pins`, `weak` and `conditional`.
SOURCES = {
    "static": (0, 0, 0),
    "stack": (1, 0, 0),
    "handle": (0, 0, 0),
    "weak handle": (0, 1, 0),
    "ephemeron": (0, 0, 1),
}
RANGE_BYTES = 1 << 20


class Heap:
    def __init__(self):
        self.types, self.sizes, self.references = {}, {}, {}
        self.roots = []  # (kind, name, object)
        self.next_address = 1 << 32

    def add(self, type_name, size=32, *targets, **fields):
        """Adds an object and returns its address. `targets` are held in unnamed fields."""
        address = self.next_address
        self.next_address += size + 8
        self.types[address], self.sizes[address] = type_name, size
        self.references[address] = [(None, target) for target in targets] + list(fields.items())
        return address

    def many(self, count, type_name, size=32):
        return [self.add(type_name, size) for _ in range(count)]

    def chain(self, type_names, tail=None):
        """Adds a linked list that ends in `tail`, and returns its head."""
        for type_name in reversed(type_names):
            tail = self.add(type_name, next=tail) if tail else self.add(type_name)
        return tail

    def link(self, source, target):
        self.references[source].append((None, target))

    def hold(self, address, kind="static", name=None):
        self.roots.append((kind, name, address))
        return address

    def depths(self, without=None):
        """Returns the length of the shortest path to each object that strong roots reach."""
        strong = [obj for kind, _, obj in self.roots if not any(SOURCES[kind][1:])]
        depths = {obj: 1 for obj in strong if obj != without}
        queue = deque(depths)
        while queue:
            source = queue.popleft()
            for _, target in self.references[source]:
                if target not in depths and target != without:
                    depths[target] = depths[source] + 1
                    queue.append(target)
        return depths

    def dominated(self):
        """Maps each reachable object to the objects that would be unreachable without it."""
        reached = self.depths().keys()
        return {obj: reached - self.depths(without=obj).keys() for obj in reached}

    def bytes_of(self, objects):
        return sum(self.sizes[obj] for obj in objects)


class Recording(Script):
    """Writes heaps as snapshots one second apart, following docs/reference/recorder.md."""

    def __init__(self, settings=""):
        super().__init__(settings)
        self.vtables, self.offsets, self.slots = {}, {}, {}
        self.seconds = itertools.count(1)
        for source, (kind, flags) in enumerate(SOURCES.items()):
            self.emit("root_source", source, kind, *flags)
            self.emit("root_register", (source + 1) * RANGE_BYTES, RANGE_BYTES, source, 0, "")

    def vtable(self, type_name):
        if type_name not in self.vtables:
            self.vtables[type_name] = 8 * len(self.vtables) + 0x100
            self.emit("type_name", self.vtables[type_name], type_name)
        return self.vtables[type_name]

    def offset(self, type_name, field):
        if field and (type_name, field) not in self.offsets:
            self.offsets[type_name, field] = 16 + 8 * len(self.offsets)
            self.emit("field_name", self.vtable(type_name), self.offsets[type_name, field], field)
        return self.offsets.get((type_name, field), 8)

    def slot(self, kind, name):
        if (kind, name) not in self.slots:
            start = (list(SOURCES).index(kind) + 1) * RANGE_BYTES
            self.slots[kind, name] = start + 8 * len(self.slots)
            if name:
                self.emit("root_name", self.slots[kind, name], name)
        return self.slots[kind, name]

    def begin(self):
        self.at(next(self.seconds) * 1000 * MS).emit("world_stopping", 1).emit("world_stopped", 1)
        return self.emit("snapshot_begin")

    def contents(self, heap, order=None):
        for kind, name, obj in heap.roots:
            self.emit("snapshot_root", self.slot(kind, name), obj)
        for obj in order or heap.types:
            self.emit("snapshot_object", obj, self.vtable(heap.types[obj]), heap.sizes[obj])
            for field, target in heap.references[obj]:
                self.emit("snapshot_reference", obj, self.offset(heap.types[obj], field), target)
        return self

    def totals(self, heap):
        references = sum(map(len, heap.references.values()))
        return self.emit("snapshot_totals", len(heap.types), references, len(heap.roots))

    def end(self):
        return self.emit("snapshot_end").emit("world_restarted", 1)

    def snapshot(self, heap, order=None):
        return self.begin().contents(heap, order).totals(heap).end()


def recorded(*heaps, path="trace.gct"):
    recording = Recording()
    for heap in heaps:
        recording.snapshot(heap)
    return recording.record(path)


def listeners(count, type_name="Ticket"):
    """Returns a heap in which a static list holds `count` objects of 1 KiB."""
    heap = Heap()
    array = heap.add(f"{type_name}[]", 64, *heap.many(count, type_name, 1024))
    heap.hold(heap.add("System.Collections.Generic.List<Ticket>", items=array), name="Hub.All")
    return heap


def by_type(answer, key):
    return {row["type"]: row[key] for row in answer["rows"]}
