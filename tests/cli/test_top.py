"""Tests the summaries of `top` on scripted traces, both finished and while they are recorded."""

import gzip
import os
import random
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import FIXTURES, GCTRAIL, SEED, gctrail, query, wait_until
from script import MS, PROGRAM, Script, small_program
from top_answers import assert_equals_commands, top, watching

WEIGHT = 65536
SECOND = 1000 * MS
SITES = {"Keep": 1, "Drop": 2, "Table": 3}
ALLOCATION, SHUTDOWN, LAST_CHECK = 1, 5, 7


class Program(Script):
    """Logs samples and their checks as the recorder would. Each site has a type of its name."""

    def __init__(self, settings="level=sampled"):
        super().__init__(settings)
        self.clock = self.checks = self.time_ns = 0
        self.new, self.held = [], []
        self.emit("method_name", 0x99, "App:Main ()").emit("stack_frame", 9, 0, 0x99)
        for name, number in SITES.items():
            self.emit("type_name", number, name).emit("method_name", number, f"App:{name} ()")
            self.emit("stack_frame", number, 9, number)

    def wait(self, duration_ns):
        self.time_ns += duration_ns
        return self.at(self.time_ns)

    def allocate(self, site, count=1, size=64):
        weight = max(size, WEIGHT)
        for _ in range(count):
            self.emit("alloc_sample", 0x1000, SITES[site], size, weight, SITES[site])
            self.emit("sample_birth", self.clock, size, weight, weight)
            self.new.append((site, self.clock, size))
            self.clock += weight
        return self

    def collect(self, full=True, dead=("Drop",), cause=ALLOCATION, found=None):
        """Takes 2 ms. The samples whose site or birth is in `dead` die if the collection examines
        them. Those of the sites in `found` turn out to have the vtable that it gives."""
        self.checks += 1
        doomed = {sample for sample in self.held + self.new if {*sample[:2]} & {*dead}}
        changed = self.new + [sample for sample in self.held if full and sample in doomed]
        self.emit("world_stopping", int(full)).emit("collection_begin", self.checks, int(full))
        for site, born, size in changed:
            died = self.checks * ((site, born, size) in doomed)
            fields = (found or SITES).get(site, SITES[site]), size, max(size, WEIGHT), SITES[site]
            self.emit("followed_sample", born // WEIGHT + 1, *fields, born, not died, died)
        proven = self.clock * full
        self.emit("sample_check", self.checks, self.clock, self.time_ns, proven, len(changed))
        self.emit("collection_end", self.checks, int(full))
        self.wait(2 * MS).emit("world_restarted", int(full)).emit("pause_cause", cause, 2)
        kept = [sample for sample in self.held if not full or sample not in doomed]
        self.new, self.held = [], kept + [sample for sample in self.new if sample not in doomed]
        return self

    def serve(self, rounds, **options):
        """Each round takes 100 ms, leaks one sample and drops two."""
        for _ in range(rounds):
            self.wait(98 * MS).allocate("Keep").allocate("Drop", 2).collect(**options)
        return self


def by_type(summary, key):
    return {row["type"]: row[key] for row in summary["rows"]}


def has(key, value):
    return lambda summary: summary["summary"][key] == value


def test_a_finished_trace_gives_one_summary_with_exact_figures():
    program = Program().emit("heap_size", 9000).emit("resident_size", 7000, 8000)
    program.allocate("Table", 100).serve(40).emit("pause_sizes", 600, 500, 400)
    last = top(program.record())
    expected = {
        "state": "ended",
        "time_ns": 4 * SECOND,
        "heap_bytes": 9000,
        "heap_after_bytes": 500,
        "rss_bytes": 7000,
        "peak_rss_bytes": 8000,
        "allocated_bytes": 220 * WEIGHT,
        "allocated_count": 220 * 1024,
        "bytes_per_second": 30 * WEIGHT,
        "held_bytes": 140 * WEIGHT,
        "live_bytes": 140 * WEIGHT,
        "pauses": 40,
        "total_ns": 80 * MS,
        "max_ns": 2 * MS,
    }
    assert {key: last["summary"][key] for key in expected} == expected
    keys = "site", "growth_bytes", "growth_ns", "held_bytes", "allocated_bytes", "bytes_per_second"
    assert [[row[key] for key in keys] for row in last["rows"]] == [
        ["App:Keep ()", 39 * WEIGHT, 3900 * MS, 40 * WEIGHT, 40 * WEIGHT, 10 * WEIGHT],
        ["App:Table ()", 0, None, 100 * WEIGHT, 100 * WEIGHT, 0],
        ["App:Drop ()", 0, None, 0, 80 * WEIGHT, 20 * WEIGHT],
    ]
    assert last["rows"][0]["stack"] == ["App:Keep", "App:Main"]
    pause = last["summary"]["recent_pauses"][0]
    assert (pause["start_ns"], pause["cause"]) == (3998 * MS, "allocation")
    assert pause["site"] == "App:Drop ()"
    for by in "site", "type", "line", "stack":
        assert_equals_commands(top(program.path, "--by", by), program.path, by)


def test_options_choose_the_order_the_rows_and_the_format():
    trace = Program().allocate("Table", 60).serve(40).record()
    firsts = {"growth": "Keep", "HELD": "Table", "allocated": "Drop", "rate": "Drop"}
    for order, first in firsts.items():
        shown = query("top", trace, "--sort", order, "--top", 1)
        assert [row["type"] for row in shown["rows"]] == [first]
        assert shown["summary"]["omitted_rows"] == 2
    assert top(trace, "--skip-frame", "Keep")["rows"][0]["site"] == "App:Main ()"
    text = gctrail("top", "-", input=gzip.compress(trace.read_bytes())).stdout.decode()
    assert text.split()[:2] == ["State", "ended"]
    assert "+2.44 MiB in 3.90 s" in text and "allocation  App:Drop" in text


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "name a process id or a trace"),
        ("a.gct b.gct", 'unexpected argument "b.gct"'),
        ("a.gct --interval 5", "--interval takes a time"),
        ("a.gct --interval 0s", "--interval takes a time"),
        ("a.gct --by thread", "--by"),
        ("a.gct --format csv", "--format"),
        ("a.gct", "a.gct"),
    ],
)
def test_bad_usage_is_refused(words, message):
    assert message in gctrail("top", *words.split(), status=2).stderr.decode()


