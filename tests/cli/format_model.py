"""A reader of .gct files that follows docs/format.md and shares nothing with the library.

It reads only traces whose recorder has ended, so it does not test the file's lock."""

import gzip
import io
import struct
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import xxhash
import zstandard

MAGIC = b"\x89GCT\r\n\x1a\n"
PREAMBLE_SIZE, FIRST_CHUNK, HEADER_SIZE, STATE_SIZE = 360, 720, 96, 256
OPEN, CLOSED, FAILED, DISCARDING = 1, 2, 3, 4
NAMES, PHASES, BULK, DESCRIPTION, RINGS, SNAPSHOTS, REMOVAL = 0, 1, 2, 16, 17, 19, 20
IN_SEGMENTS = (PHASES, BULK, SNAPSHOTS, REMOVAL)
INHERITED = 1
MASK = 2**64 - 1
FAMILIES = 12

Preamble = namedtuple(
    "Preamble",
    "magic version state run trace_id length drains entries first_entry lost highest_sequence "
    "time_ns failure_errno process_end segment_count segments",
)
Chunk = namedtuple("Chunk", "offset type flags raw_length event_count first_entry payload sound")
Kind = namedtuple("Kind", "name custom fields")
Context = namedtuple("Context", "sequence time_ns thread worker")
Event = namedtuple("Event", "entry kind time_ns thread worker late fields")


@dataclass
class Trace:
    """`damage` lists (cause, offset). Causes are named as in docs/format.md, without GCT_ERR_."""

    preamble: Preamble = None
    properties: dict = field(default_factory=dict)
    kinds: dict = field(default_factory=dict)
    chunks: list = field(default_factory=list)
    events: list = field(default_factory=list)
    recovered: int = 0
    damage: list = field(default_factory=list)


class Malformed(Exception):
    pass


def require(condition, rule):
    if not condition:
        raise Malformed(rule)


def checksum(data):
    return xxhash.xxh64_intdigest(data) & 0xFFFFFFFF


def sealed(data):
    """Returns the data followed by its checksum, for tests that build headers."""
    return data + struct.pack("<I", checksum(data))


def ends_in_its_checksum(data):
    return checksum(data[:-4]) == int.from_bytes(data[-4:], "little")


def unzigzag(code):
    return (code >> 1) ^ -(code & 1)


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def left(self):
        return len(self.data) - self.at

    def take(self, size):
        require(size <= self.left(), "data ends early")
        self.at += size
        return self.data[self.at - size : self.at]

    def uint(self, size):
        return int.from_bytes(self.take(size), "little")

    def varint(self):
        value = 0
        for shift in range(0, 70, 7):
            byte = self.uint(1)
            value |= (byte & 127) << shift
            if byte < 128:
                break
        require(byte < 128 and value <= MASK, "varint too long")
        return value


def decompress(data):
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        stream = zstandard.ZstdDecompressor().stream_reader(
            io.BytesIO(data), read_across_frames=True
        )
        return stream.read()
    return data


def read_preamble(data, damage):
    good = []
    for offset in (0, PREAMBLE_SIZE):
        copy = data[offset : offset + PREAMBLE_SIZE]
        if len(copy) == PREAMBLE_SIZE and copy.startswith(MAGIC) and ends_in_its_checksum(copy):
            fixed = struct.unpack_from("<8sII9QHHI", copy)
            segments = list(struct.iter_unpack("<QQ", copy[96:352]))[: fixed[-1]]
            p = Preamble(*fixed, segments)
            require(p.version == 1, "another version")
            edges = [edge for at, size in sorted(segments) for edge in (at, at + size)]
            edges = [FIRST_CHUNK, *edges, p.length, 2**63 - 1]
            if (
                OPEN <= p.state <= DISCARDING
                and p.first_entry <= p.entries < 2**63
                and p.segment_count <= 16
                and edges == sorted(edges)
            ):
                good.append(p)
                continue
        damage.append(("HEADER", offset))
    if not good and data.startswith(MAGIC):
        require(int.from_bytes(data[8:12], "little") <= 1, "a later version")
    return good[0] if good else None


