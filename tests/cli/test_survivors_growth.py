"""Tests that the survivors and the explanations of pauses take time in proportion to the trace.

As in test_growth.py, a limit on CPU time tells linear work from quadratic work."""

import json

import pytest

from harness import gctrail, not_sanitized, query
from test_check_growth import LARGE, SWEEPS, limit_time, record

pytestmark = not_sanitized

COUNT = 150_000
SAMPLES = """{alloc_sample A TYPE 32 65536 0; sample_birth i 32 65536 65536;
    followed_sample i+1 TYPE 32 65536 0 i 0 0}
    sample_check 1 N 0 N N; {sample_check i+2 N 0 N 0}"""
SAME_OBJECTS = {
    "steps": LARGE["full collections beside immortal objects"],
    "samples": (SWEEPS, "", SAMPLES),
}


@pytest.mark.parametrize("source", SAME_OBJECTS)
def test_countless_collections_of_the_same_objects(source):
    trace = record(*SAME_OBJECTS[source], COUNT)
    done = gctrail("survivors", trace, "--format", "json", preexec_fn=limit_time)
    summary = json.loads(done.stdout)["summary"]
    assert summary["survived_bytes"] == summary["unproven_bytes"] == summary["allocated_bytes"]
    assert summary["live_bytes"] is None
    assert b"too many collections" in done.stderr


def test_many_snapshots_in_one_pause():
    snapshots = "{mark_start 0; snapshot_begin; snapshot_end; mark_end 0}"
    trace = record(SWEEPS, "", f"world_stopping 0; {snapshots} world_restarted 0", COUNT)
    assert len(query("pauses", trace, preexec_fn=limit_time)["rows"]) == 1
