"""Tests that the time in which roots are noted for a snapshot does not count as the program's."""

import pytest

import boehm
from harness import marked, query
from recorded import events
from script import MS, Script


def phases(row):
    return {phase["name"]: phase["duration_ns"] for phase in row["phases"]}


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("roots_ns, mark_ns", [(8 * MS, 2 * MS), (50 * MS, 0)])
def test_the_time_moves_from_the_marking_to_the_snapshot(is_late, roots_ns, mark_ns):
    script = Script().emit("phase_name", 1, "roots for a snapshot")
    script.at(MS).emit("world_stopping", 1).emit("mark_start", 1)
    script.at(11 * MS).emit("mark_end", 1)
    ending = [("pause_phase", 1, roots_ns), ("world_restarted", 1)]
    for event in reversed(ending) if is_late else ending:
        script.emit(*event)
    (row,) = query("pauses", script.record())["rows"]
    assert phases(row) == {"mark": mark_ns, "snapshot": 10 * MS - mark_ns}
    assert (row["program_ns"], row["snapshot_ns"]) == (mark_ns, 10 * MS - mark_ns)


@marked(boehm.needs_boehm)
def test_libgc_reports_it_with_each_snapshot():
    boehm.record("--heap=major", boehm.PROGRAMS / "occupancy")
    reported = [event["duration_ns"] for event in events("pause_phase")]
    rows = [row for row in query("pauses", "trace.gct")["rows"] if row["snapshot_ns"]]
    assert len(rows) == len(reported) == len(events("snapshot_begin")) > 0
    for row, roots_ns in zip(rows, reported):
        assert 0 < roots_ns < row["snapshot_ns"]
        assert sum(phases(row).values()) == row["duration_ns"]
