"""Tests the heap model of `check` under each declared design, on a few scripted events.

Each fault has a sound twin, which differs from it in the one thing that excuses the collector."""

import pytest

from heap_answers import ask, assert_silent, findings
from script import Script

A, B, C, D, ARRAY, ROOT, TYPE = 0x1000, 0x1020, 0x1040, 0x1060, 0x9000, 0x500, 0x900
YOUNG, TO, FIXED = 0x100000, 0x200000, 0x300000
DESIGN_WORDS = {
    "compacts": {"moves": 1},
    "copies": {"moves": 2},
    "by_space": {"ageing": 1},
    "sticky": {"ageing": 2},
    "promotes": {"ageing": 3},
    "black": {"births": 1},
    "white": {"births": 2},
    "remembers": {"barriers": 1},
    "update": {"barriers": 2},
    "marks_early": {"marks_outside": 1},
    "counts": {"frees_without_tracing": 1},
}
DESIGN_FIELDS = ["moves", "ageing", "births", "barriers", "marks_outside", "frees_without_tracing"]

# The events behind each word of a scene. Any other word is the name of an event.
WORDS = {
    "new": lambda *addresses: [("alloc", address, TYPE, 32) for address in addresses],
    "mark": lambda *addresses: [("mark", address, 0, 0) for address in addresses],
    "pin": lambda address: [("pin", address, 0, 0)],
    "move": lambda source, target: [("copy", source, target, 0, 0)],
    "scan": lambda address: [("scan_begin", address, 0, 0)],
    "slot": lambda holder, slot, value: [("scan_process_reference", holder, slot, value)],
    "root": lambda value: [("scan_root", ROOT, value)],
    "put": lambda holder, value: [("store", holder, 0, 0, value)],
    "fix": lambda slot, old, new: [("ptr_update", slot, old, new, 0, 0)],
    "push": lambda address: [("gray_enqueue", 0, 0, address)],
    "pop": lambda address: [("gray_dequeue", 0, 0, address)],
    "space": lambda start, generation, moving: [
        ("heap_space", start, 0x1000, generation, moving, f"{start:x}")
    ],
    "begin": lambda generation=0: [("collection_begin", 0, generation)],
    "done": lambda generation=0: [("finish_gray_stack_end", generation)],
    "end": lambda generation=0: [("collection_end", 0, generation)],
    "yield": lambda: [("step_end",), ("step_begin",)],
    "minor": lambda *marked: collection(0, marked),
    "major": lambda *marked: collection(1, marked),
}


def collection(generation, marked):
    ending = WORDS["done"](generation) + WORDS["end"](generation)
    return WORDS["begin"](generation) + WORDS["mark"](*marked) + ending


def scene(design, text, order="epoch"):
    """Records the events in `text`. A word of `design` that is no part of one is a promise.

    Returns the trace, and the entry of the event with the prefix !."""
    fields = dict.fromkeys(DESIGN_FIELDS, 0)
    promises = ["alloc", "copy", "free"]
    for word in design.split():
        fields.update(DESIGN_WORDS.get(word, {}))
        promises += [word] * (word not in DESIGN_WORDS)
    script = Script(f"order={order}").emit("collector_design", *fields.values())
    script.emit("promise", " ".join(promises))
    marked = None
    for sentence in text.split(";"):
        word, *values = sentence.split()
        values = [eval(value) for value in values]
        if word[0] == "!":
            marked, word = len(script.events), word[1:]
        if word == "thread":
            script.thread(*values)
            continue
        for event in WORDS[word](*values) if word in WORDS else [(word, *values)]:
            script.emit(*event)
    return script.record(), marked


WORK = "mark gray_enqueue gray_dequeue scan_begin"
NURSERY = "space YOUNG 0 1; new YOUNG A"
SLIDE = "new A B C; begin; root B; mark B; slot B B+8 C; mark C; done"
LIVE, DANGLING, KNOWN, ONCE = "live-not-freed", "no-dangling", "known-object", "freed-once"
REACHED = "reached-survives"

