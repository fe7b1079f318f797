"""Tests the rules about barriers, `barrier-honoured` and `remembered-scanned`, on scripted events.

Each fault has sound twins, which differ from it in the one thing that excuses the collector."""

import random

import pytest

from harness import CORPUS, SEED, needs_corpus
from heap_answers import ask, assert_silent, findings
from script import Script

A, B, C, YOUNG, ARRAY, ROOT, TYPE = 0x1000, 0x2000, 0x3000, 0x100000, 0x9000, 0x500, 0x900
Y, Y2, Y3 = YOUNG, YOUNG + 0x100, YOUNG + 0x200
BY_SPACE, BY_SURVIVAL, BY_PROMOTION = 1, 2, 3
BLACK, WHITE = 1, 2
GENERATIONAL, INCREMENTAL, SNAPSHOT = 1, 2, 4
PROMISES = "alloc copy empty pin mark scan_root scan_process_reference wbarrier"

# The events behind each word of a scene. Any other word is the name of an event.
WORDS = {
    "new": lambda address: [("alloc", address, TYPE, 32)],
    "mark": lambda address: [("mark", address, TYPE, 32)],
    "pin": lambda address: [("pin", address, TYPE, 32)],
    "scan": lambda address: [("scan_begin", address, TYPE, 32)],
    "slot": lambda holder, slot, value: [("scan_process_reference", holder, slot, value)],
    "move": lambda source, target: [("copy", source, target, TYPE, 32)],
    "put": lambda holder, slot, value: [("store", holder, slot, 0, value)],
    "release": lambda address: [("empty", address, 32)],
    "nursery": lambda: [("heap_space", YOUNG, 0x1000, 0, 1, "nursery")],
    "mature": lambda: [("heap_space", A, 0x8000, 1, 1, "mature")],
    "stop": lambda: [("world_stopping", 0), ("world_stopped", 0)],
    "run": lambda: [("world_restarting", 0), ("world_restarted", 0)],
    "begin": lambda generation: WORDS["stop"]() + [("collection_begin", 0, generation)],
    "done": lambda generation: [("finish_gray_stack_end", generation)],
    "end": lambda generation: [("collection_end", 0, generation)] + WORDS["run"](),
    "walk": lambda holder, slot, value: [
        ("walk_reference", holder, slot, value, 0),
        ("walk_end", 1),
    ],
}


def scene(text, design, promises="scan_begin", order="exact"):
    """Records the events in `text`. `design` is (ageing, births, barriers), or None.

    The prefix ! marks the event of the finding, and ? its evidence. Returns the trace and both."""
    script = Script(f"order={order}")
    if design:
        script.emit("collector_design", 1, *design, 1, 0)
    script.emit("promise", f"{PROMISES} {promises}")
    marked = {}
    for sentence in text.split(";"):
        word, *values = sentence.split()
        values = [eval(value) for value in values]
        if word[0] in "!?":
            marked[word[0]], word = len(script.events), word[1:]
        if word == "thread":
            script.at(len(script.events)).thread(*values)
            continue
        for event in WORDS[word](*values) if word in WORDS else [(word, *values)]:
            script.emit(*event)
    return script.record(), marked.get("!"), marked.get("?")


def judged(answer, rule):
    return next(row["judged"] for row in answer["summary"]["coverage"] if row["rule"] == rule)


def assert_named(rule, address, words, text, *settings):
    trace, entry, evidence = scene(text, *settings)
    answer = ask("check", trace, status=1)
    first = answer["rows"][0]
    assert (first["rule"], first["address"], first["entry"]) == (rule, hex(address), entry)
    assert f"at {evidence}" in first["explanation"] and words in first["explanation"]
    assert answer["summary"]["findings"] == 1 and judged(answer, rule) > 0


