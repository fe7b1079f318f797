"""Compares `gctrail pauses` with a simple model, on scripted traces whose times are exact."""

import itertools
import math
import random

import pytest

from harness import SEED, gctrail, query
from script import MS, Script

# Every time in the random script is a multiple of this, so a test can try every window.
STEP = 50_000
FIELDS = ("start_ns", "duration_ns", "generation", "stop_ns")


@pytest.fixture(scope="module", params=range(3))
def case(request, tmp_path_factory):
    chance = random.Random(SEED * 100 + request.param)
    script, pauses, now = Script(), [], 0
    longest = [4, 60, 600][request.param]
    for _ in range(chance.randint(120, 220)):
        now += STEP * chance.choice([0, 1, 3, 20, chance.randrange(400)])
        duration = STEP * chance.randint(1, chance.choice([3, longest]))
        pause = (now, duration, chance.choice([0, 0, 0, 1, 2]), chance.randrange(duration))
        script.thread(chance.randrange(2)).pause(*pause)
        pauses.append(pause)
        now += duration
    end = now + STEP * chance.randrange(50)
    script.at(end).emit("heap_size", 1).record(tmp_path_factory.mktemp("pauses") / "trace.gct")
    return script, pauses, end


def listed(result):
    return [tuple(row[field] for field in FIELDS) for row in result["rows"]]


def distribution(durations):
    ranked = sorted(durations)
    return {
        "total_ns": sum(ranked),
        "max_ns": ranked[-1],
        **{f"p{p}_ns": ranked[math.ceil(len(ranked) * p / 100) - 1] for p in (50, 90, 99)},
    }


def test_each_pause_and_the_summary(case):
    script, pauses, end = case
    result = query("pauses", script.path)
    assert listed(result) == pauses
    assert [row["entry"] for row in result["rows"]] == list(range(0, 5 * len(pauses), 5))
    overall = distribution(pause[1] for pause in pauses)
    assert (
        result["summary"].items()
        >= {
            **overall,
            "pauses": len(pauses),
            "collections": len(pauses),
            "span_ns": end,
            "max_stop_ns": max(pause[3] for pause in pauses),
            "incomplete": 0,
            "paused_fraction": overall["total_ns"] / end,
        }.items()
    )


def test_percentiles_by_generation(case):
    script, pauses, _ = case
    groups = [[pause[1] for pause in pauses if pause[2] == generation] for generation in range(3)]
    assert query("pauses", script.path)["summary"]["generations"] == [
        {"generation": generation, "count": len(group), **distribution(group)}
        for generation, group in enumerate(groups)
    ]