# For each name: the design, the events, and the rule, object and words of the first finding.
FAULTS = {
    "a minor frees an old object": (
        "sticky mark", "new A; minor A; minor; !free A", LIVE, A, "freed, but it was marked"),
    "a major finds an old object dead": (
        "sticky mark", "new A; minor A; major; !root A", DANGLING, A, "it is dead"),
    "a sticky survivor keeps its age in a move": (
        "sticky compacts mark", "new A; begin; move A B; done; end; minor; !free B", LIVE, B,
        "moved there"),
    "a survivor stays young until it is promoted": (
        "promotes mark", "new A; minor A; minor; !root A", DANGLING, A, "it is dead"),
    "a promoted object is freed by a minor": (
        "promotes mark", "new A; promote A 1; minor; !free A", LIVE, A, "no collection of its"),
    "a demoted object dies in a minor": (
        "promotes mark", "new A; promote A 1; minor; promote A 0; minor; !root A", DANGLING, A,
        "it is dead"),
    "a demoted object is freed at once": (
        "promotes mark", "new A; promote A 1; minor; promote A 0; !free A", LIVE, A,
        "changed its generation"),
    "every collection is full": (
        "mark", "space TO 1 0; new TO; minor; !root TO", DANGLING, TO, "it is dead"),
    "a black birth is freed": (
        "black mark", "begin; new A; done; !free A", LIVE, A, "born black"),
    "a black birth needs a mark next time": (
        "black mark", "begin; new A; done; end; minor; !root A", DANGLING, A, "it is dead"),
    "a white birth is reached and not marked": (
        "white mark", "begin; new A; root A; !done", REACHED, A, "born at 3, during marking"),
    "a birth during the sweep is freed": (
        "white mark", "begin; done; new A; !free A", LIVE, A, "since it arrived"),
    "a resurrected object is freed": (
        "mark", "new A; minor; resurrect A; !free A", LIVE, A, "resurrected"),
    "a freed object is resurrected": (
        "mark", "new A; minor; free A; !resurrect A", KNOWN, A, "was freed at"),
    "a freed object is promoted": (
        "promotes mark", "new A; minor; free A; !promote A 1", KNOWN, A, "promoted"),
    "an abandoned collection sweeps": (
        "mark", "new A; begin; collection_abort; !free A", LIVE, A, "no collection"),
    "an abandoned mark is relied on": (
        "mark", "new A; begin; mark A; collection_abort; begin; root A; !done", REACHED, A,
        "old mark from 4"),
    "an undeclared mark between collections": (
        "mark", "new A; minor A; !mark A", "phases", A, "no collection"),
    "an early mark lasts for one collection": (
        "marks_early mark", "new A; mark A; minor; minor; !root A", DANGLING, A, "it is dead"),
    "an immortal is freed": (
        "counts mark", "new A; immortal A; minor; !free A", LIVE, A, "immortal"),
    "a double free": ("counts", "new A; free A; !free A", ONCE, A, "was freed at"),
    "a free of an interior address": ("counts", "new A; !free A+8", ONCE, A + 8, "inside"),
    "a free of an unknown address": ("counts", "new A; !free C", ONCE, C, "no object"),
    "a use after free": ("counts", "new A; free A; !use A", DANGLING, A, "it was used"),
    "a store into a freed object": ("counts", "new A B; free A; !put A B", DANGLING, A, "written"),
    "a store into an old copy": (
        "copies", "new A B; move A TO; !put A B", DANGLING, A, "moved away"),
    "a double free at exit": (
        "mark", "new A B; heap_destroy; free A; !free A", ONCE, A, "and was freed"),
    "the next heap is checked again": (
        "mark", "new A; heap_destroy; free A; new B; minor B; !free B", LIVE, B, "marked"),
    "an emptied space is used": (
        "copies", "space YOUNG 0 1; new YOUNG; empty_space YOUNG; !use YOUNG", DANGLING, YOUNG,
        "no object"),
    "emptying frees a former survivor": (
        "sticky mark", "new A; minor A; empty_space 0; major; empty_space 0; !use A", DANGLING, A,
        "no object"),
    "emptying frees a survivor that stayed young": (
        "promotes mark", "new A; minor A; empty_space 0; minor; empty_space 0; !use A", DANGLING,
        A, "no object"),
    "emptying keeps a live object": (
        "mark", "new A; minor A; empty_space 0; !new A", "no-overlap", A, "not been freed"),
    "emptying spares an inner space": (
        "copies", "space YOUNG 0 1; heap_space YOUNG+64 64 0 0 'inner'; new YOUNG+64; "
        "empty_space YOUNG; !new YOUNG+64", "no-overlap", YOUNG + 64, "not been freed"),
    "two objects slide to one place": (
        "compacts", "new A B C; move B A; !move C A", "no-overlap", A, "moved there"),
    "an object slides over a marked one": (
        "compacts mark", "new A B; begin; mark A B; done; !move B A", "no-overlap", A, "a copy"),
    "a scan runs into the next object": (
        "mark", "new A B; begin; mark A; slot A A+24 0; !slot A B 0", KNOWN, A, "only 32 bytes"),
    "a reference from an earlier step is not followed": (
        "mark", "new A B; begin; mark A; scan A; slot 0 0 B; yield; !done", REACHED, B,
        "a slot of 0x1000"),
    "each thread has its own last scan": (
        "mark", "new A B C; begin; mark A C; scan A; thread 1; scan C; step_begin; thread 0; "
        "slot 0 ARRAY B; !done", REACHED, B, "slot 0x9000 of 0x1000"),
    "a reference from before a nested collection is not followed": (
        "by_space compacts mark", f"{NURSERY}; begin 1; root A; yield; minor; !done 1", REACHED, A,
        "major 0"),
    "one thread marks twice": (
        "mark", "new A; begin; mark A; !mark A", "marked-once", A, "already"),
    "work from an earlier step is lost": (
        WORK, "new A; begin; mark A; push A; yield; !done", "gray-scanned", A, "still there"),
    "a compaction skips a slot": (
        "compacts mark ptr_update", f"{SLIDE}; fix ROOT B A; move B A; move C B; !end", DANGLING, C,
        "without updating"),
    "an object is both marked in place and evacuated": (
        "compacts mark ptr_update", "new A; begin; root A; mark A; move A B; done; !end", DANGLING,
        A, "marked in place"),
    "a mark from an earlier collection is not blamed for a skipped update": (
        "compacts mark ptr_update", "new A; minor A; begin; root A; move A B; done; !end",
        DANGLING, A, "without updating"),
    "an eager sweep skips an object": (
        "mark", "new A B; begin; done; free A; end; begin; !done", "swept-in-time", B, "not freed"),
}  # fmt: skip