def test_promoted_bytes_are_unproven_and_found_garbage_is_no_growth():
    program = Program().serve(30, full=False, dead=())
    last = top(program.record("before.gct"))
    assert by_type(last, "growth_is_proven") == {"Drop": False, "Keep": False}
    assert last["summary"]["live_bytes"] is None and "may be garbage" in last["told"]

    last = top(program.collect().serve(60, full=False, dead=()).record("after.gct"))
    assert list(by_type(last, "held_bytes").items()) == [
        ("Keep", 90 * WEIGHT),
        ("Drop", 120 * WEIGHT),
    ]
    assert by_type(last, "growth_bytes") == {"Keep": 89 * WEIGHT, "Drop": 0}


@pytest.mark.parametrize("full, is_proven", [(8, False), (14, True)])
def test_growth_is_proven_only_if_its_proven_part_exceeds_the_sampling_error(full, is_proven):
    last = top(Program().serve(full).serve(5, full=False).record())
    assert by_type(last, "growth_is_proven")["Keep"] is is_proven


def test_a_table_stops_growing_even_if_no_collection_follows():
    program = Program()
    for _ in range(20):
        program.wait(8 * MS).allocate("Table", 5).collect()
    assert by_type(top(program.record("filling.gct")), "growth_bytes") == {"Table": 95 * WEIGHT}
    program.wait(SECOND).allocate("Drop")
    assert by_type(top(program.record("full.gct")), "growth_bytes") == {"Table": 0, "Drop": 0}


