"""Tests compression bombs, and counts and lengths at their maximum.

gctrail must refuse them quickly, in little memory, and name the offset. tests/format does the same
for each field of a .gct file, through the library."""

import json
import os
import re
import resource
import struct
from pathlib import Path

import pytest
import zstandard

import format_model
from format_model import BULK, CLOSED, DESCRIPTION, MAGIC, MASK, OPEN, RINGS, checksum, sealed
from harness import SANITIZERS, gctrail, not_sanitized, peak_bytes, query
from mlpd_file import text, unsigned
from mlpd_model import Capture
from sgen_model import Entry, Variant

MIB = 1 << 20
V2 = Variant("v2", "packed64")
KINDS = b"""version\t1
level\tobjects
event\t36\talloc\tplain\tobjects\tobj:addr vtable:vtable size:u64\t
"""


def in_small_memory(*arguments, status, data_mib=48):
    """Runs gctrail with a limit on the memory that it maps, whether or not it touches it.

    A sanitizer maps terabytes, so sanitized builds get no limit."""
    limit = lambda: resource.setrlimit(resource.RLIMIT_DATA, (data_mib * MIB,) * 2)
    return gctrail(*arguments, status=status, preexec_fn=None if SANITIZERS else limit)


def offset_in(done):
    return int(re.search(rb"at offset (\d+)", done.stderr)[1])


def chunk(type_, payload, raw_length=None, events=0):
    raw_length = len(payload) if raw_length is None else raw_length
    fields = b"chnk", type_, 0, len(payload), raw_length, events, 0, max(events, 1) - 1, 0, 0
    kinds = (bool(events) << 36).to_bytes(32, "little")
    head = struct.pack("<4sHHQII4Q", *fields) + kinds + struct.pack("<I", checksum(payload))
    return sealed(head) + payload


def opening(bytes_after, state=CLOSED, entries=0):
    description = chunk(DESCRIPTION, KINDS) * 2
    length = format_model.FIRST_CHUNK + len(description) + bytes_after
    fields = MAGIC, 1, state, 0, 0, length, 0, entries
    return sealed(struct.pack("<8sII5Q", *fields).ljust(356, b"\0")) * 2 + description


