"""Scripts the traces of a small fleet, and works out from the commands what the queries of
examples/spark must say about it. The tests of DuckDB and of Spark share these."""

import json
import random
import re
import runpy
from collections import Counter, defaultdict

import pytest

from harness import ROOT, SEED, gctrail, query
from script import MS, Script

EXAMPLE = ROOT / "examples" / "spark"
SCHEMAS = runpy.run_path(str(EXAMPLE / "schemas.py"))["TABLES"]
COMMANDS = {
    "pauses": ["pauses"],
    "allocations": ["allocs", "--by", "site"],
    "cpu": ["cpu", "--by", "site"],
    "survivors": ["survivors"],
    "leaks": ["leaks"],
}
CAUSE_ALLOCATION, CAUSE_SNAPSHOT = 1, 4
SAMPLE_BYTES = 65536
EARLIER, LATER = "v1.9", "v2 'bêta' [x]*"

# Each site has a name without its line, and its samples in each 100 ms. The later release moves all
# lines. Its regression is `render`, and it has a new site.
EARLIER_SITES = {
    "parse at old/lexer.c:12": ("parse at lexer.c", 9),
    "render at page.c:40": ("render at page.c", 2),
    "lambda on line 7 at app.scm:8": ("lambda at app.scm", 3),
    "Cache:Fill (int)": ("Cache:Fill (int)", 4),
    "gone at page.c:90": ("gone at page.c", 1),
}
LATER_SITES = {
    "parse at new/lexer.c:15": ("parse at lexer.c", 9),
    "render at page.c:43": ("render at page.c", 5),
    "render at page.c:44": ("render at page.c", 3),
    "lambda on line 9 at app.scm:10": ("lambda at app.scm", 3),
    "Cache:Fill (int)": ("Cache:Fill (int)", 3),
    'Audit:Log (it\'s "né", =1)': ('Audit:Log (it\'s "né", =1)', 2),
}


def table_of(trace, table, *options, **keywords):
    done = gctrail("export", trace, "--to", "jsonl", "--table", table, *options, **keywords)
    return [json.loads(line) for line in done.stdout.splitlines()]


def record_process(path, host, sites, periods, settings="level=sampled,cpu=100", lose=False):
    """Scripts `periods` times 100 ms. The longest pause is the recorder's own."""
    chance, script = random.Random(f"{SEED}{path.name}"), Script(settings)
    script.emit("type_name", 0x100, "Node")
    for number, site in enumerate(sites, 1):
        script.emit("method_name", 8 * number, site).emit("stack_frame", number, 0, 8 * number)
    for period in range(periods):
        start_ns = period * 100 * MS
        script.at(start_ns + 1)
        for number, (_, samples) in enumerate(sites.values(), 1):
            for _ in range(samples):
                script.emit("alloc_sample", 0x10000, 0x100, 32, SAMPLE_BYTES, number)
            script.emit("cpu_sample", [0x10], [8 * number])
        for slot in range(1, 5):
            script.pause(start_ns + 10 * slot * MS, chance.randrange(1000, 9 * MS), slot % 2)
            script.emit("pause_cause", CAUSE_ALLOCATION, 1 + slot % 2)
        if period == 1:
            script.pause(start_ns + 60 * MS, 30 * MS).emit("pause_cause", CAUSE_SNAPSHOT, 0)
        if period == 1 and lose:
            script.lose_event("alloc_sample").say("flush")
    path.parent.mkdir(parents=True, exist_ok=True)
    # The recorder's settings give a meaning to some characters of these paths.
    return script.at(periods * 100 * MS).emit("heap_size", 1).record(host=host).rename(path)


def record_fleet(folder):
    """Returns the traces of each deployment. The later one has more processes and runs longer, so
    every site has more bytes there."""
    return {
        EARLIER: [
            record_process(folder / EARLIER / "a.gct", "web-1", EARLIER_SITES, 12),
            record_process(folder / EARLIER / "deep" / "b.gct", "web-2", EARLIER_SITES, 7),
        ],
        LATER: [
            record_process(folder / LATER / "c {1}?.gct", "web-1", LATER_SITES, 30),
            record_process(folder / LATER / '-d "é" $x.gct', "web-2", LATER_SITES, 25),
            record_process(folder / LATER / "e+%20#:.gct", "wéb 3", LATER_SITES, 3),
            # Neither of these may count in a rate.
            record_process(folder / LATER / "gc.gct", "web-2", {}, 40, "level=gc"),
            record_process(folder / LATER / "lossy.gct", "web-1", EARLIER_SITES, 9, lose=True),
        ],
    }


def assert_worst_pauses(rows, traces):
    durations, processes = defaultdict(list), Counter()
    for trace in traces:
        answer = query("pauses", trace, status=None)
        host = query("info", trace, status=None)["summary"]["host"]
        own = [row["program_ns"] for row in answer["rows"] if row["program_ns"] > 0]
        assert len(own) == (answer["summary"]["program_pauses"] or 0)
        durations[host] += own
        processes[host] += bool(own)
    expected = []
    for host in filter(processes.get, processes):
        own = sorted(durations[host])
        ranks = {f"p{p}_ns": own[-(-len(own) * p // 100) - 1] for p in (50, 90, 99)}
        totals = {"pauses": len(own), "total_ns": sum(own), "max_ns": own[-1]}
        expected.append({"host": host, "processes": processes[host], **totals, **ranks})
    expected.sort(key=lambda row: -row["max_ns"])
    assert [{key: row[key] for key in expected[0]} for row in rows] == expected

    (row,) = [row for row in rows if row["host"] == "wéb 3"]
    (trace,) = [trace for trace in traces if trace.name.startswith("e+")]
    answer = query("pauses", trace)
    for key in "p50_ns", "p90_ns", "p99_ns", "max_ns", "total_ns":
        assert row[key] == answer["summary"][f"program_{key}"]
    assert row["max_ns"] < answer["summary"]["max_ns"] == 30 * MS
    (worst,) = [pause for pause in answer["rows"] if pause["entry"] == row["entry"]]
    assert (worst["program_ns"], worst["site"]) == (row["max_ns"], row["site"])


def rates_of(traces, sites):
    seconds = sum(query("info", trace)["summary"]["duration_ns"] for trace in traces) / 1e9
    rates = Counter()
    for trace in traces:
        for row in query("allocs", trace, "--by", "site")["rows"]:
            rates[sites[row["site"]][0]] += row["bytes"] / seconds
    return rates


def assert_grown_sites(rows, fleet):
    earlier = rates_of(fleet[EARLIER], EARLIER_SITES)
    later = rates_of(fleet[LATER][:3], LATER_SITES)
    assert [(row["site"], row["is_new"]) for row in rows] == [
        ("render at page.c", False),
        ('Audit:Log (it\'s "né", =1)', True),
    ]
    assert rows[0]["growth_bytes_per_second"] == (8 - 2) * 10 * SAMPLE_BYTES
    for row in rows:
        site = row["site"]
        assert row["earlier_bytes_per_second"] == round(earlier[site])
        assert row["later_bytes_per_second"] == round(later[site])
        assert row["later_share"] == pytest.approx(later[site] / later.total(), abs=1e-4)
    # The new site has 116 samples in 5.8 seconds.
    assert rows[1]["error_bytes_per_second"] == round(2 * 116**0.5 * SAMPLE_BYTES / 5.8)


def readme_example(text):
    """Returns the one block of code in the example's README that has this text."""
    blocks = re.findall(r"```sh\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.S)
    (block,) = [block for block in blocks if text in block]
    return block
