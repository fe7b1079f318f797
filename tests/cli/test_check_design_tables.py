"""Tests `check` on the patterns of collectors that are not SGen, each in a few scripted events, and
on real traces of Whippet and Lua.

Every scene is played twice. The healthy form must be silent, and the faulty form, which differs by
one step, must have that step's cause as its first finding."""

import re
from typing import NamedTuple

import pytest

from harness import CORPUS, needs_corpus, query
from heap_answers import assert_silent, findings
from script import Script

A, B, C = 0x10000, 0x10100, 0x10200
NURSERY, SPACE_BYTES = 0x80000, 0x1000
Y, Y2 = NURSERY, NURSERY + 0x100
ROOT, ARRAY, STATIC, TYPE = 0x500, 0x7000, 0x9000, 0x900

SOME = 1
BY_SPACE, BY_SURVIVAL, BY_PROMOTION = 1, 2, 3
BLACK, WHITE = 1, 2
GENERATIONAL, INCREMENTAL_UPDATE, SNAPSHOT = 1, 2, 4

MARKS = "alloc copy free mark"
SCANS = f"{MARKS} scan_root scan_begin scan_process_reference"
STORES = f"{SCANS} store"
OVERWRITES = f"{STORES} overwrite"
LINKS = f"{MARKS} dislink_add dislink_update dislink_remove"


def design(promises, moves=0, ageing=0, births=0, barriers=0, marks_outside=0, counts=0):
    return (moves, ageing, births, barriers, marks_outside, counts), promises


# These stand for one or more events. The words after a shorthand fill its braces.
SHORTHANDS = {
    "new": "alloc {} TYPE 32",
    "marks": "mark {} 0 0",
    "move": "copy {} {} 0 0",
    "scan": "scan_begin {} 0 0",
    "field": "scan_process_reference {0} {0}+8 {1}",
    "root": "scan_root ROOT {}",
    "set": "store {0} {0}+8 {1} {2}",
    "done": "finish_gray_stack_end GENERATION",
    "end": "collection_end INDEX GENERATION",
    "nursery": "heap_space NURSERY SPACE_BYTES 0 1 'nursery'",
    "walk": "walk_begin; walk_reference 0 ROOT {0} 0; walk_reference {0} {0}+8 {1} 0; walk_end 1",
    "snapshot": "snapshot_begin; snapshot_root ROOT {0}; snapshot_object {0} TYPE 32;"
    "snapshot_reference {0} 8 {1}; snapshot_end",
}


def expand(text):
    for word, *values in filter(None, map(str.split, text.split(";"))):
        if word in SHORTHANDS:
            yield from expand(SHORTHANDS[word].format(*values))
        else:
            yield word, values


def play(declared, text, is_faulty):
    """Records `text`, in which [x|y] stands for x in the healthy form and for y in the faulty one.
    `major` begins a collection of generation 1, and `minor` or `collect` one of generation 0."""
    members, promises = declared
    script = Script().emit("collector_design", *members).emit("promise", promises)
    text = re.sub(r"\[(.*?)\|(.*?)\]", r"\2" if is_faulty else r"\1", text, flags=re.S)
    begun, state = [0, 0], {}
    for word, values in expand(text):
        if word in ("collect", "minor", "major"):
            generation = int(word == "major")
            state = {"INDEX": begun[generation], "GENERATION": generation}
            begun[generation] += 1
            word, values = "collection_begin", ["INDEX", "GENERATION"]
        script.emit(word, *(eval(value, globals(), state) for value in values))
    return script.record()


class Scene(NamedTuple):
    design: tuple
    text: str
    rule: str
    address: int
    words: str


STICKY = design(STORES, ageing=BY_SURVIVAL, barriers=GENERATIONAL)
COPYING_NURSERY = design(OVERWRITES, moves=SOME, ageing=BY_SPACE, barriers=GENERATIONAL)
PROMOTING = design(OVERWRITES, ageing=BY_PROMOTION, barriers=GENERATIONAL)
INCREMENTAL = design(STORES, births=WHITE, barriers=INCREMENTAL_UPDATE)
YUASA = design(STORES, births=BLACK, barriers=SNAPSHOT)
# The program runs between the first step, which leaves A black and B white, and the last.
BLACK_A = "new A; new B; step_begin; collect; root A; marks A; scan A; field A 0; step_end"