SOUND = {
    "a marked object is evacuated and its slot updated": (
        "compacts mark ptr_update",
        "new A; begin; root A; mark A; move A B; fix ROOT A B; done; end"),
    "sticky marks": ("sticky mark", "new A; minor A; begin; root A; done; end; major; free A"),
    "a minor marks an old object": ("sticky mark", "new A; minor A; minor A A"),
    "a birth of no stated colour may be old or young": (
        "sticky mark", "begin; new A B; done; end; begin; root A; done; free B; end; root A"),
    "promotion in the sweep": (
        "promotes mark", "new A; begin; mark A; done; promote A 1; end; minor; root A"),
    "promotion in place of a mark": (
        "promotes mark", "new A; begin; root A; promote A 1; done; end; root A"),
    "promotion lasts through a move": (
        "promotes compacts mark", "new A; promote A 1; begin 1; move A B; done 1; end 1; minor; "
        "root B"),
    "demotion": ("promotes mark", "new A; promote A 1; minor; promote A 0; root A; minor; free A"),
    "what cannot be copied needs no mark": (
        "copies", "space FIXED 0 0; new FIXED; alloc_pinned A TYPE 32; begin; root FIXED; root A; "
        "done; end; root FIXED; root A; free A"),
    "a black birth": ("black mark", "begin; new A; root A; done; end; root A; minor; free A"),
    "a white birth": ("white mark", "begin; new A; done; free A"),
    "resurrection": ("mark", "new A; minor; resurrect A; root A; minor; free A"),
    "an abandoned collection": (
        WORK, "new A; begin; root A; push A; collection_abort; root A; minor; free A"),
    "an early mark that counts": (
        "marks_early mark", "new A; minor A; mark A; begin; root A; done; end; root A"),
    "an early mark that is wiped": (
        f"marks_early {WORK}", "new A B; minor A B; mark A B; push A; minor B; free A"),
    "immortals": ("mark", "new A; immortal A; immortal ARRAY; minor; root A; root ARRAY; mark A"),
    "counting during a collection": (
        "counts mark", "new A B C; begin; root A; free A; mark B; free B; mark C; end; use C"),
    "a finalizer uses a dead object": ("mark", "new A; minor; use A; free A"),
    "a sweep stores garbage into garbage": ("mark", "new A B; minor; free B; put A B; free A"),
    "a holder outside the heap": ("mark", "new A B; minor A; free B; put ARRAY A"),
    "destruction": (
        "mark", "new A B; immortal B; begin; root A; heap_destroy; new C; free A; free B; free C"),
    "a new heap over the old one": (
        "mark", "new A B; minor A B; heap_destroy; new A; minor A; new B"),
    "semispaces without collections": (
        "copies", "new A B; move A TO; empty A 64; use TO; new TO+32; move TO A; empty TO 64"),
    "semispaces that are not declared": (
        "copies", "new A B; move A TO; empty_space 0; use TO; move TO B; empty_space 0; new TO"),
    "a pinned object outlasts emptying": (
        "copies pin", "space YOUNG 0 1; new YOUNG; begin; pin YOUNG; empty_space YOUNG; end; "
        "use YOUNG"),
    "collections without marks": (
        "", "new A B; begin; done; empty_space 0; end; use A; new B; free A"),
    "sliding without collections": (
        "compacts", "new A B C; alloc D TYPE 96; move B A; move D B; empty D+32 64; use B"),
    "sliding without the end of tracing": (
        "compacts mark", "new A B C; begin; mark B C; move B A; move C B; empty C 32; end; use B"),
    "each source is freed as it is copied": (
        "copies", "new A B; begin; move A TO; free A; move B TO+32; free B; end"),
    "slots outside their holder": (
        "mark", "new A B; begin; mark A B; slot A ARRAY B; slot A B+8 B; slot A 0 B; done"),
    "a reference is followed in a later step": (
        "mark", "new A; begin; root A; yield; new B; mark A; done"),
    "a nested collection passes a mark on": (
        "by_space compacts white mark", f"{NURSERY}; begin 1; mark A YOUNG; yield; begin; "
        "move YOUNG B; done; end; root B; done 1; end 1; root B"),
    "two threads mark one object": ("mark", "new A; begin; mark A; thread 1; mark A; done"),
    "a barrier marks again": ("update mark", "new A; begin; mark A; mark A; done"),
    "slots are updated before the holder slides": (
        "compacts mark ptr_update", f"{SLIDE}; fix ROOT B A; fix B+8 C B; move B A; move C B; end"),
    "slots are updated after the holder slides": (
        "compacts mark ptr_update", f"{SLIDE}; move B A; move C B; fix ROOT B A; fix A+8 C B; end"),
    "a lazy sweep leaves garbage": ("mark", "new A B; minor; new C; free A; minor C; minor C"),
    "a sweep turns out to be lazy": (
        "mark", "new A B; begin; done; free A; end; begin; done; end; free B"),
    "lines are freed, with parts of dead objects": (
        "mark", "new A B C; begin; done; empty A 48; end; minor; minor"),
    "a major sweeps what a minor found dead": (
        "sticky mark", "new A B; begin; done; free A; end; begin 1; done 1; free B; end 1"),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTS)
