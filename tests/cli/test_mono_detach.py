"""Tests the Mono module in a forked child, and after the recording has ended early."""

import resource
from pathlib import Path

import pytest

from harness import not_sanitized, query
from mono import needs_mono, record

pytestmark = needs_mono

CHILDREN = 40
FILE_BYTES = 3 << 20


# A sanitizer's own locks can be held at a fork.
@not_sanitized
@pytest.mark.parametrize("how, traces", [("fork", 1 + CHILDREN), ("clone", 1)])
def test_children_do_not_wait_for_a_thread_of_the_parent(exe, how, traces):
    assert int(record("--level objects", exe("forking"), how).stdout) == CHILDREN
    children = list(Path().glob("trace.*.gct"))
    assert 1 + len(children) == traces
    for child in children[:5]:
        sites = query("report", child)["summary"]["handle_sites"]
        assert {row["site"] for row in sites} == {"Forking:UseHandle ()"}


@not_sanitized
def test_no_stacks_are_taken_once_the_recording_has_stopped(exe):
    def with_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_BYTES, FILE_BYTES))

    program = exe("growing"), "stacks", 12000
    without_stacks_kib = int(record("--level gc", *program).stdout)
    options = "--level objects --stacks all --calls --heap=major --cpu"
    done = record(options, *program, preexec_fn=with_small_files)
    assert done.stderr.count(b"gctrail: recording stopped") == 1
    # A full table of stacks would take 12 MiB, and half as much again while it grew.
    assert int(done.stdout) < without_stacks_kib + (14 << 10)
