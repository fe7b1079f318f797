"""Tests the diagnosis for collectors that leave work to later passes.

Such a collector marks a snapshot in steps, and then clears weak references, sweeps and compacts,
each in a pass of its own. Minor collections may come in between."""

import pytest

from heap_answers import ask, findings, life
from test_check_colours import NESTED_SNAPSHOT
from test_check_walks import DIJKSTRA, MARKS, MOVING, NURSERY, STORES, SWEEPING, YUASA, V, Y
from test_check_walks import assert_diagnosed, faulty, scene

TRACED = "new H V; begin; root H; mark H; scan H; slot H V; mark V; done; end;"
# A walk that finds V in a weak slot of H.
WEAKLY = "walk_begin; walk_reference 0 R H 0; ?walk_reference H H+16 V 1; walk_end 1;"
UNCITED = WEAKLY.replace("?", "")
MARKING = "step_begin; begin; root H; mark H; scan H; slot H 0; run;"


@pytest.mark.parametrize("promises", [MARKS, STORES])
@pytest.mark.parametrize("path", ["H V", "V"])
def test_a_compaction_between_collections_misses_a_reference(promises, path):
    text = f"{TRACED} ?move V V2; [walk {path}2] {{walk {path}}}"
    row = assert_diagnosed(text, "slot-not-updated", "a compaction did not", MOVING, promises)
    assert "barrier" not in row["explanation"]


def test_a_move_during_tracing_is_no_compaction():
    text = TRACED + "begin; mark H; ?move V V2; done; [walk H V2] {walk H V}"
    assert_diagnosed(text, "missed-field", "did not update", MOVING, MARKS)


def test_a_minor_that_slides_still_depends_on_the_barrier():
    text = "nursery; new H Y+32; begin; mark Y+32; done; ?move Y+32 Y; [walk H Y] {walk H Y+32}"
    assert_diagnosed(text, "missed-old-slot", "barrier", NURSERY, MARKS, address=Y + 32)


@pytest.mark.parametrize("minor", ["", "begin; done; end;"])
def test_a_lazy_sweep_belongs_to_the_collection_of_its_generation(minor):
    text = (
        "nursery; new H; begin 1; mark H; new Y; begin; ?move Y V; done; end; done 1;"
        f"{minor} walk H V; {{free V}}"
    )
    assert_diagnosed(text, "born-unmarked", "the marking of major 0", NESTED_SNAPSHOT, MARKS)


@pytest.mark.parametrize(
    "store, promises, rule",
    [("", MARKS, "reachable-alive"), ("put H V;", STORES, "barrier-honoured")],
)
def test_a_weak_reference_is_read_without_marking(store, promises, rule):
    text = f"new H V; {WEAKLY} {MARKING} [mark V;] {store} run; done; walk H V"
    assert_diagnosed(text, "not-revived", "read without a barrier", YUASA, promises, rule=rule)


@pytest.mark.parametrize(
    "before, design",
    [
        (UNCITED + "new W;", YUASA),
        (UNCITED.replace("walk_end", "walk_reference 0 R+8 V 0; walk_end"), YUASA),
        ("weak V;", YUASA),
        (UNCITED, DIJKSTRA),
    ],
    ids=["the program ran first", "also strong", "holder not walked", "no snapshot"],
)
def test_a_weak_read_is_blamed_only_if_the_walk_proves_it(before, design):
    (row,) = findings(scene(f"new H V; {before} {MARKING} done; walk H V", design, MARKS)[0])
    assert row["diagnosis"] == "missed-during-marking"


def test_a_stored_value_without_a_weak_read_keeps_all_its_suspects():
    (row,) = findings(scene(f"new H V; {MARKING} put H V; run; done", YUASA, STORES)[0])
    assert (row["rule"], row["diagnosis"]) == ("barrier-honoured", None)
    assert "or a weak reference to it was read" in row["explanation"]


def test_an_object_is_queued_for_its_finalizer_and_not_marked():
    text = "new V; begin; ?finalizer_queue V; [mark V;] done; walk V"
    assert_diagnosed(text, "not-revived", "not kept for its finalizer", SWEEPING, STORES)


@pytest.mark.parametrize("key", ["walk_reference H H+16 W 1;", ""])
def test_a_holder_with_weak_slots_may_be_an_ephemeron(key):
    text = (
        "new H W V; begin; root H; ?mark H; mark W; [mark V;] done;"
        f"walk_begin; walk_reference 0 R H 0; {key} walk_reference H H+8 V 0; walk_end 1"
    )
    row = assert_diagnosed(text, "unscanned-holder", "", SWEEPING, STORES)
    assert ("ephemeron" in row["explanation"]) == bool(key)


def test_a_walk_may_leave_out_a_weak_reference_that_is_yet_to_be_cleared():
    text = f"new H V; {UNCITED} {MARKING} ?done; walk H; run; [walk H] {{{UNCITED}}}"
    row = assert_diagnosed(text, "stale-weak-reference", "was not cleared", YUASA, MARKS)
    assert "later step" not in row["explanation"]


@pytest.mark.parametrize(
    "design, free, is_advised",
    [(YUASA, "", True), (YUASA, "free V;", False), (SWEEPING, "", False)],
)
def test_only_a_collector_that_works_in_steps_may_clear_later(design, free, is_advised):
    text = f"new H V; begin; mark H; done; {free} {UNCITED}"
    (row,) = findings(scene(faulty(text), design, MARKS)[0])
    assert ("leave it out of the walk" in row["explanation"]) == is_advised


def test_life_prefers_the_first_dangling_reference_to_garbage_that_the_walk_read_later():
    trace, cited = scene(
        "new H V-16; free V-16; ?new V; move V V2; walk_begin; walk_reference 0 R H 0;"
        "walk_reference H H+8 V 0; walk_reference W W+8 V-16 0; crash",
        MOVING,
    )
    assert life(trace, V)["summary"]["born"] == cited[0]


@pytest.mark.parametrize("offset", [24, 56], ids=["inside it", "above it"])
def test_a_holder_of_unknown_size_slides_over_memory_that_another_object_has_left(offset):
    collect = "begin; mark {}; mark {}; mark {}; done; end;".format
    text = (
        "alloc H2 0x900 64; ?new W V H+16;"
        + collect("H2", "V", "H+16")
        + f"move H+16 H-64; move H2 H; dislink_add H+{offset} V 0;"
        + collect("H", "V", "H-64")
        + f"move H H-256; move V V2; dislink_update H-256+{offset} V2 0; new W;"
        + collect("H-256", "V2", "H-64") * 2
    )
    trace, cited = scene(text, MOVING, MARKS + " dislink_add dislink_update dislink_remove")
    assert ask("check", trace, "--since", cited[0])["rows"] == []
