"""Tests compressed and piped input, and how damage affects the reports."""

import gzip
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from harness import SEED, gctrail, query
from script import small_program

REPORTS = ["info", "grep", "pauses", "allocs"]


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return small_program(40).record(tmp_path_factory.mktemp("input") / "trace.gct")


def zstd(data):
    return subprocess.check_output(["zstd", "-q"], input=data)


def offsets(done):
    return [int(offset) for offset in re.findall(rb"damaged at offset (\d+): \w", done.stderr)]


def blocks_begin(trace):
    summary = query("info", trace)["summary"]
    return summary["file_bytes"] - summary["block_bytes"]


@pytest.mark.parametrize("command", REPORTS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd], ids=["plain", "gzip", "zstd"])
def test_compression_and_pipes_change_nothing(trace, command, pack):
    expected = query(command, trace)
    data = pack(trace.read_bytes())
    Path("misnamed.txt").write_bytes(data)
    assert query(command, "misnamed.txt") == expected
    assert query(command, "-", input=data) == expected
    assert query(command, "/dev/stdin", input=data) == expected
    with open("misnamed.txt", "rb") as file:
        assert query(command, "-", stdin=file) == expected


def test_a_cut_trace_gives_its_beginning(trace):
    data, whole = trace.read_bytes(), query("grep", trace)["rows"]
    chance = random.Random(SEED)
    counts = []
    for length in sorted(chance.sample(range(len(data) // 2, len(data)), 5) + [len(data) - 1]):
        Path("cut.gct").write_bytes(data[:length])
        result = query("grep", "cut.gct", status=3)
        assert all(row == whole[row["entry"]] for row in result["rows"])
        assert result["summary"]["damaged"] and not result["summary"]["closed"]
        counts.append(len(result["rows"]))
        for command in REPORTS:
            found = offsets(gctrail(command, "cut.gct", status=3))
            assert found and length - 2000 < found[0] <= length
    assert counts == sorted(counts) and counts[0] > 0 and counts[-1] >= len(whole) - 60


def test_a_flipped_bit_costs_one_block_and_invents_nothing(trace):
    data, whole = trace.read_bytes(), query("grep", trace)["rows"]
    pauses = query("pauses", trace)["rows"]
    chance = random.Random(SEED)
    for place in chance.sample(range(blocks_begin(trace) + 1000, len(data)), 12):
        flipped = bytearray(data)
        flipped[place] ^= 1 << chance.randrange(8)
        Path("flipped.gct").write_bytes(flipped)
        [offset] = offsets(gctrail("info", "flipped.gct", status=3))
        assert place - 2000 < offset <= place
        rows = query("grep", "flipped.gct", status=3)["rows"]
        assert len(rows) >= len(whole) - 120 and all(row == whole[row["entry"]] for row in rows)
        # A command that does not need the damaged block gives the complete answer.
        for command in "pauses", "allocs":
            result = query(command, "flipped.gct", status=None)
            gctrail(command, "flipped.gct", status=3 if result["summary"]["damaged"] else 0)
            assert result["summary"]["damaged"] or result == query(command, trace)
            assert command != "pauses" or all(row in pauses for row in result["rows"])


def test_a_cut_gzip_stream(trace):
    packed = gzip.compress(trace.read_bytes())
    assert offsets(gctrail("info", "-", input=packed[:-200], status=3))


@pytest.mark.parametrize("command", REPORTS)
@pytest.mark.parametrize(
    "name, cause",
    [
        ("missing", b"No such file"),
        ("folder", b"directory"),
        ("empty", b"empty"),
        ("text", b"not a"),
        ("stub", b""),
    ],
)
def test_unusable_input(trace, command, name, cause):
    os.mkdir("folder")
    Path("empty").touch()
    Path("text").write_text("no trace, only words\n" * 50)
    Path("stub").write_bytes(trace.read_bytes()[:20])
    done = gctrail(command, name, "--format", "json", status=2)
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1
    assert cause in done.stderr.removeprefix(f"gctrail: {name}: ".encode()) != done.stderr
