"""Tests <gctrail/sgen.h>, by running programs/sgen_calls.c."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, gctrail, query
from sgen_model import Entry, Variant, listing, table

ERA = Variant("2014", "lp64")


def command(build, mode, path="t.gct"):
    return [BUILD / "tests" / f"sgen-calls-{build}", path, mode]


def run(*arguments):
    return subprocess.run(command(*arguments), check=True, capture_output=True, text=True)


def calls(build):
    """Returns the expected entries: each event of the table from the main thread, then a worker."""
    return [
        Entry(
            row["name"],
            {
                f: n * (0x1000 if kind == "ptr" else 1)
                for n, (f, kind) in enumerate(row["fields"].items(), 1)
            },
            worker,
        )
        for worker in (0, 1)
        for row in table("2014").values()
        if build == "heavy" or row["class"] == "light"
    ]


@pytest.mark.parametrize("build", ["light", "heavy"])
def test_every_call_gives_the_entry_that_mono_wrote(build):
    entries = calls(build)
    assert build == "light" or len(entries) == 2 * 37
    evaluated = sum(len(entry.values) for entry in entries)
    assert run(build, "each").stdout == f"0 0\n1 {int(build == 'heavy')}\n{evaluated}\n"
    assert query("info", "t.gct")["summary"]["order"] == "exact"
    assert gctrail("sgen-grep-binprot", "--all", "-i", "t.gct").stdout == listing(
        ERA, entries, every=True
    )
    gctrail("convert", "t.gct", "--to", "sgen-2014", "-o", "t.bin")
    assert Path("t.bin").read_bytes() == ERA.encode(entries)
    pause_times = gctrail("sgen-grep-binprot", "--pause-times", "-i", "t.gct").stdout
    assert pause_times == b"pause-time 1 0 1 1\n"


def test_the_collection_call_of_2012():
    run("light", "2012")
    done = gctrail("sgen-grep-binprot", "--reader", "2012", "-i", "t.gct", "0")
    assert done.stdout.endswith(b"\ncollection 7 generation 1\n")


def test_threads_keep_one_total_order():
    run("light", "turns")
    rows = query("grep", "t.gct", "--event", "cement")["rows"]
    assert [row["size"] for row in rows] == list(range(40000))
    assert len({row["tid"] for row in rows}) == 2


def test_a_forced_flush_puts_every_event_in_a_block():
    with subprocess.Popen(command("heavy", "flush"), stdout=subprocess.DEVNULL) as process:
        try:
            os.waitpid(process.pid, os.WUNTRACED)
            assert query("info", "t.gct")["summary"]["ending"] == "recording"
            rows = query("grep", "t.gct")["rows"]
        finally:
            process.kill()
    names = [row["event"] for row in rows if row["event"] != "recorder_wait"]
    assert names == [entry.name for entry in calls("heavy")]


def test_a_light_build_does_not_pass_for_a_full_record(monkeypatch):
    monkeypatch.setenv("GCTRAIL", "")
    run("light", "each")
    assert b"SGEN_HEAVY_BINARY_PROTOCOL" in gctrail("grep", "t.gct", "777000").stderr


def test_record_decides_where_the_trace_goes():
    gctrail("record", "-o", "chosen.gct", "--", *command("light", "each"))
    assert os.listdir() == ["chosen.gct"]


def test_a_file_that_cannot_be_written_leaves_the_collector_running():
    done = run("heavy", "each", "missing/t.gct")
    assert done.stdout.startswith("0 0\n0 0\n") and done.stderr.count("\n") == 1
