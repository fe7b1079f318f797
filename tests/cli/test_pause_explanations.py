"""Tests what `gctrail pauses` says about each pause, on scripted traces whose values are exact."""

import csv
from pathlib import Path

import pytest

from harness import CORPUS, ROOT, gctrail, needs_corpus, query
from mlpd_model import Capture
from script import KINDS, MS, Script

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


def causes_of(trace, *options):
    return [row["cause"] for row in query("pauses", trace, *options)["rows"]]


def with_sites(script):
    script.emit("method_name", 1, "P:Tidy ()").emit("stack_frame", 1, 0, 1)
    script.emit("method_name", 2, "System.GC:Collect ()").emit("stack_frame", 2, 1, 2)
    return script


def test_every_cause_has_its_word_and_the_recorder_has_no_site():
    script = with_sites(Script())
    for cause in [*range(8), 99]:
        script.pause((cause + 1) * 10 * MS, MS).emit("pause_cause", cause, 2)
    rows = rows_of(script)
    assert [row["cause"] for row in rows] == [
        *[None, "allocation", "large object", "explicit", "snapshot", "shutdown", "other"],
        *["shutdown", None],
    ]
    assert [i for i, row in enumerate(rows) if row["site"] != "P:Tidy ()"] == [SNAPSHOT, LAST_CHECK]
    assert rows[REQUEST]["stack"] == ["System.GC:Collect", "P:Tidy"]
    assert query("pauses", script.path)["summary"]["pauses_without_cause"] == 2


def test_a_trace_without_explanations_has_nulls():
    (row,) = rows_of(Script().pause(MS, 5 * MS, stop_ns=MS))
    keys = "cause site file line stack heap_before_bytes heap_after_bytes survived_bytes phases"
    assert {row[key] for key in [*keys.split(), "slowest_thread"]} == {None}


def test_an_explanation_belongs_to_the_latest_pause_of_its_thread():
    script = Script().thread(0).pause(MS, MS).thread(1).pause(3 * MS, MS).pause(5 * MS, MS)
    script.thread(0).emit("pause_cause", REQUEST, 0).thread(1).emit("pause_cause", ALLOCATION, 0)
    script.thread(2).emit("pause_cause", OTHER, 0)
    trace = script.record()
    assert causes_of(trace) == ["explicit", None, "allocation"]
    assert causes_of(trace, "--until", "2ms") == ["explicit"]
    assert causes_of(trace, "--since", "2ms", "--until", "4ms") == [None]


@pytest.mark.parametrize("missing", ["beginning", "end", "everything"])
def test_the_explanation_of_a_broken_pause_does_not_stick_to_another(missing):
    script = Script().pause(MS, MS).at(3 * MS)
    if missing == "everything":
        script.lose_event("world_stopping").lose_event("world_restarted").say("flush")
    else:
        script.emit("world_restarted" if missing == "beginning" else "world_stopping", 0)
    script.at(4 * MS).emit("pause_cause", REQUEST, 0).emit("pause_sizes", 3, 2, 1)
    rows = rows_of(script.pause(9 * MS, MS))
    assert [(row["cause"], row["survived_bytes"]) for row in rows] == [(None, None)] * 2


def test_nested_phases_and_a_snapshot_are_counted_once():
    script = Script()
    for time, *event in [
        (0, "world_stopping", 1),
        (1, "world_stopped", 1),
        (2, "mark_start", 1),
        (4, "finish_gray_stack_start", 1),
        (8, "finish_gray_stack_end", 1),
        (9, "mark_end", 1),
        (9, "collection_end_stats", 0, 0, 40_000),
        (10, "sweep_begin", 1, 0),
        (12, "world_restarting", 1),
        (14, "snapshot_begin"),
        (20, "snapshot_end"),
        (23, "world_restarted", 1),
    ]:
        script.at(time * MS).emit(*event)
    assert phases_of(rows_of(script)[0]) == [
        ("stop threads", MS),
        ("mark", 3 * MS),
        ("finish gray stack", 4 * MS),
        ("snapshot", 6 * MS),
        ("restart threads", 5 * MS),
        ("other", 4 * MS),
    ]