def test_minimum_utilisation_against_every_window(case):
    script, pauses, end = case
    stopped = [0] * (end // STEP)
    for start, duration, *_ in pauses:
        stopped[start // STEP : (start + duration) // STEP] = [1] * (duration // STEP)
    before = [0, *itertools.accumulate(stopped)]
    table = query("pauses", script.path)["summary"]["mmu"]
    assert [row["window_ns"] for row in table] == [
        MS * 10**i for i in range(6) if MS * 10**i <= end
    ]
    for row in table:
        width = row["window_ns"] // STEP
        worst = max(b - a for a, b in zip(before, before[width:]))
        assert row["utilisation"] == pytest.approx(1 - worst / width)


def test_histogram(case):
    script, pauses, _ = case
    table = query("pauses", script.path)["summary"]["histogram"]
    assert [row["from_ns"] for row in table[1:]] == [row["below_ns"] for row in table[:-1]]
    assert table[0]["count"] and table[-1]["count"]
    assert sum(row["count"] for row in table) == len(pauses)
    for row in table:
        assert str(row["below_ns"]).rstrip("0") in ("1", "2", "5")
        assert row["count"] == sum(row["from_ns"] <= pause[1] < row["below_ns"] for pause in pauses)


def test_top_keeps_the_longest_and_the_whole_summary(case):
    script, pauses, _ = case
    result = query("pauses", script.path, "--top", 7)
    assert listed(result) == sorted(pauses, key=lambda pause: -pause[1])[:7]
    assert result["summary"] == query("pauses", script.path)["summary"]
    assert f"top 20 of {len(pauses)}".encode() in gctrail("pauses", script.path).stdout


def test_a_pause_that_begins_in_scope_counts_in_full(case):
    script, pauses, _ = case
    by_time = query(
        "pauses", script.path, "--since", f"{pauses[10][0]}ns", "--until", f"{pauses[30][0]}ns"
    )
    by_entry = query("pauses", script.path, "--since", 50, "--until", 150)
    assert listed(by_time) == listed(by_entry) == pauses[10:31]
    span = pauses[30][0] + pauses[30][1] - pauses[10][0]
    assert by_time["summary"]["span_ns"] == by_entry["summary"]["span_ns"] == span


def test_thread_says_what_it_leaves_out(case):
    script, pauses, _ = case
    assert listed(query("pauses", script.path, "--thread", script.tids[1])) == [
        pause for pause, event in zip(pauses, script.events[::5]) if event["by"] == 1
    ]
    assert b"stopped it too" in gctrail("pauses", script.path, "--thread", script.tids[1]).stderr


def test_a_concurrent_collection_is_not_a_pause():
    script = Script().at(1 * MS).emit("world_stopping", 1).emit("concurrent_start")
    script.emit("collection_begin", 0, 1).at(2 * MS).emit("world_restarted", 0).pause(
        10 * MS, 2 * MS
    )
    script.at(90 * MS).emit("world_stopping", 1).emit("concurrent_finish").emit(
        "collection_end", 0, 1
    )
    result = query("pauses", script.at(93 * MS).emit("world_restarted", 1).record())
    assert [(row["duration_ns"], row["work"], row["stop_ns"]) for row in result["rows"]] == [
        (1 * MS, "concurrent start", None),
        (2 * MS, "minor", 0),
        (3 * MS, "concurrent finish", None),
    ]
    assert (
        result["summary"].items()
        >= {"total_ns": 6 * MS, "collections": 2, "concurrent_collections": 1}.items()
    )


def test_incomplete_pauses_are_reported_and_not_counted():
    script = Script().at(1 * MS).emit("world_stopping", 0).pause(5 * MS, MS)
    trace = script.at(9 * MS).emit("world_stopping", 0).say("kill").record()
    result = query("pauses", trace)
    assert listed(result) == [(5 * MS, MS, 0, 0)] and result["summary"]["incomplete"] == 2
    notices = gctrail("pauses", trace).stderr
    assert b"ends inside the pause that began at entry 6" in notices
    assert b"1 pause has no end" in notices


def test_waits_for_the_recorder_count_once():
    script = Script().at(10 * MS).emit("world_stopping", 0)
    script.thread(1).at(12 * MS).emit("recorder_wait", 5 * MS)
    script.thread(2).at(13 * MS).emit("recorder_wait", 2 * MS)
    result = query("pauses", script.thread(0).at(20 * MS).emit("world_restarted", 0).record())
    assert result["rows"][0]["recorder_wait_ns"] == 3 * MS
    assert (result["summary"]["recorder_waits"], result["summary"]["recorder_wait_ns"]) == (
        2,
        7 * MS,
    )


def test_no_pauses():
    result = query("pauses", Script().at(MS).emit("heap_size", 1).record())
    assert result["rows"] == []
    assert (
        result["summary"].items() >= {"pauses": 0, "total_ns": 0, "max_ns": None, "mmu": []}.items()
    )


def test_unlogged_pauses_are_unknown_and_not_zero():
    trace = Script().emit("collection_begin", 0, 0).at(MS).emit("collection_end", 0, 0).record()
    assert (
        query("pauses", trace)["summary"].items()
        >= {"pauses": None, "total_ns": None, "paused_fraction": None, "collections": 1}.items()
    )
    assert b"pauses are unknown" in gctrail("pauses", trace).stderr


def test_the_rest_of_a_pause_that_since_cuts_is_not_the_programs_time():
    trace = Script().pause(10 * MS, 80 * MS).pause(99 * MS, 1 * MS).record()
    summary = query("pauses", trace, "--since", "20ms")["summary"]
    assert (summary["span_ns"], summary["total_ns"]) == (10 * MS, 1 * MS)


def test_an_empty_scope_is_reported():
    trace = Script().pause(10 * MS, 1 * MS).record()
    for scope in (["--since", "5s"], ["--since", "999"], ["--thread", "0"]):
        assert b" no event of the trace" in gctrail("pauses", trace, *scope).stderr
    assert gctrail("pauses", trace, "--since", "1ms").stderr == b""


def test_the_snapshots_share_of_a_pause_leaves_out_the_collection():
    # Mono begins the snapshot before it collects, and walks the heap afterwards.
    script = Script().at(10 * MS).emit("world_stopping", 1).emit("collection_begin", 0, 1)
    script.emit("snapshot_begin").at(15 * MS).emit("collection_end", 0, 1)
    script.at(35 * MS).emit("snapshot_end").at(36 * MS).emit("world_restarted", 1)
    # libgc walks the heap after marking, and ends the snapshot when the world runs again.
    script.at(50 * MS).emit("collection_begin", 1, 1).emit("world_stopping", 1)
    script.at(53 * MS).emit("mark_end", 1).emit("snapshot_begin")
    script.at(60 * MS).emit("world_restarted", 1).at(64 * MS).emit("snapshot_end")
    trace = script.emit("collection_end", 1, 1).pause(70 * MS, 4 * MS).record()
    result = query("pauses", trace)
    assert [row["snapshot_ns"] for row in result["rows"]] == [20 * MS, 7 * MS, 0]
    assert (result["summary"]["snapshot_ns"], result["summary"]["total_ns"]) == (27 * MS, 40 * MS)
    assert b"Snapshot" in gctrail("pauses", trace).stdout
    headlines = {row["topic"]: row["amount"] for row in query("report", trace)["rows"]}
    assert headlines["Of that for snapshots"] == 27 * MS
    assert b"Snapshot" not in gctrail("pauses", trace, "--since=65ms").stdout
