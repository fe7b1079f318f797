"""Tests when `life` infers death from a snapshot, and how it lists an address's other objects."""

import re
import subprocess

import pytest

from boehm import needs_boehm
from harness import ROOT, gctrail
from heap_answers import addresses, life
from script import Script

OLD, NEW = 0x10000, 0x20000


def with_site(settings="level=objects"):
    return Script(settings).emit("native_frame", 1, 0x400000).emit("native_site", 1, 1, "normal", 0)


def end_with_snapshot(script, address):
    script.at(10**9).emit("snapshot_begin").emit("snapshot_object", address, 1, 16)
    return script.emit("snapshot_end").record()


@pytest.mark.parametrize("asked", [OLD, NEW])
@pytest.mark.parametrize(
    "promised, fate",
    [("", "unknown"), ("alloc copy", "unknown"), ("alloc copy empty", "alive")],
)
def test_a_moved_object_with_a_native_site_is_not_freed(promised, fate, asked):
    script = with_site()
    for kind in promised.split():
        script.emit("promise", kind)
    script.emit("alloc", OLD, 1, 16).emit("copy", OLD, NEW, 1, 16)
    answer = life(end_with_snapshot(script, NEW), asked)
    assert (addresses(answer), answer["summary"]["fate"]) == ([OLD, NEW], fate)


@pytest.mark.parametrize("moving, fate", [(None, "unknown"), (1, "unknown"), (0, "freed")])
def test_where_moves_are_not_logged_only_a_declaration_rules_them_out(moving, fate):
    script = with_site("level=sampled").emit("promise", "copy")
    if moving is not None:
        script.emit("heap_space", OLD, 0x100000, 0, moving, "heap")
    script.emit("alloc_sample", OLD, 1, 16, 16, 0)
    assert life(end_with_snapshot(script, NEW), OLD)["summary"]["fate"] == fate


@pytest.mark.parametrize("loses_a_move, fate", [(False, "freed"), (True, "unknown")])
def test_a_promise_of_moves_and_no_move_rules_them_out(loses_a_move, fate):
    script = Script("level=objects").emit("promise", "alloc").emit("promise", "copy")
    script.emit("alloc", OLD, 1, 16)
    if loses_a_move:
        script.lose_event("copy").say("flush")
    assert life(end_with_snapshot(script, NEW), OLD)["summary"]["fate"] == fate


def test_moves_whose_order_is_open_do_not_lead_in_a_circle():
    """The mark refers to no known object, so it defers the first move, but only when `life` is
    asked about OLD."""
    script = Script("order=epoch")
    for kind in "alloc", "copy", "empty":
        script.emit("promise", kind)
    script.emit("mark", OLD, 1, 16).emit("copy", OLD, NEW, 1, 16).say("flush").at(10).thread(1)
    trace = script.emit("copy", NEW, OLD, 1, 16).record()
    for address in OLD, NEW:
        assert b"Fate" in gctrail("life", trace, hex(address), timeout=20).stdout


def other_rows(*words):
    text = gctrail("life", *words).stdout.decode()
    return text.partition("Other objects")[2].splitlines()[2:]


def reusing(vtables):
    """Allocates and frees each type in turn at OLD. Returns the trace and the allocations'
    entries."""
    script, allocs = Script(), []
    for vtable in sorted(set(vtables)):
        script.emit("type_name", vtable, f"Type{vtable}.")
    for vtable in vtables:
        allocs.append(len(script.events))
        script.emit("alloc", OLD, vtable, 16).emit("empty", OLD, 16)
    return script.record(), allocs


def test_repeats_fold_on_each_side_of_the_object_asked_about():
    trace, allocs = reusing([1] + [2, 3] * 20)
    rows = other_rows(trace, f"{OLD:x}@{allocs[11]}")
    folded = [re.search(r"(\d+) .*(Type\d)\. +(-|.*)", row).groups() for row in rows]
    assert folded == [
        (str(allocs[0]), "Type1", "-"),
        (str(allocs[1]), "Type2", f"5 objects, the last from {allocs[9]}"),
        (str(allocs[2]), "Type3", f"5 objects, the last from {allocs[10]}"),
        (str(allocs[12]), "Type3", f"15 objects, the last from {allocs[40]}"),
        (str(allocs[13]), "Type2", f"14 objects, the last from {allocs[39]}"),
    ]
    others = life(trace, OLD, allocs[11])["summary"]["others"]
    assert [row["from"] for row in others] == allocs[:11] + allocs[12:]
    assert set(others[0]) == set("from until address size left moved_to vtable type".split())
    assert len(other_rows(trace, f"{OLD:x}", "--all")) == 40


def test_a_rare_object_shows_among_many_kinds_of_repeats():
    trace, _ = reusing([*range(2, 30)] * 2 + [1] + [*range(30, 60)] * 2)
    rows = other_rows(trace, f"{OLD:x}")
    assert len(rows) == 20 and any("Type1." in row for row in rows)


class TestLibgc:
    pytestmark = needs_boehm

    def test_an_object_that_was_freed_too_early_shows(self):
        source = ROOT / "tests" / "cli" / "programs" / "hidden_pointers.c"
        subprocess.run(["cc", "-g", "-O1", source, "-o", "program", "-lgc"], check=True)
        done = gctrail("record", "--heap=major", "--level", "objects", "--", "./program")
        victim, *later = other_rows("trace.gct", done.stdout.decode().strip())
        assert "died" in victim and "make_victims" in victim
        assert 1 <= len(later) <= 3 and all("churn" in row for row in later)
