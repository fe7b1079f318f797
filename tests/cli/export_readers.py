"""Parses each export format, and locates the real traces that the exports are tested on."""

import gzip
import os
import shutil
import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pytest

from harness import CORPUS, gctrail, needs_corpus

MLPD = CORPUS / "mlpd" / "v17-mono-6.8.0"
SGEN = CORPUS / "sgen" / "real"
HEAVY = CORPUS / "heavy"


def real(*paths):
    return [pytest.param(path, id=path.name, marks=needs_corpus) for path in paths]


def consumer(name, variable=""):
    """Finds another project's program, or skips the test. Mark the test `needs_consumer`."""
    return shutil.which(os.environ.get(variable, name)) or pytest.skip(f"{name} is not installed")


def export(trace, to, *options, **keywords):
    return gctrail("export", trace, "--to", to, *options, **keywords).stdout


def folded(trace, profile, *options):
    stacks = {}
    for line in export(trace, "folded", "--profile", profile, *options).decode().splitlines():
        frames, weight = line.rsplit(" ", 1)
        assert tuple(frames.split(";")) not in stacks
        stacks[tuple(frames.split(";"))] = int(weight)
    return stacks


def by_innermost(stacks):
    totals = Counter()
    for frames, weight in stacks.items():
        totals[frames[-1]] += weight
    return +totals


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def message(data):
    """Decodes a Protocol Buffers message without a schema, as {field number: [values]}."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        tag, at = varint(data, at)
        if tag & 7 == 0:
            value, at = varint(data, at)
        else:
            length, at = (8, at) if tag & 7 == 1 else varint(data, at)
            value, at = data[at : at + length], at + length
        fields[tag >> 3].append(value)
    assert at == len(data)
    return fields


def packed(data):
    values, at = [], 0
    while at < len(data):
        value, at = varint(data, at)
        values.append(value)
    return values


def signed(value):
    return value - (value >> 63 << 64)


def pprof_stacks(trace, *options):
    """Exports as pprof, and returns {sample type: {stack: weight}}."""
    profile = message(gzip.decompress(export(trace, "pprof", *options)))
    texts = [text.decode() for text in profile[6]]
    functions = {f[1][0]: texts[sum(f[2])] for f in map(message, profile[5])}
    names = {at[1][0]: functions[message(at[4][0])[1][0]] for at in map(message, profile[4])}
    stacks = {texts[message(kind)[1][0]]: Counter() for kind in profile[1]}
    for sample in map(message, profile[2]):
        frames = tuple(names[location] for location in reversed(packed(sample[1][0])))
        for weights, value in zip(stacks.values(), packed(sample[2][0]), strict=True):
            weights[frames] += value
    return {kind: +weights for kind, weights in stacks.items()}


@dataclass
class Slice:
    track: str
    category: str
    name: str
    start: int
    depth: int
    args: dict
    duration: int = 0
    inner: int = 0


@dataclass
class Timeline:
    """A Perfetto trace, decoded with the field numbers of perfetto_trace.proto.

    Decoding checks Perfetto's rules: a track or a name is defined before it is used, and the slices
    of a track nest in order of time."""

    process: tuple = None
    threads: list = field(default_factory=list)
    slices: list = field(default_factory=list)
    counters: dict = field(default_factory=lambda: defaultdict(list))
    units: dict = field(default_factory=dict)

    def of(self, category):
        return [piece for piece in self.slices if piece.category == category]

    def add_track(self, track, tracks):
        assert track[1][0] not in tracks
        if track[3]:
            process = message(track[3][0])
            self.process = process[1][0], process[6][0].decode()
            name = None
        elif track[4]:
            thread = message(track[4][0])
            assert thread[1] == [self.process[0]] and thread[2][0] not in dict(self.threads)
            name = thread[5][0].decode()
            self.threads.append((thread[2][0], name))
        else:
            assert tracks[track[5][0]] is None
            name = track[2][0].decode()
        if track[8]:
            self.units[name] = [None, "ns", "count", "bytes"][message(track[8][0])[3][0]]
        tracks[track[1][0]] = name

    @classmethod
    def read(cls, data):
        self, tracks, interned = cls(), {}, {}
        stacks, clocks = defaultdict(list), Counter()
        for index, packet in enumerate(map(message, message(data)[1])):
            assert packet[10] == [1] and (index > 0 or packet[13] == [1])
            for track in map(message, packet[60]):
                self.add_track(track, tracks)
            for table, entries in message(b"".join(packet[12])).items():
                for entry in map(message, entries):
                    interned[table, entry[1][0]] = entry[2][0].decode()
            for event in map(message, packet[11]):
                (kind,), (track,), (time,) = event[9], event[11], packet[8]
                stack = stacks[track]
                assert packet[13] == [2] and (kind == 4) == (tracks[track] in self.units)
                if kind == 4:
                    value = signed(event[30][0]) if event[30] else struct.unpack("d", *event[44])[0]
                    self.counters[tracks[track]].append((time, value))
                    continue
                assert time >= clocks[track]
                clocks[track] = time
                if kind != 2:
                    names = interned[1, event[3][0]], interned[2, event[10][0]]
                    args = {
                        arg[10][0].decode(): signed(*arg[2], *arg[3], *arg[4], *arg[7])
                        for arg in map(message, event[4])
                    }
                    stack.append(Slice(tracks[track], *names, time, len(stack), args))
                    self.slices.append(stack[-1])
                if kind != 1:
                    piece = stack.pop()
                    piece.duration = time - piece.start
                    for outer in stack[-1:]:
                        outer.inner += piece.duration
        assert not any(stacks.values())
        return self


def timeline(trace, *options, **keywords):
    return Timeline.read(export(trace, "perfetto", *options, **keywords))