def test_the_first_finding_names_the_fault(name):
    design, text, rule, address, words = FAULTS[name]
    trace, entry = scene(design, text)
    first = findings(trace)[0]
    assert (first["rule"], first["entry"], int(first["address"], 16)) == (rule, entry, address)
    assert words in first["explanation"]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_collector_is_silent(name):
    assert_silent(scene(*SOUND[name])[0])


def judged(design, text):
    coverage = ask("check", scene(design, text)[0])["summary"]["coverage"]
    return {row["rule"]: row["judged"] for row in coverage if row["judged"]}


def test_a_rule_counts_only_what_it_could_have_faulted():
    text = "new A B; begin; root A; mark A; done; free B; end; minor A"
    identity = {"no-overlap": 2, DANGLING: 1, KNOWN: 2, ONCE: 1, "phases": 2, "marked-once": 2}
    assert judged("mark", text) == {**identity, LIVE: 1, REACHED: 1, "swept-in-time": 1}
    assert judged("", text) == identity
    assert judged("counts mark", text) == {**identity, REACHED: 1}


def test_only_the_garbage_of_a_full_collection_is_judged_for_its_sweep():
    assert "swept-in-time" not in judged("sticky mark", "new A; minor; free A; major")
    assert judged("sticky mark", "new A; major; free A; major")["swept-in-time"] == 1


