"""Tests the commands that findings offer, by pasting each into a shell."""

import json
import os
import random
from pathlib import Path

import pytest

import next_steps
from harness import gctrail
from heap_model import Heap, Recording
from page_model import full_program
from script import MS, Script, small_program
from test_check_collectors import ALL, BUGS, find_strike, run

AWKWARD_NAMES = [
    "List`1[$HOME] `touch made` $(touch made)",
    'It\'s a "type" \\ with  spaces; & # ! %s {}',
    "--top",
    "T*",
    "Ticke?",
    "0x100000000",
    "-bell\a escape\x1b[2J line\nbreak \u202e %d '",
    "ends in a newline\n",
    "ü" * 1500,
]


def leak_of(name):
    """Scripts a leak of one type, beside steady types that a pattern could match by mistake."""
    script = Recording()
    for second in range(1, 6):
        heap = Heap()
        heap.hold(heap.add("Slot[]", 64, *heap.many(10 * second, name, 1024)), name="Hub.All")
        heap.hold(heap.add("Ticket"), name="Other.One")
        script.snapshot(heap)
    return script


def test_every_finding_has_a_step_that_shows_what_it_names():
    findings = next_steps.of_page(full_program().record("full.gct").name)
    outputs = {finding.text: finding.follow() for finding in findings}
    assert all(finding.next_step.endswith(".") for finding in findings)
    assert findings[0].command == "gctrail why full.gct Ticket"
    for words, shown in [
        ("Leak: Ticket", "Hub.All"),
        ("The longest pause", "250 ms"),
        ("was paused 26 times", "540 ms"),
        ("The program allocated", "Ticket"),
        ("The top allocator", "Shop:Sell ()"),
        ("The collector takes", "program"),
        ("The busiest code", "P:Main ()"),
        ("Snapshot 4 holds", "Hub.All"),
        ("No loss or damage", "snapshot_object"),
    ]:
        assert shown in outputs[findings.saying(words).text], words


@pytest.mark.parametrize("name", AWKWARD_NAMES, ids=range(len(AWKWARD_NAMES)))
def test_a_name_stays_text(name):
    leak = next_steps.of_page(leak_of(name).record()).saying("Leak: ")
    assert leak.command.isprintable()
    output = leak.follow()
    assert "Hub.All" in output and "Other.One" not in output
    assert not Path("made").exists()


def test_a_filter_of_calls_stays_text():
    name = "It's\x1b$(touch made)"
    trace = Script(f"level=gc,calls={name}", "Mono 6.8").pause(MS, 100 * MS).record()
    finding = next_steps.of_summary(trace).saying("unexplained")
    print_words = finding.command.replace("gctrail record", "printf '%s\\n'")
    assert f"--calls={name}" in finding._replace(command=print_words).follow().splitlines()
    assert not Path("made").exists()


@pytest.mark.parametrize("path", ["a b/it's $x `y`.gct", "-x.gct", "tab\t\udcff.gct", "~", "*"])
def test_a_path_stays_as_it_was_typed(path):
    Path(path).parent.mkdir(exist_ok=True)
    small_program(3).record().rename(path)
    typed = ["--", path] if path.startswith("-") else [path]
    gctrail("report", "--html", "report.html", *typed)
    finding = next_steps.findings_in(Path("report.html").read_text()).saying("No loss")
    assert "alloc_sample" in finding.follow()


def test_a_trace_without_a_lasting_path_gets_a_placeholder():
    trace = small_program(3).record()
    for name in "-", "/dev/stdin":
        with trace.open("rb") as file:
            finding = next_steps.of_page(name, stdin=file).saying("No loss")
        assert finding.command == "gctrail info TRACE" and "in place of TRACE" in finding.next_step


@pytest.mark.parametrize("since", ["2.25s", "2250000001ns", "150"])
def test_a_command_keeps_the_scope(since):
    trace = full_program().record()
    options = ["--since", since, "--until", "5.3s", "--thread", "Ticket", "--skip-frame", "Lo*"]
    findings = next_steps.of_page(trace, *options)
    for words, command in ("was paused", ["pauses"]), ("top allocator", ["allocs", "--by", "site"]):
        expected = gctrail(*command, trace, *options).stdout.decode()
        assert findings.saying(words).follow() == expected
        assert expected != gctrail(*command, trace).stdout.decode()
    for finding in findings:
        finding.follow()
    assert findings.saying("events of the trace").command == (
        f"gctrail report {trace} --skip-frame 'Lo*'"
    )


@pytest.mark.parametrize(
    "name, collector", [("skipped-root", "cheney"), ("ignored-handle", "steele")]
)
def test_a_failed_check_leads_to_the_life_of_its_object(name, collector):
    bug = next(bug for bug in BUGS if bug.name == name)
    seed, opportunities = find_strike(bug, collector, random.Random(1))
    run(collector, seed, ALL, (name, opportunities), "bug.gct")
    first = json.loads(gctrail("check", "bug.gct", "--format", "json", status=1).stdout)["rows"][0]
    finding = next_steps.of_page("bug.gct", status=None)[0]
    assert finding.command == f"gctrail life bug.gct {first['address']}@{first['entry']}"
    assert first["address"] in finding.follow()


def test_a_damaged_trace_leads_to_what_is_readable():
    trace = small_program(20).record()
    os.truncate(trace, trace.stat().st_size - 200)
    findings = next_steps.of_page(trace, status=3)
    assert "alloc_sample" in findings.saying("damaged at offset").follow(status=3)


def test_the_text_has_each_command_whole_on_one_line():
    script = small_program()
    script.pause(100 * MS, 80 * MS, stop_ns=70 * MS)
    trace = script.record("a  " + "long " * 30 + ".gct")
    (finding,) = next_steps.of_summary(trace)
    lines = gctrail("report", trace).stdout.decode().splitlines()
    assert finding.command in [line.strip() for line in lines]
    titles = [line for line in lines if line in ("At a glance", "Findings", "Allocations")]
    assert titles == ["At a glance", "Findings", "Allocations"]
