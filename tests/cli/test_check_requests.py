"""Tests collectors that sweep and also free on request, and the advice for faults that are typical
of small collectors."""

import pytest

from heap_answers import assert_silent, findings, life
from test_check_walks import COUNTING, MARKS, MOVING, SCANS, SWEEPING, V, assert_diagnosed, scene

FINALIZERS = MARKS + " finalizer_begin"
TRACED = "begin; mark H; mark V; done; walk H V"


@pytest.mark.parametrize(
    "begin, end", [("step_begin", "step_end"), ("world_stopped 0", "world_restarting 0")]
)
def test_a_sweep_frees_a_live_object_although_the_program_may_free_too(begin, end):
    text = f"new H V W; {begin}; {TRACED}; free W; {{?free V}}; end; {end}"
    assert_diagnosed(text, "swept-live-object", "a live object was swept", COUNTING, FINALIZERS)


@pytest.mark.parametrize(
    "text, promises",
    [
        (f"step_begin; {TRACED}; end; step_end; free V", FINALIZERS),
        (f"world_stopped 0; {TRACED}; end; world_restarting 0; free V", FINALIZERS),
        (f"step_begin; {TRACED}; run; free V", FINALIZERS),
        (f"step_begin; {TRACED}; finalizer_begin W; free V", FINALIZERS),
        (f"step_begin; {TRACED}; use V; free V", FINALIZERS),
        (f"step_begin; {TRACED}; free V", MARKS),
        (f"{TRACED}; free V", FINALIZERS),
    ],
)
def test_a_reached_object_may_be_freed_once_the_program_may_have_run(text, promises):
    assert_silent(scene("new H V W; " + text, COUNTING, promises)[0])


@pytest.mark.parametrize(
    "text, promises, suspects_sweep",
    [
        ("new H V; free V; walk H; use V", "", True),
        ("new H V; begin; end; free V; use V", "", True),
        ("new H V; free V; use V", "", False),
        ("new H V; begin; mark H; mark V; done; end; free V; use V", MARKS, False),
    ],
)
def test_a_sweep_is_suspected_if_it_looks_like_a_request(text, promises, suspects_sweep):
    row = assert_diagnosed(
        text, "freed-by-count", "on request", COUNTING, promises, rule="no-dangling"
    )
    assert ("if a sweep freed it" in row["explanation"]) == suspects_sweep


@pytest.mark.parametrize("scan", ["root 0x14", "scan H; slot H 0x14"])
def test_a_scan_finds_an_uninitialised_reference(scan):
    (row,) = findings(scene(f"new H; begin; mark H; {scan}; crash", SWEEPING, SCANS)[0])
    assert (row["rule"], row["diagnosis"]) == ("no-dangling", "not-an-object")
    assert ("this root" in row["explanation"]) == scan.startswith("root")


@pytest.mark.parametrize("arrival", ["new {}", "move W {}"])
@pytest.mark.parametrize("offset", [0, 16])
def test_an_overlap_with_only_the_tail_points_to_the_size(arrival, offset):
    text = arrival.format(V + offset)
    (row,) = findings(scene(f"new H W; move H V; {text}", MOVING)[0])
    assert (row["rule"], int(row["address"], 16)) == ("no-overlap", V)
    assert ("its first 16 bytes were spared" in row["explanation"]) == (offset > 0)
    if offset:
        assert_silent(scene(f"new H W; copy H H 0 16; move H V; {text}", MOVING)[0])


@pytest.mark.parametrize("sweep", ["walk H V; free V", "free V; walk H V"])
@pytest.mark.parametrize("is_lost", [True, False])
def test_life_takes_the_lost_object_wherever_the_walk_is(sweep, is_lost):
    sweep = sweep if is_lost else sweep.replace("H V", "H")
    text = f"new H; ?new V; begin; root H; mark H; scan H; done; {sweep}; end; ?new V; crash"
    trace, births = scene(text, SWEEPING, SCANS)
    assert life(trace, V)["rows"][0]["entry"] == births[0 if is_lost else 1]
