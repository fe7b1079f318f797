"""Tests the rows and fates of `life` for a collector that declares its design."""

import pytest

from harness import CORPUS, gctrail, needs_corpus, query
from heap_answers import life
from script import Script

A, B = 0x10000, 0x20000
BY_SURVIVAL, BY_PROMOTION = 2, 3


def declared(promises="alloc free mark", moves=0, ageing=0, counts=0):
    script = Script("order=exact").emit("collector_design", moves, ageing, 0, 0, 0, counts)
    return script.emit("promise", promises).emit("type_name", 1, "Box").emit("alloc", A, 1, 32)


def collect(script, *marked, index=0, generation=0):
    script.emit("collection_begin", index, generation)
    for address in marked:
        script.emit("mark", address, 0, 0)
    script.emit("finish_gray_stack_end", generation)
    return script.emit("collection_end", index, generation)


def story(script, address=A + 8, entry=None):
    """Returns the fate, and the words of each row after the first."""
    answer = life(script.record(), address, entry)
    return answer["summary"]["fate"], [row["what"] for row in answer["rows"][1:]]


DEAD = "dead: tracing ended without reaching it"


def test_a_free_ends_an_object_that_is_asked_for_by_an_inner_address():
    assert story(collect(collect(declared(), A), index=1).emit("free", A)) == (
        "freed",
        ["marked", DEAD, "freed"],
    )


@pytest.mark.parametrize("promises", ["alloc copy free", "alloc copy", "copy"])
def test_a_free_needs_no_design(promises):
    script = Script().emit("promise", promises).emit("alloc", A, 1, 32).emit("free", B)
    assert story(script.emit("free", A)) == ("freed", ["freed"])
    summary = life(script.path, A + 8)["summary"]
    assert (summary["ended"], summary["stale"]) == (len(script.events) - 1, True)


def test_uses_and_frees_after_the_free_belong_to_the_object_until_the_address_is_reused():
    script = declared("alloc free", counts=1).emit("use", A).emit("free", A)
    script.emit("use", A).emit("free", A).emit("alloc", A, 1, 32).emit("use", A)
    assert story(script, entry=3) == (
        "freed",
        ["used", "freed", "used after it was freed", "freed again"],
    )
    assert story(script) == ("alive", ["used"])
    assert [row["event"] for row in query("grep", script.path, hex(A))["rows"]].count("free") == 2


def test_a_free_survives_conversion_to_sgen():
    script = declared("alloc free", counts=1).emit("free", A).emit("alloc", A, 1, 32)
    gctrail("convert", script.record(), "--to", "sgen-v2", "-o", "converted")
    freed = query("grep", "converted", "--event", "empty")["rows"]
    assert [(row["start"], row["size"]) for row in freed] == [(hex(A), 32)]


def test_a_converted_free_has_the_size_from_the_last_reallocation():
    script = declared("alloc free", counts=1).emit("copy", A, A, 0, 16).emit("free", A)
    gctrail("convert", script.record(), "--to", "sgen-v2", "-o", "converted")
    assert [row["size"] for row in query("grep", "converted", "--event", "empty")["rows"]] == [16]


def test_an_emptied_space_frees_only_the_dead():
    script = collect(declared().emit("alloc", B, 1, 16), B).emit("empty_space", 0)
    assert story(script) == ("freed", [DEAD, "freed when its space was emptied"])
    assert story(script, B) == ("alive", ["marked"])


def test_an_allocation_over_a_dead_object_is_no_fault():
    script = collect(declared()).emit("alloc", A, 1, 32)
    answer = life(script.record(), A, 3)
    assert answer["summary"]["fate"] == "freed" and "reused" not in answer["notices"]


def test_a_move_without_type_or_size_keeps_both():
    script = declared("alloc copy free", moves=1).emit("copy", A, B, 0, 0).emit("free", A)
    summary = life(script.record(), B + 31)["summary"]
    assert (summary["type"], summary["size"], summary["fate"]) == ("Box", 32, "alive")