# What a healthy collector does. The faulty form shows that the rules still judge such a trace.
PATTERNS = {
    "sticky marks": Scene(
        STICKY,
        "new A; minor; root A; marks A; scan A; done; end; [minor|major]; root A; done; end",
        "reached-survives", A, "major 0 never marked",
    ),
    "objects from malloc": Scene(
        design(MARKS),
        "new A; new B; collect; marks A; done; free B; [|free A]; end",
        "live-not-freed", A, "it was freed, but it was marked",
    ),
    "an object that becomes immortal": Scene(
        design(SCANS),
        "new A; [immortal A|]; collect; root A; done; end; collect; root A; done; end",
        "reached-survives", A, "reached through root 0x500",
    ),
    "a static object": Scene(
        design(SCANS),
        "[immortal STATIC|]; new A; collect; root A; marks A; scan A; field A STATIC; done; end",
        "no-dangling", STATIC, "no object is at this address",
    ),
    "a slot outside its holder": Scene(
        design(SCANS),
        "new A; new B; collect; root A; marks A; scan A; scan_process_reference A ARRAY B;"
        "[marks B; scan B|]; done; end",
        "reached-survives", B, "slot 0x7000 of 0x10000",
    ),
    "a weak link that moves with its holder": Scene(
        design(LINKS, moves=SOME),
        "new A; new B; dislink_add A+8 B 0; collect; move A C; done; [dislink_remove C+8 0|];"
        "free B; empty A 32; end",
        "weak-follows", B, "weak link 0x10208",
    ),
    "a weak link that dies with its holder": Scene(
        design(LINKS),
        "new A; new B; dislink_add A+8 B 0; collect; [|marks A]; done; [free A|]; free B; end",
        "weak-follows", B, "weak link 0x10008",
    ),
    "a revived string": Scene(
        design(SCANS),
        "new A; collect; done; end; [resurrect A|]; use A; collect; root A; marks A; done; end",
        "no-dangling", A, "it is dead",
    ),
    "an abandoned cycle": Scene(
        design(SCANS),
        "new A; new B; collect; root A; marks A; scan A; field A B; collection_abort; use B;"
        "collect; root A; marks A; scan A; field A B; [marks B; scan B|]; done; end",
        "reached-survives", B, "collection 1 never marked",
    ),
    "a mark in a barrier": Scene(
        design(MARKS, marks_outside=1),
        "new A; collect; marks A; done; end; new B; marks [B|C]; collect; marks A; marks B; done;"
        "end",
        "known-object", C, "it was marked, but no object",
    ),
    "a free by reference count": Scene(
        design("alloc free", counts=1),
        "new A; use A; free A; [new A|]; use A",
        "no-dangling", A, "it was used",
    ),
    "freeing everything at exit": Scene(
        design(MARKS),
        "new A; collect; marks A; done; end; [heap_destroy|]; free A",
        "live-not-freed", A, "it was freed, but it was marked",
    ),
    "steps on the program's thread": Scene(
        design(MARKS, births=WHITE),
        "new A; step_begin; collect; marks A; step_end; new B; step_begin; marks B; done; step_end;"
        "new C; step_begin; [|free B]; end; step_end",
        "live-not-freed", B, "it was freed, but it was marked",
    ),
}  # fmt: skip

