"""Tests the findings about real programs on Mono whose pauses have known culprits. A busy machine
changes how long the pauses take, so the findings that depend on that are tested on fixtures."""

import re
import shutil

import next_steps
from harness import FIXTURES, query
from mono import needs_mono, record

pytestmark = needs_mono

RECORDINGS = FIXTURES / "culprits"


def findings_of(trace):
    findings = next_steps.of_summary(trace)
    return next_steps.Findings(finding for finding in findings if finding.topic == "Pauses")


def pause_findings(exe, mode):
    record("", exe("culprits"), mode)
    return findings_of("trace.gct")


def test_the_survivors_are_blamed_and_not_the_top_allocator():
    findings = findings_of(RECORDINGS / "survivors.gct.zst")
    finding = findings.saying("minor pause time goes with Order from Culprits:Remember")
    assert "Culprits:Remember" in finding.follow()
    assert not re.search("Scratch|Calculate", " ".join(findings.texts()))


def test_the_top_allocator_dies_young(exe):
    record("", exe("culprits"), "survivors")
    assert query("report", "trace.gct")["summary"]["survivors"][0]["type"] == "Order"
    assert "die young" in next_steps.of_page("trace.gct").saying("is Culprits:Calculate").text


def test_requests_and_large_objects(exe):
    findings = pause_findings(exe, "causes")
    request = findings.saying("GC.Collect in Culprits:CleanUp () caused 3 major pauses")
    assert request.follow().count("explicit") >= 3
    assert "ReadPage" in findings.saying("large objects in Culprits:ReadPage").follow()


def test_a_weak_table_is_measured_and_nothing_else_is_blamed():
    findings = findings_of(RECORDINGS / "weak-table.gct.zst")
    finding = findings.saying("weak table")
    slots = re.search(r"([\d,]+) slots in Culprits:AddWidgets", finding.text)[1]
    assert 200_000 <= int(slots.replace(",", "")) <= 800_000
    assert "Ephemeron[]" in finding.follow()
    assert not re.search(r"Byte\[\]|Widget from", " ".join(findings.texts()))


def test_the_same_program_without_the_table(exe):
    assert "weak table" not in " ".join(pause_findings(exe, "no-weak-table").texts())


def test_following_the_step_after_a_trace_without_samples(exe):
    finding = findings_of(RECORDINGS / "weak-table-gc.gct.zst").saying("of minor pause time")
    assert "Too little survives" in finding.text
    assert finding.command == "gctrail record -o again.gct -- mono culprits.exe weak-table"
    shutil.copy(exe("culprits"), "culprits.exe")
    finding.follow()
    rows = query("allocs", "again.gct", "--by", "site")["rows"]
    arrays = [row for row in rows if row["type"].endswith("Ephemeron[]")]
    assert arrays[0]["site"].startswith("Culprits:AddWidgets")


def test_following_the_steps_from_a_leak_to_its_holder(exe):
    record("", exe("culprits"), "leak")
    next_steps.of_summary("trace.gct").saying("Leak: Order").follow()
    finding = next_steps.of_page("again.gct").saying("Leak: Order")
    assert finding.command == "gctrail why again.gct Order"
    assert "Culprits.history" in finding.follow()
