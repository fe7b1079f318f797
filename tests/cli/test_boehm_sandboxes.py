"""Tests Boehm programs that drop privileges or restrict their system calls while recorded."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from boehm import assert_unchanged, needs_boehm, record
from boehm_programs import build_with_libgc
from harness import GCTRAIL, gctrail, not_sanitized, query, traces

pytestmark = [*needs_boehm, not_sanitized]
as_root = pytest.mark.only_when(os.geteuid() == 0, reason="only root has privileges to drop")
SETTINGS = ["", "--level objects --heap=major --cpu", "--heap=request", "--heap=exit"]


def program(steps):
    return [build_with_libgc("sandboxed.c"), *steps.split()]


def only_message(options, steps):
    done = record(options, *program(steps))
    assert done.stdout == b"finished\n"
    (message,) = done.stderr.decode().splitlines()
    return message


@as_root
@pytest.mark.parametrize("steps", ["capabilities", "close setuid", "close chroot setuid"])
@pytest.mark.parametrize("options", ["--level objects", "--level objects --heap=request"])
def test_the_recording_outlasts_the_privileges(options, steps):
    assert_unchanged(options, program(steps))
    summary = query("allocs", "trace.gct")["summary"]
    assert summary["count"] == 40000 and summary["closed"]


@pytest.mark.parametrize("steps", ["no-files", pytest.param("setuid close", marks=as_root)])
def test_a_trace_that_can_no_longer_be_written_says_so_and_fails_the_gate(steps):
    record("", *program(""))
    shutil.copy("trace.gct", "before.gct")
    assert "recording stopped: cannot write" in only_message("", steps)
    assert query("info", "trace.gct")["summary"]["ending"] == "failed"
    gctrail("diff", "before.gct", "trace.gct", "--fail-above", "5%", status=2)


@pytest.mark.parametrize("way", ["seccomp", "prctl"])
@pytest.mark.parametrize("options", SETTINGS)
def test_the_recording_ends_before_a_filter_is_installed(options, way):
    assert "recording stopped: the process restricts its system calls" in only_message(options, way)
    assert query("info", "trace.gct")["summary"]["ending"] == "failed"
    assert query("pauses", "trace.gct")["summary"]["collections"] >= 1


@pytest.mark.parametrize("options", SETTINGS)
def test_a_filtered_worker_starts_no_recording(options):
    assert "not recording a child process" in only_message(options, "fork seccomp")
    assert traces() == ["trace.gct"]


def test_a_filter_from_before_the_first_allocation_prevents_the_recording():
    assert "seccomp before it uses libgc" in only_message("", "early")
    assert traces() == []


@pytest.mark.parametrize("steps", ["busy-setuid", "interrupted-unshare"])
def test_replacing_our_thread_hangs_nobody(steps):
    assert_unchanged("--heap=major", program(steps))
    assert query("info", "trace.gct")["summary"]["ending"] == "closed"


ON_OVERLAY = """
    mkdir lower upper merged && mount -t tmpfs tmpfs upper && mkdir upper/files upper/work &&
    mount -t overlay -o lowerdir=lower,upperdir=upper/files,workdir=upper/work overlay merged ||
        exit 9
    "$0" record --level objects -o merged/trace.gct -- "$@" && cp merged/trace.gct .
"""


@pytest.mark.extended
@as_root
@pytest.mark.parametrize("steps", ["wait", "close wait"])
def test_a_trace_in_a_containers_file_system_is_left_alone_while_it_is_recorded(steps):
    command = ["unshare", "--mount", "sh", "-c", ON_OVERLAY, GCTRAIL, *program(steps)]
    done = subprocess.run(command, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
    summary = query("allocs", "trace.gct")["summary"]
    assert summary["count"] == 40000 and summary["closed"]


def test_a_users_copy_is_not_taken_for_a_trace_of_the_run():
    script = '"$0"; cp trace.gct trace.2026-12-31.gct; cp trace.gct copy; sleep 0.1'
    done = record("--limit 128K", "sh", "-c", script, *program(""))
    assert done.stderr == b""
    assert Path("trace.2026-12-31.gct").read_bytes() == Path("copy").read_bytes()


def test_a_probe_for_seccomp_ends_nothing():
    assert_unchanged("", program("probe"))


def test_no_message_goes_into_a_file_that_took_the_number_of_standard_error():
    assert "seccomp" in only_message("", "reuse-stderr seccomp")
    assert Path("data").read_bytes() == b""


def test_a_daemon_is_named_and_its_parent_is_no_crash():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    for _ in range(10):
        with subprocess.Popen([GCTRAIL, "record", "--", *program("daemon")], **pipes) as recorder:
            (message,) = recorder.stderr.read().decode().splitlines()
            recorder.stdin.close()
            assert recorder.stdout.read() == b"finished\n"
        trace = re.fullmatch(r".*still running in the background.* will be (.*)", message)[1]
        assert query("info", trace)["summary"]["ending"] == "closed"
    assert not [name for name in traces() if "crash" in name]
