"""Writes MLPD files of every data version, and says which events a reader should make of them.

It shares no code with the reader."""

import struct

from mlpd_file import File, signed, text, unsigned, wrapped

VERSIONS = range(11, 18)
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


class Capture(File):
    """Each call logs a record on the current thread, one `step` after the record before."""

    def __init__(self, version=17, bits=64):
        super().__init__(version, bits)
        self.begun, self.counters = [0, 0], {}

    def alloc(self, obj, vtable, size, stack=None):
        self.begin(0x00 if stack is None else 0x10)
        self.put(self.pointer(vtable), self.object(obj), self.size(size), self.stack(stack))
        allocation = {"obj": obj, "vtable": vtable, "size": size}
        return self.expect("alloc", **allocation).expect(
            "alloc_sample", **allocation, weight=size, stack=stack or []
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
        """Logs the roots and returns their events' fields. The caller passes those to `expect`,
        because the events' position depends on the version."""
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
        """Logs a whole pause with a heap shot, in the order that this version of Mono uses."""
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
