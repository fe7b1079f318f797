"""Tests the rules about what weak links, slots, roots, handles, ephemerons and finalizers hold.

Each fault has sound twins, which differ from it in the one thing that excuses the collector."""

import random

import pytest

from harness import CORPUS, needs_corpus
from heap_answers import ask, assert_silent
from script import Script

A, B, C, D, ARRAY, ROOT, LINK, TYPE = 0x1000, 0x2000, 0x3000, 0x4000, 0x9000, 0x500, 0x600, 0x900
A2, B2, C2 = A + 0x10000, B + 0x10000, C + 0x10000
LINKS = "dislink_add dislink_update dislink_remove"
SCANS = "scan_root scan_begin scan_process_reference"

# The fields of `collector_design`, and the promises that go with it.
DESIGNS = {
    "sweeping": ((0, 0, 0, 0, 0, 0), "alloc free mark"),
    "incremental": ((0, 0, 2, 0, 0, 0), "alloc free mark"),
    "snapshot": ((0, 0, 1, 4, 0, 0), "alloc free mark"),
    "sticky": ((0, 2, 0, 0, 0, 0), "alloc free mark"),
    "moving": ((1, 0, 0, 0, 0, 0), "alloc copy free mark"),
    "minimal": ((1, 0, 0, 0, 0, 0), "alloc copy free"),
    "counting": ((0, 0, 0, 0, 0, 1), "alloc free"),
    "undeclared": (None, "alloc copy empty pin mark"),
}

# The events behind each word of a scene. Any other word is the name of an event.
WORDS = {
    "new": lambda *addresses: [("alloc", address, TYPE, 32) for address in addresses],
    "keep": lambda *addresses: [("mark", address, TYPE, 32) for address in addresses],
    "release": lambda *addresses: [("empty", address, 32) for address in addresses],
    "move": lambda source, target: [("copy", source, target, TYPE, 32)],
    "scan": lambda address: [("scan_begin", address, TYPE, 32)],
    "slot": lambda holder, slot, value: [("scan_process_reference", holder, slot, value)],
    "put": lambda holder, slot, value: [("store", holder, slot, 0, value)],
    "link": lambda link, target: [("dislink_add", link, target, 0)],
    "relink": lambda link, target: [("dislink_update", link, target, 0)],
    "unlink": lambda link: [("dislink_remove", link, 0)],
    "root": lambda size=8, source=0: [("root_register", ROOT, size, source, 0, "root")],
    "handle": lambda kind, target: [("handle_created", 7, kind, target, 0)],
    "unhandle": lambda: [("handle_freed", 7, 2, 0)],
    "pair": lambda table, key, value: [("ephemeron_ref", table, key, value)],
    "begin": lambda generation=0: [("collection_begin", 0, generation)],
    "done": lambda generation=0: [("finish_gray_stack_end", generation)],
    "end": lambda generation=0: [("collection_end", 0, generation)],
}


def scene(design, promises, text, order="exact"):
    """Records the objects A, B and C, followed by the events in `text`.

    The prefix ! marks the event of the finding, and ? its evidence. Returns the trace and both."""
    script = Script(f"order={order}")
    fields, own_promises = DESIGNS[design]
    if fields:
        script.emit("collector_design", *fields)
    else:
        script.emit("heap_space", A, 0x100000, 0, 1, "heap")
    script.emit("promise", f"{own_promises} {promises}".strip())
    marked = {}
    for sentence in f"new A B C; {text}".split(";"):
        word, *values = sentence.split()
        values = [eval(value) for value in values]
        if word[0] in "!?":
            marked[word[0]], word = len(script.events), word[1:]
        if word == "thread":
            script.at(len(script.events)).thread(*values)
        elif word in ("say", "lose_event", "level"):
            getattr(script, word)(*values)
        else:
            for event in WORDS[word](*values) if word in WORDS else [(word, *values)]:
                script.emit(*event)
    return script.record(), marked.get("!"), marked.get("?")


def judged(answer, rule):
    return next(row["judged"] for row in answer["summary"]["coverage"] if row["rule"] == rule)


OVERWRITE, TRACED = "overwrite", f"overwrite {SCANS}"
OLD_A = "begin; keep A B C; end; new D"
LOSE_B = "begin; keep A C; done; !end"