UPDATE, UPDATE_WHITE, UPDATE_BLACK = [(0, births, INCREMENTAL) for births in (0, WHITE, BLACK)]
NESTED = (BY_SPACE, WHITE, INCREMENTAL)
MARKING = "new A; new B; begin 0; mark A; scan A; run"
MARKING_OLD = "nursery; mature; new A; new B; begin 1; mark A; scan A; run"
WALK_FINDS_B = "walk_begin; walk_reference 0 ROOT A 0; !walk A A+8 B"
LOST_STORES = {
    "an ignored store": (B, f"{MARKING}; ?put A A+8 B; stop; !done 0", UPDATE),
    "only the holder": (B, f"{MARKING}; ?put A 0 B; put A 0 A; stop; !done 0", UPDATE),
    "only the slot": (B, f"{MARKING}; ?put 0 A+8 B; stop; !done 0", UPDATE),
    "no design": (B, f"{MARKING_OLD}; ?wbarrier A+8 B TYPE; stop; !done 1", None),
    "a store after the rescan": (
        B,
        f"{MARKING}; stop; scan A; run; ?put A A+8 B; stop; !done 0",
        UPDATE,
    ),
    "a value born white": (C, f"{MARKING}; new C; ?put A A+8 C; stop; !done 0", UPDATE_WHITE),
    "a holder born black": (B, f"{MARKING}; new C; ?put C C+8 B; stop; !done 0", UPDATE_BLACK),
    "a newborn that is freed": (
        C,
        f"{MARKING_OLD}; new C; ?wbarrier A+8 C TYPE; stop; done 1; end 1; !release C",
        None,
    ),
    "overwrites in place of scan_begin": (
        B,
        f"{MARKING}; ?put A A+8 B; stop; !done 0",
        UPDATE,
        "overwrite",
    ),
    "a value that a minor collection promotes": (
        C,
        f"""{MARKING_OLD}; new Y; ?put A A+8 Y; begin 0; slot A A+8 Y; move Y C; done 0; end 0;
        stop; concurrent_finish; !done 1""",
        NESTED,
    ),
    "a walk confirms it": (
        B,
        f"{MARKING}; ?put A A+8 B; stop; done 0; end 0; {WALK_FINDS_B}",
        UPDATE,
    ),
    "the next collection confirms it": (
        B,
        f"{MARKING}; ?put A ARRAY B; stop; done 0; end 0; begin 0; mark A; !slot A ARRAY B",
        UPDATE,
    ),
}
HONOURED_STORES = {
    "the barrier marks the value": (f"{MARKING}; put A A+8 B; mark B; stop; done 0", UPDATE),
    "the holder is rescanned": (f"{MARKING}; put A A+8 B; stop; scan A; done 0", UPDATE),
    "the slot is rescanned": (f"{MARKING}; put A A+8 B; stop; slot 0 A+8 0; done 0", UPDATE),
    "the store is overwritten": (f"{MARKING}; put A A+8 B; put A A+8 0; stop; done 0", UPDATE),
    "the old value is named": (f"{MARKING}; put A 0 B; store A 0 B 0; stop; done 0", UPDATE),
    "the holder dies": (f"{MARKING}; new C; put C C+8 B; stop; done 0", UPDATE_WHITE),
    "the holder may die": (f"{MARKING}; new C; put C C+8 B; stop; done 0", UPDATE),
    "the value is born black": (f"{MARKING}; new C; put A A+8 C; stop; done 0", UPDATE_BLACK),
    "a newborn is spared": (f"{MARKING_OLD}; new C; wbarrier A+8 C TYPE; stop; done 1", None),
    "a later collection frees the newborn": (
        f"""{MARKING_OLD}; new C; wbarrier A+8 C TYPE; stop; done 1; release B; end 1;
        begin 1; mark A; scan A; done 1; release C""",
        None,
    ),
    "a root": (f"{MARKING}; put 0 ROOT B; stop; done 0", UPDATE),
    "a slot that may be on a stack": (f"{MARKING}; put A ARRAY B; stop; done 0", UPDATE),
    "a rescan of nulls logs nothing": (f"{MARKING}; put A A+8 B; stop; done 0", UPDATE, ""),
    "the rest of an array": (f"{MARKING}; put A A+16 B; stop; slot A A+8 A; done 0", UPDATE),
    "a weak link": (f"{MARKING}; put A A+8 B; stop; dislink_remove A+8 0; done 0", UPDATE),
    "a concurrent marker": (
        "new A; new B; begin 0; run; thread 1; mark A; scan A; thread 0; put A A+8 B; stop; done 0",
        UPDATE,
    ),
    "racing stores": (
        f"{MARKING}; put A A+8 0; thread 1; put A A+8 B; stop; done 0",
        UPDATE,
        "overwrite",
        "epoch",
    ),
    "the walk finds the slot cleared": (
        f"{MARKING}; put A A+8 B; stop; done 0; end 0; walk_begin; walk 0 ROOT A",
        UPDATE,
    ),
    "the collection is abandoned": (
        f"{MARKING}; put A A+8 B; collection_abort; begin 0; mark A; done 0",
        UPDATE,
    ),
    "a store after tracing": (f"{MARKING}; stop; done 0; run; new C; put A A+8 C", UPDATE_WHITE),
    "no such barrier": (f"{MARKING}; put A A+8 B; stop; done 0", (0, 0, 0)),
}


