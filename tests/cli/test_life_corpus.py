"""Tests `life` on real traces: Mono's heavy SGen files, and MLPD captures."""

import random
from pathlib import Path

import pytest

from harness import CORPUS, SEED, for_each, gctrail, needs_corpus, query
from heap_answers import addresses, corpus_table, life, scaled
from moves_model import assert_lives_follow_moves

pytestmark = needs_corpus
FATES = {"empty": "freed", "cleanup": "unloaded", "-": "alive"}


@for_each("row", corpus_table("TRUTH.tsv"), lambda row: f"{row['trace']} {row['tag']}")
def test_truth_from_the_first_and_the_last_address(heavy, row):
    route = [int(address, 16) for address in row["addresses"].split(",")]
    arrivals = [int(e) for e in [row["birth_entry"], *row["move_entries"].split(",")] if e != "-"]
    end = None if row["end_entry"] == "-" else int(row["end_entry"])
    for stay in {0, len(route) - 1}:
        answer = life(heavy(row["trace"]), route[stay], arrivals[stay])
        summary = answer["summary"]
        assert addresses(answer) == route
        assert (summary["born"], summary["ended"]) == (arrivals[0], end)
        assert summary["fate"] == FATES[row["end_event"]]
        assert [r["entry"] for r in answer["rows"] if r["event"] == "copy"] == arrivals[1:]


def test_the_history_of_an_object_behind_a_lost_card(heavy):
    answer = life(heavy("bad-lost-card"), 0x7F513B422248, 153979)
    store = next(row for row in answer["rows"] if row["entry"] == 145851)
    assert (store["slot"], store["holder"]) == ("0x7f513abb41e0", "0x7f513abb41d0")
    dead, freed = answer["rows"][-2:]
    assert (dead["entry"], dead["collection"], freed["event"]) == (153979, "minor 14", "empty")


def test_a_second_copy_is_reported(heavy):
    rows = life(heavy("bad-double-copy"), 0x7FBE79489388, 149199)["rows"]
    assert [row["entry"] for row in rows if "second time" in row["what"]] == [149203]


def test_a_history_that_begins_before_the_scope(heavy):
    answer = life(heavy("ok-pins"), 0x7FA3157981D0, None, "--since", 20000, "--until", 100000)
    assert addresses(answer) == [0x7FA316004038, 0x7FA3157981D0]
    assert (answer["summary"]["born"], answer["summary"]["fate"]) == (None, "alive")
    # No event in the scope says what was at the address before the scope began.
    life(heavy("ok-pins"), 0x7FA316004038, 100, "--since", 20000, status=1)


def test_an_object_without_an_allocation_is_not_there_from_the_start(heavy):
    trace = heavy("ok-pins")
    born = {
        row.get("obj", row.get("to"))
        for row in query("grep", trace, "--event", "alloc*,copy")["rows"]
    }
    marks = query("grep", trace, "--event", "mark")["rows"]
    address = next(int(row["obj"], 16) for row in marks if row["obj"] not in born)
    assert life(trace, address)["summary"]["born"] is None
    life(trace, address, 0, status=1)


def test_joined_files_are_told_apart(heavy):
    Path("both").write_bytes(heavy("ok-pins").read_bytes() * 2)
    answer = life("both", 0x7FA315754470)
    assert answer["summary"]["born"] < 153377 and "--since 153377" in answer["notices"]


def test_the_text_folds_repetition(heavy):
    words = "life", heavy("ok-pins"), "0x7fa316003ef0"
    folded, whole = gctrail(*words).stdout, gctrail(*words, "--all").stdout
    assert b"more up to" in folded and b"more up to" not in whole
    assert folded.count(b"\n") < 40 < whole.count(b"\n")


@pytest.mark.parametrize(
    "name", ["v11-mono-4.8.1/gc", "v13-mono-4.8.1/leak-alloc", "v17-mono-6.12.0/leak-alloc"]
)
def test_mlpd_captures(name):
    gctrail("convert", CORPUS / "mlpd" / f"{name}.mlpd.zst", "--to", "gct", "-o", "t.gct")
    assert_lives_follow_moves("t.gct", random.Random(SEED), scaled(12))


def test_a_heap_shot_that_precedes_a_move_makes_no_second_object():
    answer = life(CORPUS / "mlpd/v13-mono-4.8.1/leak-alloc.mlpd.zst", 0x7FA1C48866E0, 15215)
    assert (
        addresses(answer)[:2] == [0x7FA1C4400B10, 0x7FA1C48866E0]
        and answer["summary"]["others"] == []
    )