# For each rule: the design, the promises, the scene, and the diagnosis or words of the explanation.
# The finding is about B, unless the scene has a D.
FAULTS = {
    "weak-follows": {
        "a link that moved with its holder": (
            "moving", LINKS, "?link A+8 B; begin; move A A2; move B B2; !end", f"{A2 + 8:#x}"),
        "a link in a survivor": (
            "sweeping", LINKS, "?link A+8 B; begin; keep A; done; free B; !end", "was freed"),
        "a link in a survivor, without a design": (
            "undeclared", LINKS, f"?link A+8 B; {LOSE_B}", "the object is dead"),
        "a lazy sweep": (
            "sweeping", LINKS, "?link A+8 B; begin; keep A; end; free B; !new B", "not cleared"),
        "a lazy sweep, and a link outside the heap": (
            "sweeping", LINKS, "?link LINK B; begin; keep A C; end; !free B", "was freed"),
        "a link that only the next collection clears": (
            "sweeping", LINKS, """?link LINK B; begin; keep A C; end; free B; begin; keep A C;
            !unlink LINK; end""", "was freed"),
        "a link that is read before the sweep": (
            "sweeping", LINKS, "?link LINK B; begin; keep A; end; !put A A+8 B", "not cleared"),
        "a sweep in steps": (
            "incremental", LINKS, "?link A+8 B; begin; keep A; done; free B; !new B", "was freed"),
        "no collection events": ("minimal", LINKS, "?link LINK B; free B; !new B", "was freed"),
        "no collection events, and a move": (
            "minimal", LINKS, "?link A+8 B; move B B2; move A A2; !new C2", "moved away"),
        "reference counts": ("counting", LINKS, "?link A+8 B; !free B", "was freed"),
        "no promise of updates": (
            "moving", "dislink_add dislink_remove",
            "?link LINK B; begin; keep A C; done; free B; !end", "was freed"),
        "one of two links after a compaction": (
            "moving", LINKS, """link A+8 C; ?link A+16 B; begin; keep A B C; done; relink A+8 C2;
            move A A2; move B B2; move C C2; !end""", f"{A2 + 16:#x}"),
    },
    "slot-current": {
        "an untraced field": (
            "sweeping", TRACED, "?put A A+8 B; begin; keep A; scan A; slot A A+16 0; done; !end",
            "untraced-field"),
        "an unscanned holder": ("sweeping", TRACED, f"?put A A+8 B; {LOSE_B}", "unscanned-holder"),
        "an old holder": (
            "sticky", TRACED, f"{OLD_A}; ?put A A+8 D; begin; !end", "lost-remembered-slot"),
        "a store behind the marker": (
            "incremental", TRACED, "begin; keep A; scan A; ?put A A+8 B; done; !end",
            "ignored-store"),
        "no scans": ("sweeping", OVERWRITE, f"?wbarrier A+8 B 0; {LOSE_B}", "without reaching it"),
        "a value that only a scan showed": (
            "sweeping", TRACED,
            f"put C C+8 0; begin; keep A B C; ?slot A A+8 B; end; {LOSE_B}", "has held it"),
        "a copied value": (
            "sweeping", OVERWRITE,
            f"put C C+8 B; ?wbarrier_range A+16 C+8 16; put C C+8 0; {LOSE_B}", f"{A + 16:#x}"),
        "a move, and another object at the address": (
            "moving", TRACED, """?put A A+8 B; begin; keep A B C; scan A; done; move B B2; move C B;
            !end""", "moved away"),
        "a scan without an update, and another object at the address": (
            "moving", TRACED, """?put A A+8 B; begin; keep A B C; slot A A+8 B; done; move B B2;
            move C B; end; begin; keep A; !slot A A+8 B; keep B; end""", "moved away"),
        "a slide that updates only another slot": (
            "moving", f"{TRACED} ptr_update", """?put A A+8 B; begin; keep A B C; slot C C+8 B;
            done; ptr_update C+8 B B2 0 0; move B B2; !end""", "moved away"),
        "a move without an update": (
            "moving", "overwrite ptr_update", "?put A A+8 B; begin; move A A2; move B B2; !end",
            f"slot {A2 + 8:#x}"),
        "a sweep that the program outruns": (
            "incremental", OVERWRITE, "?put A A+8 B; begin; keep A; done; free B; !new B",
            "without reaching it"),
        "a crash after the sweep": (
            "sweeping", OVERWRITE,
            "?put A A+8 B; begin; keep A; done; !free B; say 'flush'; say 'kill'", "has held it"),
        "a slot outside that is scanned later": (
            "sweeping", TRACED, """?put A ARRAY B; begin; keep A C; end; free B; new B; begin;
            keep A; !slot A ARRAY B; keep B C; end""", "without reaching it"),
        "an uncounted reference": ("counting", OVERWRITE, "?put A A+8 B; !free B", "not counted"),
        "an uncounted reference that is used": (
            "counting", OVERWRITE, "?put A A+8 B; free B; !use B; free A", "freed-by-count"),
        "an uncounted reference in an object that is stored": (
            "counting", OVERWRITE, "?put A A+8 B; free B; new B; !put C C+8 A; free C; free A",
            "freed-by-count"),
    },
    "root-holds": {
        "a skipped root": (
            "sweeping", TRACED, f"root 64; ?put 0 ROOT+8 B; {LOSE_B}", "skipped-root"),
        "a root that is not updated": (
            "moving", TRACED, "root; ?put 0 ROOT B; begin; move B B2; !end", "moved away"),
        "a store during marking": (
            "incremental", TRACED, "root; begin; scan_root ROOT 0; ?put 0 ROOT B; done; !end",
            "root-not-rescanned"),
        "no collection events": ("minimal", OVERWRITE, "root; ?put 0 ROOT B; !free B", "was freed"),
        "a null that was stored": (
            "undeclared", "wbarrier scan_root",
            f"root; wbarrier ROOT 0 0; ?wbarrier ROOT B 0; {LOSE_B}", "skipped-root"),
        "a null that was scanned": (
            "undeclared", "wbarrier scan_root",
            f"root; begin; scan_root ROOT 0; keep A B C; end; ?wbarrier ROOT B 0; {LOSE_B}",
            "skipped-root"),
        "an uncounted root": (
            "counting", OVERWRITE, "root; ?put 0 ROOT B; free B; !use B", "freed"),
    },
    "handle-holds": {
        "a death": ("sweeping", "handle_freed", f"?handle 2 B; {LOSE_B}", "strong handle 0x7"),
        "a free": ("minimal", "handle_freed", "?handle 2 B; !free B", "was freed"),
        "a death after a move": (
            "moving", "handle_freed", "?handle 2 C; begin; keep A; move C D; end; free B; free C;"
            "begin; keep A; !end", "without reaching it"),
        "a move": ("moving", "handle_freed", "?handle 3 B; begin; !move B B2; end", "pinning"),
        "an uncounted handle": ("counting", "handle_freed", "?handle 2 B; !free B", "not counted"),
        "an uncounted handle that is found later": (
            "counting", "handle_freed", "?handle 2 B; free B; !use B", "not counted"),
        "a handle from before a snapshot": (
            "snapshot", "handle_freed", "?handle 2 B; begin; keep A C; done; !end", "as roots"),
        "a handle that is newer than the snapshot": (
            "snapshot", "handle_freed", "begin; keep A C; ?handle 2 B; done; !end",
            "put there during marking"),
        "no promise, but a later free": (
            "sweeping", "", "?handle 2 B; begin; keep A; end; free B; !unhandle", "strong handle"),
    },
    "ephemeron-holds": {
        "a key that is marked later": (
            "sweeping", "", "begin; keep A; ?pair A C B; keep C; !done", f"key {C:#x}"),
        "addresses from before a move": (
            "moving", "", "begin; ?pair A C B; move A A2; move C C2; !done", "kept the key"),
        "addresses from after a move": (
            "moving", "", "begin; move A A2; move C C2; ?pair A2 C2 B; !done", "kept the key"),
        "a table that is no object": ("undeclared", "", "begin; keep C; ?pair 8 C B; !done", "0x8"),
        "an old table and key": ("sticky", "", f"{OLD_A}; begin; ?pair A C D; !done", "minor"),
        "a resurrected key that is visited again": (
            "sweeping", "", "begin; keep A; finalizer_queue C; keep C; ?pair A C B; !done", "key"),
        "a key that was alive in an earlier step": (
            "incremental", "", "begin; keep A C; ?pair A C B; step_begin; !done", "key"),
        "an earlier step": (
            "incremental", OVERWRITE,
            "root; begin; keep A; ?pair A C B; put 0 ROOT A; step_begin; keep C; !done", "key"),
    },
    "finalized-first": {
        "a freed object": ("minimal", "", "?free B; !finalizer_begin B", "its finalizer began"),
        "an old address": (
            "moving", "", "begin; ?move B B2; end; !finalizer_begin B", "its finalizer began"),
        "a freed object in the queue": ("minimal", "", "?free B; !finalizer_queue B", "was queued"),
        "a queue that is no root": (
            "sweeping", "finalizer_begin",
            "begin; ?finalizer_queue B; keep A B C; end; begin; keep A C; done; !free B", "queue"),
        "a queue that is no root, and a reused address": (
            "sweeping", "", """begin; ?finalizer_queue B; keep A C; end; free B; new B;
            !finalizer_begin B""", "before that had run"),
    },
}  # fmt: skip


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("rule, case", [(rule, case) for rule in FAULTS for case in FAULTS[rule]])
def test_the_first_finding_names_the_cause(rule, case, order):
    design, promises, text, words = FAULTS[rule][case]
    trace, entry, evidence = scene(design, promises, text, order)
    answer = ask("check", trace, status=1)
    first = answer["rows"][0]
    address = D if " D" in text else B
    assert (first["rule"], first["address"], first["entry"]) == (rule, hex(address), entry)
    assert evidence in first["evidence"]
    assert words in first["explanation"] or words == first["diagnosis"]
    assert answer["summary"]["findings"] == 1 and judged(answer, rule) > 0


