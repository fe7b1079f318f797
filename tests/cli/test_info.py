"""Tests `gctrail info`, and what every command says about an incomplete trace."""

import os
from collections import Counter

import pytest

from harness import gctrail, query
from script import MS, PROGRAM, Script, small_program

REPORTS = ["info", "grep", "pauses", "allocs"]


def test_counts_and_origin():
    script = small_program(3).thread(1).name_thread("Other")
    trace = script.emit("heap_size", 900).at(40 * MS).emit("heap_size", 500).record()
    result = query("info", trace)
    counts = Counter(event["event"] for event in script.events)
    assert {row["event"]: row["count"] for row in result["rows"]} == counts
    assert [row["count"] for row in result["rows"]] == sorted(counts.values(), reverse=True)
    assert (
        result["summary"].items()
        >= {
            "format": "gct",
            "events": len(script.events),
            "lost": 0,
            "closed": True,
            "damaged": False,
            "ending": "closed",
            "level": "objects",
            "order": "exact",
            "duration_ns": 40 * MS,
            "peak_heap_bytes": 900,
            "file_bytes": os.path.getsize(trace),
            "threads": [
                {"events": len(script.events) - 3, "thread": script.tids[0], "name": "Main"},
                {"events": 3, "thread": script.tids[1], "name": "Other"},
            ],
        }.items()
    )
    assert PROGRAM.name in result["summary"]["command"]
    assert query("info", trace, "--since", 10, "--until", 19)["summary"]["events"] == 10
    assert query("info", trace, "--thread", "other")["summary"]["events"] == 3


@pytest.mark.parametrize("command", REPORTS)
def test_a_trace_without_events(command):
    trace = Script().record()
    assert query(command, trace)["rows"] == []
    gctrail(command, trace)
    assert gctrail(command, trace, "--format", "csv").stdout.count(b"\n") == 1


@pytest.mark.parametrize("command", REPORTS)
def test_a_killed_recording_is_complete_and_says_so(command):
    def rows(trace):
        return [{**row, "tid": None, "thread": None} for row in query(command, trace)["rows"]]

    closed = small_program(2).emit("alloc", 8, 0x100, 32).record("closed.gct")
    killed = small_program(2).emit("alloc", 8, 0x100, 32).say("kill").record("killed.gct")
    assert rows(killed) == rows(closed)
    assert not query(command, killed)["summary"]["closed"]
    assert b"without closing" in gctrail(command, killed).stderr
    assert gctrail(command, closed).stderr == b""


@pytest.mark.parametrize("command", REPORTS)
def test_lost_events_show_in_every_report(command):
    trace = small_program().lose_event().lose_event().lose_event().record()
    assert query(command, trace)["summary"]["lost"] == 3
    for form in "text", "json", "csv":
        assert b"3 events were dropped" in gctrail(command, trace, "--format", form).stderr