def test_a_collection_after_idling_does_not_revive_the_growth_of_a_table():
    program = Program()
    for _ in range(20):
        program.wait(8 * MS).allocate("Table", 5).collect()
    program.wait(20 * SECOND).collect()
    assert by_type(top(program.record()), "growth_bytes") == {"Table": 0}


@pytest.mark.parametrize("rounds, growth", [(158, 7 << 20), (220, 0)])
def test_a_buffer_that_doubles_grows_until_its_next_step_is_overdue(rounds, growth):
    """It doubles in the rounds 20, 40 and 80, so the next step is due in round 160."""
    program = Program()
    sizes = {10: 1 << 20, 20: 2 << 20, 40: 4 << 20, 80: 8 << 20}
    last = None
    for number in range(10, rounds):
        program.wait(98 * MS).allocate("Drop")
        if number in sizes:
            program.allocate("Table", size=sizes[number])
            program.collect(dead=("Drop", last))
            last = program.held[-1][1]
        else:
            program.collect()
    assert by_type(top(program.record()), "growth_bytes") == {"Table": growth, "Drop": 0}


def test_a_row_is_shown_with_the_type_that_its_language_found_later():
    program = Program().emit("type_name", 50, "vector")
    trace = program.allocate("Keep", 2).allocate("Drop").collect(found={"Keep": 50}).record()
    assert by_type(top(trace), "held_type") == {"Keep": "vector", "Drop": None}
    assert b"vector  App:Keep" in gctrail("top", trace).stdout
    assert b"vector" not in gctrail("top", trace, "--by", "type").stdout


def test_live_bytes_stay_unknown_without_a_full_collection_once_something_has_survived():
    program = Program().allocate("Keep", 3).collect(full=False)
    program.new, program.held = program.held, []
    trace = program.wait(SECOND).collect(full=False, dead=("Keep",)).record()
    last = top(trace)
    assert (last["summary"]["held_bytes"], last["summary"]["live_bytes"]) == (0, None)
    assert_equals_commands(last, trace)


@pytest.mark.parametrize(
    "was_full, marked, cause, live",
    [
        (True, True, LAST_CHECK, 30),
        (False, True, LAST_CHECK, 21),
        (False, True, SHUTDOWN, 29),
        (False, False, SHUTDOWN, 29),
    ],
)
def test_the_teardown_counts_as_it_does_for_survivors(was_full, marked, cause, live):
    program = Program().allocate("Table", 20).serve(9).serve(1, full=was_full).allocate("Table")
    if marked:
        program.emit("teardown")
    last = top(program.collect(dead=("Keep", "Drop"), cause=cause).record())
    assert last["summary"]["live_bytes"] == live * WEIGHT
    assert by_type(last, "held_bytes")["Keep"] == 10 * WEIGHT
    assert_equals_commands(last, program.path)


def test_the_level_gc_has_no_figures_about_allocation():
    last = top(Script("level=gc").pause(MS, 2 * MS).record())
    keys = "allocated_bytes", "bytes_per_second", "held_bytes", "live_bytes", "heap_bytes"
    assert [last["summary"][key] for key in keys] == [None] * 5
    assert (last["summary"]["pauses"], last["rows"]) == (1, [])
    assert "no allocations were recorded" in last["told"]

    last = top(Program().serve(5).level("gc").wait(SECOND).record("changed.gct"))
    assert last["summary"]["allocated_bytes"] == 15 * WEIGHT
    assert last["summary"]["bytes_per_second"] is None
    assert "while the level was gc" in last["told"]


@pytest.mark.parametrize("by, allocated", [("type", 3 * 50 * 32 + WEIGHT), ("site", 4 * WEIGHT)])
def test_every_object_counts_where_it_does_for_allocs(by, allocated):
    script = small_program(3, Script("level=objects")).level("sampled")
    last = top(script.emit("alloc_sample", 0x10000, 0x100, 32, WEIGHT, 1).record(), "--by", by)
    assert last["summary"]["allocated_bytes"] == allocated
    assert last["rows"][0]["held_bytes"] is None and "follows no sampled objects" in last["told"]
    assert_equals_commands(last, script.path, by)


