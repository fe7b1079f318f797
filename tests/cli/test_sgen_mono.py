"""Tests gctrail with a trace that a real Mono writes, and against Mono 6.12's own reader."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import EXAMPLE, gctrail, needs_consumer, query

MONOS_READER = os.environ.get("GCT_MONO_READER", "")
needs_monos_reader = pytest.mark.skipif(
    not os.access(MONOS_READER, os.X_OK), reason="GCT_MONO_READER names no sgen-grep-binprot"
)
needs_mcs = pytest.mark.skipif(not shutil.which("mcs"), reason="mcs is not installed")


def run_mono(exe, protocol):
    environment = {**os.environ, "MONO_GC_DEBUG": f"binary-protocol={protocol}"}
    subprocess.run(["mono", exe("binary-trees"), "15", "2"], env=environment, check=True)


def both_print(path, *words):
    theirs = subprocess.run([MONOS_READER, "-i", path, *words], check=True, stdout=subprocess.PIPE)
    assert gctrail("sgen-grep-binprot", "-i", path, *words).stdout == theirs.stdout
    return theirs.stdout


@needs_mcs
def test_monos_trace_reads_to_its_last_byte(exe):
    run_mono(exe, "t.bin")
    summary = query("info", "t.bin")["summary"]
    assert (summary["dialect"], summary["closed"], summary["damaged"]) == ("v2", True, False)
    assert query("pauses", "t.bin")["summary"]["pauses"] > 10
    gctrail("convert", "t.bin", "--to", "gct", "-o", "t.gct")
    gctrail("convert", "t.gct", "--to", "sgen-v2", "-o", "back")
    assert Path("back").read_bytes() == Path("t.bin").read_bytes()


@needs_mcs
def test_monos_rotated_trace_reads_by_its_base_name(exe):
    run_mono(exe, "t.bin:2k")
    pieces = [path for path in Path().glob("t.bin.*") if path.stat().st_size > 0]
    assert pieces and not Path("t.bin.0").exists()
    events = sum(query("info", piece, "--dialect", "v2")["summary"]["events"] for piece in pieces)
    assert query("info", "t.bin")["summary"]["events"] == events


@needs_mcs
@needs_consumer
@needs_monos_reader
def test_monos_reader_agrees_on_monos_trace(exe):
    run_mono(exe, "t.bin")
    assert both_print("t.bin", "--all") and both_print("t.bin", "--pause-times")


@needs_consumer
@needs_monos_reader
def test_monos_reader_prints_a_recording_of_the_example_collector():
    gctrail("record", "--level", "objects", "--", EXAMPLE, "--steps", 20000)
    notice = gctrail("convert", "trace.gct", "--to", "sgen-v2", "-o", "t.bin").stderr.decode()
    recorded = query("info", "trace.gct")
    left_out = int(notice.split("left out ")[1].split()[0])
    assert both_print("t.bin", "--all").count(b"\n") == recorded["summary"]["events"] - left_out

    moved = query("grep", "trace.gct", "--event", "copy", "--top", 1)["rows"][0]
    assert f"copy from {moved['from']} to {moved['to']}".encode() in both_print(
        "t.bin", moved["to"]
    )
    both_print("t.bin", "-c", moved["from"], moved["to"], "0")
    assert (
        both_print("t.bin", "--pause-times").count(b"\n")
        == query("pauses", "trace.gct")["summary"]["pauses"]
    )