def test_a_reference_to_an_object_that_needs_no_mark_is_not_judged():
    text = "space FIXED 0 0; new A FIXED; begin; root {}; move A B; done; end"
    assert REACHED not in judged("copies", text.format("FIXED"))
    assert judged("copies", text.format("A"))[REACHED] == 1


def test_a_reallocation_is_not_judged_as_the_move_of_a_pinned_object():
    assert "pinned-stays" not in judged("counts", "new A; copy A TO 0 64")


def test_a_root_that_was_scanned_with_another_value_no_longer_holds_the_earlier_one():
    text = """new A; begin; root A; mark A; done; end; begin; root 0; done; end; use A;
        walk_begin; walk_reference 0 ROOT A 0; walk_end 1"""
    assert findings(scene("mark scan_root", text)[0])[0]["diagnosis"] == "not-revived"


def test_a_sweep_in_many_steps_is_one_fault():
    trace, _ = scene("mark", "new A B C; begin; mark A B C; done; free A; yield; free B; free C")
    assert [row["consequences"] for row in findings(trace)] == [2]


def test_a_partial_trace_may_miss_immortals_and_ages_but_not_frees():
    cycle = "begin 1; root ARRAY; scan ARRAY; mark A; done 1; end 1; minor; root A"
    before = "new A B; immortal ARRAY; promote A 1"
    text = f"{before}; !minor; {cycle}; {cycle}; new C; major A; free C"
    trace, start = scene("promotes mark", text)
    assert_silent(trace, "--since", start)
    trace, start = scene("promotes mark", f"{text}; use C")
    assert [int(row["address"], 16) for row in findings(trace, "--since", start)] == [C]


def test_a_free_that_races_with_another_thread_needs_exact_order():
    text = "new A; thread 1; step_begin; free A; thread 0; step_end; use A"
    answer = assert_silent(scene("counts", text)[0], status=2)
    assert "--order exact" in answer["notices"]
    assert findings(scene("counts", text, "exact")[0])[0]["rule"] == DANGLING
    assert_silent(scene("counts", "new A; step_begin; thread 1; use A; free A")[0])


@pytest.mark.parametrize("first, second", [(0, 1), (1, 0)])
def test_an_allocation_waits_for_the_sweep_of_another_thread(first, second):
    text = f"new A B; minor; thread {first}; alloc A TYPE 64; thread {second}; free A; free B"
    assert_silent(scene("mark", f"{text}; step_begin; use A")[0])
    assert findings(scene("mark", text, "exact")[0])[0]["rule"] == LIVE


def test_a_partial_trace_does_not_know_the_garbage_from_before_it():
    text = "new A B C; !minor A; use B; put B C; free B; resurrect C; root C"
    trace, start = scene("mark", text)
    assert_silent(trace, "--since", start)
    trace, start = scene("mark", f"{text}; root D")
    assert [int(row["address"], 16) for row in findings(trace, "--since", start)] == [D]