BUGS = {
    "a store that Dijkstra's barrier ignores": Scene(
        INCREMENTAL,
        f"{BLACK_A}; set A 0 B; step_begin; [marks B; scan B|]; done; end",
        "barrier-honoured", B, "neither marked it nor scanned",
    ),
    "a store that Steele's barrier ignores": Scene(
        INCREMENTAL,
        f"{BLACK_A}; set A 0 B; step_begin; [scan A; field A B; marks B; scan B|]; done; end",
        "barrier-honoured", B, "neither marked it nor scanned",
    ),
    "the same, logged as wbarrier": Scene(
        INCREMENTAL,
        f"{BLACK_A}; wbarrier A+8 B TYPE; step_begin; [marks B; scan B|]; done; end",
        "barrier-honoured", B, "neither marked it nor scanned",
    ),
    "a store that a snapshot barrier ignores": Scene(
        YUASA,
        "new A; new B; set A 0 B; collect; root A; marks A; set A B 0; [marks B; scan B|];"
        "scan A; field A 0; done; end",
        "barrier-honoured", B, "overwritten in slot 0x10008",
    ),
    "a survivor's slot whose value died": Scene(
        design(f"{MARKS} store overwrite"),
        "new A; new B; set A 0 B; [set A B 0|]; collect; marks A; done; free B; end",
        "slot-current", B, "slot 0x10008 of 0x10000 has held it",
    ),
    "a survivor's slot whose value moved": Scene(
        design(OVERWRITES, moves=SOME),
        "new A; new B; set A 0 B; collect; root A; marks A; scan_root ROOT+8 B; move B C; scan C;"
        "scan A; [field A B|]; done; empty B 32; end",
        "slot-current", B, "it moved away",
    ),
    "an old slot whose value stays in the nursery": Scene(
        COPYING_NURSERY,
        "nursery; new A; new Y; set A 0 Y; minor; field A Y; move Y Y2; scan Y2; done; empty Y 32;"
        "end; minor; [field A Y2; move Y2 B; scan B|]; done; empty Y2 32; end",
        "remembered-scanned", Y2, "stayed young",
    ),
    "an old slot whose value is not promoted": Scene(
        PROMOTING,
        "new A; promote A 1; new B; set A 0 B; minor; field A B; marks B; scan B; done; end;"
        "minor; [field A B; marks B; scan B|]; done; end",
        "remembered-scanned", B, "stayed young",
    ),
    "the same without overwrites, proved by a later scan": Scene(
        design(STORES, ageing=BY_PROMOTION, barriers=GENERATIONAL),
        "new A; promote A 1; new B; set A 0 B; minor; field A B; marks B; scan B; done; end;"
        "minor; [field A B; marks B; scan B|]; done; [|free B]; end;"
        "major; root A; marks A; scan A; field A B",
        "remembered-scanned", B, "stayed young",
    ),
    "a white birth that a root reaches": Scene(
        INCREMENTAL,
        "collect; new B; root B; [marks B; scan B|]; done; [|free B]; end",
        "reached-survives", B, "reached through root 0x500",
    ),
    "a black birth that is freed": Scene(
        YUASA,
        "collect; new B; root B; done; [|free B]; end",
        "live-not-freed", B, "born black",
    ),
    "the target of a strong handle": Scene(
        design(f"{MARKS} handle_freed"),
        "new A; handle_created 1 2 A 0; collect; [marks A|]; done; [|free A]; end",
        "handle-holds", A, "strong handle 0x1",
    ),
    "the target of a registered root": Scene(
        design(f"{MARKS} store overwrite"),
        "root_register ROOT 16 0 0 'globals'; new A; store 0 ROOT 0 A; collect; [marks A|]; done;"
        "[|free A]; end",
        "root-holds", A, "root 0x500 has held it",
    ),
    "the value of a live ephemeron": Scene(
        design(MARKS),
        "new A; new B; new C; collect; marks A; marks B; ephemeron_ref A B C; [marks C|]; done;"
        "[|free C]; end",
        "ephemeron-holds", C, "kept the key but not the value",
    ),
    "a double free by the sweep": Scene(
        design(MARKS),
        "new A; collect; done; free A; [|free A]; end",
        "freed-once", A, "was freed at 5",
    ),
    "a double free by reference count": Scene(
        design("alloc free", counts=1),
        "new A; free A; [new A|]; free A",
        "freed-once", A, "was freed at 3",
    ),
    "a finalizer on a freed object": Scene(
        design(MARKS),
        "new A; collect; done; [finalizer_begin A; free A|free A; finalizer_begin A]; end",
        "finalized-first", A, "its finalizer began",
    ),
    "a missing incremental barrier, in the walk": Scene(
        INCREMENTAL,
        f"{BLACK_A}; [set A 0 B; marks B|]; step_begin; [scan B|]; done; [|free B]; end;"
        "walk A B",
        "reachable-alive", B, "barrier call is missing",
    ),
    "a missing generational barrier, in the walk": Scene(
        STICKY,
        "new A; minor; root A; marks A; scan A; done; end; new B; [set A 0 B|];"
        "minor; root A; [field A B; marks B; scan B|]; done; end; walk A B",
        "reachable-alive", B, "barrier call is missing",
    ),
    "a missing barrier before a move, in the walk": Scene(
        COPYING_NURSERY,
        "nursery; new A; new Y; [set A 0 Y|]; minor; root Y; move Y B; scan B; [field A Y|]; done;"
        "empty NURSERY SPACE_BYTES; end; walk A [B|Y]",
        "reachable-alive", Y, "barrier call is missing",
    ),
    "a missing barrier, in a snapshot": Scene(
        INCREMENTAL,
        f"{BLACK_A}; [set A 0 B; marks B|]; step_begin; [scan B|]; done; [|free B]; end;"
        "snapshot A B",
        "reachable-alive", B, "barrier call is missing",
    ),
}  # fmt: skip
SCENES = PATTERNS | BUGS