def test_missing_changes_drop_the_older_samples_with_a_notice():
    program = Program().allocate("Table", 20).serve(5)
    program.checks += 1
    last = top(program.serve(4).record())
    assert by_type(last, "held_bytes") == {"Keep": 3 * WEIGHT, "Table": 0, "Drop": 0}
    assert "events are missing" in last["told"]


def test_traces_of_earlier_releases_have_the_totals_of_the_commands():
    fixtures = sorted((FIXTURES / "gct").glob("*.gct.zst"))
    assert fixtures
    for trace in fixtures:
        assert_equals_commands(top(trace), trace)


def test_a_cut_trace_is_not_said_to_have_ended():
    whole = Program().serve(20).say("flush").serve(20).record().read_bytes()
    Path("cut.gct").write_bytes(whole[:-200])
    last = top("cut.gct", status=3)
    assert (last["summary"]["state"], last["summary"]["damaged"]) == ("failed", True)


def test_no_pause_is_a_claim_only_where_it_is_for_pauses():
    whole = Program().allocate("Keep").say("flush").allocate("Keep").record().read_bytes()
    Path("cut.gct").write_bytes(whole[:-10])
    gctrail("convert", "cut.gct", "--to", "gct", "-o", "converted.gct", status=3)
    Path("longer.gct").write_bytes(whole + b"more")
    for trace, count in ("converted.gct", None), ("longer.gct", 0):
        assert query("pauses", trace, status=None)["summary"]["pauses"] == count
        assert top(trace, status=None)["summary"]["pauses"] == count


@pytest.mark.parametrize("state", ["ended", "killed"])
def test_summaries_follow_a_recording_to_its_end(state):
    program = Program().allocate("Table", 50).serve(10)
    with program.running("live.gct") as process, watching(process.pid) as watcher:
        first = watcher.until(has("pauses", 10))
        assert (first["summary"]["state"], first["summary"]["pid"]) == ("recording", process.pid)
        assert by_type(first, "held_bytes")["Keep"] == 10 * WEIGHT

        program.serve(30)
        program.send()
        assert watcher.until(has("pauses", 40))["rows"][0]["site"] == "App:Keep ()"
        program.serve(2)
        if state == "killed":
            program.say("kill")
        program.send()
        process.stdin.close()
        last = watcher.last()
    assert (last["summary"]["state"], last["summary"]["pauses"]) == (state, 42)
    assert_equals_commands(last, "live.gct")


def test_a_recorder_that_cannot_write_has_failed():
    program = Program().serve(3)
    with program.running("live.gct") as process, watching("live.gct") as watcher:
        watcher.until(has("pauses", 3))
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (os.stat("live.gct").st_size,) * 2)
        program.serve(3000)
        program.send()
        last = watcher.last()
        assert process.poll() is None
    assert last["summary"]["state"] == "failed" and "stopped early" in last["told"]


def test_a_later_name_regroups_the_rows():
    program = Program().emit("stack_frame", 7, 9, 0x77).serve(1)
    program.emit("alloc_sample", 0x1000, 0x70, 64, WEIGHT, 7)
    with program.running("live.gct") as process, watching("live.gct") as watcher:
        assert "0x70" in by_type(watcher.until(has("allocated_bytes", 4 * WEIGHT)), "site")
        program.emit("type_name", 0x70, "Late").emit("method_name", 0x77, "App:Late ()")
        program.emit("alloc_sample", 0x1000, 0x70, 64, WEIGHT, 7)
        program.send()
        later = watcher.until(has("allocated_bytes", 5 * WEIGHT))
        assert by_type(later, "allocated_bytes")["Late"] == 2 * WEIGHT
        assert by_type(later, "site")["Late"] == "App:Late ()"
        process.stdin.close()
        rates = by_type(watcher.last(), "bytes_per_second")
    assert rates == {"Keep": 10 * WEIGHT, "Drop": 20 * WEIGHT, "Late": 20 * WEIGHT}


