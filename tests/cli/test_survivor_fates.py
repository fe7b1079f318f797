"""Tests the less usual fates in `survivors`: objects that wait for a finalizer, stay pinned, all
die before any full collection, or were born in what a size limit has removed."""

import pytest

import mono
from harness import marked, query
from script import MS
from test_survivors import JUNK, KEPT, WEIGHT, Sampled, churn, figures, notices, rows
from test_survivors_real import is_near


def test_a_dead_sample_that_was_promoted_has_survived():
    program = Sampled()
    kept, junk = program.allocate(KEPT, 12), program.allocate(JUNK, 5)
    program.collect(dead=kept + junk, old=kept[:10])
    program.collect(full=True)
    found = rows(program.record())
    assert (figures(found["Kept"]), figures(found["Junk"])) == ((12, 10, 10, 0), (5, 0, 0, 0))


@marked(mono.needs_mono)
def test_samples_agree_with_moves_about_what_waits_for_a_finalizer(exe):
    mono.record("--level objects", exe("finalizable"))
    exact = rows("trace.gct", "--by", "type")
    mono.record("", exe("finalizable"))
    sampled = rows("trace.gct")
    assert exact["Page"]["survival_rate"] > 0.99 and sampled["Page"]["survival_rate"] > 0.9
    for name in "Cursor", "Page", "Row":
        assert is_near(sampled[name], "promoted", exact[name]["promoted_bytes"]), name


def test_a_pinned_sample_counts_in_one_minor_pause():
    program = Sampled()
    program.allocate(JUNK)
    for _ in range(30):
        program.collect(old=program.allocate(KEPT))
    (row,) = query("pauses", program.record())["summary"]["minor_survivors"]
    assert (row["type"], row["survived_bytes"]) == ("Kept", 30 * WEIGHT)
    assert row["share"] == pytest.approx(30 / 31, abs=1e-4)


@pytest.mark.parametrize("late, live", [(2, 0), (3, None)])
def test_what_has_all_died_needs_no_full_collection(late, live):
    program = Sampled()
    program.collect(dead=program.allocate(JUNK, 20))
    program.allocate(JUNK, late)
    trace = program.record()
    assert rows(trace)["Junk"]["live_bytes"] == live
    assert ("no full collection" in notices(trace)) == (live is None)


def test_lifetimes_in_time():
    junk = rows(churn().record())["Junk"]
    # They are born from 1 ms to 30 ms, and reclaimed at 43 ms.
    assert 27 * MS <= junk["median_lifetime_ns"] <= 29 * MS
    assert 39 * MS <= junk["p90_lifetime_ns"] <= 42 * MS


@marked(mono.needs_mono)
def test_what_was_born_before_a_size_limit_is_still_shown_as_live(exe):
    mono.record("--limit 128K", exe("early-heap"))
    result = query("survivors", "trace.gct")
    assert "Product" not in [row["type"] for row in result["rows"]]
    largest = result["summary"]["earlier_live"][0]
    assert (largest["type"], largest["site"]) == ("Product", "EarlyHeap:Load ()")
    assert is_near(largest, "live", 200_000 * 64)
    # A stale word on the stack may keep one of the 3 MiB of Drafts.
    assert all(row["live_bytes"] < 1 << 20 for row in result["summary"]["earlier_live"][1:])
