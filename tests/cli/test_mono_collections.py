"""Compares the recorded pauses, collections and moves with Mono's own counts and log."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import gctrail, query
from mono import needs_mono, record

pytestmark = needs_mono

WORK_IN_LOG = {
    "MINOR": "minor",
    "MAJOR": "major",
    "MAJOR_CONCURRENT_START": "concurrent start",
    "MAJOR_CONCURRENT_FINISH": "concurrent finish",
}
NO_MOVES = b"gctrail: not recording moves"


def events(kinds, *more):
    return query("grep", "trace.gct", "--event", kinds, *more)["rows"]


def check_counts(done):
    minor, major, links = map(int, re.search(rb"^(\d+) (\d+) (\d+)$", done.stdout, re.M).groups())
    ends = events("collection_end")
    # Mono collects once more as it shuts down.
    for generation, count in (0, minor), (1, major + 1):
        assert [e["index"] for e in ends if e["generation"] == generation] == list(range(count))
    summary = query("pauses", "trace.gct")["summary"]
    assert (summary["collections"], summary["incomplete"]) == (minor + major + 1, 0)
    rows = query("allocs", "trace.gct")["rows"]
    assert [row["count"] for row in rows if row["type"] == "Link"] == [links]
    return summary


def check_moves():
    """Checks that each move starts where its object last was, with the same class and size.

    Returns the number of moves that have only addresses."""
    objects = {}
    moves = bare = 0
    for event in events("alloc,copy"):
        if event["event"] == "alloc":
            objects[event["obj"]] = (event["type"], event["size"])
            continue
        moves += 1
        bare += "size" not in event
        was = objects[event["to"]] = objects.pop(event["from"], None)
        assert "size" not in event or was == (event["type"], event["size"]), event
    assert moves > 10000
    return bare


@pytest.mark.parametrize("collector", ["major=marksweep-conc", "major=marksweep", "minor=split"])
def test_serial_collectors(exe, monkeypatch, collector):
    monkeypatch.setenv("MONO_GC_PARAMS", collector)
    done = record("--level objects", exe("churn"), 15000)
    assert done.stderr == b""
    summary = check_counts(done)
    assert (summary["concurrent_collections"] == 0) == (collector == "major=marksweep")
    check_moves()


@pytest.mark.parametrize(
    "collector",
    [
        "minor=simple-par",
        "major=marksweep-conc-par",
        "mode=throughput",
        "mode=pause",
        "mode=pause:20",
    ],
)
def test_parallel_collectors_are_recorded_without_moves(exe, monkeypatch, collector):
    monkeypatch.setenv("MONO_GC_PARAMS", collector + ",nursery-size=8m")
    done = record("--level objects", exe("churn"), 15000)
    assert done.stderr.count(NO_MOVES) == 1
    check_counts(done)
    assert events("copy") == []
    assert [row["kind"] for row in events("promise")] == ["alloc"]


def test_a_parallel_collector_is_noticed_in_options(exe, monkeypatch):
    option = "--gc-params=minor=simple-par"
    assert NO_MOVES in record("--level objects", option, exe("churn"), 1).stderr
    monkeypatch.setenv("MONO_ENV_OPTIONS", option)
    assert NO_MOVES in record("--level objects", exe("churn"), 1).stderr


@pytest.mark.only_when(len(os.sched_getaffinity(0)) > 1, reason="one processor has one worker")
def test_a_parallel_collector_is_noticed_in_a_response_file(exe):
    Path("options").write_text(f"--gc-params=major=marksweep-conc-par {exe('churn')} 1")
    assert NO_MOVES in record("--level objects", "--response=options").stderr


@pytest.mark.extended
@pytest.mark.skipif(not shutil.which("mono-boehm"), reason="mono-runtime-boehm is not installed")
def test_mono_boehm_has_collections_and_says_that_it_has_no_snapshots(exe):
    options = "--heap=major", "--level", "objects"
    done = gctrail("record", *options, "--", "mono-boehm", exe("churn"), 3000)
    assert done.stderr.count(b"gctrail: ") == done.stderr.count(b"not taking snapshots") == 1
    answer = query("pauses", "trace.gct", "--top", "all")
    assert {pause["work"] for pause in answer["rows"]} == {"major"}
    summary = answer["summary"]
    assert summary["collections"] == len(answer["rows"]) and summary["incomplete"] == 0
    counted_by_the_program = int(done.stdout.split()[0])
    assert 2 < counted_by_the_program <= summary["collections"] <= counted_by_the_program + 2


@pytest.mark.parametrize("mode", ["preemptive", "coop", "hybrid"])
def test_suspend_modes(exe, monkeypatch, mode):
    monkeypatch.setenv("MONO_THREADS_SUSPEND", mode)
    check_counts(record("--stacks all", exe("churn"), 10000))


@pytest.mark.parametrize("collector", ["marksweep-conc", "marksweep"])
def test_pauses_agree_with_monos_log(exe, monkeypatch, collector):
    monkeypatch.setenv("MONO_GC_PARAMS", f"major={collector}")
    monkeypatch.setenv("MONO_LOG_LEVEL", "debug")
    monkeypatch.setenv("MONO_LOG_MASK", "gc")
    log = record("--level gc", exe("churn"), 60000).stdout.decode()
    logged = re.findall(rf"GC_({'|'.join(WORK_IN_LOG)})(?:_OVERFLOW)?: (?:.*stw ([\d.]+)ms)?", log)
    pauses = query("pauses", "trace.gct")["rows"]
    assert len(pauses) > 10
    for pause in pauses:
        work = pause["work"].split(" + ")
        entries, logged = logged[: len(work)], logged[len(work) :]
        assert sorted(WORK_IN_LOG[kind] for kind, _ in entries) == sorted(work)
        # Mono's two readings of the clock lie between ours.
        assert all(float(ms or 0) - 0.011 <= pause["duration_ns"] / 1e6 for _, ms in entries)
        assert pause["generation"] == ("major" in work or "concurrent finish" in work)
        assert 0 < pause["stop_ns"] < pause["duration_ns"]
    assert logged == []


def test_a_concurrent_collection_is_not_a_pause(exe):
    record("--level gc", exe("churn"), 60000)
    pauses = query("pauses", "trace.gct")["rows"]
    starts = [pause for pause in pauses if "concurrent start" in pause["work"]]
    finishes = [pause for pause in pauses if "concurrent finish" in pause["work"]]
    assert len(starts) == len(finishes) > 0
    for start, finish in zip(starts, finishes):
        assert start["start_ns"] + start["duration_ns"] < finish["start_ns"]


def test_starting_a_concurrent_collection_holds_no_moves_over(exe):
    record("--level objects", exe("churn"), 15000, "interrupt")
    pauses = query("pauses", "trace.gct")["rows"]
    spans = [
        (pause["entry"], following["entry"])
        for pause, following in zip(pauses, pauses[1:])
        if pause["work"] == "minor + concurrent start"
    ]
    moves = [
        move for first, last in spans for move in events("copy", "--since", first, "--until", last)
    ]
    assert moves and all("type" in move for move in moves)


def test_moves_held_over_into_a_second_collection_have_addresses_only(exe):
    record("--level objects", exe("churn"), 15000, "interrupt")
    assert "major + concurrent finish" in {
        row["work"] for row in query("pauses", "trace.gct")["rows"]
    }
    assert check_moves() > 0
