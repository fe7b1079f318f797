"""Compares `gctrail allocs` with a simple model, on scripted traces."""

import random
from collections import defaultdict

import pytest

from harness import SEED, gctrail, query
from script import MS, Script

WINDOW = 65536
METHODS = [
    "App:Main ()",
    "App:Work (int)",
    "App:.ctor ()",
    "(wrapper alloc) object:AllocSmall ()",
    "(wrapper dynamic-method) object:lambda ()",
    "System.String:Concat (string,string)",
    "InteropDemo:Run ()",
]
# Each row defines a stack, from id 1 on: its caller, its method, and the method that is its site.
STACKS = [(0, 0, 0), (1, 1, 1), (2, 3, 1), (2, 2, 2), (4, 3, 2), (0, 3, 3), (1, 4, 4)]
STACKS += [(2, 5, 1), (0, 5, 5), (9, 3, 5), (9, 2, 2), (1, 6, 6)]
SITES = {0: "(unknown)", 99: "(unknown)", **{n: METHODS[s[2]] for n, s in enumerate(STACKS, 1)}}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """Returns a script and its allocations, each with its alloc event and sample or None."""
    chance = random.Random(SEED)
    script, allocations, names, level = Script(), [], {}, "objects"
    for number in range(3):
        script.thread(number).name_thread(f"T{number}")
    for number, name in enumerate(METHODS):
        script.emit("method_name", 0x900 + number, name)
    for stack, (caller, method, _) in enumerate(STACKS, 1):
        script.emit("stack_frame", stack, caller, 0x900 + method)
    # Some of these vtables map to the same slot of the analysis's cache. The last has no name.
    vtables = [0x100, 0x108, 0x100 + 8192, 0x100 + 16384, 0x777]
    for step in range(2000):
        if step % 70 == 0:
            for vtable in chance.sample(vtables[:-1], 1 if names else 4):
                names[vtable] = chance.choice("ABCDE")
                script.emit("type_name", vtable, names[vtable])
        if step % 250 == 249:
            level = "sampled" if level == "objects" else "objects"
            script.level(level)
        if step % 25 == 0:
            script.thread(chance.randrange(3))
        vtable, size = chance.choice(vtables), chance.choice([16, 32, 64, 1024])
        made = {
            "type": names.get(vtable, hex(vtable)),
            "by": script.current,
            "size": size,
            "alloc": None,
            "sample": None,
        }
        if level == "objects":
            made["alloc"] = len(script.events)
            script.emit(
                chance.choice(["alloc", "alloc_pinned", "alloc_degraded"]), step, vtable, size
            )
        if chance.random() < 0.3:
            stack = chance.choice(list(SITES))
            made.update(sample=len(script.events), site=SITES[stack])
            script.emit("alloc_sample", step, vtable, size, WINDOW, stack)
        allocations.append(made)
    script.record(tmp_path_factory.mktemp("allocs") / "trace.gct")
    return script, allocations


