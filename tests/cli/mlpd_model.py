"""Writes MLPD files of every data version, and says which events a reader should make of them.

It shares nothing with the reader. As a program it writes the files of tests/fixtures/mlpd.
"""

import random
import struct
import sys
from pathlib import Path

VERSIONS = range(11, 18)
START = 5_000_000_000  # on Mono's clock
MAIN, OTHER, THIRD = 0xF7A0_1780, 0xF690_06C0, 0xF580_06C0
PHASES = {
    "collection_begin": 0,
    "mark_start": 1,
    "mark_end": 2,
    "reclaim_start": 3,
    "reclaim_end": 4,
    "collection_end": 5,
    "world_stopping": 6,
    "world_stopped": 7,
    "world_restarting": 8,
    "world_restarted": 9,
    "world_locked": 10,
    "world_unlocked": 11,
}
INT32, UINT32, WORD, INT64, UINT64, DOUBLE, STRING, INTERVAL = range(8)
PERFORMANCE = 0x8000


def unsigned(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + unsigned(value // 128)


def signed(value):
    if -64 <= value < 64:
        return bytes([value % 128])
    return bytes([value % 128 + 128]) + signed(value // 128)


def text(value):
    return value.encode() + b"\0"


def wrapped(value, bits):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


class Buffer:
    def __init__(self, thread, time):
        self.thread, self.time_base, self.clock = thread, time, time
        self.bases = {"pointer": 0, "object": 0, "method": 0}
        self.last_method = 0
        self.payload = b""
        self.events = []

    def bytes(self):
        pointer, obj, method = self.bases.values()
        head = (len(self.payload), self.time_base, pointer, obj, self.thread, method)
        return b"\x01LPM" + struct.pack("<I5Q", *head) + self.payload


class Capture:
    """Each call logs a record on the current thread, one `step` after the record before."""

    def __init__(self, version=17, bits=64):
        self.version, self.bits = version, bits
        self.thread, self.time, self.step = MAIN, START, 1000
        self.open, self.written = {}, []
        self.begun, self.counters = [0, 0], {}

    def on(self, thread):
        self.thread = thread
        return self

    def at(self, time_ns):
        self.time = START + time_ns - self.step
        return self

    def flush(self, *threads):
        self.written += [self.open.pop(t) for t in threads or list(self.open) if t in self.open]
        return self

    def header(self):
        major, minor = {11: (0, 4), 12: (0, 4), 13: (1, 1), 14: (2, 0), 15: (2, 0)}.get(
            self.version, (3, 0)
        )
        data = b"\x01ZPM" + bytes([major, minor, self.version, self.bits // 8])
        data += struct.pack("<Q", 1_700_000_000_000) + struct.pack("<Q", START + 7) * (major >= 3)
        data += struct.pack("<IIIH", 31, 0, 4242, 50123)
        if major == 0:
            return data + b"\0\0"
        texts = map(text, ["log:model", "x86-64", "linux"])
        return data + b"".join(struct.pack("<I", len(t)) + t for t in texts)

    def bytes(self):
        return self.header() + b"".join(buffer.bytes() for buffer in self.flush().written)

    def offsets(self):
        """Of each buffer's header, and of the end."""
        offsets = [len(self.header())]
        for buffer in self.flush().written:
            offsets.append(offsets[-1] + len(buffer.bytes()))
        return offsets

    def save(self, path="capture.mlpd"):
        Path(path).write_bytes(self.bytes())
        return path

    def expected(self, without=()):
        """In time order, and without the events that no record stands for by itself."""
        buffers = self.flush().written
        events = [e for i, b in enumerate(buffers) if i not in without for e in b.events]
        origin = min([buffers[0].time_base] + [event["time_ns"] for event in events])
        has_stacks = any(event["event"] == "alloc_sample" and event["stack"] for event in events)
        events = [event for event in events if has_stacks or event["event"] != "alloc_sample"]
        events.sort(key=lambda event: event["time_ns"])
        return [{**event, "time_ns": event["time_ns"] - origin} for event in events]

    # Fields

    def begin(self, tag, timed_since=11):
        self.time += self.step
        if self.thread not in self.open:
            self.open[self.thread] = Buffer(self.thread, self.time)
        self.buffer = self.open[self.thread]
        self.put(bytes([tag]))
        if self.version >= timed_since:
            self.put(unsigned(self.time - self.buffer.clock))
            self.buffer.clock = self.time
        return self

    def put(self, *parts):
        self.buffer.payload += b"".join(parts)
        return self

    def relative(self, base, value):
        self.buffer.bases[base] = self.buffer.bases[base] or value
        return signed(wrapped(value - self.buffer.bases[base], self.bits))

    def pointer(self, value):
        return self.relative("pointer", value)

    def object(self, value):
        return self.relative("object", value // 8)

    def method(self, value):
        if not self.buffer.bases["method"]:
            self.buffer.bases["method"] = self.buffer.last_method = value
        step, self.buffer.last_method = value - self.buffer.last_method, value
        return signed(wrapped(step, self.bits))

    def stack(self, methods):
        if methods is None:
            return b""
        if self.version < 13:
            return b"\0" + unsigned(len(methods)) + b"".join(map(self.pointer, methods))
        return unsigned(len(methods)) + b"".join(map(self.method, methods))

    def size(self, value):
        return unsigned(wrapped(value, 32))

    def expect(self, event, **fields):
        place = {"event": event, "time_ns": self.buffer.clock, "tid": self.thread}
        self.buffer.events.append({**place, **fields})
        return self

    # Records

    def alloc(self, obj, vtable, size, stack=None):
        self.begin(0x00 if stack is None else 0x10)
        self.put(self.pointer(vtable), self.object(obj), self.size(size), self.stack(stack))
        birth = {"obj": obj, "vtable": vtable, "size": size}
        return self.expect("alloc", **birth).expect(
            "alloc_sample", **birth, weight=size, stack=stack or []
        )

    def phase(self, event, generation):
        self.begin(0x11).put(bytes([PHASES[event], generation]))
        self.begun[generation] += event == "collection_begin"
        index = {"index": self.begun[generation] - 1} if event.startswith("collection") else {}
        return self.expect(event, **index, generation=generation)

    def stop(self, generation):
        for event in ["world_stopping", "world_locked", "world_stopped"]:
            self.phase(event, generation)
        return self

    def restart(self, generation):
        return self.phase("world_restarting", generation).phase("world_restarted", generation)

    def collect(self, generation):
        return self.phase("collection_begin", generation).phase("collection_end", generation)

    def heap_size(self, size):
        return self.begin(0x21).put(self.size(size)).expect("heap_size", size=size)

    def moves(self, pairs):
        self.begin(0x31).put(unsigned(2 * len(pairs)))
        for old, new in pairs:
            self.put(self.object(old), self.object(new)).expect("copy", **{"from": old, "to": new})
        return self

    def handle(self, handle, kind, obj=None, stack=None):
        self.begin(0x41 + 0x10 * (obj is None) + 0x20 * (stack is not None))
        self.put(unsigned(kind), unsigned(handle), b"" if obj is None else self.object(obj))
        fields = {"handle": handle, "handle_kind": kind, "stack": stack or []}
        self.put(self.stack(stack))
        if obj is None:
            return self.expect("handle_freed", **fields)
        return self.expect("handle_created", obj=obj, **fields)

    def finalize(self, obj):
        self.begin(0x81).expect("finalizer_run_begin")
        self.begin(0xA1).put(self.object(obj)).expect("finalizer_begin", obj=obj)
        self.begin(0xB1).put(self.object(obj)).expect("finalizer_end", obj=obj)
        return self.begin(0x91).expect("finalizer_run_end")

    def metadata(self, tag, kind, *ids):
        self.begin(tag).put(bytes([kind]), *map(self.pointer, ids))
        return self.put(b"\0" * (self.version < 13))

    def klass(self, klass, name, image=0x6000, unload=False):
        self.metadata(0x42 if unload else 0x22, 1, klass, image).put(text(name))
        event = "class_unload" if unload else "class_load"
        return self.expect(event, klass=klass, image=image, name=name)

    def vtable(self, vtable, klass, domain=0):
        self.metadata(0x22, 7, vtable, domain, klass)
        return self.expect("vtable_load", vtable=vtable, domain=domain, klass=klass)

    def type(self, vtable, name):
        if self.version < 15:
            return self.klass(vtable, name)
        return self.klass(vtable + 0x100000, name).vtable(vtable, vtable + 0x100000)

    def image(self, image, path, unload=False):
        self.metadata(0x42 if unload else 0x22, 2, image).put(text(path))
        guid = {"guid": "0-1"} if self.version >= 16 and not unload else {}
        self.put(*map(text, guid.values()))
        return self.expect(
            "image_unload" if unload else "image_load", image=image, path=path, **guid
        )

    def assembly(self, assembly, name, unload=False):
        self.metadata(0x42 if unload else 0x22, 3, assembly)
        image = {"image": 0x6000} if self.version >= 14 else {}
        self.put(*map(self.pointer, image.values()), text(name))
        event = "assembly_unload" if unload else "assembly_load"
        return self.expect(event, assembly=assembly, name=name, **image)

    def domain(self, domain, name):
        self.metadata(0x22, 4, domain).expect("domain_load", domain=domain)
        self.metadata(0x02, 4, domain).put(text(name))
        return self.expect("domain_name", domain=domain, name=name)

    def unload_domain(self, domain):
        return self.metadata(0x42, 4, domain).expect("domain_unload_end", domain=domain)

    def context(self, context, domain, unload=False):
        self.metadata(0x42 if unload else 0x22, 6, context).put(self.pointer(domain))
        event = "context_unload" if unload else "context_load"
        return self.expect(event, context=context, domain=domain)

    def shut_down(self):
        return self.context(0, 0, unload=True)

    def start_thread(self):
        return self.metadata(0x22, 5, self.thread).expect("thread_register", thread=self.thread)

    def end_thread(self):
        return self.metadata(0x42, 5, self.thread).expect("thread_unregister", thread=self.thread)

    def name_thread(self, name, thread=None):
        self.metadata(0x02, 5, thread or self.thread).put(text(name))
        return self.expect("thread_name", thread=thread or self.thread, name=name)

    def call(self, how, method):
        self.begin({"leave": 0x13, "enter": 0x23, "unwind": 0x33}[how]).put(self.method(method))
        return self.expect("method_" + how, method=method)

    def name_method(self, method, name, code=0, code_size=0):
        self.begin(0x43).put(self.method(method), self.pointer(code), unsigned(code_size))
        where = {"code": code, "code_size": code_size} if code_size else {}
        return self.put(text(name)).expect("method_name", method=method, name=name, **where)

    def throw(self, obj, stack=None):
        self.begin(0x04 if stack is None else 0x84).put(self.object(obj), self.stack(stack))
        return self.expect("exception_throw", obj=obj, stack=stack or [])

    def clause(self, kind, index, method, obj):
        self.begin(0x14).put(bytes([kind]), unsigned(index), self.method(method))
        exception = {"obj": obj} if self.version >= 14 else {}
        self.put(*map(self.object, exception.values()))
        fields = {"clause_kind": kind, "index": index, "method": method, **exception}
        return self.expect("exception_clause", **fields)

    def monitor(self, state, obj, stack=None):
        tag = 0x05 + 0x80 * (stack is not None)
        self.begin(tag + 16 * state) if self.version < 14 else self.begin(tag).put(bytes([state]))
        self.put(self.object(obj), self.stack(stack))
        fields = {"stack": stack or []} if stack is not None or state == 1 else {}
        event = ["monitor_contended", "monitor_acquired", "monitor_failed"][state - 1]
        return self.expect(event, obj=obj, **fields)

    def begin_shot(self):
        return self.begin(0x06).expect("snapshot_begin")

    def end_shot(self):
        return self.begin(0x16).expect("snapshot_end")

    def heap_object(self, obj, vtable, size, references=()):
        """`references` is pairs of an offset and a target."""
        generation = {"generation": 1} if self.version >= 16 else {}
        for first in range(0, max(len(references), 1), 128):
            part, last_offset = references[first : first + 128], 0
            self.begin(0x26, 13).put(self.object(obj), self.pointer(vtable))
            self.put(self.size(0 if first else size), bytes(generation.values()))
            self.put(unsigned(len(part)))
            if not first:
                self.expect("snapshot_object", obj=obj, vtable=vtable, size=size, **generation)
            for offset, target in part:
                self.put(unsigned(offset - last_offset), self.object(target))
                self.expect("snapshot_reference", obj=obj, offset=offset, value=target)
                last_offset = offset
        return self

    def roots(self, objects):
        """Returns their events' fields, for the caller to expect where they belong."""
        self.begin(0x36, 13).put(unsigned(len(objects)), unsigned(3) * (self.version < 15))
        kind = 2 if self.version == 13 else 0x102
        for obj in objects:
            if self.version >= 15:
                self.put(self.pointer(obj // 2), self.object(obj))
            else:
                self.put(self.object(obj), unsigned(kind), unsigned(300))
        if self.version >= 15:
            return [{"ptr": obj // 2, "obj": obj} for obj in objects]
        return [{"obj": o, "root_kind": kind, "extra": 300, "major_count": 3} for o in objects]

    def shot(self, roots, objects):
        """A whole pause, laid out as this version does."""
        self.stop(1)
        if self.version >= 14:
            self.begin_shot()
        roots = self.phase("collection_begin", 1).roots(roots)
        if self.version < 14:
            self.phase("collection_end", 1).phase("world_restarting", 1).begin_shot()
        for root in roots:
            self.expect("snapshot_root", **root)
        if self.version >= 14:
            self.phase("collection_end", 1).phase("world_restarting", 1)
        for fields in objects:
            self.heap_object(*fields)
        return self.end_shot().phase("world_restarted", 1)

    def root_range(self, start, size, source, key, name):
        self.begin(0x46).put(self.pointer(start), unsigned(size), bytes([source]))
        self.put(self.pointer(key), text(name))
        self.expect("root_register", start=start, size=size, source=source, key=key, name=name)
        return self.begin(0x56).put(self.pointer(start)).expect("root_unregister", start=start)

    def sample(self, thread, address, methods):
        old = self.version < 13
        fields = {"addresses": [address], "methods": methods}
        self.begin(0x07, 13).put(b"\1" * (self.version < 14), unsigned(self.time) * old)
        self.put(self.pointer(thread), b"\1", self.pointer(address), unsigned(len(methods)))
        for method in methods:
            self.put(self.method(method), (signed(0) + signed(77)) * old)
        if self.version < 14:
            fields["trigger"] = 1
        if old:
            fields.update(il_offsets=[0] * len(methods), native_offsets=[77] * len(methods))
        return self.expect("cpu_sample", time_ns=self.time, tid=thread, **fields)

    def symbol(self, address, name):
        self.begin(0x17, 13).put(self.pointer(address), unsigned(40), text(name))
        return self.expect("native_symbol", addr=address, size=40, name=name)

    def binary(self, address, path):
        self.begin(0x27)
        self.put(
            self.pointer(address) if self.version >= 14 else signed(wrapped(address, self.bits))
        )
        self.put(unsigned(4096), unsigned(8192), text(path))
        return self.expect("native_module", addr=address, size=8192, offset=4096, path=path)

    def counter_code(self, value):
        return bytes([value % 256]) if self.version in (13, 14) else unsigned(value)

    def name_counters(self, counters):
        """`counters` maps an index to a section and a type."""
        self.begin(0x37, 13).put(unsigned(len(counters)))
        for index, (section, kind) in counters.items():
            group = "Group" if section == PERFORMANCE else ""
            codes = {"unit": 3 << 24, "variance": 1 << 30}
            self.put(unsigned(section), text(group) if group else b"", text(f"Counter {index}"))
            self.put(*map(self.counter_code, [kind, *codes.values()]), unsigned(index))
            self.counters[index] = [section, kind, 0]
            fields = {"counter": index, "name": f"Counter {index}", "section": section}
            fields.update({} if self.version in (13, 14) else codes)
            self.expect("counter_name", **fields, section_name=group, value_kind=kind)
        return self

    def counter_values(self, values):
        self.begin(0x47, 13)
        time = self.buffer.clock
        if self.version < 13:
            first = (self.written + list(self.open.values()))[0].time_base
            ms = -(-(self.time - first) // 10**6)
            self.time = time = first + ms * 10**6
            self.put(unsigned(ms))
        for index, value in values.items():
            section, kind, last = self.counters[index]
            self.put(unsigned(index), self.counter_code(kind))
            fields = {"time_ns": time, "counter": index, "value": value}
            if kind == DOUBLE:
                self.put(struct.pack("<d", value)).expect("counter_float", **fields)
            elif kind == STRING:
                self.put(b"\0" if value is None else b"\1" + text(value))
                fields.update(is_set=value is not None, value=value or "")
                self.expect("counter_text", **fields)
            else:
                bits = {INT32: 32, UINT32: 32, WORD: self.bits}.get(kind, 64)
                change = value - (0 if section == PERFORMANCE else last)
                self.counters[index][2] = value
                if kind in (UINT32, UINT64):
                    self.put(unsigned(change % 2**bits)).expect("counter_uint", **fields)
                else:
                    self.put(signed(wrapped(change, bits))).expect("counter_int", **fields)
        return self.put(b"\0")

    def code_buffer(self, kind, address):
        name = "trampoline" if kind == 5 else ""
        self.begin(0x18).put(bytes([kind + (self.version < 14)]), self.pointer(address))
        self.put(unsigned(24), text(name) if name else b"")
        return self.expect("code_buffer", addr=address, size=24, code_kind=kind, name=name)

    def coverage(self):
        counts = {"methods": 300, "fully_covered": 2, "partly_covered": 1}
        method = {"assembly": "a", "klass": "K", "name": "M", "signature": "()", "path": "k.cs"}
        statement = {"id": 9, "il_offset": 200, "hits": 5, "line": 7, "column": 3}
        for tag, event, fields in [
            (0x09, "assembly", {"name": "a", "guid": "g", "path": "a.dll", **counts}),
            (0x19, "method", {**method, "token": 0x600_0001, "id": 9, "statements": 1}),
            (0x29, "statement", statement),
            (0x39, "class", {"assembly": "a", "name": "K", **counts}),
        ]:
            self.begin(tag, 13).expect("coverage_" + event, **fields)
            self.put(*(text(v) if isinstance(v, str) else unsigned(v) for v in fields.values()))
        return self

    def sync_point(self, reason):
        return self.begin(0x0A).put(bytes([reason])).expect("sync_point", reason=reason)

    def aot_id(self, name):
        return self.begin(0x1A).put(text(name)).expect("aot_id", id=name)


def tour(version, bits=64, seed=1, rounds=4):
    """Every record that the version has, on three threads whose buffers are written late."""
    rng = random.Random(seed)
    c = Capture(version, bits)
    high = 0x7F00_0000_0000 if bits == 64 else 0xE000_0000
    methods = [base + 8 * rng.randrange(4000) for base in [0x0900_0000] * 9 + [high] * 3]
    types = [0x0A00_0000 + 0x100 * i for i in range(4)]
    kinds = {1 + kind: (0x200, kind) for kind in range(8)} | {200: (PERFORMANCE, INT64)}

    def obj():
        return rng.choice([high, high, 0x1000_0000]) + 8 * rng.randrange(1, 10**6)

    def stack():
        return rng.choice([None, rng.choices(methods[-4:], k=rng.randrange(7))])

    def calls():
        for _ in range(rng.randrange(1, 90)):
            c.step = rng.choice(
                [0, 1, 90, 200, 200, 9000, 40_000] + [2**22] * (rng.random() < 0.1)
            )
            c.call(rng.choice(["enter", "leave"] * 5 + ["unwind"]), rng.choice(methods))
        c.step = 1000

    def calls_in_turn():
        for _ in range(rng.randrange(30, 60)):
            c.on(rng.choice([MAIN, OTHER, THIRD, c.thread])).step = rng.choice([0, 1, 300])
            c.call(rng.choice(["enter", "leave"]), rng.choice(methods))
            if rng.random() < 0.1:
                c.alloc(obj(), types[0], 16, stack())
        c.step = 1000

    def late_samples():
        now = c.time - START
        for back in rng.sample(range(9000), 3):
            c.at(now - back).sample(rng.choice([MAIN, OTHER]), obj(), rng.choices(methods, k=3))
        c.at(now + 2000)

    def counter_values():
        small = [
            rng.randrange(-(2**31), 2**31),
            rng.randrange(2**32),
            rng.randrange(-99, 2**31),
        ]
        large = [rng.randrange(-(2**62), 2**62), rng.randrange(2**64), rng.random()]
        values = small + large + [rng.choice([None, "text"]), rng.randrange(999), rng.randrange(99)]
        c.counter_values(dict(rng.sample(list(zip(kinds, values)), 7)))

    def collection():
        c.stop(0).phase("collection_begin", 0)
        for event in ["mark_start", "mark_end", "reclaim_start", "reclaim_end"] * (version < 14):
            c.phase(event, 0)
        c.roots([obj()])
        c.moves([(obj(), obj()) for _ in range(rng.choice([1, 5, 32]))])
        c.phase("collection_end", 0).heap_size(3 << 30).restart(0).phase("world_unlocked", 0)

    def shot():
        references = [(16 + 8 * i, high + 8 * i) for i in range(rng.choice([0, 3, 130]))]
        c.shot([obj(), obj()], [(obj(), types[0], 2000, references), (obj(), types[1], 24)])

    actions = [calls] * 3 + [calls_in_turn, late_samples, counter_values, collection, shot]
    actions += [lambda: c.alloc(obj(), rng.choice(types), 8 * rng.randrange(2, 40), stack())] * 9
    actions += [
        lambda: c.handle(rng.randrange(999), rng.randrange(4), obj(), stack()),
        lambda: c.handle(rng.randrange(999), rng.randrange(4), None, stack()),
        lambda: c.throw(obj(), stack()).clause(rng.choice([0, 1, 2, 4]), 1, methods[0], obj()),
        lambda: [c.monitor(state, obj(), stack()) for state in (1, 2, 3)],
        lambda: c.code_buffer(rng.choice([0, 5, 6]), obj()).symbol(obj(), "native"),
    ]
    actions += [lambda: c.finalize(obj()).sync_point(rng.randrange(3))] * (version >= 13)
    actions += [lambda: c.root_range(obj(), 64, 3, types[0], "statics")] * (version >= 15)
    actions += [lambda: c.binary(obj(), "/lib/a.so").coverage()] * (version <= 15)
    actions += [lambda: c.aot_id("build")] * (version >= 16)

    c.domain(0, "root").image(0x0B00_0000, "/a.dll").assembly(0x0B00_1000, "a").context(0, 0)
    c.alloc(obj(), types[0], 3 << 30).name_counters(kinds).flush()
    for thread, name in [(MAIN, "Main"), (OTHER, "wörker"), (THIRD, "third")]:
        c.on(thread).start_thread().name_thread(name)
    for number, vtable in enumerate(types):
        c.type(vtable, f"Type{number}")
    for number, method in enumerate(dict.fromkeys(methods)):
        c.on(OTHER).name_method(method, f"P:M{number} ()", *[obj(), 50] * (number % 2))
    for _ in range(rounds):
        for action in rng.sample(actions, len(actions)):
            c.on(rng.choice([MAIN, MAIN, OTHER, THIRD]))
            action()
            if rng.random() < 0.15:
                c.flush(rng.choice([MAIN, OTHER, THIRD]))
    c.on(THIRD).domain(1, "child").klass(0x0C00_0000, "Gone", unload=True).unload_domain(1)
    c.assembly(0x0B00_1000, "a", unload=True).image(0x0B00_0000, "/a.dll", unload=True)
    return c.end_thread().on(MAIN).shut_down()


FIXTURES = {"v11.mlpd": (11, 64), "v13-32.mlpd": (13, 32), "v17.mlpd": (17, 64)}

if __name__ == "__main__":
    for name, layout in FIXTURES.items():
        tour(*layout).save(Path(sys.argv[1]) / name)
