"""Tests `check` and `life` on objects that the program resizes or reallocates.

In a scene, `copy FROM TO 0 SIZE` is the reallocation. Every new object has 32 bytes."""

import pytest

from harness import gctrail
from heap_answers import addresses, assert_silent, findings, life
from test_check_model import A, B, D, scene

OLD = "new A; minor A; new D"
SCANS = "mark scan_begin scan_process_reference scan_root store"
SHRUNK_OLD = OLD + "; store A A+24 0 D; copy A A 0 {}; minor; free D; new B; use A"
SHRUNK_BLACK = (
    "new A D; begin; mark A; scan A; slot A A+8 0; store A A+24 0 D; copy A A 0 {}; done; end"
)

SOUND = {
    "a shrunk tail is reused": ("", "new A; copy A A 0 16; alloc A+16 TYPE 16; use A; free A"),
    "a scan gives the new size": (
        "mark", "new A; copy A A 0 64; begin; scan_begin A TYPE 64; mark A; done; end"),
    "realloc moves in a heap that does not": ("", "new A; copy A D 0 64; new A; use D; free D"),
    "realloc moves and keeps the size": ("mark", "new A; minor A; copy A D 0 32; minor D"),
    "the old block is freed as well": ("", "new A; copy A D 0 64; free A; use D"),
    "an object grows downwards": ("compacts", "new B; copy B A 0 64; use A"),
    "a compaction trims what it slides": (
        "compacts mark", "new B; begin; mark B; done; copy B B-8 0 16; end; use B-8"),
    "realloc moves between compactions": ("compacts mark", "new A; minor A; copy A D 0 64; use D"),
    "realloc moves while the world runs": (
        "", "world_stopping 0; world_stopped 0; world_restarting 0; world_restarted 0; new A;"
        "copy A D 0 64"),
    "a resize is no mark": ("update mark", "new A; begin; copy A A 0 64; done; free A; end"),
    "a reallocation is no mark": (
        "update compacts mark", "new A; begin; copy A D 0 64; done; free D; end"),
    "a mark outlasts a reallocation": (
        "white update mark", "new A; begin; mark A; copy A D 0 64; done; end; use D; root D"),
    "a finalizer resizes garbage": ("mark", "new A; minor; copy A A 0 16; free A"),
    "a young object stays young": ("sticky mark", "new A; copy A D 0 64; minor; free D"),
    "an untraced object stays untraced": (
        "counts mark", "new A; promote A -1; copy A D 0 64; minor; root D; free D"),
    "a remembered slot is cut off": (f"sticky remembers {SCANS}", SHRUNK_OLD.format(16)),
    "a known slot is cut off": (f"sticky remembers overwrite {SCANS}", SHRUNK_OLD.format(16)),
    "a slot of a black object is cut off": (f"update {SCANS}", SHRUNK_BLACK.format(16)),
    "a weak link needs no update in place": (
        "mark dislink_add dislink_remove",
        "new A; dislink_add ROOT A 0; copy A A 0 64; minor A; new D; minor A"),
    "a slot needs no update in place": (
        "mark overwrite", "new A D; store A A+8 0 D; copy D D 0 64; new B; minor A D; use A"),
}  # fmt: skip

# For each name: the design, the events, and the rule, object and words of the first finding.
FAULTS = {
    "growth runs into a neighbour": (
        "", "new A B; !copy A A 0 40", "no-overlap", B, "resized"),
    "a birth lands in a grown tail": (
        "", "new A; copy A A 0 64; !new B", "no-overlap", A, "object of 64 bytes"),
    "realloc lands on a lower object": (
        "compacts counts", "new A D; !copy D A 0 64", "no-overlap", A, "had not been freed"),
    "the old address is used": (
        "", "new A; copy A D 0 64; !use A", "no-dangling", A, "the program kept its old address"),
    "a root keeps the old address": (
        "mark", "new A; copy A D 0 64; begin; !root A", "no-dangling", A,
        "this root kept its old address"),
    "a freed object is reallocated": (
        "counts", "new A; free A; !copy A A 0 64", "known-object", A, "freed by its reference"),
    "a collection copies too little": (
        "compacts mark", "new A; begin; !copy A D 0 16", "known-object", A, "resized without"),
    "a collection copies although nothing moves": (
        "mark", "new A; begin; !copy A D 0 32", "pinned-stays", A, "copied"),
    "a marked object is reallocated and swept": (
        "update mark", "new A; begin; mark A; copy A D 0 64; done; !free D", "live-not-freed", D,
        "it was marked"),
    "a resized object dies": (
        "mark", "new A; copy A A 0 64; minor; !root A", "no-dangling", A, "it is dead"),
}  # fmt: skip


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_reallocation_is_silent(name):
    assert_silent(scene(*SOUND[name])[0])


@pytest.mark.parametrize("name", FAULTS)
def test_the_first_finding_names_the_fault(name):
    design, text, rule, address, words = FAULTS[name]
    trace, entry = scene(design, text)
    first = findings(trace)[0]
    assert (first["rule"], first["entry"], int(first["address"], 16)) == (rule, entry, address)
    assert words in first["explanation"]


@pytest.mark.parametrize(
    "design, text, rule",
    [
        (f"sticky remembers {SCANS}", SHRUNK_OLD, "remembered-scanned"),
        (f"update {SCANS}", SHRUNK_BLACK, "barrier-honoured"),
    ],
)
def test_an_object_that_grows_keeps_its_slots(design, text, rule):
    first = findings(scene(design, text.format(64))[0])[0]
    assert (first["rule"], int(first["address"], 16)) == (rule, D)


def test_life_follows_an_object_through_its_sizes():
    trace, resized = scene("", "new A; !copy A A 0 16; copy A D 0 64; copy D D 0 96; free D")
    for address, entry in (A, resized - 1), (A, resized), (D, None), (D + 80, None):
        answer = life(trace, address, entry)
        assert addresses(answer) == [A, D]
        assert [row["what"] for row in answer["rows"][1:]] == [
            "resized in place to 16 bytes",
            f"moved to {D:#x} and resized to 64 bytes",
            "resized in place to 96 bytes",
            "freed",
        ]


def test_an_address_does_not_go_stale_by_a_resize():
    trace, _ = scene("", "new A; copy A A 0 16; use A")
    assert not life(trace, A)["summary"]["stale"]
    assert life(trace, A + 24)["summary"]["stale"]
    assert b"when the object was resized" in gctrail("life", trace, f"{A + 24:x}").stdout


def test_life_names_the_slot_that_held_a_resized_object():
    text = "new A D; store A A+8 0 D; copy D D 0 64; minor A; free D"
    done = gctrail("life", scene("mark overwrite", text)[0], f"{D:x}")
    assert f"slot {A + 8:#x} of object {A:#x} still pointed at it" in done.stdout.decode()


def test_a_resize_leaves_no_dangling_reference_for_life_to_prefer():
    text = "new A D; store A A+8 0 D; copy D D 0 64; minor A D; store A A+8 0 0; minor A; free D"
    trace, born = scene("mark overwrite", text + "; !new D")
    assert life(trace, D)["summary"]["born"] == born
