"""Tests `life` and `check` on our own recordings of a stock Mono."""

import random

from harness import SEED, query
from heap_answers import assert_silent, life, scaled
from mono import needs_mono, record
from moves_model import assert_lives_follow_moves

pytestmark = needs_mono


def record_trees(exe, options, collector="nursery-size=128k"):
    record(options, f"--gc-params={collector}", exe("binary-trees"), 8)


def last_tree(kind):
    rows = query("grep", "trace.gct", "--event", kind, "--type", "*Node*")["rows"]
    return int(rows[-1]["obj"], 16), rows[-1]["entry"]


def test_every_allocation_and_move(exe):
    record_trees(exe, "--level objects", "nursery-size=128k,minor=split")
    assert_lives_follow_moves("trace.gct", random.Random(SEED), scaled(12))
    assert "no rule could be applied" in assert_silent("trace.gct", status=2)["notices"]


def test_the_stack_and_the_thread_of_an_allocation(exe):
    record_trees(exe, "--level objects --stacks all")
    address, entry = last_tree("alloc")
    [alloc] = query("grep", "trace.gct", "--since", entry, "--until", entry)["rows"]
    answer = life("trace.gct", address, entry)
    assert answer["summary"]["stack"]
    assert answer["summary"]["thread"] == alloc["tid"]


def test_the_default_level_knows_only_the_allocation_of_a_sample(exe):
    record_trees(exe, "")
    address, entry = last_tree("alloc_sample")
    answer = life("trace.gct", address, entry)
    assert (answer["summary"]["born"], answer["summary"]["fate"]) == (entry, "unknown")
    assert answer["summary"]["stack"] and "--level objects" in answer["notices"]
    assert "--level objects" in life("trace.gct", 0x1000, status=1)["notices"]
    assert "no per-object events" in assert_silent("trace.gct", status=2)["notices"]


def test_a_parallel_collector_logs_no_moves(exe):
    record_trees(exe, "--level objects", "nursery-size=128k,minor=simple-par")
    [first] = query("grep", "trace.gct", "--event", "alloc", "--type", "*Node*", "--top", 1)["rows"]
    answer = life("trace.gct", int(first["obj"], 16), first["entry"])
    assert answer["summary"]["fate"] == "unknown" and "every move" in answer["notices"]
    assert_silent("trace.gct", status=2)
