"""Compares the heap shots of real captures with their programs' known contents and Mono's
report."""

import csv
import re
from functools import cache

import pytest

from harness import CORPUS, SANITIZERS, gctrail, needs_corpus, query
from heap_model import by_type

pytestmark = needs_corpus
MLPD = CORPUS / "mlpd"
METRICS = "heap_count", "retention_path", "root_static_of"
LINES = (MLPD / "TRUTH.tsv").read_text().splitlines() if MLPD.is_dir() else []
TRUTHS = [row for row in csv.DictReader(LINES, delimiter="\t") if row["metric"] in METRICS]
# Versions 12 and 16 have the layouts of 11 and 17, so the slow builds take each layout once.
SKIPPED = re.compile("v12|v16|v17-mono-6.8" if SANITIZERS else "$^")
CAPTURES = sorted({row["file"] for row in TRUTHS if not SKIPPED.match(row["file"])})


@cache
def ask(command, capture, *arguments):
    return query(command, MLPD / capture, *arguments)


@pytest.mark.parametrize("capture", CAPTURES)
def test_truths(capture):
    for truth in (row for row in TRUTHS if row["file"] == capture):
        name, count, shot = re.fullmatch(
            r"(.*?)(?: x(\d+))? @ shot (\d+)", truth["subject"]
        ).groups()
        if truth["metric"] == "heap_count":
            assert by_type(ask("heap", capture, "--shot", shot), "count")[name] == int(
                truth["value"]
            )
            continue
        rows = ask("why", capture, name, "--shot", shot)["rows"]
        if truth["metric"] == "retention_path":
            path = truth["value"].split(" > ")
            assert [row["count"] for row in rows if row["path"] == path] == [int(count)]
        else:
            assert [row["root"] for row in rows] == ["static " + truth["value"]]


@pytest.mark.parametrize("capture", CAPTURES)
def test_totals_are_those_of_mprof_report(capture):
    report = (MLPD / capture.replace(".mlpd.zst", ".default.txt")).read_text()
    shots = re.findall(r"Heap shot (\d+) at .* size: (\d+), object count: (\d+)", report)
    assert len(shots) == 4
    for shot, size, count in shots:
        summary = ask("heap", capture, "--shot", shot)["summary"]
        assert (summary["bytes"], summary["count"]) == (int(size), int(count))
        assert summary["complete"] and summary["unreached_count"] <= 6
        assert summary["dangling"] == summary["duplicates"] == summary["bad_sizes"] == 0


@pytest.mark.parametrize("capture", CAPTURES)
def test_the_planted_leak_is_the_only_one(capture):
    answer = ask("leaks", capture)
    (leak,) = answer["rows"]
    assert (leak["type"], leak["count"], leak["count_growth"]) == ("Ticket", 1500, 1000)
    assert leak["path"][0] == "Hub" and leak["growth"] > 1000 * 1072
    assert leak["site"] == ("P:Leak ()" if "alloc" in capture else None)
    if leak["site"]:
        assert {row["site"] for row in answer["summary"]["stacks"]} == {
            "P:Leak ()",
            "Ticket:.ctor ()",
        }
        # Each of 1000 new tickets has a delegate and a payload, and the list has one array.
        assert sum(row["count"] for row in answer["summary"]["stacks"]) == 3 * 1000 + 1


def test_a_converted_capture_gives_the_same_answers():
    for capture in "v13-mono-4.8.1/leak-alloc.mlpd.zst", "v17-mono-6.12.0/leak-alloc.mlpd.zst":
        gctrail("convert", MLPD / capture, "--to", "gct", "-o", "leak.gct")
        for command in ["heap", "--shot", "0"], ["leaks"]:
            assert query(command[0], "leak.gct", *command[1:]) == ask(
                command[0], capture, *command[1:]
            )