@pytest.mark.parametrize("case", LOST_STORES)
def test_a_store_during_marking_is_lost(case):
    address, *rest = LOST_STORES[case]
    assert_named("barrier-honoured", address, "write barrier", *rest)


def test_a_holder_that_is_never_scanned_is_not_the_barriers_fault():
    text = "new A; new B; begin 0; mark A; run; ?put A A+8 B; stop; !done 0"
    assert_named("barrier-honoured", B, "work list", text, UPDATE)


@pytest.mark.parametrize("case", HONOURED_STORES)
def test_a_store_during_marking_is_excused(case):
    assert_silent(scene(*HONOURED_STORES[case])[0])


AT_BEGINNING = (0, BLACK, SNAPSHOT)
BROKEN_SNAPSHOTS = {
    "an overwritten value": ("overwritten", "?store A A+8 B 0"),
    "a stored value": ("was stored", "?store A A+8 0 B"),
    "the deletion comes first": ("overwritten", "store A A+8 0 B; ?store A A+16 B 0"),
    "a rescan is no excuse": ("overwritten", "?store A A+8 B 0; scan A"),
}
KEPT_SNAPSHOTS = {
    "the barrier marks it": (f"{MARKING}; store A A+8 B 0; mark B; stop; done 0", AT_BEGINNING),
    "a newborn": (f"{MARKING}; new C; store A A+8 C C; stop; done 0", (0, WHITE, SNAPSHOT)),
    "before the snapshot": (
        "new A; new B; begin 0; run; store A A+8 B 0; stop; mark A; done 0",
        AT_BEGINNING,
    ),
    "a root before its turn": (f"{MARKING}; store 0 ROOT B 0; stop; done 0", AT_BEGINNING),
    "a value in the nursery": (
        "nursery; new A; new Y; begin 1; mark A; run; store A A+8 Y 0; stop; done 1",
        (BY_SPACE, BLACK, SNAPSHOT),
    ),
    "the other mode": (f"{MARKING}; store A A+8 B 0; stop; done 0", (0, 0, SNAPSHOT | INCREMENTAL)),
    "the collection is abandoned": (
        f"{MARKING}; store A A+8 B 0; collection_abort; begin 0; mark A; done 0",
        AT_BEGINNING,
    ),
}


@pytest.mark.parametrize("case", BROKEN_SNAPSHOTS)
def test_an_object_of_the_snapshot_is_lost(case):
    words, stores = BROKEN_SNAPSHOTS[case]
    assert_named("barrier-honoured", B, words, f"{MARKING}; {stores}; stop; !done 0", AT_BEGINNING)


@pytest.mark.parametrize("case", KEPT_SNAPSHOTS)
def test_the_snapshot_is_kept(case):
    assert_silent(scene(*KEPT_SNAPSHOTS[case])[0])


SPACES, STICKY, AGES = [(age, 0, GENERATIONAL) for age in (BY_SPACE, BY_SURVIVAL, BY_PROMOTION)]
OLD_A = "new A; begin 0; mark A; scan A; done 0; end 0; new B"
AGED_A = "new A; promote A 1; new B"
SURVIVOR = """nursery; mature; new A; new Y; put A A+8 Y;
    begin 0; ?slot A A+8 Y; move Y Y2; done 0; release Y; end 0"""
