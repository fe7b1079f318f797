"""Tests that `check` and `life` take time in proportion to the trace, and that the memory of
`check` follows the live heap.

As in test_growth.py, a limit on CPU time tells linear work from quadratic work."""

import resource

import pytest

from harness import not_sanitized, peak_bytes, query
from heap_answers import assert_silent, findings
from loops import NAMES, looped

pytestmark = not_sanitized

# The fields of `collector_design`.
SWEEPS, COUNTS, MOVES = "0 0 0 0 0 0", "0 0 0 0 0 1", "1 0 0 0 0 0"
BY_SPACE, STICKY, INCREMENTAL, SNAPSHOT = "1 1 0 1 0 0", "0 2 0 1 0 0", "0 0 2 2 0 0", "0 0 1 4 0 0"
LINKS = "dislink_add dislink_update dislink_remove"
SCANS = "scan_root scan_begin scan_process_reference"
NURSERY = "heap_space YOUNG SIZE 0 1 'nursery'"
EMPTY_MINOR, EMPTY_MAJOR = "begin 0; done 0; end 0", "begin 1; done 1; end 1"

# For each name: the design, the promises beyond those of section 3 of the guide, and the events.
LARGE = {
    "full collections beside immortal objects": (
        STICKY, "", f"{{new OLD+32*i; immortal OLD+32*i}} {{{EMPTY_MAJOR}; empty_space 0}}"),
    "collections of a middle generation": (
        BY_SPACE, "", f"""heap_space OLD SIZE 2 0 'old'; {{new OLD+32*i}}
        {{{EMPTY_MAJOR}; empty_space 0}}"""),
    "a space is emptied around a full one": (
        BY_SPACE, "", f"""heap_space A 3*SIZE 0 1 'outer'; heap_space OLD SIZE 1 0 'inner';
        {{new OLD+32*i}} {{new A; {EMPTY_MINOR}; empty_space A}}"""),
    "a space grows": (BY_SPACE, "", "{heap_space OLD 32+32*i 1 0 'old'; new OLD+32*i}"),
    "a space is declared again": (BY_SPACE, "", f"{{{NURSERY}; new YOUNG+32*i}}"),
    "many spaces": (
        BY_SPACE, "", f"""{NURSERY}; {{heap_space OLD+32*i 32 1 0 'large'; new OLD+32*i}}
        {{new YOUNG; {EMPTY_MINOR}; empty_space 0}}"""),
    "many workers": (
        SWEEPS, "gray_enqueue gray_dequeue scan_begin", """{new OLD+32*i} begin 0;
        {mark OLD+32*i; gray_enqueue 0 0 OLD+32*i} {gray_dequeue 0 0 OLD+32*i by i;
        scan OLD+32*i by i} {scan OLD by 60000; scan OLD by 60000; scan OLD by 60000} end 0"""),
    "many roots": (
        STICKY, "overwrite", f"""new A; begin 0; mark A; end 0;
        {{root_register OUTSIDE+8*i 8 0 0 'root'; put 0 OUTSIDE+8*i A}} {{{EMPTY_MINOR}}}
        {{root_unregister OUTSIDE+8*i}}"""),
    "many suspicions": (
        STICKY, "store scan_process_reference", """new A; begin 0; mark A; end 0;
        {new YOUNG+32*i; put A OUTSIDE+8*i YOUNG+32*i; begin 0; end 0; free YOUNG+32*i}"""),
    "a holder with many slots": (
        STICKY, f"overwrite {SCANS}", f"""alloc OLD TYPE 8*N; new A; {{put OLD OLD+8*i A}}
        begin 0; mark OLD; mark A; end 0; {{put OLD OLD A; {EMPTY_MINOR}}}"""),
    "many links to a target that moves": (
        MOVES, "dislink_add dislink_remove", """new OLD; {dislink_add OUTSIDE+8*i OLD 0}
        {begin 0; move OLD+32*i OLD+32+32*i; end 0; free OLD+32*i}"""),
    "many handles to one target": (
        SWEEPS, "handle_freed", "new A; {handle_created 1+i 2 A 0} {begin 0; mark A; end 0}"),
}

