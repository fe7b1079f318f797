"""Tests `export --to perfetto`, whose slices and counters must agree with the other commands."""

import os
from collections import Counter
from pathlib import Path

import pytest

from export_cases import AWKWARD, SCOPES
from export_readers import MLPD, SGEN, Timeline, export, real, timeline
from harness import CORPUS, ROOT, gctrail, needs_consumer, needs_corpus, query
from perfetto import INT64, OPTIONAL, definitions_in, published_definitions, run_queries
from script import MS, Script

REAL = real(
    SGEN / "mono-6.12-conc.bin",
    SGEN / "mono-6.8-par.bin",
    SGEN / "mono-4.8.1-killed.bin",
    MLPD / "concurrent-gc.mlpd.zst",
    MLPD / "calls.mlpd",
    MLPD / "monitors.mlpd",
    MLPD / "counters.mlpd",
)


def check_totals(trace, *options):
    drawn, pauses = timeline(trace, *options), query("pauses", trace, *options)
    assert [(s.start, s.duration, s.name, s.args["generation"]) for s in drawn.of("pause")] == [
        (row["start_ns"], row["duration_ns"], row["work"], row["generation"])
        for row in pauses["rows"]
    ]
    assert len(drawn.of("collection")) == pauses["summary"]["collections"]

    calls, own = Counter(), Counter()
    for piece in drawn.of("call"):
        calls[piece.name] += "began_earlier" not in piece.args
        own[piece.name] += piece.duration - piece.inner
    rows = query("calls", trace, *options)["rows"]
    assert calls == Counter({row["method"]: row["calls"] for row in rows})
    assert own == Counter({row["method"]: row["self_ns"] for row in rows})

    allocated = drawn.counters["Allocated"] or [(0, None)]
    assert allocated == sorted(allocated)
    assert allocated[-1][1] == query("allocs", trace, *options)["summary"]["bytes"]
    return drawn


@pytest.mark.parametrize("scope", SCOPES)
def test_totals_agree_with_the_commands(program, scope):
    drawn = check_totals(program, *scope)
    assert drawn.of("pause") and drawn.of("call") and drawn.counters["Heap size"]


@pytest.mark.parametrize("trace", REAL)
def test_totals_of_monos_own_files(trace):
    drawn = check_totals(trace)
    assert drawn.threads and all(0 < tid < 2**31 for tid, _ in drawn.threads)