# A is promoted while B stays young, as with Lua's ages OLD1 and SURVIVAL.
PROMOTED = "new A; new B; begin {0}; mark A; scan A; ?slot A A+8 B; mark B; done {0}; promote A 1"
PROMOTED += "; end {0}"
STORED_Y = "nursery; new A; new Y; put A 0 Y; begin 0"
STORED, STAYED = "was stored into old", "stayed young"
SKIPPED_SLOTS = {
    "sticky marks": (B, STORED, f"{OLD_A}; ?put A A+8 B; begin 0; !done 0", STICKY),
    "only the holder": (B, "old object", f"{OLD_A}; ?put A 0 B; begin 0; !done 0", STICKY),
    "only the slot": (B, STORED, f"{AGED_A}; ?put 0 A+8 B; begin 0; !done 0", AGES),
    "a slot outside its holder": (
        B,
        STORED,
        f"{AGED_A}; ?put A ARRAY B; begin 0; done 0; end 0; walk_begin; !walk A ARRAY B",
        AGES,
    ),
    "a survivor moves": (Y2, "old address", f"{SURVIVOR}; begin 0; move Y2 C; !done 0", None),
    "a survivor dies": (Y2, STAYED, f"{SURVIVOR}; begin 0; !done 0", SPACES, "overwrite"),
    "a walk confirms it": (
        Y2,
        "old address",
        f"{SURVIVOR}; begin 0; move Y2 C; done 0; end 0; walk_begin; !walk A A+8 Y2",
        SPACES,
    ),
    "a use supports it": (
        Y2,
        "unless the program had cleared the slot",
        f"{SURVIVOR}; begin 0; done 0; release Y2; end 0; !use Y2",
        SPACES,
    ),
    "a promoted holder": (B, STAYED, f"{PROMOTED.format(0)}; begin 0; !done 0", AGES),
    "after a major collection": (B, STAYED, f"{PROMOTED.format(1)}; begin 0; !done 0", AGES),
    "a holder that is promoted by a copy": (
        Y3,
        f"slot {C + 8:#x} of {C:#x}",
        """nursery; mature; new Y; new Y2; begin 0; move Y C; move Y2 Y3; scan C; ?slot C C+8 Y2;
        done 0; release Y; release Y2; end 0; begin 0; !done 0""",
        SPACES,
    ),
    "a holder that slides": (
        Y,
        f"slot {A + 8:#x} of {A:#x}",
        """nursery; mature; new B; new Y; begin 1; mark B; scan B; ?slot B B+8 Y; pin Y; done 1;
        move B A; release B; end 1; begin 0; !done 0""",
        SPACES,
    ),
    "a value that was pinned": (
        B,
        "by other means and stayed young",
        f"{AGED_A}; ?put A A+8 B; begin 0; pin B; done 0; end 0; begin 0; !done 0",
        AGES,
    ),
}
SOUND_MINORS = {
    "the holder is scanned": (f"{OLD_A}; put A A+8 B; begin 0; scan A; done 0", STICKY),
    "a card is scanned": (f"{OLD_A}; put A 0 B; begin 0; slot 0 A+16 0; done 0", STICKY),
    "the slot is overwritten": (f"{OLD_A}; put A A+8 B; put A A+8 0; begin 0; done 0", STICKY),
    "the value lives anyway": (f"{OLD_A}; put A A+8 B; begin 0; mark B; done 0", STICKY),
    "the barrier marks the value": (f"{OLD_A}; put A A+8 B; mark B; begin 0; done 0", STICKY),
    "the barrier promotes it": (f"{AGED_A}; put A A+8 B; promote B 1; begin 0; done 0", AGES),
    "a young holder": ("new A; new B; put A A+8 B; begin 0; mark A; done 0", STICKY),
    "the holder is freed": (
        f"{AGED_A}; put A A+8 B; begin 1; done 1; end 1; begin 0; done 0",
        AGES,
    ),
    "a survivor's slot is scanned": (
        f"{SURVIVOR}; begin 0; slot A A+8 Y2; move Y2 C; done 0",
        None,
    ),
    "a survivor's slot is overwritten": (f"{SURVIVOR}; put A A+8 A; begin 0; done 0", None),
    "a survivor's slot may be cleared": (f"{SURVIVOR}; begin 0; done 0", SPACES),
    "a promoted holder is scanned": (f"{PROMOTED.format(0)}; begin 0; scan A; done 0", AGES),
    "the value is promoted too": (f"{PROMOTED.format(0)}; promote B 1; begin 0; done 0", AGES),
    "the collector did without the slot": (
        f"{AGED_A}; put A A+8 B; begin 0; mark B; done 0; end 0; begin 0; done 0",
        AGES,
    ),
    "a weak link": (f"{OLD_A}; put A A+8 B; begin 0; dislink_remove A+8 0; done 0", STICKY),
    "an ephemeron": (f"{OLD_A}; put A A+8 B; begin 0; ephemeron_ref A B B; done 0", STICKY),
    "a scan with only the value": (f"{STORED_Y}; slot 0 0 Y; move Y C; done 0", SPACES),
    "a slot scanned as a root": (f"{STORED_Y}; scan_root A+8 Y; move Y C; done 0", SPACES),
    "a root scanned as a slot": (
        """nursery; mature; new A; new Y; begin 0; scan A; slot 0 ROOT Y; move Y Y2; done 0;
        release Y; end 0; begin 0; done 0""",
        None,
    ),
    "an array is reallocated": (
        "nursery; new A; new Y; put A ARRAY Y; begin 0; slot A ARRAY+64 Y; move Y C; done 0",
        SPACES,
        "overwrite",
    ),
    "no such barrier": (f"{OLD_A}; put A A+8 B; begin 0; done 0", (BY_SURVIVAL, 0, INCREMENTAL)),
}


