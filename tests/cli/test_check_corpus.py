"""Tests `check` on real traces: Mono's heavy SGen files, whole and cut, and MLPD captures."""

import random
from pathlib import Path

import pytest

from harness import CORPUS, SEED, for_each, gctrail, needs_corpus, query
from heap_answers import (
    HEADER_BYTES,
    assert_part_is_silent,
    assert_silent,
    corpus_table,
    entry_offsets,
    findings,
)
from heap_answers import scaled
from script import KINDS, Script
from sgen_model import DIALECTS

pytestmark = needs_corpus
HEALTHY = {
    row["file"]: int(row["entries"])
    for row in corpus_table("TRACES.tsv")
    if row["file"][:2] == "ok"
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_trace_is_silent(heavy, name):
    answer = assert_silent(heavy(name))
    assert answer["summary"]["events"] == HEALTHY[name] and answer["notices"] == ""
    assert {row["rule"] for row in answer["summary"]["coverage"] if row["judged"]} >= set(
        """no-overlap moved-once pinned-stays staged-pinned live-not-freed reached-survives
        gray-scanned remembered-scanned no-dangling known-object marked-once swept-in-time blocks
        phases""".split()
    )


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_trace_is_silent_between_any_two_entries(heavy, name):
    rng = random.Random(f"{SEED} {name}")
    data = heavy(name).read_bytes()
    offsets = entry_offsets(data)
    for _ in range(scaled(4)):
        # Favour early cuts, since the first entries decide whether a trace seems to start with its
        # run.
        first = rng.choice([rng.randrange(1, 500), *rng.sample(range(HEALTHY[name]), 2)])
        last = min(first + rng.randrange(250_000), HEALTHY[name] - 1)
        assert_part_is_silent(heavy(name), "--since", first, "--until", last)
        piece = data[offsets[first] : offsets[last + 1]]
        has_header = rng.random() < 0.5
        Path("cut").write_bytes(data[:HEADER_BYTES] * has_header + piece)
        options = [] if has_header else ["--dialect", "v1", "--layout", "packed64"]
        print("cut", first, last, has_header)
        assert_part_is_silent("cut", *options)


def test_a_file_that_ends_inside_an_entry(heavy):
    data = heavy("ok-pins").read_bytes()
    Path("cut").write_bytes(data[: entry_offsets(data)[44914] + 3])
    assert assert_silent("cut", status=3)["summary"]["events"] == 44914


@for_each("fault", corpus_table("FAULTS.tsv"), lambda row: row["trace"])
def test_the_first_finding_is_the_fault(heavy, fault):
    if fault["invariant"] == "-":
        assert_silent(heavy(fault["trace"]))
        return
    first = findings(heavy(fault["trace"]))[0]
    assert (first["rule"], first["address"]) == (fault["invariant"], fault["address"])
    if fault["entry"] == fault["latest_entry"]:
        assert first["entry"] == int(fault["entry"])
    assert int(fault["related_entry"]) <= first["entry"] <= int(fault["latest_entry"])
    assert first["evidence"] and max(first["evidence"]) < first["entry"]


def test_a_finding_reads_as_a_sentence(heavy):
    assert findings(heavy("bad-lost-card"))[0]["explanation"].startswith(
        "it was stored into old slot 0x7f513abb41e0 of 0x7f513abb41d0 at 145851, but minor 14 "
        "never scanned"
    )


@pytest.mark.parametrize(
    "name, dialect",
    [("ok-pins", dialect) for dialect in DIALECTS[:: 12 // scaled(12)]]
    # A concurrent collection whose pauses are not logged, and a sweep that precedes the marking.
    + [("ok-concurrent", "3.4"), ("ok-split-nursery", "4.2")],
)
def test_older_dialects_are_silent(heavy, name, dialect):
    gctrail("convert", heavy(name), "--to", f"sgen-{dialect}", "-o", "t.bin")
    layout = "packed64" if dialect[0] == "v" else "lp64"
    answer = assert_silent("t.bin", "--dialect", dialect, "--layout", layout)
    assert answer["summary"]["rules_applied"] >= 4


def test_a_fault_is_found_in_the_trace_as_gct(heavy):
    gctrail("convert", heavy("bad-skip-pin"), "--to", "gct", "-o", "t.gct")
    assert findings("t.gct") == findings(heavy("bad-skip-pin"))


def test_a_trace_made_through_the_sgen_calls(heavy):
    gctrail("convert", heavy("ok-pins"), "--to", "sgen-2014", "-o", "t.bin")
    script = Script()
    for row in query("grep", "t.bin", "--dialect", "2014", "--until", 25000)["rows"]:
        values = (row.get(name, 0) for _, name in KINDS[row["event"]][1])
        script.emit(row["event"], *(int(v, 16) if isinstance(v, str) else int(v) for v in values))
    assert assert_silent(script.record(as_sgen=True))["summary"]["collections"] > 3
    move = next(event for event in reversed(script.events) if event["event"] == "copy")
    script.emit("wbarrier", 0x1000, move["to"] + 8, move["vtable"])
    assert [row["rule"] for row in findings(script.record(as_sgen=True))] == ["no-dangling"]


def test_joined_files_are_checked_one_at_a_time(heavy):
    Path("both").write_bytes(heavy("ok-pins").read_bytes() + heavy("bad-skip-pin").read_bytes())
    joint = HEALTHY["ok-pins.binprot.zst"]
    assert f"--since {joint}" in assert_silent("both")["notices"]
    first = findings("both", "--since", joint)[0]
    assert (first["rule"], first["entry"]) == ("staged-pinned", joint + 1 + 96372)


@for_each("path", sorted(CORPUS.glob("mlpd/*/gc.mlpd*")), lambda path: path.parent.name)
def test_an_mlpd_capture_is_silent_and_says_why(path):
    """Up to version 13, moves are logged after the world has begun to restart."""
    answer = assert_silent(path, status=2)
    assert "no rule could be applied" in answer["notices"]
    reason = answer["summary"]["not_applied"][0]["reason"]
    assert reason == "the collector does not promise to log every empty event"


@for_each("path", sorted(CORPUS.glob("mlpd/*/calls.mlpd")), lambda path: path.parent.name)
def test_the_advice_for_an_mlpd_capture_names_no_profiler_option(path):
    """No option of the log profiler can make a rule apply."""
    notices = assert_silent(path, status=2)["notices"]
    assert "--profile" not in notices
    if "no per-object events" in notices:
        assert "SGEN_HEAVY_BINARY_PROTOCOL" in notices