def walk(data, at, end, ignored_types, damage):
    searching = False
    while 0 <= at < min(end, len(data)):
        header = data[at : at + HEADER_SIZE]
        if len(header) < HEADER_SIZE and len(data) < end:
            return
        if len(header) == HEADER_SIZE and header[:4] == b"chnk" and ends_in_its_checksum(header):
            type_, flags, length, raw, count, first = struct.unpack_from("<HHQIIQ", header, 4)
            after = at + HEADER_SIZE + length
            if after <= end and type_ not in ignored_types:
                if after > len(data):
                    return
                payload = data[at + HEADER_SIZE : after]
                sound = checksum(payload) == int.from_bytes(header[88:92], "little")
                yield Chunk(at, type_, flags, raw, count, first, payload, sound)
                at, searching = after, False
                continue
        if not searching:
            damage.append(("NO_BLOCK", at))
        at, searching = data.find(b"chnk", at + 1, end), True


def unpack(chunk):
    require(1 <= len(chunk.payload) <= chunk.raw_length <= 16 << 20, "bad lengths")
    if len(chunk.payload) == chunk.raw_length:
        return chunk.payload
    try:
        raw = zstandard.ZstdDecompressor().stream_reader(chunk.payload).read(chunk.raw_length + 1)
    except zstandard.ZstdError as error:
        raise Malformed(error)
    require(len(raw) == chunk.raw_length, "wrong raw_length")
    return raw


def read_description(text):
    properties, kinds = {}, {}
    for line in text.decode(errors="replace").split("\n")[:-1]:
        key, _, rest = line.partition("\t")
        if key in ("event", "custom"):
            number, name, _timing, _level, fields = rest.split("\t")[:5]
            fields = [tuple(pair.split(":")) for pair in fields.split()]
            kinds[int(number)] = Kind(name, key == "custom", fields)
        else:
            properties[key] = rest
    return properties, kinds


def read_fields(kind, values, read_text, read_list):
    fields = {}
    for (name, type_), value in zip(kind.fields, values):
        if type_ == "text":
            require(value <= 16384, "text too long")
            value = read_text(value)
            require(0 not in value, "NUL in a text")
        elif type_ == "list":
            require(value <= 2048, "list too long")
            value = read_list(value)
        elif type_ in ("i64", "flag", "f64"):
            (value,) = struct.unpack("<d" if type_ == "f64" else "<q", struct.pack("<Q", value))
        fields[name] = value
    return fields