SWEEP_B = "begin; keep A C; done; free B; end"
SOUND = {
    "a link in a freed holder": ("sweeping", LINKS, "link A+8 B; begin; done; free B; free A; end"),
    "a link in an unswept holder": (
        "sweeping", LINKS, "link A+8 B; begin; keep C; end; free B; new B; free A"),
    "a link in a dead holder, without a design": ("undeclared", LINKS, "link A+8 B; begin; end"),
    "a link that a dead object owns": (
        "sweeping", LINKS, "link LINK B; begin; keep C; end; free B; new B; unlink LINK; free A"),
    "a link that a dead object still owns at exit": (
        "sweeping", LINKS, "link LINK B; begin; keep C; end; free B"),
    "a link that is cleared lazily": (
        "sweeping", LINKS, "link A+8 B; begin; keep A C; end; new D; unlink A+8; free B; new B"),
    "a link that is cleared just after the free": (
        "counting", LINKS, "link LINK B; free B; unlink LINK; new B"),
    "a link whose clearing a crash cuts off": (
        "counting", LINKS, "link LINK B; free B; say 'flush'; say 'kill'"),
    "a link to a resurrected object": (
        "sweeping", LINKS, "link LINK B; begin; keep A C; end; resurrect B; put A A+8 B"),
    "a link that tracks an object through its finalizer": (
        "sweeping", LINKS, """dislink_add LINK B 1; begin; keep A C; finalizer_queue B; keep B; end;
        finalizer_begin B; begin; keep A C; done; unlink LINK; free B; end"""),
    "a link that is updated at its new address": (
        "moving", LINKS, "link A+8 B; begin; move A A2; move B B2; relink A2+8 B2; end"),
    "a link that is updated at its old address": (
        "moving", LINKS, "link A+8 B; begin; move A A2; move B B2; relink A+8 B2; end"),
    "a link that is removed and added": (
        "moving", LINKS, "link A+8 B; begin; move A A2; move B B2; unlink A+8; link A2+8 B2; end"),
    "a link that is updated as a slot": (
        "moving", LINKS, "link A+8 B; begin; keep A; move B B2; ptr_update A+8 B B2 0 0; end"),
    "a link that a store clears": ("sweeping", LINKS, f"link A+8 B; put A A+8 0; {SWEEP_B}"),
    "a link that is updated silently": (
        "moving", "dislink_add dislink_remove", "link A+8 B; begin; keep A; move B B2; end"),
    "a link that is updated before a slide": (
        "moving", LINKS,
        "link B+8 C; begin; keep B C; done; relink B+8 B; move B A; move C B; end"),
    "a link that is updated after a slide": (
        "moving", LINKS,
        "link B+8 C; begin; keep B C; done; move B A; move C B; relink A+8 B; end"),
    "a link that is cleared at its old address after a slide": (
        "moving", LINKS, "link B+8 A; begin; keep B C; done; move B A; move C B; unlink B+8; end"),
    "an unknown link that is updated before a slide": (
        "moving", LINKS, """new D; begin; keep B C D; done; relink B+8 C; move B A; move C B;
        move D C; release D; end; begin; keep B; done; free A; free C; end"""),
    "a link and a sweep without collection events": (
        "minimal", LINKS, "link A+8 B; free B; new B; free A"),
    "a link in an object from before a gap": (
        "moving", LINKS, """level 'gc'; level 'objects'; step_end; new D; link A+8 D; begin;
        done; free D; end"""),
    "a link in an object of unknown size": (
        "moving", LINKS, """level 'gc'; level 'objects'; begin; mark A 0 0; end; new D; link A+8 D;
        begin; done; free D; end"""),
    "a link in a destroyed heap": ("sweeping", LINKS, "link LINK B; heap_destroy; free B; new B"),

    "a slot that is overwritten": ("sweeping", TRACED, f"put A A+8 B; put A A+8 0; {SWEEP_B}"),
    "a slot that may be overwritten": ("sweeping", SCANS, f"put A A+8 B; {SWEEP_B}"),
    "a slot of a dead holder": (
        "sweeping", TRACED, "put A A+8 B; begin; keep C; end; free B; new B"),
    "a store that names no slot": ("sweeping", OVERWRITE, f"put A A+8 B; put A 0 0; {SWEEP_B}"),
    "a copy over a slot": (
        "sweeping", OVERWRITE, f"put A A+8 B; wbarrier_range A+8 C+8 8; {SWEEP_B}"),
    "a long copy over a slot": (
        "sweeping", OVERWRITE, "alloc D TYPE 4096; put D D+8 B; wbarrier_range D 8 4096; begin;"
        "mark D 0 0; keep A C; end"),
    "a slot whose unlogged value a scan shows": (
        "sweeping", TRACED, "put A A+8 B; begin; keep A; slot A A+8 C; keep C; end"),
    "a slot that the collector clears": (
        "sweeping", OVERWRITE, "put A A+8 B; begin; keep A C; done; free B; put A A+8 0; end"),
    "a slot that is a weak link": (
        "sweeping", f"overwrite {LINKS}",
        "link A+8 B; put A A+8 B; begin; keep A C; end; unlink A+8"),
    "a slot of an ephemeron": (
        "sweeping", TRACED, "put A A+8 B; begin; keep A; pair A C B; end"),
    "a slot where an object of unknown size once began": (
        "moving", OVERWRITE, """level 'gc'; level 'objects'; begin; mark A 0 0; done; copy A A2 0 0;
        end; new D; put 0 A2 A2; put 0 A D; begin; mark A2 0 0; end"""),
    "a move without scans": ("moving", OVERWRITE, "put A A+8 B; begin; keep A; move B B2; end"),
    "a move of a scanned value": (
        "moving", TRACED, "put A A+8 B; begin; move A A2; slot A2 A2+8 B; move B B2; end"),
    "a scan that names no slot": (
        "moving", TRACED, "put A A+8 B; begin; keep A; slot A 0 B; move B B2; end"),
    "a slot that is scanned as a root": (
        "moving", TRACED, "put A A+8 B; begin; keep A; scan_root A+8 B; move B B2; end"),
    "an array that is reallocated": (
        "sweeping", TRACED, f"put A ARRAY B; put A ARRAY+64 0; {SWEEP_B}"),
    "an array that returns to its address": (
        "sweeping", TRACED, f"""put A ARRAY B; put A ARRAY+64 0; {SWEEP_B}; new B; put A ARRAY+64 B;
        begin; keep A C; slot A ARRAY B; keep B; end"""),
    "a cascade that frees the children first": (
        "counting", OVERWRITE, "put A A+8 B; free B; new B; use A; free A"),
    "a cycle": ("counting", OVERWRITE, "put A A+8 B; put B B+8 A; free A; free B"),
    "a store that is logged after the release": (
        "counting", OVERWRITE, "put A A+8 B; free B; new B; put A A+16 C; put A A+8 C"),
    "a cascade that a crash cuts off": (
        "counting", OVERWRITE, "put A A+8 B; free B; say 'flush'; say 'kill'"),
    "a collection that is abandoned": (
        "sweeping", TRACED, "put A A+8 B; begin; keep A; collection_abort"),
    "a slot in a destroyed heap": (
        "counting", OVERWRITE, "put A A+8 B; heap_destroy; put A A+16 C; free B; free C"),
    "an overwrite in a gap": (
        "sweeping", OVERWRITE, "put A A+8 B; level 'gc'; level 'objects'; begin; keep A C; end"),

    "a root that is cleared": ("sweeping", TRACED, f"root; put 0 ROOT B; put 0 ROOT 0; {SWEEP_B}"),
    "a root that is unregistered": (
        "sweeping", TRACED, f"root; put 0 ROOT B; root_unregister ROOT; root; {SWEEP_B}"),
    "a weak root": (
        "sweeping", TRACED, f"root_source 5 'weak' 0 1 0; root 8 5; put 0 ROOT B; {SWEEP_B}"),
    "a root whose stores are not logged": (
        "sweeping", TRACED, f"root; begin; scan_root ROOT B; keep A B C; end; {SWEEP_B}"),
    "a root that is scanned and moves": (
        "moving", TRACED, "root; put 0 ROOT B; begin; scan_root ROOT B; move B B2; end"),
    "a root that may have been cleared": (
        "undeclared", "wbarrier scan_root", "root; wbarrier ROOT B 0; begin; end"),
    "a root that may have been popped": (
        "undeclared", "wbarrier scan_root",
        "root 64; wbarrier ROOT 0 0; wbarrier ROOT B 0; begin; end"),
    "a root that is released at exit": ("counting", OVERWRITE, "root; put 0 ROOT B; free B"),

    "a handle that is freed": ("sweeping", "handle_freed", f"handle 2 B; unhandle; {SWEEP_B}"),
    "a weak handle": ("sweeping", "handle_freed", f"handle 2 B; handle 0 B; {SWEEP_B}"),
    "a handle that follows a move": (
        "moving", "handle_freed", "handle 2 B; begin; move B B2; end; release B"),
    "a handle that may have been freed": (
        "sweeping", "", f"handle 2 A; unhandle; handle 2 B; {SWEEP_B}"),
    "a handle that is freed after the release": (
        "counting", "handle_freed", "handle 2 B; free B; new B; unhandle"),
    "a handle whose freeing is lost": (
        "sweeping", "handle_freed", f"handle 2 B; lose_event 'handle_freed'; {SWEEP_B}"),

    "a dead key": ("sweeping", "", "begin; keep A; pair A C B; end"),
    "a dead table": ("sweeping", "", "begin; keep C; pair A C B; end"),
    "a value that moves": ("moving", "", "begin; keep A C; pair A C B; move B B2; end"),
    "a pair that the program may have removed": (
        "incremental", "", "begin; keep A; pair A C B; step_begin; keep C; end"),
    "a pair that the program removes": (
        "incremental", OVERWRITE, "begin; keep A; pair A C B; put A ARRAY 0; keep C; end"),
    "a pair that is logged as cleared": (
        "sweeping", "", "begin; keep A; pair A C B; pair A C 0; keep C; end"),
    "a pair that is cleared before its key is resurrected": (
        "sweeping", "", "begin; keep A; pair A C B; finalizer_queue C; keep C; end"),

    "a finalizer in the sweep": (
        "sweeping", "finalizer_begin",
        "begin; keep A C; done; finalizer_queue B; finalizer_begin B; free B; end"),
    "a queued object that moves": (
        "moving", "finalizer_begin", """begin; finalizer_queue B; move B B2; end; release B;
        finalizer_begin B2; begin; end; free B2"""),
    "a finalizer that may have been cancelled": (
        "sweeping", "", f"finalizer_begin A; finalizer_queue B; {SWEEP_B}"),
    "a queued object in a destroyed heap": (
        "sweeping", "finalizer_begin", "finalizer_queue B; heap_destroy; free B"),
}  # fmt: skip


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("case", SOUND)
def test_a_sound_collector_gets_no_finding(case, order):
    assert_silent(scene(*SOUND[case], order)[0])


