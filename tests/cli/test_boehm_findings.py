"""Tests the findings and the survivors of real programs on libgc. How long a pause takes is up to
the machine, so test_live_heap_findings.py has what depends on that."""

from pathlib import Path

import pytest

import next_steps
from boehm import needs, needs_boehm, record
from boehm_programs import build_with_libgc
from guile import script
from harness import gctrail, query

pytestmark = needs_boehm

MIB = 1 << 20


def run(mode, options="", **run_options):
    record(options, build_with_libgc("culprits.c"), mode, **run_options)


def findings(trace="trace.gct"):
    return next_steps.Findings(f for f in next_steps.of_summary(trace) if f.topic == "Pauses")


def survivors(trace="trace.gct", key="site"):
    rows = query("survivors", trace, "--by", key)["rows"]
    return {row[key].split(" at ")[0]: row for row in rows}


def is_near(row, figure, truth):
    return abs(row[f"{figure}_bytes"] - truth) <= 3 * row[f"{figure}_error_bytes"]


@pytest.mark.parametrize("options", ["--level gc", "--heap=exit"])
def test_requests_are_named_without_those_at_exit(options):
    run("requests", options)
    finding = findings().saying("requests to collect")
    assert "in close_session at culprits.c" in finding.text and "caused 8 pauses" in finding.text
    assert "close_session" in finding.follow()
    assert not any("clean_up" in text for text in findings().texts())


def test_large_objects_are_named():
    run("uploads")
    finding = findings().saying("Allocating large objects in read_upload at culprits.c")
    assert "caused 8 pauses" in finding.text and "read_upload" in finding.follow()


def test_what_libgc_never_reads_survives_most_but_is_not_blamed():
    run("replies")
    assert list(survivors())[0] == "load_texts"
    assert not any("load_texts" in text for text in findings().texts())


def test_a_killed_process_has_its_survivors():
    run("kill", status=-9)
    rows = survivors()
    assert is_near(rows["fill_index"], "live", 8 * MIB)
    assert is_near(rows["reply"], "survived", 0)


def test_a_child_counts_only_what_it_has_allocated():
    run("fork")
    (child,) = Path().glob("trace.*.gct")
    rows = survivors(child)
    assert set(rows) == {"fill_cache", "reply"} and is_near(rows["fill_cache"], "live", 4 * MIB)
    assert b"inherited in a fork are not counted" in gctrail("survivors", child).stderr
    assert not any("stands out" in text for text in findings(child).texts())


@needs("guile")
@pytest.mark.usefixtures("guile_environment")
def test_the_survivors_of_guile_have_its_own_types():
    record("", *script("survivors.scm"))
    rows = survivors(key="type")
    assert is_near(rows["<entry>"], "live", 300000 * 32)
    assert rows["vector"]["survived_bytes"] < rows["vector"]["allocated_bytes"] / 10
    first = query("survivors", "trace.gct")["rows"][0]
    assert first["type"] in ("<entry>", "pair") and first["site"].startswith("remember! at")
    total = query("survivors", "trace.gct")["summary"]["allocated_bytes"]
    assert total == query("allocs", "trace.gct")["summary"]["bytes"]