def test_the_phases_of_another_thread_and_a_late_reclaim_are_not_part_of_the_pause():
    script = Script().at(0).emit("step_begin").emit("collection_end_stats", 10_000, 20_000, 0)
    script.thread(1).emit("mark_start", 0).at(4 * MS).emit("mark_end", 0)
    script.thread(0).at(5 * MS).emit("step_end")
    script.at(6 * MS).emit("reclaim_start", 0).at(13 * MS).emit("reclaim_end", 0)
    (row,) = rows_of(script)
    assert row["late_reclaim_ns"] == 7 * MS
    assert phases_of(row) == [
        ("scan major cards", MS),
        ("scan large object cards", 2 * MS),
        ("other", 2 * MS),
    ]


def test_phases_that_exceed_their_pause_are_reported():
    script = Script().emit("phase_name", 1, "copy").pause(0, MS).emit("pause_phase", 1, 2 * MS)
    assert b"so they may overlap" in gctrail("pauses", script.record()).stderr


def test_requests_explain_the_pauses_of_a_collector_that_states_no_causes():
    script = Script()
    for i, request in enumerate([(0, 64, 0), (1, 0, 1), None, (1, 0, 0), (1, 64, 1)]):
        if request:
            script.emit("collection_requested", *request)
        script.pause(i * 10 * MS, MS)
    script.thread(1).emit("collection_requested", 1, 0, 1).thread(0).pause(90 * MS, MS)
    assert causes_of(script.record()) == ["allocation", "explicit", None, None, "allocation", None]


def test_a_slow_stop_names_its_thread_or_says_that_it_cannot():
    script = Script().thread(1).name_thread("the thread that reads").thread(0)
    for start, last_stop in (0, 49), (100, 2):
        script.at(start * MS).emit("world_stopping", 0)
        script.thread(2).at((start + 1) * MS).emit("thread_suspend", 2, 0)
        script.thread(1).at((start + last_stop) * MS).emit("thread_suspend", 1, 0)
        script.thread(0).at((start + 50) * MS).emit("world_stopped", 0).emit("world_restarted", 0)
    trace = script.pause(200 * MS, MS, stop_ns=MS).record()
    stops = query("pauses", trace)["summary"]["slow_stops"]
    assert [(stop["start_ns"], stop["slowest_thread"]) for stop in stops] == [
        (0, "the thread that reads"),
        (100 * MS, None),
    ]
    notices = gctrail("pauses", trace).stderr
    assert b"cannot tell which thread was slow to stop in 1 pause" in notices
    assert gctrail("pauses", trace, "--until", "60ms").stderr == b""


def recorded_run(path):
    """In 100 ms, the program pauses for 2 ms twice, and the recorder for 46 ms."""
    script = with_sites(Script()).pause(0, 2 * MS).emit("pause_cause", REQUEST, 2)
    script.at(10 * MS).emit("world_stopping", 1).at(11 * MS).emit("snapshot_begin")
    script.at(21 * MS).emit("snapshot_end").at(22 * MS).emit("world_restarted", 1)
    script.emit("pause_cause", REQUEST, 2)
    script.pause(30 * MS, 30 * MS, generation=1).emit("pause_cause", SNAPSHOT, 0)
    script.pause(94 * MS, 6 * MS, generation=1).emit("pause_cause", LAST_CHECK, 0)
    return script.record(path)


def test_the_recorders_time_is_shown_apart():
    trace = recorded_run("recorded.gct")
    answer = query("pauses", trace)
    summary = answer["summary"]
    assert [row["program_ns"] for row in answer["rows"]] == [2 * MS, 2 * MS, 0, 0]
    expected = {
        "total_ns": 50 * MS,
        "snapshot_ns": 10 * MS,
        "recorder_ns": 46 * MS,
        "recorder_pauses": 2,
        "program_pauses": 2,
        "program_total_ns": 4 * MS,
        "program_max_ns": 2 * MS,
        "program_fraction": 4 / 54,
        "program_histogram": [{"from_ns": 2 * MS, "below_ns": 5 * MS, "count": 2}],
    }
    assert {key: summary[key] for key in expected} == expected
    assert [row["max_ns"] for row in summary["program_generations"]] == [2 * MS, 2 * MS]
    assert [row["utilisation"] for row in summary["program_mmu"]] == [0, 0.8]
    keys = "cause", "by_recorder", "site", "count", "total_ns", "snapshot_ns"
    assert [tuple(row[key] for key in keys) for row in summary["causes"]] == [
        ("explicit", False, "P:Tidy ()", 2, 4 * MS, 10 * MS),
        ("snapshot", True, None, 1, 30 * MS, 0),
        ("shutdown", True, None, 1, 6 * MS, 0),
    ]


