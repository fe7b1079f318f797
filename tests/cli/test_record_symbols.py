"""Tests the names that `record` gives native code once the program has ended."""

import os
import resource
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import BUILD, GCTRAIL, SANITIZERS, gctrail, not_sanitized, query
from recorded import Names, events

NATIVE = BUILD / "tests" / "native"
HOST = NATIVE / "native-host"
OWN = "unsigned long shapes::spin<unsigned long>(unsigned long)"

pytestmark = pytest.mark.skipif("thread" in SANITIZERS, reason="TSan delivers signals elsewhere")


@pytest.fixture(autouse=True)
def plugins(in_scratch_folder, monkeypatch):
    for plugin in NATIVE.glob("*.so"):
        shutil.copy(plugin, ".")
    # The leak checker cannot follow a fork from a process with threads.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


def record(*steps, options="", **run_options):
    return gctrail("record", "--cpu=1000", *options.split(), "--", HOST, *steps, **run_options)


def record_script(script, **run_options):
    return gctrail("record", "--cpu=1000", "sh", "-c", script, HOST, **run_options)


def stretches(trace="trace.gct"):
    """Returns, for each stretch of work, how often each name was sampled."""
    names = Names(trace)
    found = []
    for event in events("sync_point", "cpu_sample", trace=trace):
        if event["event"] == "sync_point":
            found.append(Counter())
        elif found:
            found[-1][names.running(event)] += 1
    return found


def busiest(trace="trace.gct"):
    return [counts.most_common(1)[0][0] for counts in stretches(trace)]


def leftovers():
    return list(Path().glob(".gctrail-*"))


def test_functions_are_named_and_stay_so_without_their_files():
    assert record("own", "./red.so").stderr == b""
    os.remove("red.so")
    assert busiest() == [OWN, "spin_red"]
    assert query("info", "trace.gct")["summary"]["closed"] and not leftovers()
    assert Path("trace.gct").stat().st_mode & 0o777 == 0o600


def test_plugins_at_one_address_keep_their_own_names():
    subprocess.run(["strip", "-o", "bare.so", "tan.so"], check=True)
    record("./red.so", "./tan.so", "./bare.so", "./wan.so", "./red.so")
    places = {row["addr"] for row in events("native_module") if str(Path.cwd()) in row["path"]}
    assert len(places) == 1
    expected = ["spin_red", "spin_tan", "[bare.so]", "spin_wan", "spin_red"]
    assert busiest() == expected
    for counts, name in zip(stretches(), expected):
        assert set(counts) & set(expected) == {name}


@pytest.mark.parametrize(
    "change",
    ["cp tan.so red.so", "rm red.so", "rm red.so; mkfifo red.so", "truncate -s 999 red.so"],
)
def test_a_file_that_has_changed_gives_no_names(change):
    said = record_script(f'"$0" own ./red.so; {change}').stderr
    # The truncated file still has its build id, so `record` has nothing to report about it.
    assert said.count(b"\n") == said.count(b"red.so ") == ("truncate" not in change)
    assert busiest() == [OWN, None]
    assert Path.cwd() / "red.so" in [Path(row["path"]) for row in events("native_module")]


@pytest.mark.parametrize("ending", ["", "kill"])
@pytest.mark.parametrize("limit", ["0", "128K"])
def test_nothing_else_changes(ending, limit, monkeypatch):
    monkeypatch.setenv("GCTRAIL", f"limit={limit}")
    flood = "flood" if limit != "0" else ""
    record_script(f'"$0" {flood} ./red.so {ending}; cp trace.gct before')
    before, after = events(trace="before"), events()
    assert after[: len(before)] == before
    added = after[len(before) :]
    # Whether a sample falls in inlined code is up to chance.
    assert {row["event"] for row in added} - {"inlined_in"} == {
        "native_symbol",
        "sampled_address",
        "method_name",
        "source_line",
    }
    assert added[0]["entry"] == before[-1]["entry"] + 1
    assert busiest() == ["spin_red"]
    old, new = (query("info", trace)["summary"] for trace in ("before", "trace.gct"))
    assert new["ending"] == ("killed" if ending else "closed")
    changed = {key for key in old if old[key] != new[key]}
    assert changed <= {"events", "file_bytes", "block_bytes", "kinds", "threads"}


def test_record_still_dies_as_the_program_did():
    record("own", "kill", status=-signal.SIGKILL)
    assert busiest() == [OWN]


def test_a_forked_childs_trace_is_named_too():
    record("./red.so", "fork", "./tan.so", "own")
    (childs,) = Path().glob("trace.*.gct")
    assert (busiest(), busiest(childs)) == (["spin_red"], ["spin_tan", OWN])


def test_a_trace_that_is_still_being_recorded_is_left_alone():
    command = [GCTRAIL, "record", "--cpu=1000", HOST, "linger", "own"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as recording:
        assert recording.wait() == 0
        said = recording.communicate()[1]
    (childs,) = Path().glob("trace.*.gct")
    assert f"{childs} has no names for native code: its process is still running".encode() in said
    assert query("info", childs)["summary"]["closed"] and busiest(childs) == [None]


def test_without_room_for_the_copy_the_trace_stays_as_it_is():
    done = record_script(
        'ulimit -S -f unlimited; "$0" own; cp trace.gct before; exit 5',
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, -1)),
        status=5,
    )
    assert done.stderr.endswith(b"trace.gct has no names for native code: File too large\n")
    assert Path("trace.gct").read_bytes() == Path("before").read_bytes() and not leftovers()


def test_a_damaged_trace_stays_as_it_is():
    done = record_script('"$0" own; echo more >> trace.gct; cp trace.gct before')
    assert b"it is damaged" in done.stderr
    assert Path("trace.gct").read_bytes() == Path("before").read_bytes() and not leftovers()


# This is preloaded into `record`. It lists the files that are read for their names, and can crash
# as the first copy of a trace is completed.
SPY = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

void *dwfl_report_elf(void *session, char *name, char *path, int fd, long long base, int flag)
{
    dprintf(STDOUT_FILENO, "read %s\n", path);
    __typeof__(dwfl_report_elf) *real = dlsym(RTLD_NEXT, "dwfl_report_elf");
    return real(session, name, path, fd, base, flag);
}

int fdatasync(int fd)
{
    return unlink("crash") == 0 ? raise(SIGKILL) : 0;
}
"""


def record_three_runs_with_spy(monkeypatch):
    """Returns the result, and the busiest function of each trace once the plugins are gone."""
    command = ["cc", "-xc", "-", "-shared", "-fPIC", "-o", "spy.so"]
    subprocess.run(command, input=SPY, text=True, check=True)
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", str(Path("spy.so").resolve()))
        done = record_script('"$0" ./red.so; "$0" ./red.so; "$0" ./red.so')
    Path("red.so").unlink()
    return done, [busiest(trace)[0] for trace in Path().glob("trace*.gct")]


@not_sanitized
def test_a_file_is_read_once_for_all_the_traces(monkeypatch):
    done, functions = record_three_runs_with_spy(monkeypatch)
    assert functions == ["spin_red"] * 3
    assert done.stdout.count(b"/red.so\n") == 1


@not_sanitized
def test_a_crash_while_naming_one_trace_spares_the_others(monkeypatch):
    Path("crash").touch()
    done, functions = record_three_runs_with_spy(monkeypatch)
    assert functions.count("spin_red") == 2
    assert done.stderr.count(b"has no names for native code") == 1
    assert leftovers() == []
