"""Tests `survivors` on real runtimes and on the corpus, against what the programs know."""

import pytest

import boehm
import mono
from boehm_programs import build_with_libgc
from harness import CORPUS, SEED, marked, needs_corpus, query

STEPS = 1_000_000
# The stated error is at least 1.96 standard deviations, so chance exceeds three times as much less
# than once in a hundred million.
ERRORS = 3
SIZES = {"Brief": 32, "Queued": 64, "Cached": 96, "Leaked": 32}


def rows_by(key, *arguments):
    """A site on libgc is named like "f at file.c:3", and goes by its first word here."""
    return {row[key].split()[0]: row for row in query("survivors", *arguments)["rows"]}


def is_near(row, figure, truth):
    return abs(row[f"{figure}_bytes"] - truth) <= ERRORS * row[f"{figure}_error_bytes"]


@marked(mono.needs_mono)
def test_samples_agree_with_moves_and_moves_with_the_program(exe):
    printed = mono.record("--level objects --heap=exit", exe("survival"), SEED, STEPS).stdout
    words = printed.decode().split()
    held = {name: int(count) * SIZES[name] for name, count in zip(words[::2], words[1::2])}
    exact = rows_by("type", "trace.gct", "--by", "type")
    assert exact["Leaked"]["allocated_bytes"] == held["Leaked"]
    # The stack may pin a few objects in every collection, and they are then never moved.
    assert 0 <= held["Leaked"] - exact["Leaked"]["survived_bytes"] <= 8 * SIZES["Leaked"]
    assert exact["Fleeting"]["survived_bytes"] < 10_000

    mono.record("", exe("survival"), SEED, STEPS)
    sampled = rows_by("type", "trace.gct")
    allocs = {row["type"]: row["bytes"] for row in query("allocs", "trace.gct")["rows"]}
    for name in "Fleeting", "Brief", "Queued", "Cached":
        row = sampled[name]
        assert row["site"].startswith("Survival:Step")
        assert row["allocated_bytes"] == allocs[name]
        assert is_near(row, "survived", exact[name]["survived_bytes"]), name
        assert is_near(row, "promoted", exact[name]["promoted_bytes"]), name
        assert is_near(row, "live", held.get(name, 0)), name


@marked(boehm.needs_boehm)
@pytest.mark.parametrize("options", ["", "--level objects"])
def test_samples_agree_with_a_program_on_libgc(options):
    lines = boehm.record(options, build_with_libgc("survival.c"), SEED, STEPS).stdout.splitlines()
    found = rows_by("site", "trace.gct")
    assert len(lines) == 4
    for site, allocated, survived, live in map(bytes.split, lines):
        row = found[site.decode()]
        assert is_near(row, "allocated", int(allocated)), site
        assert is_near(row, "survived", int(survived)), site
        assert is_near(row, "live", int(live)), site
        assert row["promoted_bytes"] is None
        assert (row["allocated_error_bytes"] == 0) == (options != "")


@needs_corpus
@pytest.mark.parametrize("version", ["v13-mono-4.8.1", "v16-mono-5.14.0", "v17-mono-6.8.0"])
def test_a_capture_shows_the_planted_leak(version):
    """The program leaks 1,500 Tickets, caches 200, and drops 3,000 at once."""
    rows = query("survivors", CORPUS / "mlpd" / version / "leak-alloc.mlpd.zst")["rows"]
    tickets = {
        row["site"]: (row["allocated_bytes"], row["survived_bytes"], row["live_bytes"])
        for row in rows
        if row["type"] == "Ticket"
    }
    assert tickets == {
        "P:Leak ()": (1500 * 24,) * 3,
        "P:Fill ()": (200 * 24,) * 3,
        "P:Churn ()": (3000 * 24, 0, 0),
    }


@needs_corpus
@pytest.mark.parametrize("name", ["lists", "split-nursery", "concurrent", "pins", "threads"])
def test_a_heavy_trace_agrees_with_allocs_and_ends_with_live_objects(name):
    trace = CORPUS / "heavy" / f"ok-{name}.binprot.zst"
    summary = query("survivors", trace)["summary"]
    assert summary["allocated_bytes"] == query("allocs", trace)["summary"]["bytes"]
    assert 0 < summary["promoted_bytes"] < summary["survived_bytes"] < summary["allocated_bytes"]
    assert summary["live_bytes"] != 0