@pytest.mark.parametrize("case", SKIPPED_SLOTS)
def test_a_minor_collection_skips_a_slot(case):
    assert_named("remembered-scanned", *SKIPPED_SLOTS[case])


@pytest.mark.parametrize("refutation", ["walk_begin; walk 0 ROOT A", "begin 0; done 0; end 0"])
def test_a_use_does_not_revive_an_old_suspicion(refutation):
    text = f"{SURVIVOR}; begin 0; done 0; release Y2; end 0; {refutation}; use Y2"
    trace, _, _ = scene(text, SPACES)
    assert [row["rule"] for row in findings(trace)] == ["no-dangling"]


@pytest.mark.parametrize("case", SOUND_MINORS)
def test_a_minor_collection_is_excused(case):
    assert_silent(scene(*SOUND_MINORS[case])[0])


@pytest.mark.parametrize(
    "rule, cases, case, count",
    [
        ("barrier-honoured", HONOURED_STORES, "the barrier marks the value", 1),
        ("barrier-honoured", HONOURED_STORES, "the holder dies", 0),
        ("barrier-honoured", HONOURED_STORES, "a root", 0),
        ("barrier-honoured", KEPT_SNAPSHOTS, "the barrier marks it", 1),
        ("barrier-honoured", KEPT_SNAPSHOTS, "a newborn", 0),
        ("remembered-scanned", SOUND_MINORS, "the holder is scanned", 1),
        ("remembered-scanned", SOUND_MINORS, "a survivor's slot is scanned", 2),
        ("remembered-scanned", SOUND_MINORS, "a young holder", 0),
    ],
)
def test_only_what_could_fail_is_judged(rule, cases, case, count):
    assert judged(assert_silent(scene(*cases[case])[0]), rule) == count


def test_a_lost_store_outlasts_the_pruning_of_freed_objects():
    churn = "new C; put A 0 C; release C; " * 70_000
    text = f"{OLD_A}; ?put A 0 B; {churn} begin 0; !done 0"
    trace, entry, _ = scene(text, STICKY)
    rows = findings(trace, "--skip", "live-not-freed")
    assert [(row["entry"], row["address"]) for row in rows] == [(entry, hex(B))]


@pytest.mark.parametrize("ageing", range(4))
@pytest.mark.parametrize("barriers", [GENERATIONAL | INCREMENTAL, GENERATIONAL | SNAPSHOT])
def test_events_in_any_order_are_survived(ageing, barriers):
    rng = random.Random(SEED)
    shapes = """new @; new @; mark @; scan @; move @ @; release @; promote @ #; put @ @+8 @;
        store @ 0 @ @; put 0 @+8 @; slot @ @+8 @; slot 0 0 @; begin #; done #; end #; run;
        collection_abort; walk_begin; walk @ @+8 @; thread #; dislink_remove @+8 0""".split(";")
    choices = {"@": ["A", "B", "C", "Y", "Y2", "Y3"], "#": "01"}
    text = ";".join(rng.choices(shapes, k=5000))
    text = "".join(rng.choice(choices.get(letter, letter)) for letter in text)
    assert findings(scene(f"nursery; {text}", (ageing, WHITE, barriers), order="epoch")[0])


COLLECTORS = CORPUS / "collectors"


@needs_corpus
def test_luas_unvisited_metatable():
    first = findings(COLLECTORS / "lua-incremental-1b0f943d.gct")[0]
    assert (first["rule"], first["address"]) == ("barrier-honoured", "0x559a94e9ea20")
    assert "at 16127" in first["explanation"]


@needs_corpus
def test_whippets_forgotten_survivor():
    first = findings(COLLECTORS / "whippet-gen-pcc-survivor-edge.gct")[0]
    assert (first["rule"], first["address"]) == ("remembered-scanned", "0x7f16ebf30260")
    assert "old slot 0x7f16e3fe00e8" in first["explanation"]
    assert "still has its old address" in first["explanation"]


@needs_corpus
@pytest.mark.parametrize(
    "name, rule",
    [("lua-incremental-ok", "barrier-honoured"), ("whippet-gen-pcc-ok", "remembered-scanned")],
)
def test_sound_collectors_are_judged_and_silent(name, rule):
    assert judged(assert_silent(COLLECTORS / f"{name}.gct"), rule) > 0


@needs_corpus
def test_nothing_is_judged_without_ages():
    answer = ask("check", COLLECTORS / "whippet-sticky-no-remembered-set.gct", status=None)
    assert judged(answer, "remembered-scanned") == 0
