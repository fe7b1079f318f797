"""Tests what the page and the commands say about data that a trace lacks, and follows their advice
to see that it delivers."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from boehm import needs, needs_boehm
from boehm_programs import build_with_libgc
from harness import CORPUS, EXAMPLE, gctrail, needs_corpus, query
from heap_model import Recording, listeners
from mono import needs_mono
from page_model import Report, full_program
from recorded import events
from script import MS, Script, small_program

UNREADABLE = "missing from the readable part of the trace"
CLAIMS_UNRECORDED = re.compile(r"(was|were)( not)? recorded|The recording did not|never collected")


def advice(trace="trace.gct", *options):
    return Report(trace, *options, status=None).facts("advice")


def notices(*arguments):
    return gctrail(*arguments, status=None).stderr.decode()


def cuts(trace, count):
    """Yields the advice for copies of a trace that are cut at evenly spread offsets."""
    data = Path(trace).read_bytes()
    for part in range(1, count + 1):
        Path("cut").write_bytes(data[: len(data) * part // (count + 1)])
        # A file that is cut within its header is refused.
        if gctrail("info", "cut", status=None).returncode != 2:
            yield advice("cut")


def assert_cuts_are_explained(trace, topics, count):
    """`topics` are in the whole trace. Returns those of them that some cut has removed."""
    assert not topics & set(advice(trace))
    removed = set()
    for found in cuts(trace, count):
        assert "readable part" in found["gap"]
        for topic in topics & set(found):
            assert UNREADABLE in found[topic] and not CLAIMS_UNRECORDED.search(found[topic])
            removed.add(topic)
    return removed


def late_program():
    """Everything but a long run of other events comes in the last block."""
    script = Recording("level=sampled,cpu=100,heap=exit,calls=all")
    for n in range(400):
        script.emit("exception_throw", 64 * n * n, n).say("flush")
    script.at(5 * MS).emit("heap_size", 1 << 20).emit("alloc_sample", 64, 1, 16, 1 << 16, 0)
    script.emit("cpu_sample", [], [1]).emit("method_enter", 1).emit("method_leave", 1)
    return script.snapshot(listeners(3)).record()


def test_what_is_cut_off_is_not_called_unrecorded():
    topics = {"pauses", "heap_size", "allocations", "calls", "snapshots"}
    assert assert_cuts_are_explained(late_program(), topics, 2) == topics
    assert UNREADABLE in advice("cut")["leaks"]
    for command in ["allocs"], ["cpu"], ["calls"], ["heap"], ["why", "Ticket"], ["leaks"]:
        said = notices(command[0], "cut", *command[1:])
        assert UNREADABLE in said and not CLAIMS_UNRECORDED.search(said), command
        assert "`record" not in said


def test_a_cut_trace_still_says_what_was_never_asked_for():
    *_, found = cuts(small_program(blocks=20).record(), 3)
    assert found["cpu"].startswith("The recording did not ask for CPU samples")
    assert "--cpu" in found["cpu"]


def test_lost_events_are_the_reason_only_for_their_own_family():
    script = Script("cpu=100,heap=exit").pause(MS, MS).lose_event("snapshot_object")
    found = advice(script.record())
    assert UNREADABLE in found["snapshots"] and "dropped" in found["snapshots"]
    assert UNREADABLE not in found.get("cpu", "") and "dropped" in found["gap"]


def test_a_kill_before_the_first_snapshot():
    found = advice(Script("heap=exit").pause(MS, MS).say("kill").record())
    assert "ended abruptly before its first heap snapshot" in found["snapshots"]
    assert "gap" not in found


@pytest.mark.parametrize("bounds", ["--until 500ms", "--since 1 --until 3"])
def test_what_lies_outside_the_bounds(bounds):
    found = advice(full_program().record(), *bounds.split())
    for topic in "pauses", "allocations", "cpu", "snapshots":
        assert re.match("The trace has .* but --.* none", found[topic])
        assert "`" not in found[topic]


def test_objects_whose_roots_are_cut_off_are_not_said_to_have_none():
    script = Recording().begin().emit("snapshot_object", 64, 1, 32).emit("type_name", 1, "Kept")
    report = Report(trace := script.say("kill").record())
    assert "may well be held by a root" in report.facts("advice")["incomplete_snapshot"]
    assert report.flame("retained")["(root unknown)",] == 32
    assert report.rows("why")[0]["route"] == "(root unknown) -> Kept"
    for command, words in (["heap"], "root is unknown"), (["why", "Kept"], "(root unknown)"):
        text = gctrail(command[0], trace, *command[1:]).stdout.decode()
        assert words in text and "no root" not in text


@needs_corpus
@pytest.mark.parametrize(
    "name, topics",
    [
        ("mlpd/v17-mono-6.8.0/leak.mlpd.zst", {"pauses", "heap_size", "snapshots", "leaks"}),
        ("mlpd/v13-mono-4.8.1/leak.mlpd.zst", {"pauses", "snapshots", "leaks"}),
    ],
)
def test_cuts_of_the_log_profilers_captures(name, topics):
    Path("whole").write_bytes(subprocess.check_output(["zstd", "-dc", CORPUS / name]))
    assert "leaks" in assert_cuts_are_explained("whole", topics, 10)
    assert "log:gc" not in advice("whole").get("heap_size", "")


class Follower:
    """Records a program, and then does what the page says about a topic."""

    def __init__(self, *program):
        self.program = program

    def record(self, options):
        gctrail("record", *options, "--", *self.program)
        return advice()

    def advised(self, words):
        """Returns the options of the first command in the advice."""
        return shlex.split(re.search("`gctrail record(.*?)`", words)[1])

    def assert_delivers(self, used, *topics):
        used = used.split()
        before = self.record(used)
        for topic in topics:
            advised = self.advised(before[topic])
            assert not set(used) & set(advised) - {"--level"}, before[topic]
            keeps = "keep this recording's other options" in before[topic]
            after = self.record(used + advised if keeps else advised)
            # Only a trace with allocations can lack their stacks.
            assert topic not in after and set(after) - {"stacks"} <= set(before), before[topic]

    def assert_promises_nothing(self, used, *topics):
        found = self.record(used.split())
        for topic in topics:
            assert "`gctrail record" not in found[topic]


class TestMono:
    pytestmark = needs_mono

    def test_the_advice_delivers(self, exe):
        follower = Follower("mono", exe("mlpd-leak"))
        follower.assert_delivers("--level gc", "allocations", "leaks")
        follower.assert_delivers("--stacks all", "snapshots")

    def test_no_option_is_offered_for_a_check(self, exe):
        Follower("mono", exe("mlpd-leak")).assert_promises_nothing("", "check")
        assert "SGEN_HEAVY_BINARY_PROTOCOL" in notices("check", "trace.gct")

    def test_cuts(self, exe):
        gctrail("record", "--heap=exit", "--", "mono", exe("mlpd-leak"))
        topics = {"pauses", "heap_size", "allocations", "snapshots"}
        assert_cuts_are_explained("trace.gct", topics, 8)

    @needs("mono-boehm")
    def test_mono_boehm_is_not_told_to_take_more_snapshots(self, exe):
        found = Follower("mono-boehm", exe("mlpd-leak")).record(["--heap"])
        assert "`mono-sgen`" in found["snapshots"] and "--heap" not in found["snapshots"]

    @pytest.mark.extended
    @needs("unshare")
    def test_the_advice_for_the_log_profiler_delivers(self, exe):
        def capture(*options):
            profile = f"--profile=log:{','.join(options)},output=a.mlpd"
            subprocess.run(["unshare", "-n", "mono", profile, exe("mlpd-leak")], check=True)
            return advice("a.mlpd")

        used = ["nodefaults", "calls"]
        before = capture(*used)
        for topic in "pauses", "allocations", "snapshots":
            assert "keep this recording's other options" in before[topic]
            assert topic not in capture(*used, re.search("log:(.*?)`", before[topic])[1])
        stacks = capture("alloc", "maxframes=0")["stacks"]
        assert "`maxframes` above 0" in stacks and "log:alloc" not in stacks
        assert "stacks" not in capture("alloc", "maxframes=4")


class TestLibgc:
    pytestmark = [*needs_boehm, needs("cc")]

    def follower(self, requests):
        return Follower(build_with_libgc("piling.c", "-O1", "-g"), requests)

    def test_the_advice_delivers(self):
        follower = self.follower(5000)
        follower.assert_delivers("--level gc", "allocations", "snapshots", "leaks")
        follower.assert_delivers("--stacks all", "snapshots")

    def test_the_advice_on_exact_sites_delivers_at_the_level_gc(self):
        follower = self.follower(5000)
        follower.record(["--level", "gc", "--heap=exit"])
        export = "export", "trace.gct", "--to", "folded", "--profile", "heap-sites"
        added = re.search("`record` with `(.*?)` added", notices(*export))[1]
        follower.record(["--heap=exit", *added.split()])
        assert "`record" not in notices(*export)

    def test_the_command_of_a_finding_keeps_the_options_and_delivers(self):
        follower = self.follower(10_000)
        follower.record("--cpu=50 --limit 64M --heap=request".split())
        html = Report("trace.gct").html
        (line,) = set(re.findall(r"gctrail record ([^<\n]*) -o again.gct", html))
        assert line == f"--cpu=50 --heap --limit {64 << 20}"
        follower.record(line.split())
        assert query("leaks", "trace.gct")["rows"][0]["root"] == "static kept"

    def test_no_option_is_offered_for_calls_or_a_check(self):
        self.follower(100).assert_promises_nothing("--calls", "calls", "check")
        for command in "calls", "check":
            assert "No option" in notices(command, "trace.gct")

    def test_a_run_that_was_too_short(self, monkeypatch):
        monkeypatch.setenv("GC_DONT_GC", "1")
        found = self.follower(0).record(["--cpu=1", "--heap=request"])
        # The first sample comes at a random moment, so now and then even this run gets one.
        if not events("cpu_sample"):
            assert "too little CPU time" in found["cpu"] and "--cpu" not in found["cpu"]
        assert "none was requested" in found["snapshots"]
        assert "never collected" in found["pauses"] and "longer run" in found["leaks"]


class TestOwnCollector:
    follower = Follower(EXAMPLE, "--threads", 1, "--steps", 20_000)

    def test_the_advice_delivers(self):
        self.follower.assert_delivers("--level gc", "allocations", "leaks", "check")
        assert query("check", "trace.gct")["summary"]["rules_applied"] > 0

    def test_an_option_is_not_enough_for_what_the_collector_does_not_log(self):
        found = self.follower.record([])
        assert "<gctrail/snapshot.h>" in found["snapshots"]
        assert "a collector that gives each sample a stack" in found["stacks"]
        self.follower.assert_promises_nothing("--heap --stacks all", "snapshots", "stacks")

    def test_the_advice_on_cpu_samples_turns_the_sampler_on(self):
        advised = self.follower.advised(self.follower.record([])["cpu"])
        # A short run may get no sample, but is then not told the same again.
        assert "--cpu" not in self.follower.record(advised).get("cpu", "")