@pytest.mark.parametrize(
    "rule, design, promises, text",
    [
        ("slot-current", "sweeping", OVERWRITE, f"put A A+8 0; thread 1; put A A+8 B; {SWEEP_B}"),
        ("slot-current", "counting", OVERWRITE, "put A A+8 B; thread 1; free B"),
        ("weak-follows", "sweeping", LINKS, f"unlink LINK; thread 1; link LINK B; {SWEEP_B}"),
        ("handle-holds", "sweeping", "handle_freed", f"unhandle; thread 1; handle 2 B; {SWEEP_B}"),
        ("finalized-first", "minimal", "", "free B; thread 1; finalizer_begin B"),
    ],
)
def test_only_exact_order_tells_which_thread_was_last(rule, design, promises, text):
    assert_silent(scene(design, promises, text, "epoch")[0])
    assert ask("check", scene(design, promises, text)[0], status=1)["rows"][0]["rule"] == rule


@pytest.mark.parametrize(
    "rule, promises, setting",
    [
        ("weak-follows", LINKS, "link A+8 B"),
        ("slot-current", OVERWRITE, "put A A+8 B"),
        ("root-holds", OVERWRITE, "root; put 0 ROOT B"),
        ("handle-holds", "handle_freed", "handle 2 B"),
    ],
)
def test_a_reference_is_judged_by_each_collection_of_its_target(rule, promises, setting):
    major, minor = "begin 1; keep A B C; end 1", "begin; end"
    for collections, count in [([], 0), ([major, minor, minor], 1), ([major, minor, major], 2)]:
        trace, _, _ = scene("sticky", promises, "; ".join([major, setting, *collections]))
        assert judged(assert_silent(trace), rule) == count


