"""Tests the rule `reachable-alive` and the diagnosis of dangling references, on scripted events.

Most scenes have a part in brackets, which is what the faulty collector leaves out. The scene must
be silent with that part, and give the expected first finding without it."""

import random
import re

import pytest

from harness import CORPUS, SEED, needs_corpus
from heap_answers import ask, assert_silent, findings
from script import Script

NAMES = dict(H=0x1000, V=0x2000, W=0x3000, H2=0x4000, V2=0x5000, Y=0x100000, Y2=0x100100, R=0x500)
H, V, W, H2, V2, Y, Y2, R = NAMES.values()
TYPE = 0x900
MARKS = "mark"
SCANS = "mark scan_root scan_begin scan_process_reference"
STORES = SCANS + " store"

# The fields of `collector_design`.
SWEEPING = (0, 0, 0, 0, 0, 0)
MOVING = (1, 0, 0, 0, 0, 0)
STICKY = (0, 2, 0, 1, 0, 0)
NURSERY = (1, 1, 0, 1, 0, 0)
PROMOTING = (0, 3, 0, 1, 0, 0)
DIJKSTRA = (0, 0, 2, 2, 0, 0)
BLACK_BIRTHS = (0, 0, 1, 2, 0, 0)
YUASA = (0, 0, 1, 4, 0, 0)
COUNTING = (0, 0, 0, 0, 0, 1)

# The events behind each word of a scene. Any other word is the name of an event.
WORDS = {
    "new": lambda *addresses: [("alloc", address, TYPE, 32) for address in addresses],
    "mark": lambda address: [("mark", address, 0, 0)],
    "root": lambda value: [("scan_root", R, value)],
    "scan": lambda address: [("scan_begin", address, 0, 0)],
    "slot": lambda holder, value: [("scan_process_reference", holder, holder + 8, value)],
    "move": lambda source, target: [("copy", source, target, 0, 0)],
    "put": lambda holder, value, old=0: [("store", holder, holder + 8, old, value)],
    "nursery": lambda: [("heap_space", Y, 0x1000, 0, 1, "nursery")],
    "begin": lambda generation=0: [("collection_begin", 0, generation)],
    "done": lambda generation=0: [("finish_gray_stack_end", generation)],
    "end": lambda generation=0: [("collection_end", 0, generation)],
    "run": lambda: [("step_end",), ("step_begin",)],
    "weak": lambda value: [("walk_begin",), ("walk_reference", 0, R, value, 1), ("walk_end", 1)],
    # A walk of a list, which the root holds.
    "walk": lambda *chain: [("walk_begin",)]
    + [
        ("walk_reference", holder, holder + 8 if holder else R, value, 0)
        for holder, value in zip((0,) + chain, chain)
    ]
    + [("walk_end", 1)],
}


def scene(text, design=SWEEPING, promises="", order="exact"):
    """Records the events. Returns the trace, and the entries of the words that begin with `?`."""
    script = Script(f"order={order}")
    script.emit("collector_design", *design).emit("promise", f"alloc copy free {promises}")
    script.emit("type_name", TYPE, "Pair")
    cited = []
    for word, *values in map(str.split, filter(str.strip, text.split(";"))):
        values = [eval(value, NAMES.copy()) for value in values]
        if word.startswith("?"):
            cited.append(len(script.events))
            word = word[1:]
        if word == "crash":
            script.say("kill")
            continue
        for event in WORDS[word](*values) if word in WORDS else [(word, *values)]:
            script.emit(*event)
    return script.record(), cited


def healthy(text):
    return re.sub(r"\{.*?\}|[][]", "", text)


def faulty(text):
    """A part in braces is one that only the faulty collector has."""
    return re.sub(r"\[.*?\]|[{}]", "", text)


