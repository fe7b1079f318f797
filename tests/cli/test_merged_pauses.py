"""Compares `pauses` and `info` on many traces with their results on each, and with a model."""

import json
import math
import random
import shutil
from collections import Counter

import pytest

from harness import FIXTURES, SEED, gctrail, query
from many_traces import sgen_file
from script import MS, Script

PROCESS_KEYS = {"host", "pid", "trace", "trace_id", "command"}
ALLOCATION, EXPLICIT, SNAPSHOT = 1, 3, 4


def scripted(path, chance, number):
    """Each trace has its own ids for the same names, and pauses of another typical length."""
    script = Script().name_thread("Main").emit("phase_name", number + 1, "copy")
    script.emit("method_name", 0x900 + number, "Cache:Trim ()")
    script.emit("stack_frame", number + 1, 0, 0x900 + number)
    now = 0
    for _ in range(chance.randint(5, 80)):
        now += chance.randint(1, 50) * MS
        duration = chance.randint(2000, 4**number * MS)
        script.pause(now, duration, chance.choice([0, 0, 1, number]), stop_ns=duration // 2)
        script.emit("pause_cause", chance.choice([ALLOCATION, EXPLICIT, SNAPSHOT]), number + 1)
        script.emit("pause_phase", number + 1, duration // 3)
        now += duration
    script.emit("heap_size", 1000 * number).record(path, host=f"host-{number % 2}")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed")
    chance = random.Random(SEED)
    for number in range(4):
        scripted(path / f"{number}.gct", chance, number)
    sgen_file(path / "sgen", [3, 700, 9])
    for fixture in "mlpd/v17.mlpd", "gct/killed.gct.zst", "release-0.1/mono-heap.gct.zst":
        shutil.copy(FIXTURES / fixture, path)
    return path


def each(command, folder):
    return {str(path): query(command, path) for path in folder.iterdir()}


@pytest.fixture(scope="module")
def singles(folder):
    return each("pauses", folder)


@pytest.fixture(scope="module")
def merged(folder):
    return query("pauses", folder)


def without(keys, row):
    return {key: value for key, value in row.items() if key not in keys}


def sums(results, table, keys, value):
    total = Counter()
    for result in results:
        for row in result["rows"] if table == "rows" else result["summary"][table]:
            total[tuple(row[key] for key in keys)] += row[value]
    return total


def distribution(durations):
    ranked = sorted(durations)
    return {
        "total_ns": sum(ranked),
        "max_ns": ranked[-1],
        **{f"p{p}_ns": ranked[math.ceil(len(ranked) * p / 100) - 1] for p in (50, 90, 99)},
    }


def test_the_rows_are_those_of_the_single_traces(singles, merged):
    started = {row["trace"]: row["started_unix_ns"] for row in merged["summary"]["processes"]}
    for path, single in singles.items():
        rows = [row for row in merged["rows"] if row["trace"] == path]
        assert [without({*PROCESS_KEYS, "unix_ns"}, row) for row in rows] == single["rows"]
        for row in rows:
            assert row["unix_ns"] == (started[path] and started[path] + row["start_ns"])
        assert merged["summary"].keys() >= single["summary"].keys()


@pytest.mark.parametrize("prefix", ["", "program_"])
def test_statistics_come_from_all_the_pauses(singles, merged, prefix):
    rows = [row for single in singles.values() for row in single["rows"]]
    key = "program_ns" if prefix else "duration_ns"
    own = [row for row in rows if row[key] or not prefix]
    assert len(own) < len(rows) or not prefix
    summary = merged["summary"]
    for name, value in distribution(row[key] for row in own).items():
        assert summary[prefix + name] == value
    for group in summary[prefix + "generations"]:
        durations = [row[key] for row in own if row["generation"] == group["generation"]]
        expected = {"count": len(durations), **distribution(durations)}
        assert without({"generation"}, group) == expected
    for bar in summary[prefix + "histogram"]:
        assert bar["count"] == sum(bar["from_ns"] <= row[key] < bar["below_ns"] for row in own)
    for table in "generations", "histogram":
        assert sum(row["count"] for row in summary[prefix + table]) == len(own)
    worst = {}
    for single in singles.values():
        for point in single["summary"][prefix + "mmu"]:
            worst[point["window_ns"]] = min(worst.get(point["window_ns"], 1), point["utilisation"])
    assert {point["window_ns"]: point["utilisation"] for point in summary[prefix + "mmu"]} == worst


def test_totals_causes_and_phases_are_sums(singles, merged):
    summary = merged["summary"]
    for key in "pauses", "recorder_ns", "span_ns", "collections", "pauses_without_cause":
        assert summary[key] == sum(single["summary"][key] for single in singles.values())
    assert summary["paused_fraction"] == summary["total_ns"] / summary["span_ns"]
    own_span = summary["span_ns"] - summary["recorder_ns"]
    assert summary["program_fraction"] == summary["program_total_ns"] / own_span
    for table, keys, value in [
        ("causes", ["cause", "by_recorder", "site", "line"], "total_ns"),
        ("phases", ["work", "name"], "total_ns"),
        ("slow_stops", ["entry", "start_ns"], "stop_ns"),
    ]:
        found, expected = (sums(some, table, keys, value) for some in ([merged], singles.values()))
        # A trace without any cause has no such table, but its pauses are in the merged one.
        del found[None, False, None, None], expected[None, False, None, None]
        assert found == expected
    unknown = [row["count"] for row in summary["causes"] if row["cause"] is None]
    assert sum(unknown) == summary["pauses_without_cause"]
    assert [row["site"] for row in summary["causes"]].count("Cache:Trim ()") == 1
    assert len({(row["work"], row["name"]) for row in summary["phases"]}) == len(summary["phases"])


def test_top_keeps_the_longest_of_all_and_the_whole_summary(folder, merged):
    top = query("pauses", folder, "--top", 6)
    longest = sorted((row["duration_ns"] for row in merged["rows"]), reverse=True)
    assert [row["duration_ns"] for row in top["rows"]] == longest[:6]
    assert top["summary"] == merged["summary"]
    text = gctrail("pauses", folder).stdout.decode()
    table = text.split(f"Pauses (top 20 of {len(longest)};")[1].splitlines()
    assert " sgen " in table[2] and "700 ms" in table[2]


def test_each_process_has_its_own_percentiles(folder, singles, merged):
    result = query("pauses", folder, "--by", "Process")
    assert result["summary"] == merged["summary"] and len(result["rows"]) == len(singles)
    for row in result["rows"]:
        assert without(PROCESS_KEYS, row).items() <= singles[row["trace"]]["summary"].items()
        assert "p99_ns" in row


def test_info_adds_up_and_lists_the_processes(folder):
    singles, merged = each("info", folder), query("info", folder)
    summaries = [single["summary"] for single in singles.values()]
    for table, keys, value in ("rows", ["event"], "count"), ("threads", ["name"], "events"):
        assert sums([merged], table, keys, value) == sums(singles.values(), table, keys, value)
    summary = merged["summary"]
    assert summary.keys() >= summaries[0].keys()
    for key in "events", "duration_ns", "file_bytes", "lost":
        assert summary[key] == sum(single[key] for single in summaries)
    assert summary["peak_heap_bytes"] == max(single["peak_heap_bytes"] or 0 for single in summaries)
    assert summary["started"] == min(single["started"] for single in summaries if single["started"])
    assert (summary["format"], summary["host"], summary["closed"]) == (None, None, False)
    keys = ["command", "host", "pid", "started", "duration_ns", "ending", "format"]
    by_process = query("info", folder, "--by", "process")["rows"]
    for rows, more in (summary["processes"], []), (by_process, ["events", "peak_heap_bytes"]):
        assert sorted(row["trace"] for row in rows) == sorted(singles)
        for row in rows:
            single = singles[row["trace"]]["summary"]
            assert [row[key] for key in keys + more] == [single[key] for key in keys + more]


def test_facts_that_all_traces_share_are_kept(folder):
    summary = query("info", folder / "0.gct", folder / "2.gct")["summary"]
    assert (summary["format"], summary["host"], summary["pid"]) == ("gct", "host-0", None)
    event = json.loads(gctrail("export", folder / "0.gct", "--to", "jsonl").stdout.splitlines()[0])
    assert summary["processes"][0]["trace_id"] == event["trace_id"]


def test_the_text_of_each_process_ends_with_its_program(folder):
    arguments = "pauses", folder / "0.gct", "--by", "process"
    program = query(*arguments)["rows"][0]["command"].split()[0]
    lines = gctrail(*arguments).stdout.decode().splitlines()
    heading = next(n for n, line in enumerate(lines) if line.endswith("Max  Command"))
    assert "/" in program and lines[heading + 1].endswith("  " + program.rpartition("/")[2])
