"""Tests that no run destroys the trace of an earlier run, or any other file."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from endings import (
    bytes_on_disk,
    compile_endings,
    in_namespaces,
    needs_exit_statuses,
    number_of,
    numbers_by_name,
    record,
)
from harness import GCTRAIL, SANITIZERS, gctrail, query, wait_until
from sgen_model import Entry, Variant

pytestmark = pytest.mark.only_when("thread" not in SANITIZERS, reason="TSan forbids these forks")


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    return compile_endings(tmp_path_factory.mktemp("endings"))


@pytest.fixture(autouse=True)
def without_the_leak_checker(monkeypatch):
    """The leak checker cannot follow a fork from a process with threads."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


def run_alone(endings, steps, settings="output=trace.gct"):
    """Runs the program without `record`, and returns its messages."""
    environment = {**os.environ, "GCTRAIL": settings}
    done = subprocess.run([endings, *steps.split()], env=environment, capture_output=True)
    return done.stderr.decode().splitlines()


@pytest.fixture(params=[record, run_alone])
def run(request, endings):
    return lambda steps: request.param(endings, steps)


def test_the_previous_trace_is_kept_as_old(run):
    assert [run("1"), run("2"), run("3")] == [[], [], []]
    assert numbers_by_name() == {"trace.gct": 3, "trace.gct.old": 2}


def test_crashes_survive_any_number_of_restarts(run):
    for number in range(1, 7):
        run(f"{number} {'kill' if number % 2 else 'abort'}")
        assert number_of("trace.gct") == number
    (message,) = run("7")
    assert "kept" in message and "trace.crash-6.gct" in message
    assert run("8") == run("9") == []
    crashes = {f"trace.crash-{number}.gct": number for number in range(1, 7)}
    assert numbers_by_name() == {"trace.gct": 9, "trace.gct.old": 8, **crashes}


def test_under_a_limit_the_first_and_the_latest_crashes_stay(endings):
    Path("trace.crash-notes.gct").write_text("mine")
    for number in range(1, 9):
        messages = record(endings, f"{number} kill", "--limit=128K")
    assert "only the first such trace and the last 3 stay" in messages[0]
    os.remove("trace.crash-notes.gct")
    crashes = {f"trace.crash-{number}.gct": number for number in (1, 5, 6, 7)}
    assert numbers_by_name() == {"trace.gct": 8, **crashes}


@pytest.mark.parametrize(
    "steps, ending",
    [
        ("abort", "was killed by SIGABRT"),
        ("stop abort", "was killed by SIGABRT"),
        ("_exit1", "ended abruptly, with status 1"),
    ],
)
def test_record_says_that_the_program_crashed_and_the_next_run_keeps_it(endings, steps, ending):
    (message,) = record(endings, f"1 {steps}")
    assert f"recorded trace.gct, whose process {ending}" in message
    assert not query("info", "trace.gct")["summary"]["damaged"]
    run_alone(endings, "2")
    assert numbers_by_name() == {"trace.gct": 2, "trace.crash-1.gct": 1}


@pytest.mark.parametrize("steps", ["_exit", "exec"])
def test_a_program_that_leaves_without_closing_is_no_crash(endings, steps):
    assert record(endings, f"1 {steps}") == record(endings, "2") == []
    assert numbers_by_name() == {"trace.gct": 2, "trace.gct.old": 1}


