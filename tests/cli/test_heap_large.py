"""Tests heaps that could overflow a stack, or take quadratic time or too much memory."""

import json
import os
import subprocess

from harness import BUILD, GCTRAIL, SANITIZERS, query
from heap_model import GAP, by_type

LIST_NODES = 500_000 if SANITIZERS else 10_000_000
OBJECTS = 200_000 if SANITIZERS else 1_500_000


def large(shape, count):
    subprocess.run(
        [BUILD / "tests" / "large-snapshot", shape, str(count)],
        env={**os.environ, "GCTRAIL": "output=large.gct"},
        check=True,
    )
    return "large.gct"


def test_a_list_of_ten_million_nodes():
    trace = large("list", LIST_NODES)
    command = [GCTRAIL, "why", trace, "Node", "--format=json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        (row,) = json.load(process.stdout)["rows"]
        peak_bytes = os.wait4(process.pid, 0)[2].ru_maxrss * 1024
    assert (row["count"], row["depth"], row["retained"]) == (LIST_NODES,) * 2 + (32 * LIST_NODES,)
    assert row["path"] == ["Node", GAP, "Node"]
    assert SANITIZERS or peak_bytes <= LIST_NODES * (64 + 2 * 8)


def test_a_long_list_that_shares_its_end_with_a_root():
    trace, nodes = large("broom", OBJECTS), OBJECTS // 2
    retained = by_type(query("heap", trace), "retained")
    assert retained == {"Node": 32 * nodes, "Leaf": 32 * (nodes - 1), "Leaf[]": 32}
    steps = query("why", trace, hex(0x100000 + 32 * (nodes - 1)))["summary"]["steps"]
    assert [step["count"] for step in steps] == [1, nodes - 2, 1]


def test_more_patterns_than_are_kept():
    """Only a heap of the full size has too many path patterns, so no build scales it down."""
    answer = query("why", large("jumble", 700_000), "0x20")
    assert sum(row["count"] for row in answer["rows"]) == answer["summary"]["count"] > 500
    (rest,) = [row for row in answer["rows"] if row["count"] > 20]
    assert rest["path"][1:] == [GAP, "0x20"]