def model(script, allocations, by, first=0, last=10**9):
    totals = defaultdict(lambda: (0, 0))
    for made in allocations:
        exact = made["alloc"] is not None and by != "site"
        entry = made["alloc"] if exact else made["sample"]
        if entry is None or not first <= entry <= last:
            continue
        key = made["type"], {**made, "thread": script.tids[made["by"]]}[by]
        weight = made["size"] if exact else WINDOW
        totals[key] = (totals[key][0] + weight // made["size"], totals[key][1] + weight)
    return totals


def check(result, by, expected):
    rows = result["rows"]
    assert len(rows) == len(expected) > 0
    assert {(row["type"], row[by]): (row["count"], row["bytes"]) for row in rows} == expected
    assert [row["bytes"] for row in rows] == sorted((row["bytes"] for row in rows), reverse=True)
    for key in "count", "bytes":
        assert result["summary"][key] == sum(row[key] for row in rows)
    assert all(row["share"] == row["bytes"] / result["summary"]["bytes"] for row in rows)


@pytest.mark.parametrize("by", ["type", "site", "thread"])
def test_groups_through_level_changes_and_reused_vtables(case, by):
    script, allocations = case
    check(query("allocs", script.path, "--by", by.upper()), by, model(script, allocations, by))
    check(
        query("allocs", script.path, "--by", by, "--since", 400, "--until", 1300),
        by,
        model(script, allocations, by, 400, 1300),
    )
    check(
        query("allocs", script.path, "--by", by, "--thread", "T1"),
        by,
        model(script, [made for made in allocations if made["by"] == 1], by),
    )


def test_thread_names_and_top(case):
    script, _ = case
    result = query("allocs", script.path, "--by", "thread")
    assert {(row["thread"], row["thread_name"]) for row in result["rows"]} == {
        (tid, f"T{number}") for number, tid in script.tids.items()
    }
    assert query("allocs", script.path, "--by", "thread", "--top", 4) == {
        "rows": result["rows"][:4],
        "summary": result["summary"],
    }


def verdict(trace, *options):
    summary = query("allocs", trace, *options)["summary"]
    return summary["count"], summary["estimated"], gctrail("allocs", trace, *options).stderr


def test_each_stretch_is_judged_by_its_own_level():
    script = Script().emit("alloc", 8, 1, 32).emit("alloc_sample", 8, 1, 32, WINDOW, 0)
    script.at(10 * MS).level("sampled").at(15 * MS).emit("alloc_sample", 8, 1, 32, WINDOW, 0)
    script.at(20 * MS).level("gc").at(30 * MS).level("objects")
    script.at(32 * MS).emit("alloc", 8, 1, 32)
    trace = script.record()
    for exact in ["--until", 1], ["--until", "9ms"], ["--since", "31ms"], ["--since", 5]:
        assert verdict(trace, *exact)[1:] == (False, b"")
    assert verdict(trace, "--since", "11ms", "--until", "19ms")[:2] == (2048, True)
    assert verdict(trace, "--until", "14ms")[:2] == (1, True)
    assert verdict(trace, "--since", "21ms", "--until", "29ms")[:2] == (None, False)
    count, estimated, notices = verdict(trace)
    assert (count, estimated) == (2050, True)
    assert b"while the level was gc" in notices and b"--level objects" in notices


@pytest.mark.parametrize("level", ["gc", "sampled", "objects"])
def test_unrecorded_allocations_are_unknown_and_not_zero(level):
    trace = Script(f"level={level}").pause(MS, MS).record()
    count, _, notices = verdict(trace)
    assert count is None and b"--level objects" in notices
    assert gctrail("allocs", trace).stdout == b""


def test_sites_need_stacks():
    trace = Script().emit("alloc", 8, 1, 32).record()
    assert [
        (row["site"], row["count"]) for row in query("allocs", trace, "--by", "site")["rows"]
    ] == [("(unknown)", 1)]
    assert b"--stacks all" in verdict(trace, "--by", "site")[2]


def test_all_stacks_are_exact():
    script = Script("level=sampled,stacks=all")
    for size in 24, 24, 40:
        script.emit("alloc_sample", 8, 1, size, size, 0)
    assert verdict(script.record()) == (3, False, b"")


def test_a_reused_method_address_and_a_circular_stack():
    script = Script("stacks=all").emit("method_name", 9, "Old").emit("stack_frame", 1, 0, 9)
    script.emit("method_name", 9, "New").emit("stack_frame", 2, 0, 9)
    script.emit("method_name", 8, "(wrapper x) Loop").emit("stack_frame", 3, 4, 8).emit(
        "stack_frame", 4, 3, 8
    )
    for stack, size in (1, 30), (2, 20), (4, 10):
        script.emit("alloc_sample", 8, 1, size, size, stack)
    rows = query("allocs", script.record(), "--by", "site")["rows"]
    assert [row["site"] for row in rows] == ["Old", "New", "(wrapper x) Loop"]


def test_the_last_grouping_counts():
    trace = Script().emit("alloc", 8, 1, 4000).record()
    assert query("allocs", trace, "--by", "thread", "--by", "type") == query("allocs", trace)