def test_a_sweep_that_frees_a_marked_target_is_the_cause():
    trace, _, _ = scene("sweeping", "handle_freed", "handle 2 B; begin; keep A B C; done; free B")
    assert [row["rule"] for row in ask("check", trace, status=1)["rows"]] == ["live-not-freed"]


@pytest.mark.parametrize(
    "text, rule",
    [
        (f"put A ARRAY B; {SWEEP_B}", "slot-current"),
        (f"put A ARRAY B; {SWEEP_B}; new B; {SWEEP_B}", "no-dangling"),
        (f"immortal D; put D D+8 B; scan D; put D D+8 0; {SWEEP_B}", "no-dangling"),
    ],
)
def test_a_slot_outside_is_blamed_only_for_the_object_that_it_may_hold(text, rule):
    trace, _, _ = scene("sweeping", OVERWRITE, f"{text}; use B")
    assert ask("check", trace, status=1)["rows"][0]["rule"] == rule


def test_an_ephemeron_is_judged_only_if_its_key_survives():
    for kept, count in [("A", 0), ("A B C", 1)]:
        trace, _, _ = scene("sweeping", "", f"begin; keep {kept}; pair A C B; pair A C B; end")
        assert judged(assert_silent(trace), "ephemeron-holds") == count


@needs_corpus
def test_the_links_inside_the_ephemerons_of_whippet():
    answer = assert_silent(CORPUS / "collectors" / "whippet-semi-ephemerons-ok.gct")
    assert judged(answer, "weak-follows") > 3000


