"""Tests that recording does not change how a program behaves, with or without libgc."""

import os
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from boehm import ADAPTERS, PROGRAMS, assert_unchanged, collections, needs_boehm, record
from harness import GCTRAIL, not_sanitized, query, traces
from recorded import events

pytestmark = needs_boehm
HABITS = PROGRAMS / "habits"
SETTINGS = [
    "--level gc",
    "--level sampled --cpu=1000",
    "--level objects",
    "--level objects --stacks all --heap=major",
    "--level gc --heap=exit",
]


def copy_gctrail(folder):
    """Copies gctrail and its adapters into the folder, and returns the copied program."""
    adapters = Path(folder).resolve() / os.path.relpath(ADAPTERS, GCTRAIL.parent)
    shutil.copytree(ADAPTERS, adapters, symlinks=True)
    return Path(shutil.copy(GCTRAIL, folder)).resolve()


def record_from_plain_folder(*command):
    """Records with a copy of gctrail whose path has no space.

    The build folder's path may have one, and the stubs are then preloaded in another way."""
    return subprocess.run([copy_gctrail("tools"), "record", "--", *command], capture_output=True)


def assert_counts_collections(extra=0):
    assert collections() == int(Path("collections").read_text()) + extra


@pytest.mark.parametrize("options", SETTINGS)
def test_threads_parallel_marking_and_fork(options, monkeypatch):
    monkeypatch.setenv("GC_MARKERS", "3")
    monkeypatch.setenv("FORK", "1")
    done = assert_unchanged(options, [HABITS, "threads"])
    assert b"markers 2" in done.stdout and b"child" in done.stdout
    assert_counts_collections(extra="heap" in options)
    # The child that never calls libgc leaves no trace.
    (child,) = set(traces()) - {"trace.gct"}
    assert collections(child) > 0
    if "objects" in options:
        for trace, kept, churned in ("trace.gct", 4, 61), (child, 1, 5):
            (row,) = query("allocs", trace, "--by", "site")["rows"]
            assert (
                row["site"].startswith("grow at habits.c")
                and row["count"] == kept * 1023 + churned * 511
            )
    if "heap" in options:
        assert all(query("heap", trace)["summary"]["complete"] for trace in traces())


@pytest.mark.parametrize("options", ["--level gc", "--stacks all --heap=major"])
@pytest.mark.parametrize("habit", ["callbacks", "abandon", "incremental"])
def test_collections_are_counted_as_libgc_does(habit, options):
    done = assert_unchanged(options, [HABITS, habit])
    expected = {"callbacks": b"1 1 1 1, and kept 1", "abandon": b"finished 0"}
    assert expected.get(habit, b"incremental 1") in done.stdout
    assert_counts_collections(extra="heap" in options)
    kinds = Counter(event["event"] for event in events("mark_start", "mark_end", "collection_end"))
    assert kinds["mark_start"] == kinds["mark_end"] >= kinds["collection_end"] == collections()
    if "heap" in options:
        assert query("why", "trace.gct", "grow", status=None)["summary"]["complete"]


def test_a_collection_has_its_phases_threads_and_size():
    record("--level gc", HABITS, "callbacks", status=3)
    optional = {"native_module", "native_frame", "stack_frame", "slowest_thread"}
    told = [event["event"] for event in events() if event["event"] not in optional]
    at = told.index("thread_suspend") - 1
    assert told[at : at + 14] == [
        *("world_stopping", "thread_suspend", "world_stopped", "collection_begin"),
        *("mark_start", "mark_end", "world_restarting", "thread_restart", "world_restarted"),
        *("pause_cause", "reclaim_start", "reclaim_end", "pause_sizes", "collection_end"),
    ]
    assert max(event["size"] for event in events("heap_size")) > 1 << 20
    assert {row["work"] for row in query("pauses", "trace.gct")["rows"]} == {"major"}


def test_threads_have_their_names():
    record("--level objects", HABITS, "threads", status=3)
    rows = query("allocs", "trace.gct", "--by", "thread")["rows"]
    assert sorted(row["thread_name"] for row in rows) == ["churner"] * 3 + ["habits"]


def test_the_snapshot_at_exit_runs_no_finalizer():
    assert b"finalized" not in assert_unchanged("--heap=exit", [HABITS, "finalizers"]).stdout
    assert query("heap", "trace.gct")["summary"]["shots"] == 1


def test_no_snapshot_is_forced_on_a_program_that_does_not_collect(monkeypatch):
    monkeypatch.setenv("GC_DONT_GC", "1")
    assert b"switched collections off" in record("--heap=exit", HABITS, status=3).stderr


def test_descriptors_and_errno_are_left_alone(monkeypatch):
    monkeypatch.setenv("CHECK_ERRNO", "1")
    done = assert_unchanged("--level objects --stacks all --heap=major", [HABITS, "descriptors"])
    assert b"its size 0" in done.stdout


def test_a_killed_program_has_its_names():
    record("--level objects", HABITS, "crash", status=-signal.SIGKILL)
    (row,) = query("allocs", "trace.gct")["rows"]
    assert row["type"].startswith("grow at habits.c") and row["count"] == 2 * 1023 + 11 * 511


def test_children_of_a_script_are_followed():
    done = record_from_plain_folder("sh", "-c", '"$0"; ls; LD_LIBRARY_PATH= "$0"', HABITS)
    assert done.returncode == 3 and len(traces()) == 2


@pytest.mark.parametrize(
    "command",
    [["sh", "-c", "ls /; echo 1 >&2; exit 9"], [PROGRAMS / "host", PROGRAMS / "namesake.so"]],
)
def test_a_process_without_libgc_is_left_alone(command):
    plain = subprocess.run(command, capture_output=True)
    done = record("--level objects --heap=major --cpu", *command, status=plain.returncode)
    assert done.stdout.split()[0] == plain.stdout.split()[0]
    assert done.stderr.startswith(plain.stderr + b"gctrail: nothing was recorded")
    assert traces() == []


@not_sanitized
def test_a_process_without_libgc_loads_only_the_stubs():
    def libraries(text):
        return {line.split(maxsplit=5)[5] for line in text.decode().splitlines() if ".so" in line}

    command = "cat", "/proc/self/maps"
    added = libraries(record("", *command).stdout) - libraries(subprocess.check_output(command))
    assert added == {str(ADAPTERS / "libgctrail-boehm.so")}


@not_sanitized
def test_a_program_with_asan_still_starts():
    source = b"int main(void) { return 7; }"
    subprocess.run(["cc", "-fsanitize=address", "-xc", "-", "-o", "app"], input=source, check=True)
    assert record("", "./app", status=7).stderr.count(b"\n") == 1


@not_sanitized
def test_the_users_preloads_come_first(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", "libm.so.6")
    listed = record_from_plain_folder("sh", "-c", "echo $LD_PRELOAD").stdout.decode()
    users, ours = listed.strip().split(":")
    assert users == "libm.so.6"
    assert Path(ours).resolve() == Path("tools/lib/gctrail/libgctrail-boehm.so").resolve()


def test_it_works_from_a_folder_with_a_space():
    done = subprocess.run([copy_gctrail("é tools"), "record", HABITS], capture_output=True)
    assert (done.returncode, done.stderr) == (3, b"")
    assert_counts_collections()
