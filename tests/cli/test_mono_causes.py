"""Compares the causes, sizes and phases of Mono's pauses with what the program did, and with
SGen's own log of the same run."""

import re
import shutil
import subprocess
from collections import Counter, defaultdict

import pytest

from harness import gctrail, not_sanitized, query
from mono import WORKLOADS, compile_cs, marked_lines, needs_mono, record

pytestmark = needs_mono

SOURCE = WORKLOADS / "pause-causes.cs"
KIB = 1024
NURSERY_BYTES = 4 << 20
KEPT_BYTES = 100000 * 48 + 3000000
LAST_CHECK = 7
REQUESTS = {"Tidy": 3, "TidyInEachWay": 4, "AskNatively": 1, "All": 1}
CAUSES = {
    **{site: {"explicit"} for site in REQUESTS},
    "Small": {"allocation"},
    "Large": {"large object"},
    "Promote": {"allocation"},
    None: {"shutdown"},
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_cs(SOURCE, tmp_path_factory.mktemp("causes") / "causes.exe", "-debug", "-unsafe")


def pauses():
    return sorted(query("pauses", "trace.gct", "--top", "all")["rows"], key=lambda p: p["entry"])


def events(kinds):
    return query("grep", "trace.gct", "--event", kinds, "--top", "all")["rows"]


def method_of(pause):
    return pause["site"] and re.match(r"[\w/<>]+:(\w+)", pause["site"])[1]


def causes_by_site(rows):
    found = defaultdict(set)
    for pause in rows:
        found[method_of(pause)].add(pause["cause"])
    return found


def use_log(monkeypatch, level, mask):
    monkeypatch.setenv("MONO_LOG_LEVEL", level)
    monkeypatch.setenv("MONO_LOG_MASK", mask)


@pytest.mark.parametrize(
    "level, collector, suspend",
    [
        ("gc", "major=marksweep-conc", "hybrid"),
        ("gc", "major=marksweep", "coop"),
        ("gc", "major=marksweep-conc-par,minor=simple-par,nursery-size=16m", "preemptive"),
        ("gc", "minor=split", "hybrid"),
        ("sampled", "major=marksweep-conc", "preemptive"),
    ],
)
def test_each_pause_has_the_cause_and_line_that_triggered_it(
    program, monkeypatch, level, collector, suspend
):
    monkeypatch.setenv("MONO_GC_PARAMS", collector)
    monkeypatch.setenv("MONO_THREADS_SUSPEND", suspend)
    done = record(f"--level {level}", program, "all")
    assert (done.stdout, done.stderr) == (b"", b"")
    rows = pauses()
    assert causes_by_site(rows) == CAUSES
    assert Counter(method_of(p) for p in rows if p["cause"] == "explicit") == REQUESTS
    for mark, place in marked_lines(SOURCE).items():
        assert {(p["file"], p["line"]) for p in rows if method_of(p) == mark.title()} == {place}


def test_without_sgens_log_only_certain_causes_are_given(program, monkeypatch):
    use_log(monkeypatch, "warning", "all")
    assert record("--level gc", program, "all").stdout == b""
    rows = pauses()
    found = causes_by_site(rows)
    assert [found[site] for site in ("Tidy", "TidyInEachWay", "Small", "AskNatively")] == [
        {"explicit"},
        {"explicit"},
        {"allocation"},
        {None},
    ]
    assert found["Large"] == {None}
    assert events("pause_sizes,swept_size") == []


@pytest.mark.skipif(not shutil.which("mono-boehm"), reason="mono-boehm is not installed")
def test_mono_boehm(program, monkeypatch):
    # In the other modes, mono-boehm aborts if native code asks for a collection.
    monkeypatch.setenv("MONO_THREADS_SUSPEND", "preemptive")
    gctrail("record", "--level", "gc", "--", "mono-boehm", program, "all")
    found = causes_by_site(pauses())
    assert found["Tidy"] == found["TidyInEachWay"] == {"explicit"}
    assert found["Small"] == found["Large"] == {"allocation"}
    assert pauses()[-1]["cause"] == "shutdown"


def test_the_interpreter_has_causes_and_no_sites(program):
    assert record("--level gc", "--interpreter", program, "deep").stderr == b""
    assert [(p["cause"], p["site"]) for p in pauses()] == [("explicit", None), ("shutdown", None)]


def test_the_runtimes_own_pauses_blame_no_code(program):
    record("--level gc", program, "unload")
    assert [(p["cause"], p["site"]) for p in pauses()] == [("other", None)] * 4 + [
        ("shutdown", None)
    ]
    record("--level gc", program, "exit")
    assert [(p["cause"], p["site"]) for p in pauses()] == [("shutdown", None)]


def test_our_own_collections(program):
    record("--heap=exit", program, "deep")
    assert [p["cause"] for p in pauses()] == ["explicit", "snapshot", "shutdown"]
    record("", program, "keep")
    assert [event["cause"] for event in events("pause_cause")].count(LAST_CHECK) == 1


def test_small_objects_in_the_major_heap_are_not_called_large(program, monkeypatch):
    use_log(monkeypatch, "info", "gc")
    monkeypatch.setenv("MONO_GC_PARAMS", "major=marksweep,nursery-size=4m,soft-heap-limit=1m")
    assert b"(LOS overflow)" in record("--level gc", program, "degrade").stdout
    assert causes_by_site(pauses())["Degrade"] <= {"allocation", None}


# Without a concurrent sweep, SGen's own figure for the major collection is always too high.
@pytest.mark.parametrize("sweep", ["concurrent-sweep", "no-concurrent-sweep"])
def test_sizes_agree_with_the_log_and_the_program(program, monkeypatch, sweep):
    monkeypatch.setenv("MONO_GC_PARAMS", sweep)
    use_log(monkeypatch, "info", "gc")
    log = record("--level gc", program, "sizes").stdout.decode()
    lines = re.findall(r"GC_MINOR.*promoted (\d+)K.*in use: (\d+)K los.*in use: (\d+)K", log)
    minors = [p for p in pauses() if p["work"] == "minor"]
    assert len(minors) == len(lines) == 5
    for pause, line in zip(minors, lines):
        promoted, major, large = (int(size) * KIB for size in line)
        assert (pause["survived_bytes"], pause["heap_after_bytes"]) == (promoted, major + large)
        assert pause["heap_before_bytes"] == major + large - promoted + NURSERY_BYTES
    (major,) = [p for p in pauses() if p["cause"] == "explicit"]
    assert major["survived_bytes"] == major["heap_after_bytes"]
    # The last two minor collections promote next to nothing.
    assert abs(major["heap_after_bytes"] - minors[-1]["heap_after_bytes"]) <= 4 * KIB
    # Two threads that sweep at once lose some of their counts. The runtime has objects of its own.
    if sweep == "no-concurrent-sweep":
        assert KEPT_BYTES - 4 * KIB < major["heap_after_bytes"] < KEPT_BYTES + 64 * KIB


@pytest.mark.parametrize("collector", ["minor=split", "minor=simple-par,nursery-size=16m"])
def test_a_minor_collection_that_sgen_counts_in_part_has_no_sizes(program, monkeypatch, collector):
    monkeypatch.setenv("MONO_GC_PARAMS", collector)
    record("--level gc", program, "sizes")
    assert events("pause_sizes") == []


def test_phases_fit_in_their_pause_and_add_up_to_sgens_time(program):
    record("", program, "sizes")
    logged_ns = []
    for event in events("world_stopping,pause_phase"):
        if event["event"] == "world_stopping":
            logged_ns.append(0)
        else:
            assert event["duration_ns"] > 0
            logged_ns[-1] += event["duration_ns"]
    rows = pauses()
    assert all(0 < ns <= pause["duration_ns"] for ns, pause in zip(logged_ns, rows, strict=True))
    names = {phase["name"] for pause in rows for phase in pause["phases"]}
    assert names >= {"pinning", "remembered set", "roots", "tracing", "nursery reset", "sweeping"}
    minor_ns = sum(ns for ns, pause in zip(logged_ns, rows) if pause["work"] == "minor")
    (timer,) = [e["counter"] for e in events("counter_name") if e["name"] == "Minor GC time"]
    ticks = [e["value"] for e in events("counter_uint") if e["counter"] == timer][-1]
    assert minor_ns == ticks * 100


def test_the_users_log_is_unchanged(program, monkeypatch):
    use_log(monkeypatch, "info", "cfg")
    alone = subprocess.run(["mono", program, "deep"], capture_output=True, check=True).stdout
    assert b"Config" in alone
    assert record("--level gc", program, "deep").stdout == alone
    assert pauses()[0]["cause"] == "explicit"


EMBEDDER = r"""
#include <mono/jit/jit.h>
#include <mono/metadata/mono-gc.h>
#include <mono/metadata/profiler.h>
#include <mono/utils/mono-logger.h>
#include <stdio.h>

static void print(const char *domain, const char *level, const char *text, int fatal, void *data)
{
    printf("%.8s\n", text);
}

int main(void)
{
    mono_trace_init();
    mono_trace_set_log_handler(print, NULL);
    mono_profiler_load("gctrail");
    mono_jit_init("host");
    mono_gc_collect(0);
    puts("log on");
    mono_trace_set_level_string("info");
    mono_trace_set_mask_string("gc");
    mono_gc_collect(0);
}
"""


def test_an_embedder_keeps_its_log_and_its_requests_are_explicit():
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "mono-2"], text=True)
    command = ["cc", "-xc", "-", "-o", "host", *flags.split()]
    subprocess.run(command, input=EMBEDDER, text=True, check=True)
    assert gctrail("record", "--level", "gc", "--", "./host").stdout == b"log on\nGC_MINOR\n"
    assert [(p["cause"], p["site"]) for p in pauses()] == [("explicit", None)] * 2


def test_a_deep_stack_is_walked_only_to_its_site(program):
    record("--level gc", program, "deep")
    assert method_of(pauses()[0]) == "Tidy"
    assert len(events("stack_frame")) < 10


def test_stacks_stay_within_the_size_limit(program):
    record("--limit 256KiB", program, "paths")
    # The whole stacks have over 40,000 frames.
    assert len(events("stack_frame")) < 21000
    assert causes_by_site(pauses()[1:-1]) == {"Branch": {"explicit"}}


@not_sanitized
@pytest.mark.parametrize("left_kib, site", [(41, None), (64, "CollectBelow")])
def test_a_stack_is_not_walked_close_to_its_guard(program, left_kib, site):
    record("--level gc", program, "overflow", left_kib)
    pause = pauses()[1]
    assert (pause["cause"], method_of(pause)) == ("explicit", site)


def test_walks_do_not_deadlock_with_threads_that_load_classes(program):
    record("--level gc", program, "threads")
    assert Counter((method_of(p), p["cause"]) for p in pauses())["CollectIn", "explicit"] == 160