def test_diff_compares_the_pauses_without_the_recorders_time():
    plain = Script().pause(0, 2 * MS).pause(10 * MS, 2 * MS).record("plain.gct")
    totals = query("diff", plain, recorded_run("recorded.gct"))["summary"]["totals"]
    found = {row["measure"]: (row["before"], row["after"]) for row in totals}
    assert found["total pause"] == (4 * MS, 50 * MS)
    assert found["pause by the recorder"] == (0, 46 * MS)
    assert found["total pause without the recorder"] == (4 * MS, 4 * MS)
    assert found["longest pause without the recorder"] == (2 * MS, 2 * MS)


def test_the_text_shows_a_single_pause_in_full():
    text = gctrail("pauses", recorded_run("run.gct"), "--since", "5ms", "--until", "25ms").stdout
    lines = [" ".join(line.split()) for line in text.decode().splitlines()]
    assert {
        "The pause in full",
        "stack: System.GC:Collect <- P:Tidy",
        "phases: snapshot 10.0 ms, other 2.00 ms",
        "Paused without the recorder 2.00 ms",
    } <= set(lines)


def test_json_and_csv_have_every_row_of_a_long_trace():
    script = Script().emit("phase_name", 1, "copy")
    for i in range(2100):
        script.pause(i * MS, 5000).emit("pause_phase", 1, i + 1)
    expected = [[("copy", i + 1), ("other", 4999 - i)] for i in range(2100)]
    assert [phases_of(row) for row in rows_of(script)] == expected
    text = gctrail("pauses", script.path, "--format", "csv").stdout.decode()
    assert [row["phases"] for row in csv.DictReader(text.splitlines())] == [
        f"copy={i + 1};other={4999 - i}" for i in range(2100)
    ]


def test_survived_bytes_are_counted_from_moves_unless_the_collector_reports_them():
    script = Script("level=objects").emit("heap_space", 0x10000, 0x10000, 0, 1, "nursery")
    script.emit("heap_space", 0x900000, 0x10000, 1, 0, "old")
    script.emit("promise", "alloc copy pin mark empty")
    for i, reported in enumerate([NO_SIZE, 7]):
        young = 0x10000 + i * 0x1000
        for offset in 0, 64, 128:
            script.emit("alloc", young + offset, 1, 64)
        script.at((2 * i + 1) * MS).emit("world_stopping", 0).emit("collection_begin", i, 0)
        script.emit("copy", young, 0x900000 + 64 * i, 1, 64).emit("pin", young + 64, 1, 64)
        script.emit("collection_end", i, 0).at((2 * i + 2) * MS).emit("world_restarted", 0)
        script.emit("pause_sizes", NO_SIZE, NO_SIZE, reported)
    found = [(row["survived_bytes"], row["survived_is_estimated"]) for row in rows_of(script)]
    assert found == [(128, False), (7, False)]


def test_pauses_for_allocation_are_not_added_up_by_site():
    script = with_sites(Script()).emit("method_name", 3, "P:Churn ()").emit("stack_frame", 3, 0, 3)
    for i, explanation in enumerate([(ALLOCATION, 1), (ALLOCATION, 3), (LARGE_OBJECT, 3)]):
        script.pause(i * 10 * MS, MS).emit("pause_cause", *explanation)
    causes = query("pauses", script.record())["summary"]["causes"]
    assert [(row["cause"], row["site"], row["count"]) for row in causes] == [
        ("allocation", None, 2),
        ("large object", "P:Churn ()", 1),
    ]


def test_the_heap_before_a_pause_is_estimated_from_the_previous_one_in_any_scope():
    script = Script("level=sampled").emit("sample_check", *[0] * len(KINDS["sample_check"][1]))
    for i, (before, after) in enumerate([(NO_SIZE, 500), (NO_SIZE, 100), (900, NO_SIZE)] * 2):
        script.emit("alloc_sample", 64, 1, 32, 4000, 0).pause((i + 1) * 10 * MS, MS)
        script.emit("pause_sizes", before, after, NO_SIZE)
    rows = rows_of(script)
    found = [(row["heap_before_bytes"], row["heap_before_is_estimated"]) for row in rows]
    assert found == [(None, None), (4500, True), (900, False)] * 2
    assert query("pauses", script.path, "--since", "20ms", "--until", "20ms")["rows"] == rows[1:2]