def assert_diagnosed(text, keyword, words, *settings, address=V, rule="reachable-alive"):
    if text != faulty(text):
        assert_silent(scene(healthy(text), *settings)[0])
    trace, cited = scene(faulty(text), *settings)
    (row,) = findings(trace)
    assert (row["rule"], int(row["address"], 16), row["type"]) == (rule, address, "Pair"), row
    assert row["diagnosis"] == keyword and words in row["explanation"], row
    assert set(cited) <= set(row["evidence"]) and "{" not in row["explanation"], (cited, row)
    return row


def judged(trace):
    coverage = assert_silent(trace)["summary"]["coverage"]
    return next(row["judged"] for row in coverage if row["rule"] == "reachable-alive")


OLD = "new H; begin; root H; mark H; scan H; done; end; walk H;"
MARKING = "new H W V; put W V; walk H; step_begin; begin; root H; mark H; scan H;"

# Each case is the scene, the keyword, some words of the explanation, the design and the promises.
CASES = {
    "smallest, root": ("new V; {?free V;} walk V", "missed-root", "skipped root"),
    "smallest, field": (
        "new H V; field_name 0x900 8 'next'; {?free V;} walk H V",
        "missed-field",
        "the field next at offset 8 of the holding Pair",
    ),
    "smallest, new value": (
        "new H; walk H; new V; {free V;} walk H V",
        "missed-field",
        "is new and the holder has survived a collection",
    ),
    "smallest, vacated": (
        "new H V; ?move V V2; [walk H V2] {walk H V}",
        "missed-field",
        "did not update the field",
        MOVING,
    ),
    "smallest, interior": (
        "new H V; {?free V; new V-16;} walk H V",
        "missed-field",
        "inside the object at 0x1ff0",
    ),
    "smallest, emptied space": (
        "new H V; move H H2; ?move V V2; empty_space 0; [walk H2 V2] {walk H2 V}",
        "missed-field",
        "moved to 0x5000",
        MOVING,
    ),
    "vacated while compacting": (
        "new H V; begin; mark H; mark V; done; ?move V V2; [walk H V2;] {walk H V;} end",
        "slot-not-updated",
        "a compaction did not update",
        MOVING,
        MARKS,
    ),
    "only marks": (
        "new H V; begin; mark H; [mark V;] ?done; walk H V; end",
        "missed-field",
        "log and promise scan_process_reference",
        SWEEPING,
        MARKS,
    ),
    "white, without an end of tracing": (
        "new H V; begin; mark H; [mark V;] walk H V; end",
        "missed-field",
        "did not mark, pin or copy it",
        SWEEPING,
        MARKS,
    ),
    "white, just before the end of tracing": (
        "new H V; begin; mark H; [mark V;] walk H V; done; end",
        "missed-field",
        "did not mark, pin or copy it",
        SWEEPING,
        MARKS,
    ),
    "swept lazily": (
        "new H V; begin; end; walk H V; new W; [begin;] ?free V",
        "missed-field",
        "before any other collection began",
    ),
    "swept lazily, after its referent": (
        "new H V W; begin; walk H V W; end; {free W; ?free V}",
        "missed-field",
        "slot 0x1008 of 0x1000",
    ),
    "skipped root": (
        "new V; begin; [root V; mark V;] done; end; walk V",
        "skipped-root",
        "collection 0 never scanned this root",
        SWEEPING,
        SCANS,
    ),
    "root not rescanned": (
        "new V; step_begin; begin; ?root 0; run; [root V; mark V;] done; end; walk V",
        "root-not-rescanned",
        "the program ran after",
        DIJKSTRA,
        SCANS,
    ),
    "untraced field": (
        "new H V; begin; root H; mark H; ?scan H; [slot H V; mark V;] done; end; walk H V",
        "untraced-field",
        "scanned the holding Pair at 8, but not the field at offset 8",
        SWEEPING,
        SCANS,
    ),
    "untraced field of a holder that moves": (
        "new H V; begin; root H; move H H2; ?scan H2; [slot H2 V; mark V;] done; end; walk H2 V",
        "untraced-field",
        "at offset 8",
        MOVING,
        SCANS,
    ),
    "untraced field during marking": (
        "new H V; walk H V; step_begin; begin; root H; mark H; ?scan H; [slot H V; mark V;] run;"
        "done; end; walk H V",
        "untraced-field",
        "at offset 8",
        DIJKSTRA,
        SCANS,
    ),
    "unscanned holder": (
        "new H V; begin; root H; ?mark H; [scan H; slot H V; mark V;] done; end; walk H V",
        "unscanned-holder",
        "kept the holding Pair alive",
        SWEEPING,
        SCANS,
    ),
    "unscanned immortal": (
        "new H V; immortal H; begin; [scan H; slot H V; mark V;] done; end; walk H V",
        "unscanned-holder",
        "lives without being marked",
        SWEEPING,
        SCANS,
    ),
    "slot not updated": (
        "new H V; begin; root H; mark H; scan H; ?slot H V; ?move V V2; done; end;"
        "[walk H V2] {walk H V}",
        "slot-not-updated",
        "left the old address",
        MOVING,
        SCANS,
    ),
    "missing generational barrier": (
        OLD + "new V; [put H V;] begin; root H; [slot H V; mark V;] done; end; walk H V",
        "missing-barrier",
        "is old and this object was young",
        STICKY,
        STORES,
    ),
    "missing generational barrier, without stores": (
        OLD + "new V; begin; [mark V;] done; end; walk H V",
        "missed-old-slot",
        "log and promise scan_process_reference and store",
        STICKY,
        MARKS,
    ),
    "lost remembered slot": (
        OLD + "new V; ?put H V; begin; [mark V;] done; end; walk H V",
        "lost-remembered-slot",
        "the store was logged",
        STICKY,
        "mark store",
    ),
    "hidden from the marker": (
        MARKING + "?slot H 0; run; [mark V;] done; end; walk H V",
        "missing-barrier",
        "by a store that was not logged",
        DIJKSTRA,
        STORES,
    ),
    "hidden from the marker, without stores": (
        "new H V; step_begin; begin; root H; mark H; scan H; run; [mark V;] done; end; walk H V",
        "missed-during-marking",
        "log and promise store",
        DIJKSTRA,
        SCANS,
    ),
    "hidden in an object born black": (
        "new V; step_begin; begin; step_end; ?new H; step_begin; [mark V;] done; end; walk H V",
        "missing-barrier",
        "during the marking of collection 0, and was never scanned",
        BLACK_BIRTHS,
        STORES,
    ),
    "missing snapshot barrier": (
        "new H W V; put W V; step_begin; begin; root H; mark H; scan H; slot H 0; run;"
        "[put W 0 V; mark V;] done; end; walk H V",
        "missing-barrier",
        "snapshot barrier call is missing",
        YUASA,
        STORES,
    ),
    "weak, not cleared": (
        "new V; begin; ?done; end; [walk] {weak V}",
        "stale-weak-reference",
        "weak root 0x500",
        SWEEPING,
        MARKS,
    ),
    "weak, not updated": (
        "new V; ?move V V2; [weak V2] {weak V}",
        "stale-weak-reference",
        "was not updated",
        MOVING,
    ),
    "freed by count": ("new H V; {?free V;} walk H V", "freed-by-count", "not counted", COUNTING),
    "unrooted, then reached": (
        "new H V; {?free V;} walk H; new W; walk H V",
        "unrooted",
        "local variable",
    ),
    "unrooted, then put in a new object": (
        "new V; {?free V;} new H; walk H V",
        "missed-reference",
        "before the program runs again",
    ),
    "unrooted, then swept": (
        "new H V; begin; ?walk H; {free V;} end; new W; walk H V",
        "unrooted",
        "did not reach it:",
    ),
    "holder that only a weak reference had": (
        "new H V; step_begin; begin; mark H; scan H; ?slot H 0; run; [mark V;] done; weak H; end;"
        "walk H V",
        "missing-barrier",
        "not logged",
        DIJKSTRA,
        STORES,
    ),
    "written after its scan": (
        "new H V; begin; root H; mark H; scan H; ?slot H 0; [mark V;] done; end; walk H V",
        "written-after-scan",
        "with another value",
        SWEEPING,
        SCANS,
    ),
    "taken from a skipped root": (
        "new H V; walk V; begin; [root V; mark V;] mark H; scan H; slot H 0; done; end; walk H V",
        "skipped-root",
        "never scanned root 0x500",
        SWEEPING,
        SCANS,
    ),
    "stack not rescanned": (
        "alloc H 0x910 32; type_name 0x910 'Thread'; new W V; put W 0; step_begin; begin; mark H;"
        "?slot H 0; run; [mark V;] done; end; walk H V",
        "holder-not-rescanned",
        "the holding Thread",
        DIJKSTRA,
        STORES,
    ),
    "hidden from a marker that logs no steps": (
        "new H V; begin; mark H; ?slot H 0; [mark V;] done; end; walk H V",
        "missing-barrier",
        "not logged",
        DIJKSTRA,
        STORES,
    ),
    "weak, in an old holder": (
        OLD + "new V; begin; [mark V;] ?done; end; walk_begin; walk_reference H H+8 V 1",
        "stale-weak-reference",
        "in an old object",
        STICKY,
        SCANS,
    ),
    "weak, made after the death": (
        "new V; begin; done; ?walk; [resurrect V;] end; weak V",
        "unrooted",
        "without reviving it",
        SWEEPING,
        MARKS,
    ),
    "used while dead": (
        "new V; step_begin; begin; root 0; run; done; run; ?use V; [resurrect V;] end; walk V",
        "not-revived",
        "interned strings",
        YUASA,
        STORES,
    ),
    "not revived": (
        "new V; begin; done; ?walk; [resurrect V;] walk V; end",
        "unrooted",
        "without reviving it",
        SWEEPING,
        MARKS,
    ),
    "root loaded during marking": (
        "new V; step_begin; begin; run; [mark V;] done; end; walk V",
        "missed-root",
        "missing snapshot barrier call",
        YUASA,
        MARKS,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_first_finding_names_the_cause(case):
    assert_diagnosed(*CASES[case])


def test_the_value_is_followed_through_its_moves():
    text = (
        "nursery; new H Y; ?put H Y; begin 1; mark H; move Y Y2; done 1; end 1; free Y;"
        "begin; [move Y2 V;] done; end; [walk H V] {walk H Y2}"
    )
    assert_diagnosed(text, "lost-remembered-slot", "minor 0", NURSERY, "mark store", address=Y2)


def test_a_slot_that_is_not_remembered_at_promotion():
    text = (
        "new H V; begin; mark H; mark V; done; promote H 1; end; walk H V;"
        "begin; [mark V;] done; end; walk H V"
    )
    assert_diagnosed(text, "lost-remembered-slot", "at promotion", PROMOTING, MARKS)


def test_a_dangling_store_or_use_is_diagnosed_too():
    text = "new H V; begin; root H; mark H; [mark V;] ?done; end; put H V"
    assert_diagnosed(text, "unrooted", "not rooted", SWEEPING, STORES, rule="no-dangling")
    text = "new V; {?free V;} use V"
    assert_diagnosed(text, "freed-by-count", "the program still", COUNTING, rule="no-dangling")


@pytest.mark.parametrize("fate", ["?free H;", "?free H; new H;", ""])
def test_a_stale_slot_of_the_remembered_set(fate):
    text = (
        "nursery; new H Y; put H Y; begin 1; done 1; free Y; end 1; walk;"
        f"{fate} begin; {{scan_process_reference 0 H+8 Y;}} done; end; walk; new V; walk V"
    )
    settings = NURSERY, STORES
    assert_diagnosed(text, "stale-remembered-slot", "", *settings, address=Y, rule="no-dangling")


def test_a_skipped_rule_leaves_its_fault_to_the_diagnosis():
    marked = "new H V; begin; root H; mark H; scan H; slot H V; mark V; done; free V; end; walk H V"
    (row,) = findings(scene(marked, SWEEPING, SCANS)[0], "--skip", "live-not-freed")
    assert row["diagnosis"] == "swept-live-object"
    unmarked = marked.replace("mark V;", "")
    (row,) = findings(scene(unmarked, SWEEPING, SCANS)[0], "--skip", "reached-survives")
    assert row["diagnosis"] == "scanned-not-marked"


def test_without_scans_an_old_holder_may_have_an_untraced_field():
    text = OLD + "new V; begin; [mark V;] done; end; walk H V"
    assert_diagnosed(text, "missed-old-slot", "an untraced field would look", STICKY, MARKS)


def test_a_holder_that_is_born_during_marking_may_have_an_untraced_field():
    """H's first store may be left out, so its absence does not prove a missing barrier call."""
    text = (
        "step_begin; begin; run; new V H; root H; mark H; scan H; run; [mark V;] done; end;"
        "walk H V"
    )
    assert_diagnosed(text, "missed-during-marking", "the field is not traced", DIJKSTRA, STORES)


def test_a_double_free_by_a_sweep_has_no_diagnosis():
    (row,) = findings(scene("new V; begin; done; free V; free V; end", SWEEPING, MARKS)[0])
    assert (row["rule"], row["diagnosis"]) == ("freed-once", None)


def test_an_address_that_was_never_an_object():
    (row,) = findings(scene("new H; walk H V")[0])
    assert row["diagnosis"] == "not-an-object" and "immortal" in row["explanation"]
    assert judged(scene("new H; immortal V; walk H V")[0]) == 1


@pytest.mark.parametrize("order", ["exact", "epoch"])
def test_a_walk_that_crashes_the_program(order):
    text = "new V; free V; walk_begin; ?walk_reference 0 R V 0; crash"
    trace, cited = scene(text, order=order)
    assert [row["entry"] for row in findings(trace)] == cited


def test_what_lies_below_a_bad_object_is_a_consequence():
    text = "new H V W; begin; free V; end; walk H V W 0x7777; free W; walk H V 0x8888"
    (row,) = findings(scene(text)[0])
    assert (int(row["address"], 16), row["consequences"]) == (V, 3)


@pytest.mark.parametrize(
    "text, design, promises",
    [
        # The object may have died since, in a collection that the trace does not show.
        ("new V; walk V; free V", SWEEPING, ""),
        ("new V; begin; end; walk V; free V", COUNTING, ""),
        ("new V; begin; end; walk V; heap_destroy; free V", SWEEPING, ""),
        ("new V; begin; end; walk V; move V V2; free V", MOVING, ""),
        # These walks come before tracing is over.
        ("new H V; begin; walk H V; mark H; end; free V", DIJKSTRA, MARKS),
        ("new H V; begin; mark H; walk H V; put H 0; done; free V; end", DIJKSTRA, MARKS),
        ("new V; begin 1; begin; end; walk V; free V; end 1", NURSERY, ""),
        ("new V; begin; walk V; collection_abort; begin; end; free V", DIJKSTRA, MARKS),
    ],
)
def test_an_object_may_die_after_a_walk(text, design, promises):
    assert judged(scene(text, design, promises)[0]) > 0


def test_a_stale_address_at_which_another_object_begins():
    text = "new H V W; ?put H V; move V V2; ?move W V; [walk H V2] {walk H V}"
    assert_diagnosed(text, "missed-field", "another object", MOVING, "store")
    text = "new H V; ?put H V; walk H V; free V; ?new V; [put H V;] walk H V"
    assert_diagnosed(text, "missed-field", "another object", SWEEPING, "store")
    # A store may be unlogged without the promise, or if no collection can have seen the object.
    assert_silent(scene(faulty(text))[0])
    assert_silent(scene("new V W H; put H V; free V; move W V; walk H V", MOVING, "store")[0])


def snapshot(*events):
    return ";".join(["snapshot_begin", *events, "snapshot_end;"])


ROOT_OF_H, FIELD_OF_H = "snapshot_root R H", "snapshot_reference H 8 V"


@pytest.mark.parametrize(
    "events",
    [
        [ROOT_OF_H, "snapshot_object H 0x900 32", FIELD_OF_H],
        ["snapshot_object V 0x900 32", FIELD_OF_H, ROOT_OF_H],
        [ROOT_OF_H, "snapshot_ephemeron H W V", "snapshot_reference H 16 W"],
    ],
)
def test_a_snapshot_serves_as_a_walk(events):
    text = "new H V W; {?free V;}" + snapshot(*events)
    assert_diagnosed(text, "missed-field", "of 0x1000")


@pytest.mark.parametrize(
    "before, events",
    [
        ("", ["snapshot_object W 0x900 32", "snapshot_reference W 8 V"]),
        ("", ["snapshot_ephemeron H W V"]),
        ("root_source 1 'weak' 0 1 0; root_register R+8 8 1 0 'w';", ["snapshot_root R+8 V"]),
    ],
)
def test_a_snapshot_may_list_garbage(before, events):
    strong = "root_source 0 'static' 0 0 0; root_register R 8 0 0 's';"
    text = strong + before + "new H V W; free V;" + snapshot(ROOT_OF_H, *events)
    assert judged(scene(text)[0]) == 1


def test_the_history_of_an_address_knows_every_way_to_free():
    for text, words in [
        ("new V; ?free V; use V", "was freed at {}"),
        ("new V; begin; done; ?empty_space 0; end; use V", "was freed at {}"),
        ("new V; heap_destroy; ?free V; new H; walk V", "freed with the whole heap at {}"),
    ]:
        trace, cited = scene(text, (0, 0, 0, 0, 0, 1), MARKS)
        assert words.format(*cited) in findings(trace)[0]["explanation"]


@pytest.mark.parametrize("design", [SWEEPING, MOVING, STICKY, NURSERY, DIJKSTRA, YUASA, COUNTING])
def test_any_sequence_of_events_is_explained_in_full(design):
    rng = random.Random(SEED)
    forms = (
        "new _; new _; free _; move _ _; mark _; root _; scan _; slot _ _; put _ _ _; use _;"
        "weak _; walk _ _; walk _; begin; begin 1; done; end; end 1; run; nursery; empty_space 0;"
        "walk_end 1; walk_reference _ _ _ 0; resurrect _; promote _ 1; collection_abort;"
        "snapshot_begin; snapshot_root R _; snapshot_reference _ 8 _; snapshot_ephemeron _ _ _"
    ).split(";")
    diagnosed = 0
    for _ in range(20):
        text = "new H V W Y;" + ";".join(rng.choices(forms, k=60))
        text = re.sub(r"\b_\b", lambda _: rng.choice(["H", "V", "W", "Y", "V2", "V+8"]), text)
        trace, _ = scene(text, design, rng.choice(["", MARKS, SCANS, STORES]))
        for row in ask("check", trace, status=None)["rows"]:
            assert "{" not in row["explanation"], text
            diagnosed += row["diagnosis"] is not None
    assert diagnosed > 0


@needs_corpus
def test_the_untraced_field_in_whippet():
    row = findings(CORPUS / "collectors" / "whippet-semi-untraced-field.gct")[0]
    assert (row["address"], row["diagnosis"]) == ("0x7f17d06e7c20", "untraced-field")
    assert "collection 0 scanned the holding Node at 50716" in row["explanation"]