def random_sentence(rng):
    def address():
        return rng.choice([A, B, C, D, A2, B2])

    def slot():
        return rng.choice([address() + 8, address() + 16, ARRAY, ROOT, 0])

    forms = """new @; new @; keep @; keep @; free @; release @; move @ @; scan @; slot @ $ @; put
        @ $ @; put 0 $ @; put @ $ 0; wbarrier_range $ $ 16; scan_root $ @; ptr_update $ @ @ 0 0;
        link $ @; relink $ @; unlink $; root; root_unregister ROOT; handle 2 @; handle 3 @;
        unhandle; use @; pair @ @ @; finalizer_queue @; finalizer_begin @; resurrect @; begin #;
        done #; end #; walk_begin; walk_reference @ $ @ 0; step_end; collection_abort; thread
        #""".split(";")
    choices = {"@": address, "$": slot, "#": lambda: rng.randrange(2)}
    words = "heap_destroy" if rng.random() < 0.002 else rng.choice(forms)
    return " ".join(str(choices[word]()) if word in choices else word for word in words.split())


@pytest.mark.parametrize("design", DESIGNS)
def test_events_in_no_sensible_order_give_findings_and_no_crash(design):
    rng = random.Random(design)
    text = "; ".join(random_sentence(rng) for _ in range(5000))
    trace, _, _ = scene(design, f"{TRACED} {LINKS} handle_freed", text)
    rules = {row["rule"] for row in ask("check", trace, "--all", status=1)["rows"]}
    assert "finalized-first" in rules