def test_a_trace_that_is_cut_before_its_first_pause_has_no_count():
    capture = Capture().name_thread("Main").flush().stop(0).collect(0).restart(0)
    Path("cut.mlpd").write_bytes(capture.bytes()[: capture.offsets()[1] + 10])
    summary = query("pauses", "cut.mlpd", status=None)["summary"]
    assert [summary[key] for key in ("pauses", "total_ns", "collections")] == [None] * 3
    summary = query("report", "cut.mlpd", status=None)["summary"]
    assert (summary["pauses"], summary["collections"]) == (None, None)


def test_the_open_calls_of_an_mlpd_file_show_causes_and_sites():
    native = "(wrapper managed-to-native) "
    capture = Capture().type(0x5000, "Node").name_method(0x100, "P:Work ()")
    capture.name_method(0x200, native + "System.GC:InternalCollect (int)")
    capture.name_method(0x300, native + "object:__icall_wrapper_mono_gc_alloc_vector (intptr)")
    capture.name_method(0x400, native + "System.AppDomain:createDomain (string)")
    capture.call("enter", 0x100)
    for method, size in (0x200, 0), (0x300, 8000), (0x300, 8008), (0x400, 64):
        capture.call("enter", method).stop(1).collect(1).restart(1)
        if size:
            capture.alloc(0x100000 + method * 0x100 + size * 8, 0x5000, size)
        capture.call("leave", method)
    rows = query("pauses", capture.save())["rows"]
    assert [(row["cause"], row["site"]) for row in rows] == [
        ("explicit", "P:Work ()"),
        ("allocation", "P:Work ()"),
        ("large object", "P:Work ()"),
        (None, None),
    ]
    # `report` shares the open calls with its profile, unless it has a scope.
    for scope in (), ("--since", rows[0]["entry"]):
        findings = query("report", capture.save(), *scope)["summary"]["findings"]
        assert any("P:Work () caused 1 major pause" in row["text"] for row in findings)


def test_the_log_profiler_collects_for_a_heap_shot_only_when_one_is_overdue():
    capture = Capture()

    def pause(thread, has_shot):
        capture.on(thread).stop(1)
        (capture.begin_shot().collect(1).end_shot() if has_shot else capture.collect(1)).restart(1)

    capture.on(0x2000).name_thread("Finalizer")
    pause(0x2000, True)  # A finalizer has called GC.Collect.
    pause(0x1000, False)
    pause(0x2000, True)
    capture.on(0x3000).name_thread("Domain unloader")
    pause(0x3000, True)
    capture.end_thread().start_thread()
    pause(0x3000, True)
    assert causes_of(capture.save()) == [None, None, "snapshot", "other", None]


def test_a_trace_of_the_first_release_has_no_causes():
    trace = ROOT / "tests" / "fixtures" / "release-0.1" / "mono-heap.gct.zst"
    assert set(causes_of(trace)) == {None}


@needs_corpus
@pytest.mark.parametrize("release", ["4.8.1", "5.14", "6.8", "6.12"])
def test_the_causes_in_sgen_files(release):
    def causes(workload):
        return causes_of(CORPUS / "sgen" / "real" / f"mono-{release}-{workload}.bin")

    assert causes("forced") == ["explicit"] * 6 + ["shutdown"] * 2
    assert causes("domain") == ["other"] * 8 + ["explicit"] + ["shutdown"] * 2
    assert causes("killed") == ["allocation"] * 6


@needs_corpus
@pytest.mark.parametrize("version", ["v13-mono-4.8.1", "v16-mono-5.14.0", "v17-mono-6.12.0"])
def test_the_causes_in_mlpd_files(version):
    folder = CORPUS / "mlpd" / version
    assert causes_of(folder / "domains.mlpd.zst") == ["other"] * 12 + ["shutdown"]
    assert causes_of(folder / "leak.mlpd.zst") == [None] * 3 + ["shutdown"]