def test_process_threads_and_counters(program):
    drawn, info = timeline(program, "--arguments"), query("info", program)["summary"]
    assert drawn.process == (info["pid"], info["command"])
    assert sorted(drawn.threads) == sorted((row["thread"], row["name"]) for row in info["threads"])
    assert {piece.track for piece in drawn.of("call")} == {"T0", "T1", "T2"}
    assert drawn.units == {"Heap size": "bytes", "Allocated": "bytes", "Mono GC: Handles": "count"}
    for name, value in (
        ("Heap size", lambda ms: ms * 4096),
        ("Mono GC: Handles", lambda ms: 100 - ms),
    ):
        readings = [(time // MS, reading) for time, reading in drawn.counters[name]]
        assert readings == [(ms, value(ms)) for ms in range(25, 500, 25)]


def test_counters_of_every_sort():
    script = Script()
    for counter, kind, unit in (1, 5, 0), (2, 4, 1), (3, 3, 2), (4, 6, 0):
        script.emit("counter_name", counter, f"C{counter}", 0, "S", kind, unit << 24, 0)
    script.emit("counter_float", 1, 0.25).emit("counter_float", 1, float("nan"))
    script.emit("counter_uint", 2, 2**64 - 1).emit("counter_int", 3, 7)
    script.emit("counter_text", 4, 1, "text").emit("counter_int", 99, 1)
    drawn = timeline(script.record())
    values = {name: [value for _, value in rows] for name, rows in drawn.counters.items()}
    assert values == {"S: C1": [0.25], "S: C2": [2.0**64], "S: C3": [700]}
    assert drawn.units == {"S: C1": None, "S: C2": "bytes", "S: C3": "ns"}


def spans(drawn, category):
    return sorted((s.start // MS, s.duration // MS, s.name) for s in drawn.of(category))


def test_spans_that_overlap_keep_their_lengths():
    script = Script().at(1 * MS).emit("collection_begin", 0, 1).emit("mark_start", 1)
    script.at(2 * MS).emit("collection_begin", 0, 0).emit("sweep_begin", 0, 0)
    script.at(3 * MS).emit("mark_end", 1).emit("monitor_contended", 64, 0)
    script.thread(1).at(4 * MS).emit("monitor_contended", 64, 0)
    script.thread(0).at(5 * MS).emit("monitor_acquired", 64).emit("collection_end", 0, 1)
    script.at(7 * MS).emit("sweep_end", 0, 0).emit("collection_end", 0, 0)
    script.thread(1).at(9 * MS).emit("monitor_failed", 64).emit("recorder_wait", 2 * MS)
    drawn = timeline(script.emit("exception_throw", 128, 0).record())
    assert spans(drawn, "collection") == [(1, 4, "generation 1"), (2, 5, "generation 0")]
    assert spans(drawn, "phase") == [(1, 2, "mark"), (2, 5, "sweep")]
    assert spans(drawn, "lock") == [(3, 2, "wait for a lock"), (4, 5, "wait for a lock")]
    assert spans(drawn, "recording") == [(7, 2, "wait for the recorder")]
    assert spans(drawn, "exception") == [(9, 0, "throw")]


def test_no_length_is_made_up():
    script = Script().at(1 * MS).emit("collection_begin", 0, 0)
    script.at(2 * MS).emit("collection_begin", 1, 0).at(3 * MS).emit("lost", 0, 0)
    script.at(4 * MS).emit("collection_end", 2, 0)
    script.at(5 * MS).emit("world_stopping", 0).emit("collection_begin", 3, 0).say("kill")
    drawn = timeline(script.record())
    assert spans(drawn, "collection") == [(ms, 0, "generation 0") for ms in (1, 2, 5)]
    assert all(piece.args["end_missing"] for piece in drawn.of("collection"))
    assert spans(drawn, "recording") == [(3, 0, "events lost")] and not drawn.of("pause")
    assert b"ends inside the pause" in gctrail("export", script.path, "--to=perfetto").stderr


@needs_corpus
def test_traces_that_were_joined():
    Path("twice.bin").write_bytes(2 * (SGEN / "mono-6.12-forced.bin").read_bytes())
    check_totals("twice.bin")


@needs_corpus
def test_a_trace_without_times_is_refused():
    trace = CORPUS / "sgen" / "synthetic" / "2012-lp64.bin"
    done = gctrail("export", trace, "--dialect=2012", "--to=perfetto", "-o", "out", status=2)
    assert b"no times" in done.stderr and not os.path.exists("out")


def test_names_stay_text():
    script = Script().name_thread(b"\xff").emit("method_name", 1, AWKWARD).emit("method_enter", 1)
    (piece,) = timeline(script.record()).slices
    assert (piece.track, piece.name) == ("\ufffd", 'a;b\\u000a"c", =1 \\u001b[2J é')


def check_with_trace_processor(trace):
    exported = export(trace, "perfetto")
    drawn = Timeline.read(exported)
    complaints, slices, readings, threads = run_queries(
        exported,
        "SELECT name FROM stats WHERE severity != 'info' AND value > 0",
        "SELECT category, name, ts, dur, depth FROM slice",
        "SELECT name, ts, value FROM counter JOIN process_counter_track t ON track_id = t.id",
        "SELECT tid, name FROM thread WHERE tid > 0 AND name IS NOT NULL",
    )
    assert complaints == [] and slices
    assert sorted(slices) == sorted(
        (s.category, s.name, s.start, s.duration, s.depth) for s in drawn.slices
    )
    assert sorted(readings) == sorted(
        (name, time, float(value)) for name, rows in drawn.counters.items() for time, value in rows
    )
    assert sorted(threads) == sorted(drawn.threads)


@needs_consumer
def test_perfettos_trace_processor_reads_the_same(program):
    check_with_trace_processor(program)


@pytest.mark.parametrize("trace", REAL)
@needs_consumer
def test_perfettos_trace_processor_reads_monos_own_files_the_same(trace):
    check_with_trace_processor(trace)


@needs_consumer
def test_our_schema_is_part_of_the_published_one():
    ours = definitions_in(ROOT / "src" / "output" / "export" / "perfetto.proto")
    # Perfetto widened `tid` to 64 bits after version 47. Both types have the same encoding.
    widened = {(b"ThreadDescriptor", b"tid", 2, OPTIONAL, INT64, b"")}
    assert len(ours) > 40 and ours - published_definitions() <= widened