def rings(words, position, head):
    """Returns a chunk whose main ring holds these words, and whose signal ring is empty."""

    def state(capacity, position, head):
        cursor = sealed(struct.pack("<QQ", 0, position).ljust(60, b"\0"))
        fixed = struct.pack("<4Q", 8 * head, 0, 0, capacity).ljust(128, b"\0")
        return fixed + cursor + b"\xff" * 64

    return chunk(RINGS, state(len(words) // 8, position, head) + state(1, 0, 0) + words + bytes(8))


def alloc_record(size):
    return struct.pack("<4Q", 36 | 4 << 16, 0x1000, 0x500, size)


def save_bomb(start, filling):
    """Writes the file "bomb", which expands to 64 GiB."""
    frame = zstandard.compress(filling * (32 * MIB // len(filling)))
    Path("bomb").write_bytes(zstandard.compress(start) + frame * 2048)


STARTS = {
    "gct": (opening(1 << 40), b"\1"),
    "mlpd": (Capture().header(), b"\1"),
    "mlpd of zeros": (Capture().header(), b"\0"),
    "sgen": (V2.header(), V2.encode_entry(Entry("ptr_update"))),
}


@pytest.mark.parametrize("name", STARTS)
def test_a_bomb_is_refused_early(name):
    save_bomb(*STARTS[name])
    # An SGen file is analysed while it is unpacked, so there is a partial result and status 3.
    done = in_small_memory("pauses", "bomb", status=3 if name == "sgen" else 2)
    assert b"it expands to over" in done.stderr and 256 * MIB < offset_in(done) < 512 * MIB


def test_a_bomb_that_needs_no_copy():
    save_bomb(*STARTS["sgen"])
    done = in_small_memory("sgen-grep-binprot", "-i", "bomb", "--pause-times", status=3)
    assert b"it expands to over" in done.stderr and offset_in(done) < 512 * MIB


def test_idle_rings_are_no_bomb():
    idle = rings(bytes(960 << 10), 0, 0)
    start = zstandard.compress(opening(600 * len(idle), OPEN))
    Path("idle").write_bytes(start + zstandard.compress(idle) * 600)
    assert os.path.getsize("idle") * 1000 + 256 * MIB < 600 * len(idle)
    assert query("info", "idle")["summary"]["ending"] == "killed"


@pytest.mark.parametrize("window_log, status", [(27, 0), (28, 2), (31, 2), (41, 2)])
def test_a_zstd_window(window_log, status):
    data = opening(0)
    last_raw_block = (len(data) << 3 | 1).to_bytes(3, "little")
    Path("t").write_bytes(
        b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + last_raw_block + data
    )
    done = in_small_memory("info", "t", status=status, data_mib=160)
    assert (b"its zstd window is over 128 MiB" in done.stderr) == (status == 2)


@pytest.mark.parametrize("raw_length", [1000, 16 * MIB, 16 * MIB + 1, 2**32 - 1])
def test_a_bomb_in_a_block(raw_length):
    block = chunk(
        BULK, zstandard.compress(bytes(MIB)) * 16 + zstandard.compress(b"x") * 2, raw_length, 1
    )
    Path("t").write_bytes(opening(len(block), entries=1) + block)
    done = in_small_memory("info", "t", status=3)
    assert b"breaks the format" in done.stderr and offset_in(done) == len(opening(0))


def test_full_rings_of_many_threads_are_read_in_small_memory():
    threads, half = 100, 14_000
    wrap = struct.pack("<Q", 1 << 16)
    words = alloc_record(16) * half + b"\xee" * 80 + alloc_record(32) * half + wrap + b"\xee" * 8
    ring = rings(words, 4 * half + 10, 4 * half)
    with open("t", "wb") as file:
        file.writelines([opening(threads * len(ring), OPEN), *[ring] * threads])
    done = in_small_memory("allocs", "t", "--format=json", status=0)
    summary = json.loads(done.stdout)["summary"]
    assert (summary["count"], summary["bytes"]) == (threads * 2 * half, threads * half * 48)

    # The limit above does not cover file mappings, so check the resident size as well.
    assert SANITIZERS or peak_bytes("pauses", "t") < threads * len(ring) / 3
    done = gctrail("info", "t", env={**os.environ, "TMPDIR": "missing"}, status=3)
    assert b"TMPDIR says where" in done.stderr


def test_rings_of_the_greatest_size_that_hold_nothing_sound():
    ring = rings(bytes(64 * MIB - 520), 0, 8 * MIB - 66)
    start = opening(4 * len(ring), OPEN)
    Path("t").write_bytes(zstandard.compress(start) + zstandard.compress(ring, 1) * 4)
    done = in_small_memory("info", "t", status=3)
    assert done.stderr.count(b"last events are damaged") == 4
    assert offset_in(done) == len(start) + format_model.HEADER_SIZE


def test_more_rings_than_there_can_be_threads():
    ring = rings(alloc_record(16) + bytes(8), 0, 4)
    Path("t").write_bytes(opening(16_385 * len(ring), OPEN) + ring * 16_385)
    done = in_small_memory("info", "t", "--format=json", status=3)
    assert json.loads(done.stdout)["summary"]["events"] == 16_384
    assert offset_in(done) == os.path.getsize("t") - len(ring)


@not_sanitized
def test_many_threads_that_are_all_deferred_in_the_heap_model():
    """Each thread allocates at the same address. Comparing every pair would take minutes."""
    threads = range(1, 30_001)
    contexts = [struct.pack("<3Q2I", 4 << 16, 0, thread, thread, 0) for thread in threads]
    words = b"".join(context + alloc_record(16) for context in contexts)
    ring = rings(words + bytes(8), 0, len(words) // 8)
    Path("t").write_bytes(opening(len(ring), OPEN) + ring)
    answer = query("life", "t", "0x1000", timeout=60)
    assert answer["summary"]["born"] == len(threads) - 1


# For each count field in a record: the record's tag, and the bytes that precede the count.
MLPD_COUNTS = {
    "frames of an allocation": (0x10, b"\0\0\x10"),
    "moves": (0x31, b""),
    "frames of a new handle": (0x61, b"\0\0\0"),
    "frames of a freed handle": (0x71, b"\0\0"),
    "frames of a throw": (0x84, b"\0"),
    "frames of a monitor": (0x85, b"\1\0"),
    "references": (0x26, b"\0\0\x10\1"),
    "roots": (0x36, b""),
    "addresses of a sample": (0x07, b"\0"),
    "methods of a sample": (0x07, b"\0\0"),
    "counters": (0x37, b""),
}


@pytest.mark.parametrize("name", MLPD_COUNTS)
def test_each_count_of_an_mlpd_record(name):
    tag, before = MLPD_COUNTS[name]
    # Some of these counts overflow to a small number when multiplied by an item's size.
    for count in 0, 2**31 - 2, 2**32, 2**61, 2**63, MASK - 1, MASK:
        capture = Capture().collect(0).flush()
        capture.begin(tag).put(before, unsigned(count), b"\0" * (name == "addresses of a sample"))
        capture.flush().collect(1)
        done = in_small_memory("report", capture.save(), status=3 if count else 0)
        assert not count or offset_in(done) in range(*capture.offsets()[1:3])


@pytest.mark.parametrize("length", [2**16 + 1, 2**31 - 1, 2**32 - 1])
def test_each_length_of_an_mlpd_file(length):
    capture = Capture().collect(0).flush().collect(1)
    data = capture.bytes()
    places = [(data.index(text(word)) - 4, 2, 0) for word in ["log:model", "x86-64", "linux"]]
    for at, status, into_part in [*places, (capture.offsets()[0] + 4, 3, 4)]:
        Path("t").write_bytes(data[:at] + struct.pack("<I", length) + data[at + 4 :])
        assert offset_in(in_small_memory("info", "t", status=status)) == at - into_part


@pytest.mark.parametrize("field", ["version", "ptr_size", "little_endian"])
def test_each_number_of_an_sgen_header(field):
    at = {"version": 9, "ptr_size": 13, "little_endian": 17}[field]
    data = V2.encode([Entry("pin")])
    Path("t").write_bytes(data[:at] + b"\xff" * 4 + data[at + 4 :])
    assert offset_in(in_small_memory("info", "t", status=2)) == at
