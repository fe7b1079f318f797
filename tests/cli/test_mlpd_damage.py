"""Tests the messages about damaged MLPD files. tests/format/test_mlpd.c tests random damage."""

import gzip
import struct
from pathlib import Path

import pytest

from harness import gctrail, query
from mlpd_events import as_modelled, events_of, of_kind
from mlpd_file import MAIN, OTHER, unsigned
from mlpd_model import Capture

OBJECT, TYPE = 0x7F00_0000_1000, 0x5500_0000
MOST = unsigned(2**64 - 1)


def three_buffers(version=17):
    c = Capture(version)
    for _ in range(3):
        for size in range(16, 96, 8):
            c.alloc(OBJECT, TYPE, size)
        c.flush()
    return c


def saved(data):
    Path("damaged.mlpd").write_bytes(data)
    return "damaged.mlpd"


def patched(capture, offset, replacement):
    data = capture.bytes()
    return saved(data[:offset] + replacement + data[offset + len(replacement) :])


def complaint(trace, status=3):
    return gctrail("info", trace, status=status).stderr.decode()


@pytest.mark.parametrize(
    "offset, replacement, cause",
    [
        (1, b"?", "a buffer header is missing"),
        (4, struct.pack("<I", 2**32 - 1), "length is wrong"),
        (4, struct.pack("<I", 5000), "length is wrong"),
        (4, struct.pack("<I", 80), "length is wrong"),
        (4, struct.pack("<I", 7), "malformed event"),
        (48 + 5, b"\x0f", "malformed event"),
        (48 + 6, b"\x80" * 11, "malformed event"),
    ],
)
def test_reading_goes_on_after_a_bad_buffer(offset, replacement, cause):
    c = three_buffers()
    trace = patched(c, c.offsets()[1] + offset, replacement)
    line = complaint(trace).splitlines()[0]
    assert f"offset {c.offsets()[1]}: " in line and cause in line
    events = events_of(trace, status=3)
    assert as_modelled(events) == c.expected(without=[1])
    (gap,) = of_kind(events, "lost")
    assert (gap["entry"], gap["count"], gap["until_ns"]) == (10, 0, events[11]["time_ns"])


@pytest.mark.parametrize(
    "version, tag, fields",
    [
        (17, 0x10, b"\0\0\x10" + MOST),
        (11, 0x10, b"\0\0\x10\0" + MOST),
        (17, 0x10, b"\0\0\x10" + unsigned(501) + bytes(501)),
        (17, 0x31, unsigned(2**64 - 2)),
        (17, 0x31, b"\3\0\0\0"),
        (17, 0x26, b"\0\0\x10\0" + MOST),
        (17, 0x36, MOST),
        (14, 0x36, MOST + MOST),
        (17, 0x07, b"\0" + MOST),
        (17, 0x07, b"\0\0" + MOST),
        (17, 0x37, MOST),
        (17, 0x47, b"\1\x08\0\0"),
        (17, 0x47, b"\1\5\0\0"),
        (17, 0x11, b"\x0c\0"),
        (17, 0x05, b"\0\0"),
        (17, 0x22, b"\x08\0"),
        (14, 0x22, b"\x07\0\0\0"),
        (17, 0x1A, b"no end"),
        (17, 0x09, bytes(6)),
        (12, 0x0A, b"\0"),
    ],
)
def test_a_record_that_breaks_the_format(version, tag, fields):
    c = three_buffers(version).begin(tag).put(fields).flush().alloc(OBJECT, TYPE, 16)
    assert f"offset {c.offsets()[3]}: a buffer has an unknown" in complaint(c.save())
    assert query("allocs", c.save(), status=3)["summary"]["count"] == 31


@pytest.mark.parametrize("command", ["info", "grep", "pauses", "allocs", "survivors"])
def test_a_cut_inside_a_buffer(command):
    c = three_buffers()
    done = gctrail(command, saved(c.bytes()[:-1]), status=3)
    assert f"offset {c.offsets()[2]}: the file is cut short".encode() in done.stderr


def test_a_cut_keeps_the_whole_events_before_it():
    c = three_buffers()
    assert as_modelled(events_of(saved(c.bytes()[:-1]), status=3)) == c.expected()[:-1]
    stream = gzip.compress(c.bytes(), compresslevel=0)[:-9]
    assert as_modelled(events_of("-", input=stream, status=3)) == c.expected()[:-1]
    assert "compressed stream is cut" in complaint(saved(stream))


def test_a_second_capture_is_not_mixed_in():
    data = three_buffers().bytes()
    assert f"offset {len(data)}: other bytes follow" in complaint(saved(data * 2))
    assert query("allocs", saved(data * 2), status=3)["summary"]["count"] == 30


@pytest.mark.parametrize(
    "offset, replacement, cause",
    [
        (6, b"\x12", "format version"),
        (6, b"\x0a", "format version"),
        (7, b"\x05", "header is damaged, at offset 7"),
        (28, b"\x01", "header is damaged, at offset 28"),
        (38, b"\xff" * 4, "header is damaged, at offset 38"),
        (38, b"\x20", "header is damaged, at offset 38"),
    ],
)
def test_an_unusable_header(offset, replacement, cause):
    assert cause in complaint(patched(three_buffers(), offset, replacement), status=2)


def test_a_header_alone_is_an_empty_capture():
    header = Capture().header()
    assert query("info", saved(header))["summary"]["events"] == 0
    assert "cut short" in complaint(saved(header[:-1]), status=2)


@pytest.mark.parametrize("offset", [0, 48], ids=["header", "payload"])
def test_a_lost_buffer_does_not_join_two_pauses(offset):
    c = Capture().stop(0).flush().collect(0).restart(0).on(OTHER).heap_size(8)
    c.on(MAIN).at(10**9).stop(0).flush(MAIN).collect(0).restart(0).stop(0).restart(0)
    trace = patched(c, c.offsets()[1] + offset, b"\xff")
    gctrail("convert", trace, "--to", "gct", "-o", "a.gct", status=3)
    for result in [query("pauses", trace, status=3), query("pauses", "a.gct")]:
        assert [row["duration_ns"] for row in result["rows"]] == [4000]
        assert (result["summary"]["incomplete"], result["summary"]["damaged"]) == (1, True)