def test_a_promoted_object_outlives_a_minor_collection():
    script = collect(declared(ageing=BY_PROMOTION).emit("promote", A, 1))
    assert story(script) == ("alive", ["promoted to generation 1"])


def test_a_survivor_becomes_old_once():
    script = collect(collect(declared(ageing=BY_SURVIVAL), A), index=1)
    collect(collect(script, A, generation=1), index=1, generation=1)
    assert story(script) == (
        "freed",
        ["marked", "old from here on, because it survived this collection", "marked", DEAD],
    )


def test_immortal_objects():
    script = collect(declared().emit("immortal", A).emit("immortal", B))
    assert story(script) == ("alive", ["made immortal: from here on it lives without being marked"])
    answer = life(script.path, B)
    assert answer["summary"]["fate"] == "alive" and "without an alloc" in answer["rows"][0]["what"]


def test_a_resurrected_object_is_alive():
    script = collect(declared()).emit("resurrect", A)
    assert story(script) == ("alive", [DEAD, "resurrected: it is alive again"])
    assert life(script.path, A)["summary"]["pointed_at_death"] is None


def test_an_abandoned_collection_kills_nothing():
    script = declared().emit("alloc", B, 1, 16).emit("collection_begin", 0, 0)
    script.emit("mark", A, 0, 0).emit("collection_abort")
    fate, rows = story(script)
    assert fate == "alive" and "abandoned" in rows[1]
    assert story(script, B) == ("alive", [])


@pytest.mark.parametrize("frees", [False, True])
def test_the_destruction_of_the_heap_is_no_death(frees):
    script = declared().emit("heap_destroy")
    fate, rows = story(script.emit("free", A) if frees else script)
    assert fate == "unloaded" and rows[1:] == ["freed with the whole heap"] * frees


def test_stores_and_walks():
    script = declared().emit("alloc", B, 1, 16)
    script.emit("store", B, 0x700, 0, A).emit("store", 0, B + 8, A, 0).emit("store", B, 0, 0, A)
    script.emit("walk_begin").emit("walk_reference", 0, 0x900, A, 0)
    script.emit("walk_reference", B, B + 8, A, 1).emit("walk_end", 1)
    assert story(script)[1] == [
        "stored into slot 0x700 of Box 0x20000",
        "overwritten in slot 0x20008 of Box 0x20000",
        "stored into slot (not logged) of Box 0x20000",
        "reached by the walk through root 0x900",
        "seen by the walk in weak slot 0x20008 of Box 0x20000",
    ]


@pytest.mark.parametrize("stops_world", [False, True])
def test_the_program_runs_inside_an_incremental_collection(stops_world):
    begin = ("world_stopped", 0) if stops_world else ("step_begin",)
    end = ("world_restarted", 0) if stops_world else ("step_end",)
    script = collect(declared(), A).emit("use", A)
    script.emit(*begin).emit("collection_begin", 1, 0).emit(*end).emit("use", A)
    script.emit(*begin).emit("mark", A, 0, 0).emit("collection_end", 1, 0).emit(*end)
    rows = life(script.emit("use", A).record(), A)["rows"]
    assert [row["collection"] for row in rows if row["event"] == "use"] == [
        "after collection 0",
        "collection 1",
        "after collection 1",
    ]


@pytest.mark.parametrize("space, name", [(1, "collection 0"), (0, "major 0")])
def test_one_generation_is_not_major_whatever_its_number(space, name):
    script = Script().emit("heap_space", A, 0x1000, space, 0, "heap").emit("alloc", A, 1, 32)
    assert life(collect(script, A, generation=1).record(), A)["rows"][1]["collection"] == name


@needs_corpus
def test_a_store_between_two_steps_of_lua():
    rows = life(CORPUS / "collectors" / "lua-incremental-1b0f943d.gct", 0x559A94E9EA20)["rows"]
    assert {row["entry"]: row["collection"] for row in rows}[16127] == "collection 23"