# In each of these the heap stays small, and no address is used twice.
NEW, X = "new YOUNG+32*i", "YOUNG+32*i"
COLLECT = f"begin 0; mark A; done 0; end 0; free {X}"
LONG = {
    "an array that is reallocated": (
        COUNTS, "overwrite", "new A; new B; {put A OUTSIDE+8*i B}"),
    "values that die in such an array": (
        SWEEPS, "overwrite", f"new A; {{{NEW}; put A OUTSIDE+8*i {X}; {COLLECT}}}"),
    "roots that come and go": (
        COUNTS, "overwrite", """new A; {root_register OUTSIDE+8*i 8 0 0 'root';
        put 0 OUTSIDE+8*i A; root_unregister OUTSIDE+8*i}"""),
    "finalizers that are cancelled": (
        SWEEPS, "", f"new A; {{{NEW}; finalizer_queue {X}; {COLLECT}}}"),
    "handles that are freed without an event": (
        SWEEPS, "", f"new A; handle_freed 0 2 0; {{{NEW}; handle_created 1+i 2 {X} 0; {COLLECT}}}"),
    "weak links and ephemerons": (
        SWEEPS, LINKS, f"""new A; {{{NEW}; dislink_add OUTSIDE+8*i {X} 0; begin 0; mark A;
        ephemeron_ref A {X} {X}; done 0; dislink_remove OUTSIDE+8*i 0; end 0; free {X}}}"""),
    "counted objects, and no collection": (
        "0 2 0 1 0 1", f"overwrite {SCANS}", f"""new A; begin 0; mark A; end 0; walk_begin;
        walk_end 1; {{{NEW}; put {X} {X}+8 A; put A A+8 {X}; put A A+8 0; free {X}}}"""),
    "stores during incremental marking": (
        INCREMENTAL, f"store {SCANS}", f"""new A; {{begin 0; mark A; {NEW}; put A A+8 {X}; scan A;
        done 0; walk_begin; walk_reference 0 ROOT A 0; walk_end 1; end 0; free {X}}}"""),
    "stores during snapshot marking": (
        SNAPSHOT, "store", f"""new A; {{{NEW}; begin 0; mark A; store A A+8 {X} 0; mark {X}; end 0;
        {COLLECT}}}"""),
}


# In each of these an `empty_space` leaves the object OLD alone, and the one at the end frees it.
INNER = "heap_space A 3*SIZE 0 1 'outer'; heap_space OLD SIZE 1 0 'inner'"
SKIPPED = {
    "an old object": (
        STICKY, f"new OLD; begin 0; mark OLD; end 0; empty_space 0; {EMPTY_MAJOR}", 0),
    "an inner space": (BY_SPACE, f"{INNER}; new OLD; {EMPTY_MAJOR}; empty_space A", "OLD"),
    "the whole heap": (BY_SPACE, f"{INNER}; new OLD; {EMPTY_MAJOR}; empty_space A", 0),
    "a space that is declared again": (
        BY_SPACE, f"{INNER}; new OLD; {EMPTY_MAJOR}; empty_space A; {INNER}", "OLD"),
    "an undecided object": (
        SWEEPS, f"""begin 0; new OLD; end 0; empty_space 0; begin 0; mark OLD; end 0;
        {EMPTY_MINOR}""", 0),
}


def record(design, promises, text, count):
    return looped(design, f"alloc copy free mark {promises}", text, count)


def limit_time():
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize("name", LARGE)
def test_time_follows_the_trace(name):
    count = 150_000
    trace = record(*LARGE[name], count)
    summary = query("check", trace, preexec_fn=limit_time)["summary"]
    assert summary["events"] >= 2 * count and summary["findings"] == 0


def test_life_follows_an_object_through_many_moves_that_give_no_size():
    trace = record(*LARGE["many links to a target that moves"], 100_000)
    summary = query("life", trace, hex(NAMES["OLD"]), preexec_fn=limit_time)["summary"]
    assert (len(summary["addresses"]), summary["size"], summary["fate"]) == (100_001, 32, "alive")


@pytest.mark.parametrize("name", LONG)
def test_memory_follows_the_live_heap(name):
    """The short run is long enough to fill every table that has a fixed limit."""
    short, long = (peak_bytes("check", record(*LONG[name], count)) for count in (140_000, 500_000))
    assert long < short + (6 << 20)


@pytest.mark.parametrize("name", SKIPPED)
def test_an_object_that_one_sweep_skips_is_freed_by_a_later_one(name):
    design, text, space = SKIPPED[name]
    assert_silent(record(design, "", f"{text}; use OLD", 1))
    [row] = findings(record(design, "", f"{text}; empty_space {space}; use OLD", 1))
    assert row["rule"] == "no-dangling"


def test_a_space_that_is_never_collected_can_be_emptied():
    text = "heap_space OLD SIZE -1 0 'arena'; new OLD; empty_space 0"
    assert_silent(record(SWEEPS, "", f"{text}; empty_space OLD; new OLD", 1))
    assert findings(record(SWEEPS, "", f"{text}; new OLD", 1))[0]["rule"] == "no-overlap"
