"""A slow, simple model of SGen files and of sgen-grep-binprot.

It is driven by the tables in tests/fixtures/sgen. It shares no code with gctrail, which computes
offsets and texts from rules."""

import csv
import re
from dataclasses import dataclass, field
from functools import cache

from harness import FIXTURES

TABLES = FIXTURES / "sgen"
DIALECTS = ["2012", "3.0.4", "3.0.7", "2013", "3.4", "2014", "4.0", "4.2", "4.4", "v1", "v2"]
MAGIC = 0x00DE7EC7AB1EC0DE


@cache
def table(dialect):
    with (TABLES / f"{dialect}.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        row["fields"] = dict(f.split(":") for f in row["fields"].split() if f != "-")
    return {row["name"]: row for row in rows}


def since(dialect, first):
    return DIALECTS.index(dialect) >= DIALECTS.index(first)


@dataclass
class Entry:
    name: str
    values: dict = field(default_factory=dict)
    worker: int = 0


@dataclass(frozen=True)
class Variant:
    dialect: str
    layout: str
    order: str = "little"

    def __str__(self):
        return f"{self.dialect}-{self.layout_name}"

    @property
    def layout_name(self):
        return self.layout + ("-be" if self.order == "big" else "")

    @property
    def options(self):
        return ["--dialect", self.dialect, "--layout", self.layout_name]

    @property
    def word(self):
        return 8 if "64" in self.layout else 4

    @property
    def reader(self):
        return {"v1": "4.8", "v2": "6.12"}.get(self.dialect, self.dialect)

    def spans(self, row):
        """Returns each field's name, offset in the payload and width."""
        widths = {"i32": 4, "bool": 4, "i64": 8}
        offsets = row[self.layout + "_offsets"].split(",")
        return [
            (name, int(offset), widths.get(kind, self.word))
            for (name, kind), offset in zip(row["fields"].items(), offsets)
        ]

    def prefix_length(self, row):
        return 2 if self.dialect == "v2" and row["name"] != "header" else 1

    def encode_entry(self, entry, padding=0):
        row = table(self.dialect)[entry.name]
        payload = bytearray([padding] * int(row[self.layout + "_size"]))
        for name, offset, width in self.spans(row):
            value = entry.values.get(name, 0) % 256**width
            payload[offset : offset + width] = value.to_bytes(width, self.order)
        if self.prefix_length(row) == 2:
            return bytes([int(row["id"]), entry.worker]) + payload
        return bytes([int(row["id"]) | (0x80 if entry.worker else 0)]) + payload

    def header(self):
        if not since(self.dialect, "v1"):
            return b""
        values = {"check": MAGIC, "version": int(self.dialect[1]), "ptr_size": self.word}
        values["little_endian"] = self.order == "little"
        return self.encode_entry(Entry("header", values))

    def encode(self, entries, header=True, padding=0):
        body = b"".join(self.encode_entry(entry, padding) for entry in entries)
        return (self.header() if header else b"") + body

    def without_padding(self, data):
        rows = list(table(self.dialect).values())
        clean = bytearray(len(data))
        at = 0
        while at < len(data):
            row = rows[data[at] & 0x7F]
            payload = at + self.prefix_length(row)
            clean[at:payload] = data[at:payload]
            for _, offset, width in self.spans(row):
                span = slice(payload + offset, payload + offset + width)
                clean[span] = data[span]
            at = payload + int(row[self.layout + "_size"])
        return bytes(clean)


VARIANTS = [
    Variant(dialect, layout, order)
    for dialect in DIALECTS
    for layout in (["packed64", "packed32"] if dialect[0] == "v" else ["lp64", "i386", "ilp32"])
    for order in ("little", "big")
]


def heap_base(variant):
    # The 32-bit heap straddles 2^31, where Mono's readers fail to find matches.
    return 0x7F12_3456_0000 if variant.word == 8 else 0x7FFF_F000


def random_entries(variant, rng, count):
    """Returns every kind of entry at least once, with values like those of a real collector."""
    names = [name for name in table(variant.dialect) if name != "header"]
    names += rng.choices(names, k=max(count - len(names), 0))
    rng.shuffle(names)
    ticks = 1000

    def value(name, kind):
        if kind == "ptr":
            near = rng.randrange(16 if "vtable" in name else 1024)
            return 0 if rng.random() < 0.05 else heap_base(variant) + 8 * near
        if name == "timestamp":
            return ticks
        if kind == "bool" or name in ("generation", "track", "staged", "value_pinned"):
            return rng.randrange(2)
        return rng.choice([0, 8, 24, 248, 256, 264, 2000])

    entries = []
    for name in names:
        ticks += rng.randrange(1, 5000)
        fields = table(variant.dialect)[name]["fields"]
        workers = 12 if variant.dialect == "v2" else int(since(variant.dialect, "3.4"))
        worker = rng.randint(0, workers) if rng.random() < 0.2 else 0
        entries.append(Entry(name, {f: value(f, kind) for f, kind in fields.items()}, worker))
    return entries


def hit(rules, values, x):
    """Returns the name of the field that matches `x`, "" if the entry matches but no single field
    does, or None if it does not match."""
    for test, first, second in re.findall(r"(\w+)(?:\((\w+),?(\w*)\))?", rules):
        start, other = values.get(first), values.get(second)
        if test == "any" or (test == "at" and x == start + other):
            return ""
        if (
            (test == "eq" and x == start)
            or (test == "in" and start <= x < start + other)
            or (test == "span" and start <= x < other)
        ):
            return first
    return None


def text_of(variant, entry, colours):
    row = table(variant.dialect)[entry.name]
    values = entry.values

    def total(names):
        return sum(values[name] for name in names.split("+"))

    def expand(match):
        word, *rest = match[1].split()
        if word.startswith("pct"):
            part, whole = map(total, rest)
            if whole == 0:
                return "0.00" if word == "pct0" else "inf" if part else "-nan"
            return f"{100.0 * part / whole:.2f}"
        kind = row["fields"].get(word)
        value = total(rest[0] if rest else word)
        text = str(bool(value)).lower() if kind == "bool" else str(value)
        if kind == "ptr":
            text = hex(value) if value or since(variant.dialect, "v1") else "(nil)"
        return f"\033[{colours[word]}m{text}\033[0m" if word in colours else text

    text = re.sub(r"\[(\w+)\?(.*)\]", lambda m: m[2] if values[m[1]] else "", row["text"])
    return re.sub(r"\{(.*?)\}", expand, text)


def listing(variant, entries, addresses=(), vtables=(), every=False, colour=False, start=0):
    """Returns what the sgen-grep-binprot of this variant's release prints."""
    dialect = variant.dialect
    addresses = addresses or ([0] if since(dialect, "2014") else [])
    lines = []
    for number, entry in list(enumerate(entries))[start:]:
        row = table(dialect)[entry.name]
        hits = [hit(row["address"], entry.values, x) for x in addresses]
        by_vtable = [hit(row["vtable"], entry.values, x) for x in vtables]
        selected = any(found is not None for found in hits + by_vtable)
        colours = {}
        if colour and row["colour"] == "yes":
            colours = {name: 31 + k % 6 for k, name in reversed(list(enumerate(hits))) if name}
        line = f"{number:12} " if since(dialect, "4.2") else ""
        if every:
            line += "* " if selected else "  "
        if dialect == "v2":
            line += f"w{entry.worker:<2}" if entry.worker else "   "
        elif since(dialect, "3.4"):
            line += "w" if entry.worker else " "
        if since(dialect, "2014") and row["always"] == "yes":
            line += "  "
        if selected or every:
            line += " " if since(dialect, "3.4") else ""
            lines.append(line + text_of(variant, entry, colours) + "\n")
    return "".join(lines).encode()