def judged(answer):
    return {row["rule"]: row["judged"] for row in answer["summary"]["coverage"]}


@pytest.mark.parametrize("name", SCENES)
def test_the_healthy_form_is_silent(name):
    scene = SCENES[name]
    assert_silent(play(scene.design, scene.text, is_faulty=False))


@pytest.mark.parametrize("name", SCENES)
def test_the_faulty_form_is_named_first(name):
    scene = SCENES[name]
    first = findings(play(scene.design, scene.text, is_faulty=True))[0]
    assert (first["rule"], first["address"]) == (scene.rule, hex(scene.address))
    assert scene.words in first["explanation"]


def test_a_step_is_a_pause():
    scene = PATTERNS["steps on the program's thread"]
    assert len(query("pauses", play(scene.design, scene.text, is_faulty=False))["rows"]) == 3


def real(name):
    return CORPUS / "collectors" / f"{name}.gct"


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "lua-incremental",
        "whippet-gen-pcc",
        "whippet-mmc",
        "whippet-mmc-ephemerons",
        "whippet-semi",
        "whippet-semi-ephemerons",
    ],
)
def test_a_healthy_real_collector_is_silent(name):
    assert judged(assert_silent(real(f"{name}-ok")))["no-dangling"] > 0


@needs_corpus
def test_whippets_forwarding_race():
    first = findings(real("whippet-pcc-forwarding-race"))[0]
    assert (first["rule"], first["address"]) == ("moved-once", "0x7f5a4baf0060")
    assert (first["entry"], first["evidence"]) == (231894, [231882])


@needs_corpus
def test_whippets_untraced_field():
    first = findings(real("whippet-semi-untraced-field"))[0]
    assert (first["address"], first["diagnosis"]) == ("0x7f17d06e7c20", "untraced-field")
    assert first["entry"] <= 103825  # where the next collection follows the stale reference


@needs_corpus
def test_whippets_lost_edge_to_a_survivor():
    first = findings(real("whippet-gen-pcc-survivor-edge"))[0]
    assert (first["rule"], first["address"]) == ("remembered-scanned", "0x7f16ebf30260")
    assert re.match("old slot 0x7f16e3fe00e8 .*still holds it.*old address", first["explanation"])


@needs_corpus
def test_whippets_missing_remembered_set():
    answer = assert_silent(real("whippet-sticky-no-remembered-set"))
    assert "remembered-scanned" in [row["rule"] for row in answer["summary"]["not_applied"]]
    assert not judged(answer).get("remembered-scanned")


@needs_corpus
def test_luas_real_bug():
    first = findings(real("lua-incremental-1b0f943d"))[0]
    assert (first["rule"], first["address"]) == ("barrier-honoured", "0x559a94e9ea20")
    assert first["evidence"] == [16127] and "it was stored" in first["explanation"]
