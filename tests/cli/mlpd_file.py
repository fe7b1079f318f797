"""Encodes an MLPD file's header, buffers and fields. mlpd_model.py builds records on top."""

import struct
from pathlib import Path

START = 5_000_000_000  # on Mono's clock
MAIN, OTHER, THIRD = 0xF7A0_1780, 0xF690_06C0, 0xF580_06C0


def unsigned(value):
    """Encodes an unsigned LEB128 number, which is also the varint of Protocol Buffers."""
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


class File:
    def __init__(self, version=17, bits=64):
        self.version, self.bits = version, bits
        self.thread, self.time, self.step = MAIN, START, 1000
        self.open, self.written = {}, []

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
        """Returns the offset of each buffer's header, followed by the file's length."""
        offsets = [len(self.header())]
        for buffer in self.flush().written:
            offsets.append(offsets[-1] + len(buffer.bytes()))
        return offsets

    def save(self, path="capture.mlpd"):
        Path(path).write_bytes(self.bytes())
        return path

    def expected(self, without=()):
        """Returns the events that a reader should report, in time order.

        Events that the reader derives from several records are left out, and so are the buffers
        whose indexes are in `without`."""
        buffers = self.flush().written
        events = [e for i, b in enumerate(buffers) if i not in without for e in b.events]
        origin = min([buffers[0].time_base] + [event["time_ns"] for event in events])
        has_stacks = any(event["event"] == "alloc_sample" and event["stack"] for event in events)
        events = [event for event in events if has_stacks or event["event"] != "alloc_sample"]
        events.sort(key=lambda event: event["time_ns"])
        return [{**event, "time_ns": event["time_ns"] - origin} for event in events]

    # The remaining methods encode the fields of a record.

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