def test_a_kill_of_record_itself_loses_nothing(endings):
    command = [GCTRAIL, "record", endings, "1", "wait"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recording:
        recording.stdout.readline()
        recording.kill()
        wait_until(lambda: query("info", "trace.gct")["summary"]["ending"] == "killed")
    record(endings, "2")
    record(endings, "3")
    assert numbers_by_name() == {"trace.gct": 3, "trace.gct.old": 2, "trace.crash-1.gct": 1}


def test_a_childs_crash_is_kept_when_process_ids_repeat(endings):
    container = in_namespaces("--pid", "--fork", "--mount-proc")
    for number in 1, 2, 3:
        # In a new namespace, this gives the child the same id every time.
        steps = f"{number} 1*{10 * number},{'kill' if number == 1 else 'exit'}"
        environment = {**os.environ, "GCTRAIL": f"run={number}"}
        subprocess.run([*container, endings, *steps.split()], env=environment, check=True)
    (crash,) = Path().glob("trace.*.crash-1.gct")
    child = crash.name.replace(".crash-1", "")
    logged = {
        name: [row["reason"] for row in query("grep", name, "--event", "sync_point")["rows"]][-1]
        for name in os.listdir()
    }
    assert logged == {
        **{"trace.gct": 3, "trace.gct.old": 2},
        **{child: 30, f"{child}.old": 20, crash.name: 10},
    }


def test_a_damaged_trace_is_kept_like_a_crash(run):
    run("1")
    cut = Path("trace.gct").read_bytes()[:100]
    Path("trace.gct").write_bytes(cut)
    run("2")
    assert Path("trace.crash-1.gct").read_bytes() == cut and number_of("trace.gct") == 2


def test_a_file_that_is_no_trace_is_not_replaced(endings):
    Path("source.cs").write_text("class Precious {}")
    done = gctrail("record", "-o", "source.cs", "--", "echo", "ran", status=2)
    assert b"source.cs, which is not a .gct trace" in done.stderr and done.stdout == b""
    (message,) = run_alone(endings, "1", "output=source.cs")
    assert "not recording" in message and "is not a .gct trace" in message
    assert os.listdir() == ["source.cs"] and Path("source.cs").read_text() == "class Precious {}"


def test_an_empty_file_is_replaced(run):
    Path("trace.gct").touch()
    assert run("1") == [] and numbers_by_name() == {"trace.gct": 1}


def test_a_users_file_named_old_is_not_replaced(run):
    Path("trace.gct.old").write_text("notes")
    assert [run("1"), run("2"), run("3")] == [[], [], []]
    assert Path("trace.gct.old").read_text() == "notes"
    os.remove("trace.gct.old")
    assert numbers_by_name() == {"trace.gct": 3, "trace.gct.old2": 2}


def test_the_next_run_removes_what_a_kill_left_but_not_what_is_in_use(run, endings):
    def begin_conversion():
        before = set(os.listdir())
        command = [GCTRAIL, "convert", "-", "--to", "sgen-v2", "-o", "out"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE)
        process.stdin.write(sgen)
        process.stdin.flush()
        wait_until(lambda: set(os.listdir()) - before)
        return process

    run("1")
    variant = Variant("v2", "packed64")
    sgen = variant.header() + variant.encode_entry(Entry("pin")) * 100_000
    Path(".gctrail-settings").write_text("mine")
    with begin_conversion() as busy, begin_conversion() as killed:
        killed.kill()
        killed.wait()
        run("2")
        assert len(list(Path().glob(".gctrail-*"))) == 2
    assert busy.returncode == 0
    assert sorted(os.listdir()) == [".gctrail-settings", "out", "trace.gct", "trace.gct.old"]


def children():
    return list(Path().glob("trace.*.gct"))


def start_recording(endings, steps, *options, before=()):
    command = [GCTRAIL, "record", *options, "--", *before, endings, *steps.split()]
    pipes = {stream: subprocess.PIPE for stream in ("stdin", "stdout", "stderr")}
    return subprocess.Popen(command, text=True, **pipes)


@pytest.mark.parametrize("limit, isolated", [("0", False), ("0", True), ("1G", False)])
def test_ended_children_give_their_rings_back_during_the_run(endings, limit, isolated):
    before = in_namespaces("--net") if isolated else []
    steps = "0 8*flood,_exit 8*exec 8*kill wait"
    with start_recording(endings, steps, f"--limit={limit}", before=before) as recording:
        recording.stdout.readline()
        wait_until(lambda: all(path.stat().st_size < 900_000 for path in children()))
        assert sorted(map(number_of, children())) == list(range(1, 25))
    assert recording.returncode == 0


def test_no_event_is_lost_with_the_rings(endings):
    record(endings, "0 1*flood,_exit")
    (child,) = children()
    counts = {row["event"]: row["count"] for row in query("info", child)["rows"]}
    assert counts["heap_size"] == 50_000 and child.stat().st_size < 960 << 10


@needs_exit_statuses
def test_only_children_that_crashed_are_reported_as_crashes(endings):
    messages = record(endings, "0 6*_exit 6*exec 1*_exit1 1*stop,abort")
    (crash,) = [message for message in messages if "whose process" in message]
    assert "SIGABRT" in crash and number_of(crash.split()[2].rstrip(",")) == 14


@needs_exit_statuses
def test_under_a_limit_all_traces_stay_bounded_and_keep_the_first_crash(endings):
    steps = "0 1*_exit1 20*flood,_exit 1*abort 50*flood,kill 20*flood,exit wait"
    with start_recording(endings, steps, "--limit=128K") as recording:
        recording.stdout.readline()
        # Besides the budget there are the first process's rings and two protected traces.
        wait_until(lambda: bytes_on_disk() < 32 * (128 << 10) + (3 << 20))
        messages = recording.communicate()[1].splitlines()
    assert len([message for message in messages if "the oldest are removed" in message]) == 1
    assert bytes_on_disk() < 33 * (128 << 10)
    small = {number_of(path) for path in children() if path.stat().st_size < 30_000}
    assert small == {1, 22} and number_of("trace.gct") == 0


def test_without_a_limit_no_trace_is_removed(endings):
    record(endings, "0 12*flood,_exit")
    assert sorted(map(number_of, children())) == list(range(1, 13))


def test_a_signal_after_an_exec_is_not_the_recorded_programs_crash(endings):
    with start_recording(endings, "1 wait exec-cat") as recording:
        pid = int(recording.stdout.readline())
        recording.stdin.write("\n")
        recording.stdin.flush()
        wait_until(lambda: os.path.getsize("trace.gct") < 50_000)
        os.kill(pid, signal.SIGKILL)
        assert recording.stderr.read() == ""
    record(endings, "2")
    assert numbers_by_name() == {"trace.gct": 2, "trace.gct.old": 1}
