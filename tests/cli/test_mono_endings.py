"""Tests the last snapshot or collection of a real Mono program, and its `teardown` event."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from harness import GCTRAIL, gctrail, query
from mono import needs_mono, record
from recorded import events

pytestmark = needs_mono

ITEMS = 4000
BUFFER_SIZE = 2032  # of the array that each item holds, with its header
SUSPEND_MODES = ["hybrid", "coop", "preemptive"]


def history():
    """Returns a letter for each major collection, snapshot and teardown."""
    letters = {"collection_begin": "M", "snapshot_end": "S", "teardown": "T"}
    return "".join(letters[row["event"]] for row in events(*letters) if row.get("generation", 1))


def items_in_last_snapshot():
    done = gctrail("heap", "trace.gct", "--shot", history().count("S") - 1, "--format=json")
    assert b"not consistent" not in done.stderr
    answer = json.loads(done.stdout)
    assert answer["summary"]["complete"]
    return sum(row["count"] for row in answer["rows"] if row["type"] == "Item")


def fate_of(sample, check):
    if sample["died"]:
        return "died"
    return "alive" if sample["born"] < check["proven"] else "unproven"


def fates_of_buffers_at_first_full_check():
    """Returns what became of the sampled buffers. Their number is random, but their fate is not."""
    buffers = {}
    for row in events("followed_sample", "sample_check"):
        if row["event"] == "followed_sample":
            if row["size"] == BUFFER_SIZE:
                buffers[row["sample"]] = row
        elif row["proven"]:
            return {fate_of(buffer, row) for buffer in buffers.values()}
    return None


def unrecorded(program, words):
    done = subprocess.run(["mono", program, *words.split()], capture_output=True, timeout=100)
    return done.returncode, done.stdout, done.stderr


def record_as_unrecorded(options, program, words):
    status, output, errors = unrecorded(program, words)
    done = record(options, program, *words.split(), status=status)
    assert (done.stdout, re.sub(rb"(?m)^gctrail: .*\n", b"", done.stderr)) == (output, errors)


# The final M is the collection with which Mono shuts down.
@pytest.mark.parametrize(
    "words, expected",
    [
        ("return", "TMSM"),
        ("local", "TMSM"),
        ("recurse", "TMSM"),
        ("background", "TMSM"),
        ("return handlers finalizers", "TMSM"),
        ("return waits finalizers", "TMSM"),
        ("foreground", "MTMSM"),
        ("foreground handlers", "MTMSM"),
        ("abort", "MTMSM"),
        ("exit", "MSTM"),
        ("exit handlers finalizers", "MSTM"),
        ("foreground-exit", "MSTM"),
        ("throw finalizers", "MST"),
        ("throw-thread", "MST"),
        ("throw-pool", "MST"),
        ("throw-finalizer", "MMST"),
        ("throw-and-exit", "MSTM"),
        ("throw-finally", "TMS"),
        ("throw-task", "TMS"),
    ],
)
def test_one_last_snapshot_has_the_data(exe, monkeypatch, words, expected):
    # A minor collection while Mono prints an exception would outdate the frames that were saved.
    monkeypatch.setenv("MONO_GC_PARAMS", "nursery-size=32m")
    record_as_unrecorded("--heap=100s", exe("last-look"), words)
    assert (history(), items_in_last_snapshot()) == (expected, ITEMS)


@pytest.mark.parametrize(
    "schedule, expected", [("major", "MSTMSM"), ("100s", "MTMSM"), ("request", "MTM")]
)
def test_every_schedule_but_request_has_a_last_snapshot(exe, schedule, expected):
    record(f"--heap={schedule}", exe("last-look"), "foreground")
    assert history() == expected


@pytest.mark.parametrize(
    "words, status, expected",
    [("receiver", 0, "TMSM"), ("worker", 0, "TMSM"), ("receiver-exit", 7, "MSTM")],
)
def test_only_the_schedule_exit_leaves_out_what_ended_frames_held(exe, words, status, expected):
    record("--heap=100s", exe("last-look"), words, status=status)
    assert (history(), items_in_last_snapshot()) == (expected, ITEMS)
    assert "stack" in str(query("why", "trace.gct", "Item")["rows"][0])
    record("--heap=exit", exe("last-look"), words, status=status)
    assert (history(), items_in_last_snapshot()) == ("TMSM", 0)


@pytest.mark.parametrize(
    "words, expected",
    [
        ("local", "TMM"),
        ("local items=1000", "TMM"),
        ("receiver", "TMM"),
        ("background", "TMM"),
        ("return handlers finalizers", "TMM"),
        ("worker", "TM"),
        ("exit", "MT"),
        ("receiver-exit", "MT"),
        ("throw-thread finalizers", "MT"),
    ],
)
def test_without_snapshots_a_last_collection_proves_what_is_alive(exe, words, expected):
    record_as_unrecorded("", exe("last-look"), words)
    # A minor collection while Mono prints an exception outdates the frames that were saved.
    assert history() == expected or ("throw" in words and history() == "TM")
    assert fates_of_buffers_at_first_full_check() == {"alive"}


@pytest.mark.parametrize(
    "options, words, expected",
    [
        ("", "local items=10", "TM"),
        ("", "throw items=10", "T"),
        ("", "abort", "MTM"),
        ("--level=gc", "local", "TM"),
        ("--level=gc", "exit", "TM"),
        ("--level=gc", "throw", "T"),
    ],
)
def test_no_collection_is_added_that_would_decide_nothing(exe, options, words, expected):
    record(options, exe("last-look"), *words.split(), status=None)
    assert history() == expected


def test_a_large_heap_is_not_collected(exe, monkeypatch):
    monkeypatch.setenv("MONO_GC_PARAMS", "nursery-size=128m")
    record("", exe("last-look"), "throw", status=1)
    assert history() == "T"


@pytest.mark.parametrize("words", ["return", "recurse", "foreground"])
@pytest.mark.parametrize("mode", ["interpreted", "precompiled"])
def test_main_need_not_be_compiled_just_in_time(exe, mode, words):
    program = shutil.copy(exe("last-look"), ".")
    if mode == "precompiled":
        subprocess.run(["mono", "--aot", program], check=True, capture_output=True)
    record("--heap=exit", *(["--interpreter"] if mode == "interpreted" else []), program, words)
    assert history() == ("MTMSM" if words == "foreground" else "TMSM")
    assert items_in_last_snapshot() == ITEMS


def test_threads_that_fail_together_wait_for_the_snapshot(exe):
    record("--heap=exit", exe("last-look"), "throw-together", "items=20000", status=1)
    assert (history().count("S"), items_in_last_snapshot()) == (1, 20000)


EMBEDDER = """
#include <mono/jit/jit.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/mono-config.h>
#include <mono/metadata/mono-gc.h>
#include <mono/metadata/profiler.h>