def test_the_rate_of_an_idle_program_is_0():
    with Program().emit("resident_size", 7000, 8000).serve(10).running("live.gct"):
        os.utime("live.gct", (0, os.stat("live.gct").st_mtime - 60))
        with watching("live.gct") as watcher:
            idle = watcher.until(has("bytes_per_second", 0))["summary"]
    assert (idle["allocated_bytes"], idle["rss_bytes"]) == (30 * WEIGHT, 7000)


def test_a_limit_that_has_removed_nothing_gets_no_notice():
    program = Program("level=sampled,limit=1MiB").serve(3)
    with program.running("live.gct") as process, watching("live.gct") as watcher:
        watcher.until(has("pauses", 3))
        process.stdin.close()
        assert "size limit" not in watcher.last()["told"]


def test_a_closed_pipe_ends_the_wait_for_the_next_summary():
    with Program().serve(3).running("live.gct"), watching("live.gct", "--interval=24h") as watcher:
        watcher.until(has("state", "recording"))
        watcher.process.stdout.close()
        assert watcher.process.wait(timeout=60) == -signal.SIGPIPE


def test_a_closed_pipe_ends_it_even_if_the_signal_is_ignored():
    """Python ignores SIGPIPE, as systemd does for its services."""
    source, sink = os.pipe()
    os.close(source)
    with Program().serve(3).running("live.gct"), open(sink, "w") as output:
        assert gctrail("top", "live.gct", stdout=output, restore_signals=False).stderr == b""


def test_a_trace_that_a_new_process_is_about_to_create_is_awaited():
    Program().serve(3).record("ready.gct")
    # A process with the recorder's settings gets ten seconds, which no load should use up.
    creator = "GCTRAIL=level=gc sh -c 'sleep 0.2; mv ready.gct late.gct'"
    line = f'{creator} & "$0" top late.gct --format json; exit $?'
    done = subprocess.run(["sh", "-c", line, GCTRAIL], capture_output=True)
    assert done.returncode == 0 and b'"pauses": 3,' in done.stdout, done.stderr


def test_the_trace_of_the_last_run_is_not_taken_for_that_of_a_starting_one():
    Program().serve(3).record("live.gct")
    shell = "sh", "-c", 'echo; sleep 0.2; "$0"', PROGRAM
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([GCTRAIL, "record", "-o", "live.gct", "--", *shell], **pipes) as record:
        record.stdout.readline()
        with watching("live.gct") as watcher:
            assert watcher.until(bool)["summary"]["state"] == "recording"


def test_a_parent_says_that_its_recorded_children_are_left_out():
    program = Program().serve(3)
    with program.running("live.gct") as process:
        # A child cannot pass the turn to a thread, which `send` would ask of it.
        print(*program.say("fork").serve(1).lines, sep="\n", file=process.stdin, flush=True)
        wait_until(lambda: list(Path().glob("live.*.gct")))
        (child,) = Path().glob("live.*.gct")
        with watching(process.pid) as watcher:
            told = watcher.process.stderr.readline()
    assert "child processes are left out" in told and f"top {child.name.split('.')[1]}`" in told


def test_a_gap_under_a_size_limit_is_stated():
    program = Program("level=sampled,limit=1MiB").serve(3)
    with program.running("live.gct") as process, watching("live.gct") as watcher:
        watcher.until(has("pauses", 3))
        watcher.process.send_signal(signal.SIGSTOP)
        noise = random.Random(SEED)
        for _ in range(40_000):
            program.emit("alloc_sample", noise.getrandbits(60), 2, noise.getrandbits(60), 0, 2)
            program.emit("pause_phase", noise.getrandbits(60), noise.getrandbits(60))
        program.emit("heap_size", 12345)
        program.send()
        process.stdin.close()
        process.wait()
        watcher.process.send_signal(signal.SIGCONT)
        last = watcher.last()
    assert "more than the size limit leaves" in last["told"]
    assert last["summary"]["missed"] > 0 and "before they could be read" in last["told"]
    assert (last["summary"]["pauses"], last["summary"]["heap_bytes"]) == (3, 12345)
    assert last["summary"]["held_bytes"] is None