def read_column(source, rows):
    form = source.uint(1)
    width = form & 127
    require(width <= 8, "bad width")
    bitmap = source.uint((rows + 7) // 8) if form & 128 else -1
    stored = [row for row in range(rows) if bitmap >> row & 1]
    require(stored, "nothing stored")
    value = source.varint()
    further = len(stored) - 1
    if not further:
        steps = []
    elif width == 0:
        steps = [unzigzag(source.varint())] * further
    else:
        shift = source.uint(1)
        require(shift <= 63, "bad shift")
        codes = source.take(further)
        steps = [unzigzag(source.uint(width) if c == 255 else c) << shift for c in codes]
    values = [0] * rows
    for row, step in zip(stored, [0, *steps]):
        values[row] = value = (value + step) & MASK
    return values


def read_tiles(source, kinds):
    rows = defaultdict(deque)
    while source.left():
        number, count = source.uint(1), source.varint()
        require(number == 0 or number in kinds, "unknown kind")
        require(1 <= count <= 512, "bad row count")
        packed = Bytes(source.take(source.uint(2)))
        width = len(kinds[number].fields) if number else 5
        columns = [read_column(packed, count) for _ in range(width)]
        require(not packed.left(), "bytes after the columns")
        rows[number].extend(zip(*columns) if columns else [()] * count)
    return rows


def read_block(chunk, kinds):
    source = Bytes(unpack(chunk))
    row_count, tiles_size = source.varint(), source.varint()
    order = source.take(row_count)
    require(order and order[0] == 0 and order[-1] != 0, "bad first or last row")
    rows = read_tiles(Bytes(source.take(tiles_size)), kinds)
    require(sum(map(len, rows.values())) == row_count, "wrong number of rows")

    def read_list(count):
        steps = (unzigzag(source.varint()) for _ in range(count))
        return [item & MASK for item in accumulate(steps)]

    entry = chunk.first_entry
    for number in order:
        require(rows[number], "row without values")
        values = rows[number].popleft()
        if number == 0:
            distance, time_ns, thread, worker, flags = values
            if not chunk.flags & INHERITED:
                require(chunk.first_entry + distance >= entry, "entries go back")
                entry = chunk.first_entry + distance
        else:
            fields = read_fields(kinds[number], values, source.take, read_list)
            yield Event(entry, kinds[number], time_ns, thread, worker, bool(flags & 1), fields)
            entry += 1


def cursor_in_force(state, drains):
    usable = []
    for offset in (128, 192):
        commit, position, *context = struct.unpack_from("<QQ8xQQII", state, offset)
        if commit != MASK:
            require(ends_in_its_checksum(state[offset : offset + 64]), "bad cursor")
            require(commit <= drains + 1, "cursor from the future")
            if commit <= drains:
                usable.append((commit, position, Context(*context)))
    require(usable, "no cursor in force")
    return max(usable)[1:]


def undrained(state, drains):
    head, _dropped, base, capacity = struct.unpack_from("<4Q", state)
    head, misaligned = divmod(head - base, 8)
    at, context = cursor_in_force(state, drains)
    require(not misaligned and 0 <= head < capacity and at < capacity, "bad position")
    return at, head, context


def read_ring(words, at, head, context, kinds):
    """Yields (context record, whether the event is the first after it, kind, fields)."""
    capacity, first = len(words) // 8, True
    while at != head:
        word = int.from_bytes(words[8 * at : 8 * at + 8], "little")
        number, size = word & 0xFFFF, word >> 16
        if (number, size) == (0, 1):
            require(head < at, "wrap before the head")
            at = 0
            continue
        require(size and at + size <= (head if at < head else capacity - 1), "bad record size")
        record = Bytes(words[8 * (at + 1) : 8 * (at + size)])
        at += size
        if (number, size) == (0, 4):
            context, first = Context(*struct.unpack("<QQII", record.data)), True
            continue
        require(number in kinds, "unknown kind")
        fields = read_fields(
            kinds[number],
            [record.uint(8) for _ in kinds[number].fields],
            lambda length: record.take(length + -length % 8)[:length],
            lambda count: [record.uint(8) for _ in range(count)],
        )
        require(not record.left(), "words after the fields")
        yield context, first, kinds[number], fields
        first = False


def recover(trace):
    preamble, rings, dropped = trace.preamble, [], 0
    by_family, announced = [0] * FAMILIES, [0] * FAMILIES
    for place, chunk in enumerate(chunk for chunk in trace.chunks if chunk.type == RINGS):
        start = len(chunk.payload) - chunk.raw_length
        if start < 0 or chunk.raw_length < 2 * STATE_SIZE:
            trace.damage.append(("RING", chunk.offset))
            continue
        source = Bytes(chunk.payload[start:])
        states = [source.take(STATE_SIZE) for _ in range(2)]
        sizes = [8 * struct.unpack_from("<Q", state, 24)[0] for state in states]
        if sum(sizes) != source.left():
            trace.damage.append(("RING", chunk.offset))
            continue
        for index, (state, size) in enumerate(zip(states, sizes)):
            runs = deque()
            rings.append(runs)
            try:
                words = source.take(size)
                span = undrained(state, preamble.drains)
                # Like gctrail, count drops only if the state is undamaged. The format leaves this
                # open.
                dropped += struct.unpack_from("<Q", state, 8)[0]
                if index == 0:
                    counts = struct.unpack_from("<12Q", state, 32)
                    by_family = [total + count for total, count in zip(by_family, counts)]
                elif place == 0:
                    announced = struct.unpack_from("<12I", state, 32 + 48 * (preamble.drains % 2))
                for context, first, *event in read_ring(words, *span, trace.kinds):
                    if first:
                        runs.append((context, []))
                    runs[-1][1].append(event)
            except Malformed:
                trace.damage.append(
                    ("RING", chunk.offset + HEADER_SIZE + start + index * STATE_SIZE)
                )

    events, highest = [], preamble.highest_sequence

    def add(*rest):
        events.append(Event(preamble.entries + len(events), *rest))

    def add_loss(count, **family):
        fields = dict(count=count, until_ns=MASK, **family)
        kind = Kind("lost", False, [(name, "u64") for name in fields])
        add(kind, preamble.time_ns, 0, 0, False, fields)

    fresh = [(total - old) % 2**32 for total, old in zip(by_family, announced)]
    if sum(by_family) - sum(fresh) != preamble.lost:
        fresh = []
    for family, count in enumerate(fresh, 1):
        if count:
            add_loss(count, family=family)
    if dropped > preamble.lost + sum(fresh):
        add_loss(dropped - preamble.lost - sum(fresh))
    while rings := [runs for runs in rings if runs]:
        # A tie goes to the ring that comes first in the file.
        context, run = min(rings, key=lambda runs: runs[0][0][:2]).popleft()
        for kind, fields in run:
            is_late = context.sequence < highest
            add(kind, context.time_ns, context.thread, context.worker, is_late, fields)
        highest = max(highest, context.sequence)
    return events


def read(path):
    """Raises Malformed if nothing can be read; other faults go to the trace's `damage`."""
    data = decompress(Path(path).read_bytes())
    trace = Trace()
    damage = trace.damage
    trace.preamble = preamble = read_preamble(data, damage)
    length = preamble.length if preamble else len(data)
    segments = preamble.segments if preamble else []
    if len(data) < length:
        damage.append(("TRUNCATED", len(data)))
    elif len(data) > length and preamble.state == CLOSED:
        damage.append(("TRAILING", length))

    trace.chunks += walk(data, FIRST_CHUNK, length, IN_SEGMENTS if segments else (), damage)
    for offset, size in segments:
        trace.chunks += walk(data, offset, offset + size, (), damage)

    first_entry = preamble.first_entry if preamble else 0
    checked = [
        chunk
        for chunk in trace.chunks
        if chunk.type in (NAMES, PHASES, BULK, DESCRIPTION)
        or (chunk.type == SNAPSHOTS and chunk.first_entry >= first_entry)
    ]
    damage += [("CHECKSUM", chunk.offset) for chunk in checked if not chunk.sound]
    descriptions = [chunk for chunk in checked if chunk.sound and chunk.type == DESCRIPTION]
    require(descriptions, "no description")
    trace.properties, trace.kinds = read_description(unpack(descriptions[0]))
    require(preamble or trace.properties.get("version", "1") == "1", "another version")

    last_entry = {}
    for chunk in checked:
        if chunk.type == DESCRIPTION or not chunk.sound:
            continue
        if chunk.flags & ~INHERITED:
            damage.append(("VERSION", chunk.offset))
            continue
        try:
            require(chunk.first_entry > last_entry.get(chunk.type, -1), "blocks out of order")
            for event in read_block(chunk, trace.kinds):
                trace.events.append(event)
                last_entry[chunk.type] = event.entry
        except Malformed:
            damage.append(("MALFORMED", chunk.offset))
    trace.events.sort(key=lambda event: event.entry)

    if preamble and not damage:
        if sum(c.event_count for c in trace.chunks) < preamble.entries - preamble.first_entry:
            damage.append(("HEADER", 0))
    if preamble and preamble.state in (OPEN, FAILED):
        recovered = recover(trace)
        trace.events += recovered
        trace.recovered = len(recovered)
    return trace
