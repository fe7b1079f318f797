"""Compares what the commands say about the example collector with what it printed."""

import re

import pytest

from harness import EXAMPLE, SEED, gctrail, query


def run(*options, steps=20000):
    printed = gctrail(
        "record", *options, "--", EXAMPLE, "--threads", 3, "--steps", steps, "--seed", SEED
    ).stdout.decode()
    return [
        {
            name: int(count)
            for name, count in re.findall(rf"{word} (.+) (\d+)", printed)
            if int(count)
        }
        for word in ("allocated", "collections")
    ]


@pytest.mark.parametrize(
    "options",
    [["--level", "objects"], ["--level", "objects", "--order", "exact"], ["--stacks", "all"]],
)
def test_counts_agree(options):
    allocated, collections = run(*options)
    assert {row["type"]: row["count"] for row in query("allocs", "trace.gct")["rows"]} == allocated
    pauses = query("pauses", "trace.gct")
    assert pauses["summary"]["collections"] == sum(collections.values()) > 0
    for work, count in collections.items():
        assert sum(work in row["work"] for row in pauses["rows"]) == count


def test_grep_finds_an_objects_allocation_and_move():
    run("--level", "objects")
    [move] = query("grep", "trace.gct", "--event", "copy", "--top", 1)["rows"]
    inside = hex(int(move["from"], 16) + move["size"] - 1)
    allocation, moved = query(
        "grep", "trace.gct", inside, "--event", "alloc,copy", "--until", move["entry"]
    )["rows"]
    assert moved == move
    assert (allocation["obj"], allocation["type"], allocation["size"]) == (
        move["from"],
        move["type"],
        move["size"],
    )


def test_a_size_limit_keeps_names_and_is_reported():
    allocated, _ = run("--level", "objects", "--limit", "512K", steps=40000)
    rows = query("allocs", "trace.gct")["rows"]
    assert rows and all(row["count"] <= allocated[row["type"]] for row in rows)
    for command in "info", "pauses", "allocs":
        assert b"size limit has removed" in gctrail(command, "trace.gct").stderr
