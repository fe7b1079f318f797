"""`pauses` for collectors that work in steps, or that have no generations."""

import pytest

from harness import query
from script import MS, Script

NO_GENERATIONS = "collector_design 0 0 2 2 0 0"
STICKY = "collector_design 0 2 0 1 0 0"
WORDS = {
    "(": "step_begin",
    ")": "step_end",
    "[": "world_stopping 0",
    "]": "world_restarted 0",
    "begin": "collection_begin 0 0",
    "traced": "finish_gray_stack_end 0",
    "end": "collection_end 0 0",
    "BEGIN": "collection_begin 0 1",
    "TRACED": "finish_gray_stack_end 1",
    "END": "collection_end 0 1",
    "abort": "collection_abort",
    "concurrent": "concurrent_start",
    "finish": "concurrent_finish",
}


def pauses(words, *declarations):
    """Each word takes a millisecond. A digit changes the thread."""
    script = Script()
    for time, line in enumerate([*declarations, *(WORDS.get(w, w) for w in words.split())]):
        kind, *values = line.split()
        script.at((time + 1) * MS)
        if kind.isdigit():
            script.thread(int(kind))
        else:
            script.emit(kind, *map(int, values))
    return query("pauses", script.record())


def work(answer):
    return [row["work"] for row in answer["rows"]]


@pytest.mark.parametrize(
    "words, expected",
    [
        ("( begin ) ( ) ( traced ) ( ) ( end )", ["marking"] * 3 + ["sweeping"] * 2),
        ("[ begin ] [ traced ] [ end ] [ ]", ["marking", "marking", "sweeping", "no collection"]),
        ("( begin ) ( traced end ) ( )", ["marking", "marking + sweeping", "sweeping"]),
        ("( begin traced end )", ["collection"]),
        ("( begin traced ) ( end begin ) ( traced )", ["marking", "marking + sweeping", "marking"]),
        ("( begin ) ( abort begin traced end )", ["marking", "collection + marking"]),
        ("( ) ( begin ) ( ) ( end )", ["step"] * 4),
    ],
)
@pytest.mark.parametrize("declarations", [(), (NO_GENERATIONS,)])
def test_steps_are_marking_or_sweeping(words, expected, declarations):
    assert work(pauses(words, *declarations)) == expected


def test_a_young_collection_between_the_steps_of_an_old_one():
    answer = pauses("( BEGIN ) ( begin traced end ) ( TRACED ) ( END ) ( BEGIN END )", STICKY)
    assert work(answer) == ["marking", "minor", "marking", "sweeping", "major"]
    assert [row["generation"] for row in answer["rows"]] == [1, 0, 1, 1, 1]


def test_a_stop_for_a_younger_generation_is_no_part_of_the_marking():
    assert work(pauses("[ BEGIN ] [ ] [ TRACED ]")) == ["marking", "no collection", "marking"]


def test_a_concurrent_collection_that_sweeps_in_pauses():
    answer = pauses("[ concurrent BEGIN ] [ ] [ finish TRACED ] [ END ]")
    assert work(answer) == ["concurrent start", "no collection", "concurrent finish", "sweeping"]


@pytest.mark.parametrize(
    "words, declarations, expected",
    [
        ("[ begin end ]", (), ["collection"]),
        ("[ BEGIN END ]", (NO_GENERATIONS,), ["collection"]),
        ("[ begin end ]", (STICKY,), ["minor"]),
        ("[ begin end ] [ BEGIN END ]", (), ["minor", "major"]),
    ],
)
def test_only_a_collector_with_generations_has_minor_collections(words, declarations, expected):
    assert work(pauses(words, *declarations)) == expected


@pytest.mark.parametrize(
    "words, milliseconds, incomplete",
    [
        ("( begin ) ( end )", [2, 2], 0),
        ("( [ begin end ] )", [5], 0),
        ("( 1 ( 0 ) 1 )", [6], 0),
        ("( ( ) ( )", [1, 1], 1),
    ],
)
def test_steps_that_overlap_make_one_pause(words, milliseconds, incomplete):
    answer = pauses(words)
    assert [row["duration_ns"] for row in answer["rows"]] == [ms * MS for ms in milliseconds]
    assert answer["summary"]["incomplete"] == incomplete
