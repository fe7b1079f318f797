"""What `check` says that its answer rests on: coverage, promises, designs and nested spaces."""

import pytest

from harness import gctrail
from heap_answers import ask, assert_silent, findings
from script import Script

A, B, TYPE = 0x10000, 0x20000, 0x100
MARK_SWEEP = ("collector_design", 0, 0, 0, 0, 0, 0)


def script(*events, settings="order=exact"):
    result = Script(settings)
    for event in events:
        result.emit(*event)
    return result.record()


def collection(*events, generation=0, index=0):
    return [
        ("collection_begin", index, generation),
        *events,
        ("finish_gray_stack_end", generation),
        ("collection_end", index, generation),
    ]


def judged(answer):
    return {row["rule"]: row["judged"] for row in answer["summary"]["coverage"] if row["judged"]}


def reasons(answer):
    return {row["rule"]: row["reason"] for row in answer["summary"]["not_applied"]}


def test_each_rule_is_either_applied_with_a_count_or_has_a_reason():
    trace = script(
        MARK_SWEEP,
        ("promise", "alloc free mark"),
        ("alloc", A, TYPE, 16),
        ("alloc", B, TYPE, 16),
        *collection(("scan_root", 8, A), ("mark", A, 0, 0)),
        ("free", B),
    )
    answer = assert_silent(trace)
    counts = judged(answer)
    assert (counts["no-overlap"], counts["no-dangling"], counts["live-not-freed"]) == (2, 1, 1)
    assert answer["summary"]["rules_applied"] == len(counts)
    assert sorted([*counts, *reasons(answer)]) == sorted(
        row["rule"] for row in answer["summary"]["coverage"]
    )
    assert reasons(answer)["barrier-honoured"] == "the declared design has no such barrier"
    assert answer["notices"] == ""
    assert ["no-overlap", "2", "-"] in [
        line.split() for line in gctrail("check", trace).stdout.decode().splitlines()
    ]


def test_a_rule_with_events_but_nothing_to_judge_is_not_applied():
    trace = script(
        ("promise", "alloc copy empty pin mark scan_process_reference"),
        ("heap_space", A, 0x100000, -1, 0, "never collected"),
        ("alloc", A, TYPE, 16),
        ("alloc", B, TYPE, 16),
        ("wbarrier", A + 8, B, TYPE),
        *collection(("scan_root", 8, A)),
    )
    why = reasons(assert_silent(trace))
    for rule in "remembered-scanned", "reached-survives", "swept-in-time":
        assert why[rule].startswith("the trace shows no ")


@pytest.mark.parametrize(
    "events, settings",
    [
        ([], ""),
        ([("alloc", A, TYPE, 16)], ""),
        ([MARK_SWEEP, ("promise", "alloc free mark"), *collection()], ""),
        ([MARK_SWEEP, ("promise", "alloc free mark"), *collection()], "level=sampled"),
    ],
)
def test_it_does_not_pass_on_nothing(events, settings):
    answer = assert_silent(script(*events, settings=settings), status=2)
    assert judged(answer) == {} and answer["summary"]["rules_applied"] == 0
    assert ("--level objects" in answer["notices"]) == (not events or settings != "")


def test_births_alone_say_nothing_about_references():
    answer = assert_silent(script(MARK_SWEEP, ("promise", "alloc free"), ("alloc", A, TYPE, 16)))
    assert "no rule judged a reference" in answer["notices"]


def test_a_misspelt_promise_is_reported():
    trace = script(
        MARK_SWEEP, ("promise", " Alloc,FREE  marks\x1b[0m overwrite custom"), ("alloc", A, 0, 16)
    )
    answer = assert_silent(trace)
    [notice] = [line for line in answer["notices"].splitlines() if "promises" in line]
    assert '"marks' in notice and "\x1b" not in notice
    assert "no-overlap" in judged(answer)
    assert "every mark event" in reasons(answer)["live-not-freed"]


def test_a_design_from_a_later_release_is_not_guessed_at():
    events = ("collector_design", 9, 0, 0, 0, 0, 0), ("promise", "alloc free"), ("free", A)
    assert "does not know" in assert_silent(script(*events), status=2)["notices"]


@pytest.mark.parametrize("moves, is_reported", [(0, False), (1, True)])
def test_a_second_design(moves, is_reported):
    second = ("collector_design", moves, 0, 0, 0, 0, 0)
    trace = script(MARK_SWEEP, second, ("promise", "alloc free"), ("alloc", A, TYPE, 16))
    assert ("several designs" in assert_silent(trace)["notices"]) == is_reported


HEAP = ("heap_space", A, 0x100000, 1, 0, "heap")
NURSERY = ("heap_space", B, 0x1000, 0, 1, "nursery")
STATIC = ("heap_space", B + 0x800, 0x100, -1, 0, "static")


def lost_in(spaces, address, generation):
    """Says whether a collection that scans the object and does not keep it is found at fault."""
    trace = script(
        ("promise", "alloc copy empty pin mark"),
        *spaces,
        ("alloc", address, TYPE, 16),
        *collection(("scan_root", 8, address), generation=generation),
    )
    return [row["rule"] for row in ask("check", trace, status=None)["rows"]] == ["reached-survives"]


@pytest.mark.parametrize(
    "spaces", [(HEAP, NURSERY, STATIC), (STATIC, NURSERY, HEAP), (HEAP, STATIC, NURSERY)]
)
def test_the_innermost_space_wins_in_any_order(spaces):
    places = A, B, B + 0x800, B + 0x900, B + 0x1000
    assert [lost_in(spaces, place, 0) for place in places] == [False, True, False, True, False]
    assert [lost_in(spaces, place, 1) for place in places] == [True, True, False, True, True]


def test_removing_an_inner_space_uncovers_the_outer_one():
    spaces = HEAP, NURSERY, ("heap_space_removed", B, 0x1000)
    assert (lost_in(spaces, B, 0), lost_in(spaces, B, 1)) == (False, True)


def test_a_space_that_is_declared_again_is_resized():
    spaces = HEAP, NURSERY, ("heap_space", B, 0x100, 0, 1, "nursery")
    assert (lost_in(spaces, B, 0), lost_in(spaces, B + 0x100, 0)) == (True, False)


def test_spaces_that_are_nested_too_deeply():
    spaces = [("heap_space", B - 16 * i, 32 * i, 0, 0, f"{i}") for i in range(1, 18)]
    trace = script(("promise", "alloc copy empty"), *spaces, ("alloc", B, 0, 16), ("free", B + 8))
    assert "more than 16 deep" in ask("check", trace, status=1)["notices"]
    assert findings(trace)[0]["address"] == hex(B + 8)


@pytest.mark.parametrize("generation", [0, 1])
def test_without_generations_any_number_gives_the_same_diagnosis(generation):
    trace = script(
        MARK_SWEEP,
        ("promise", "alloc free mark scan_root"),
        ("alloc", A, TYPE, 16),
        *collection(generation=generation),
        ("walk_begin",),
        ("walk_reference", 0, 8, A, 0),
    )
    assert findings(trace)[0]["diagnosis"] == "skipped-root"