int main(int count, char **words)
{
    mono_config_parse(NULL);
    mono_profiler_load("gctrail");
    MonoDomain *domain = mono_jit_init(words[1]);
    mono_jit_exec(domain, mono_domain_assembly_open(domain, words[1]), count - 1, words + 1);
    mono_gc_collect(mono_gc_max_generation());
    mono_jit_cleanup(domain);
}
"""


def test_a_program_that_embeds_mono_goes_on_after_main(exe):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "mono-2"], text=True)
    command = ["cc", "-xc", "-", "-o", "host", *flags.split()]
    subprocess.run(command, input=EMBEDDER, text=True, check=True)
    gctrail("record", "--heap=exit", "--", "./host", exe("last-look"), "return")
    assert (history(), items_in_last_snapshot()) == ("MTMSM", ITEMS)


def test_main_stays_out_of_the_calls_if_the_filter_says_so(exe):
    record("--calls=M::Fill", exe("last-look"), "recurse")
    assert [row["event"] for row in events("method_enter", "method_leave")] == [
        "method_enter",
        "method_leave",
    ]


def read_all(terminal):
    output = b""
    with suppress(OSError):  # a terminal gives EIO in place of an end of file
        while more := os.read(terminal, 4096):
            output += more
    return output


def interrupt(options, program, words, how):
    """Records the program on a terminal, and ends it once it waits. Returns its exit status, and
    whether a finalizer printed anything."""
    terminal, device = pty.openpty()
    command = ["setsid", "--ctty", GCTRAIL, "record", *options, "--", "mono", program]
    settings = dict(stdin=device, stdout=device, env={**os.environ, "TERM": "xterm"})
    with subprocess.Popen(command + words.split(), **settings) as process:
        os.close(device)
        try:
            output = b""
            while b"waiting" not in output:
                output += os.read(terminal, 4096)
            if how == "Ctrl-C":
                os.write(terminal, b"\x03")
            else:
                process.send_signal(how)
            return process.wait(100), b"finalized" in output + read_all(terminal)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            os.close(terminal)


@pytest.mark.parametrize("suspend", SUSPEND_MODES)
@pytest.mark.parametrize("words, how", [("wait", "Ctrl-C"), ("spin", signal.SIGTERM)])
def test_a_signal_gives_a_last_snapshot(exe, monkeypatch, suspend, words, how):
    monkeypatch.setenv("MONO_THREADS_SUSPEND", suspend)
    ending = interrupt(["--heap=exit"], exe("last-look"), words + " finalizers", how)
    assert ending == (-signal.SIGINT if how == "Ctrl-C" else -how, False)
    assert (history(), items_in_last_snapshot()) == ("MST", ITEMS)


@pytest.mark.parametrize("words, expected", [("wait finalizers", "MT"), ("wait items=10", "T")])
def test_a_signal_without_snapshots(exe, words, expected):
    assert interrupt([], exe("last-look"), words, "Ctrl-C") == (-signal.SIGINT, False)
    assert history() == expected
    if "M" in expected:
        assert fates_of_buffers_at_first_full_check() == {"alive"}


def test_a_signal_that_the_program_survives_is_no_teardown(exe):
    assert interrupt(["--heap=exit"], exe("last-look"), "cancel", "Ctrl-C")[0] == 0
    assert re.fullmatch("M[MS]*TMSM", history())
