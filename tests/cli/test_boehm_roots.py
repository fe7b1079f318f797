"""Tests that a snapshot has the same roots however libgc was built, and no false ones."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from boehm import PROGRAMS, needs, needs_boehm, record
from boehm_programs import build_with_libgc
from harness import GCTRAIL, gctrail, not_sanitized, query
from libgc_builds import bind_own_calls, link_statically
from recorded import events

pytestmark = needs_boehm

# For each build, the functions whose calls from inside libgc the adapter does not see.
HIDDEN_CALLS = {
    "installed": "",
    "symbolic": ".*",
    "inlined push_all": "GC_push_all",
    "inlined push_all_eager": "GC_push_all_eager",
}
COROUTINE = "stack (fiber or coroutine)"
DECOYS = "excluded removed thread_local dead_frame blocked_frame skipped_frame".split()


def use_libgc(build, monkeypatch):
    bind_own_calls(Path(), HIDDEN_CALLS[build])
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))


@pytest.fixture(params=[*HIDDEN_CALLS, pytest.param("static", marks=not_sanitized)])
def program(request, monkeypatch):
    if request.param == "static":
        return link_statically(Path("roots").resolve(), "roots.c")
    use_libgc(request.param, monkeypatch)
    return PROGRAMS / "roots"


def run(*command):
    """Returns the numbers that the program printed, by name."""
    done = record("--heap=major", *command)
    assert b"gctrail" not in done.stderr
    return {name: int(value) for name, value in map(str.split, done.stdout.decode().splitlines())}


def roots_of(pattern, *options):
    done = gctrail("why", "trace.gct", pattern, "--top", "100", *options, "--format", "json")
    assert done.stderr == b""
    rows = json.loads(done.stdout)["rows"]
    assert all(row["count"] == 1 and row["depth"] <= 1 for row in rows)
    return {row["path"][-1].split()[0]: row["root"] for row in rows}


def expected_roots(printed):
    threads = "idle", "collecting", "foreign", "blocked", "reactivated"
    return {
        "by_global": "static global",
        "by_displaced": "static displaced",
        "by_registered": "registered",
        "by_partly_removed": "registered",
        "by_pushed": "pushed",
        "by_conditional_push": "pushed",
        "by_coroutine": COROUTINE,
        "by_procedure": "mark procedure",
        "by_main_thread": "stack (main thread)",
        **{f"by_{name}_thread": f"stack (thread {printed[name]})" for name in threads},
    }


def test_every_root_is_found_and_none_is_invented(program):
    printed = run(program)
    assert roots_of("by_*") == expected_roots(printed)
    summary = query("why", "trace.gct", "in_*")["summary"]
    assert summary["count"] == summary["unreached_count"] == len(DECOYS)


@pytest.mark.parametrize("build", ["installed", "symbolic"])
def test_a_module_that_the_program_has_filtered_out_holds_nothing(build, monkeypatch):
    use_libgc(build, monkeypatch)
    run(PROGRAMS / "roots", "filter")
    assert query("why", "trace.gct", "by_global")["rows"][0]["root"] is None
    assert query("why", "trace.gct", "by_registered")["rows"][0]["root"] == "registered"


def test_a_stack_that_cannot_be_read_is_reported(monkeypatch):
    run(PROGRAMS / "roots", "altstack")
    assert roots_of("by_signal_handler") == {"by_signal_handler": COROUTINE}
    assert query("heap", "trace.gct")["summary"]["missing_roots"] is None

    use_libgc("symbolic", monkeypatch)
    run(PROGRAMS / "roots", "altstack")
    assert query("why", "trace.gct", "by_signal_handler")["rows"][0]["root"] is None
    assert query("heap", "trace.gct")["summary"]["missing_roots"].startswith("the stack of 1 ")
    for command in ["heap"], ["why", "by_global"], ["leaks"], ["diff"]:
        done = gctrail(command[0], "trace.gct", *command[1:], status=None)
        assert done.stderr.count(b"lacks the roots in the stack of 1 thread") == 1


def test_threads_are_announced_however_libgc_was_built(program):
    record("--level gc", program)
    told = Counter(event["event"] for event in events("thread_register", "thread_unregister"))
    assert told == {"thread_register": 7, "thread_unregister": 6}


def test_an_idle_program_without_gc_init_serves_a_request(monkeypatch):
    use_libgc("symbolic", monkeypatch)
    command = [GCTRAIL, "record", "--heap=request", "--", PROGRAMS / "habits", "idle"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() and process.stdout.readline() == b"waiting\n"
        gctrail("snapshot", query("info", "trace.gct")["summary"]["pid"], timeout=30)
        done = gctrail("why", "trace.gct", "grow")
        assert b"stack (main thread)" in done.stdout and b"lacks" not in done.stderr
        assert process.communicate(b"\n")[0] == b"kept 63\n"


def count_roots(shot):
    rows = query("heap", "trace.gct", "--shot", shot)["summary"]["root_kinds"]
    return {row["kind"]: row["roots"] for row in rows}


@pytest.mark.parametrize("build", ["installed", "symbolic"])
def test_an_overflow_of_the_mark_stack_repeats_no_root(build, monkeypatch):
    use_libgc(build, monkeypatch)
    monkeypatch.setenv("GC_MARKERS", "1")
    printed = run(PROGRAMS / "roots", "overflow")
    assert printed["rounds"] > 1
    for shot in range(3):
        assert roots_of("by_*", "--shot", shot) == expected_roots(printed)
        counts = count_roots(shot)
        assert (counts["registered"], counts["mark procedure"]) == (2, 1)
        assert "unknown" not in counts


def test_a_size_limit_removes_old_ranges_and_keeps_the_last(monkeypatch):
    monkeypatch.setenv("GC_MARKERS", "1")
    done = record("--heap=major --level gc --limit 128K", PROGRAMS / "shifting", 1500)
    thread = int(done.stdout.split()[1])
    first_kept = min(event["entry"] for event in events("world_stopping"))
    lasting = [event for event in events("root_register") if event["entry"] < first_kept]
    assert first_kept > 1000 and len(lasting) < 15
    before_exit = query("heap", "trace.gct")["summary"]["shots"] - 2
    for site, root in ("register_new", "registered"), ("collect", f"stack (thread {thread})"):
        rows = query("why", "trace.gct", site, "--shot", before_exit)["rows"]
        assert root in [row["root"] for row in rows]


def test_collections_of_several_pauses_lead_to_snapshots():
    assert record("--heap=major", PROGRAMS / "increments").stdout == b"incremental 1\n"
    assert "no collection" in {row["work"] for row in query("pauses", "trace.gct")["rows"]}
    (leak,) = query("leaks", "trace.gct")["rows"]
    assert leak["root"] == "static leaked" and leak["count"] > 30000


@needs("guile")
def test_guiles_roots_are_the_same_where_libgc_hides_them(monkeypatch):
    def roots():
        record("--heap=exit", "guile", "-c", "(define kept (iota 10000))")
        counts = count_roots(0)
        assert query("heap", "trace.gct")["summary"]["unreached_bytes"] < 100000
        return counts["registered"], set(counts)

    monkeypatch.setenv("GUILE_AUTO_COMPILE", "0")
    shown = roots()
    use_libgc("symbolic", monkeypatch)
    assert roots() == shown


def test_a_pointer_into_the_unused_end_of_a_large_objects_block_is_its_root():
    assert record("--heap=major", build_with_libgc("past_the_end.c")).stdout == b"50\n"
    rows = query("why", "trace.gct", "make")["rows"]
    assert sum(row["count"] for row in rows) == 50 and all(row["root"] for row in rows)
