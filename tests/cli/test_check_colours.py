"""Tests `check` on collectors in which an object's colour and its age can differ.

Such a collector may spare a new object without making it old, mark objects between collections,
wipe its marks when it changes modes, or promote objects while it is marking."""

import pytest

from heap_answers import assert_silent, findings
from test_check_model import scene as threaded_scene
from test_check_walks import BLACK_BIRTHS, DIJKSTRA, MARKS, STORES, V
from test_check_walks import assert_diagnosed, faulty, healthy, scene

# The fields of `collector_design`.
STICKY_INCREMENTAL = (0, 2, 1, 3, 1, 0)
NESTED_SNAPSHOT = (1, 1, 1, 5, 0, 0)

SPARED = "begin 1; ?new V; done 1; end 1;"
EARLY = "begin 1; done 1; end 1; new V; ?mark V;"
BOTH_OLD = "new H V; begin 1; mark H; ?mark V; done 1; end 1;"
REMARKING = "begin; mark H; done; end;"

SOUND = {
    "a black birth stays young": SPARED + "begin; done; free V; end",
    "a black birth becomes old": SPARED + "begin; done; end; use V",
    "an early mark is wiped": EARLY + "begin; done; free V; end",
    "an early mark is wiped, and the sweep ends the tracing": EARLY + "begin; free V; end",
    "a change of mode wipes the ages": BOTH_OLD + REMARKING + "free V",
}
FREED_ALIVE = {
    "a black birth, by its own collection": SPARED + "free V",
    "a marked black birth, by a minor": "begin 1; new V; ?mark V; done 1; end 1;"
    "begin; done; free V",
    "an early mark, before any collection": EARLY + "free V",
    "an old object, by a minor that marks no old one": BOTH_OLD + "begin; done; end; free V",
    "an old object, by a later minor": BOTH_OLD + "begin; done; end;" + REMARKING + "free V",
    "an old object, after the minor that wiped the ages": BOTH_OLD + REMARKING * 2 + "free V",
    "an object that the minor marked again": "new V; begin 1; mark V; done 1; end 1;"
    "begin; ?mark V; done; free V",
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_collector_is_silent(name):
    assert_silent(scene(SOUND[name], STICKY_INCREMENTAL, MARKS)[0])


@pytest.mark.parametrize("name", FREED_ALIVE)
def test_a_live_object_is_freed(name):
    trace, cited = scene(FREED_ALIVE[name], STICKY_INCREMENTAL, MARKS)
    (row,) = findings(trace)
    assert (row["rule"], int(row["address"], 16), row["evidence"]) == ("live-not-freed", V, cited)


def test_a_spared_object_is_not_black_if_the_collector_marks_new_objects():
    text = "new V; begin 1; new H; put H V; new W; root W; [mark W;] scan W; done 1; free V"
    assert_silent(scene(healthy(text), STICKY_INCREMENTAL, STORES)[0])
    (row,) = findings(scene(faulty(text), STICKY_INCREMENTAL, STORES)[0])
    assert (row["rule"], int(row["address"], 16)) == ("barrier-honoured", V)


def test_a_sweep_that_frees_a_new_object_points_to_its_colour():
    (row,) = findings(scene("begin 1; done 1; new V; free V", STICKY_INCREMENTAL, MARKS)[0])
    assert "the colour that new objects get" in row["explanation"]


@pytest.mark.parametrize(
    "births", ["new V H; ?mark H;", "new H; ?mark H; gray_enqueue 0 0 H; new V;"]
)
def test_a_minor_drops_the_objects_that_the_barrier_marked(births):
    text = f"{births} begin; root H; [scan H; slot H V; mark V;] done; walk H V"
    assert_diagnosed(text, "unscanned-holder", "between two", STICKY_INCREMENTAL, STORES)


def test_an_early_mark_of_an_object_without_references_needs_no_scan():
    text = "new H; mark H; new V; begin; root H; [scan H; slot H V; mark V;] done; walk H V"
    assert_diagnosed(text, "missing-barrier", "is old", STICKY_INCREMENTAL, STORES)


def test_a_root_is_left_out_when_the_others_are_scanned_again():
    text = (
        "new H V; step_begin; begin; ?scan_root 0 H; mark H; run; scan_root 0 H;"
        "[scan_root 0 V; mark V;] done; walk V"
    )
    assert_diagnosed(text, "skipped-root", "scanned again before marking ends", DIJKSTRA, STORES)
    in_one_step = text.replace("run;", "").replace("?", "")
    row = assert_diagnosed(in_one_step, "skipped-root", "", DIJKSTRA, STORES)
    assert "scanned again" not in row["explanation"]


@pytest.mark.parametrize(
    "earlier, keyword",
    [("H W", "missing-barrier"), ("H V", "untraced-field"), ("H", "missed-during-marking")],
)
def test_a_walk_shows_that_a_slot_has_changed_although_scans_have_no_slots(earlier, keyword):
    text = (
        f"new H W V; begin; mark H; mark W; mark V; done; end; walk {earlier};"
        "step_begin; begin; root H; mark H; ?scan H; run; [mark V;] done; walk H V"
    )
    assert_diagnosed(text, keyword, "", DIJKSTRA, STORES)


def test_a_black_birth_hides_its_first_references():
    text = (
        "new V; step_begin; begin; run; ?new H; run; root H;"
        "[scan H; slot H V; mark V;] done; walk H V"
    )
    assert_diagnosed(text, "missing-barrier", "colour that new objects get", BLACK_BIRTHS, STORES)


def test_a_nested_minor_promotes_an_object_without_marking_it():
    text = (
        "nursery; begin 1; begin; done; end; walk; new Y; begin; ?move Y V; done; free Y; end;"
        "done 1; walk V; {free V;} end 1"
    )
    assert_diagnosed(text, "born-unmarked", "colour that promotion", NESTED_SNAPSHOT, MARKS)


def test_the_last_pause_belongs_to_the_outer_collection():
    def pause(text):
        return f"world_stopped 1; {text}; world_restarted 1;"

    text = "space YOUNG 0 1; new A;" + pause("begin 1")
    text += "thread 1;" + pause("minor") + "thread 0;"
    text += pause("done 1; walk_begin; walk_reference 0 ROOT A 0")
    (row,) = findings(threaded_scene("compacts by_space mark", text.rstrip(";"))[0])
    assert row["collection"] == "major 0"
