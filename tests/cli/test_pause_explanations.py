"""Tests what `gctrail pauses` says about each pause, on scripted traces whose values are exact."""

from harness import query
from script import MS, Script

UNKNOWN, ALLOCATION, LARGE_OBJECT, REQUEST, SNAPSHOT, SHUTDOWN, OTHER, LAST_CHECK = range(8)
NO_SIZE = 2**64 - 1


def rows_of(script, *options):
    return query("pauses", script.record(), *options)["rows"]


def phases_of(row):
    return [(phase["name"], phase["duration_ns"]) for phase in row["phases"]]


def test_a_pause_has_all_that_the_collector_says_about_it():
    script = Script().emit("method_name", 1, "P:Tidy ()").emit("stack_frame", 1, 0, 1)
    script.emit("phase_name", 1, "roots").emit("phase_name", 2, "copy")
    script.pause(MS, 10 * MS, stop_ns=2 * MS).emit("pause_cause", REQUEST, 1)
    script.emit("pause_sizes", 900, 300, NO_SIZE).emit("slowest_thread", 77, "disk")
    script.emit("pause_phase", 1, MS).emit("pause_phase", 2, 3 * MS).emit("pause_phase", 1, MS)
    (row,) = rows_of(script)
    assert row.items() >= {
        "cause": "explicit",
        "site": "P:Tidy ()",
        "heap_before_bytes": 900,
        "heap_after_bytes": 300,
        "survived_bytes": None,
        "slowest_thread": "disk",
        "slowest_thread_id": 77,
    }.items()
    assert phases_of(row) == [
        ("stop threads", 2 * MS),
        ("roots", 2 * MS),
        ("copy", 3 * MS),
        ("other", 3 * MS),
    ]
