"""Tests a libgc program under `--cpu`, whose marker thread blocks the sampler's signal."""

import pytest

from boehm import assert_unchanged, needs_boehm, record
from boehm_programs import build_with_libgc
from harness import gctrail, not_sanitized, query

pytestmark = needs_boehm

MS = 1_000_000


@pytest.fixture
def trace(boehm_environment, monkeypatch):
    monkeypatch.setenv("GC_MARKERS", "2")
    record("--heap=exit --level objects --stacks all --cpu", build_with_libgc("busy_markers.c"))
    return "trace.gct"


def test_a_marker_is_reported_with_its_time_and_costs_no_allocation_its_stack(trace):
    for command in "cpu", "report", "info":
        summary = query(command, trace)["summary"]
        (marker,) = [row for row in summary["unsampled"] if row["thread_name"] == "libgc marker"]
        assert marker["reason"] == "signal blocked" and marker["cpu_ns"] >= 100 * MS
        assert summary["lost"] == 0
    folded = gctrail("export", trace, "--to=folded", "--profile=heap-sites").stdout.decode()
    stacks = [[frame.split()[0] for frame in line.split(";")] for line in folded.splitlines()]
    assert ["main", "leak", "leak"] in [stack[-3:] for stack in stacks]


def test_the_names_that_record_appends_lie_at_the_end_of_the_run(trace):
    whole = query("pauses", trace)
    *earlier, last = whole["rows"]
    assert 0 < last["snapshot_ns"] < last["duration_ns"]
    assert not any(row["snapshot_ns"] for row in earlier)
    for kind in "native_symbol", "method_name", "variable_name":
        entry = query("grep", trace, "--event", kind)["rows"][-1]["entry"]
        assert query("pauses", trace, "--until", entry) == whole
        assert query("pauses", trace, "--since", entry)["summary"]["span_ns"] == 0


@not_sanitized  # With ASan's calloc, the adapter learns of the exit after the program's handler.
def test_no_sample_is_written_to_a_signal_stack_that_the_program_frees_at_exit(boehm_environment):
    assert_unchanged("--cpu=1000", [build_with_libgc("freed_signal_stack.c")])
