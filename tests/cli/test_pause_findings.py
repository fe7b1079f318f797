"""Tests the thresholds of the findings that explain pauses, on scripted traces."""

import json
from collections import Counter
from pathlib import Path

import pytest

import next_steps
from harness import gctrail, not_sanitized, query
from loops import looped
from mlpd_model import Capture
from script import MS, Script
from sgen_model import Entry, Variant
from test_check_growth import STICKY

KIB, MIB, US = 1 << 10, 1 << 20, 1000
UNKNOWN = 2**64 - 1
SAMPLE = 64 * KIB
ALLOCATION, LARGE_OBJECT, REQUEST, SNAPSHOT, SHUTDOWN = 1, 2, 3, 4, 5
EPHEMERONS = "System.Runtime.CompilerServices.Ephemeron[]"
# The other types take 48 bytes.
SIZES = {"Buffer": 4096, "System.Byte[]": SAMPLE, "System.Object[]": SAMPLE}


class Run(Script):
    """Scripts a program from what it allocates between its pauses, and what survives them."""

    def __init__(self, level="sampled"):
        super().__init__(f"level={level}", runtime="Mono 6.8")
        self.ids = {}
        self.now = self.clock = self.samples = self.checks = 0

    def define(self, kind, name):
        if (kind, name) not in self.ids:
            self.ids[kind, name] = len(self.ids) + 1
            self.emit(kind, self.ids[kind, name], name)
        return self.ids[kind, name]

    def stack(self, *methods):
        caller = 0
        for depth, method in enumerate(methods, 1):
            if methods[:depth] not in self.ids:
                method_id = self.define("method_name", method)
                self.ids[methods[:depth]] = len(self.ids) + 1
                self.emit("stack_frame", self.ids[methods[:depth]], caller, method_id)
            caller = self.ids[methods[:depth]]
        return caller

    def allocate(self, name, weight, size=None):
        vtable, stack = self.define("type_name", name), self.stack(f"P:Make{name[:6]} ()")
        size = size or SIZES.get(name, 48)
        self.clock += weight
        self.samples += 1
        self.emit("alloc_sample", 64, vtable, size, weight, stack)
        return self.samples, vtable, size, weight, stack, self.clock

    def collect(self, time_ns, kept=None, phases=None, cause=ALLOCATION, by=(), **options):
        """`kept` gives the number of samples of each type that survive. Without `phases`, the trace
        has none. The options are `generation`, `stop_ns`, `gap_ns`, `survived`, `finishes` (a
        concurrent collection) and `finalizes` (the survivors are dead)."""
        is_sampled = "level=sampled" in self.settings
        dead = [self.allocate("Temp", 4 * MIB)] if is_sampled else []
        alive = [self.allocate(name, SAMPLE) for name in Counter(kept).elements()]
        generation, stack = options.get("generation", 0), self.stack(*by)
        if options.get("finishes"):
            self.emit("world_stopping", 0).emit("collection_begin", self.checks, generation)
            self.emit("concurrent_start").emit("world_restarted", 0)
        self.now += options.get("gap_ns", 10 * MS)
        self.at(self.now).emit("world_stopping", generation)
        self.at(self.now + options.get("stop_ns", 0)).emit("world_stopped", generation)
        if options.get("finishes"):
            self.emit("concurrent_finish")
        else:
            self.emit("collection_begin", self.checks, generation)
        self.emit("collection_end", self.checks, generation)
        self.checks += 1
        if is_sampled:
            for sample in dead + alive:
                died = self.checks if sample in dead or options.get("finalizes") else 0
                self.emit("followed_sample", *sample, int(sample not in dead), died)
            proven = (self.clock + 1) * generation
            self.emit("sample_check", self.checks, self.clock, self.now, proven, len(dead + alive))
        self.now += time_ns
        self.at(self.now).emit("world_restarted", generation).emit("pause_cause", cause, stack)
        if "survived" in options:
            self.emit("pause_sizes", UNKNOWN, UNKNOWN, options["survived"])
        for name, phase_ns in (phases or {}).items():
            self.emit("pause_phase", self.define("phase_name", name), phase_ns)
        return self

    def repeat(self, count, *arguments, **options):
        for _ in range(count):
            self.collect(*arguments, **options)
        return self

    def findings(self):
        """Returns the findings about pauses, having run their commands unless those record."""
        findings = next_steps.of_summary(self.record())
        findings[:] = [finding for finding in findings if finding.topic == "Pauses"]
        for finding in findings:
            if not finding.command.startswith("gctrail record"):
                assert finding.follow()
        return findings


def test_survivors_get_the_time_that_they_explain():
    phases = {"pinning": 200 * US, "tracing": 800 * US}
    (finding,) = Run().repeat(30, MS, {"Mid": 6}, phases).findings()
    assert finding.text.startswith("80.0% of minor pause time goes with Mid from P:MakeMid () surv")
    assert "P:MakeMid ()" in finding.follow()


def test_small_objects_take_more_of_the_blame_than_large_ones():
    (finding,) = Run().repeat(30, MS, {"Mid": 6, "Buffer": 6}).findings()
    assert 0 < finding.text.index("Mid") < finding.text.index("Buffer")


def test_survivors_are_not_blamed_for_more_than_they_could_cost():
    (finding,) = Run().repeat(30, 20 * MS, {"Mid": 6}).findings()
    assert "is unexplained. Only about 384 KiB survives" in finding.text


@pytest.mark.parametrize("without_ns, share", [(900 * US, None), (100 * US, "81.8%")])
def test_pauses_without_survivors_show_what_the_others_owe_to_them(without_ns, share):
    run = Run()
    for _ in range(15):
        run.collect(MS, {"Mid": 10}).collect(without_ns)
    blames = [text.split()[0] for text in run.findings().texts() if "Mid" in text]
    assert blames == ([share] if share else [])


def test_a_few_pauses_that_a_busy_machine_stretched_do_not_hide_the_survivors():
    run = Run().repeat(30, MS, {"Mid": 6}).repeat(6, 15 * MS, {"Mid": 6})
    assert run.findings().saying("goes with Mid")
    run = Run()
    for _ in range(6):
        run.repeat(5, MS, {"Mid": 6}).collect(15 * MS, {"Mid": 6})
    (finding,) = run.findings()
    assert finding.text.startswith("100.0% of minor pause time goes with Mid")
    assert "leaves out 6 pauses (90.0 ms in all)" in finding.text


@pytest.mark.parametrize("kept, quick_ns", [({"Mid": 6}, MS), ({}, 100 * US)])
def test_a_phase_that_dominates_only_a_part_of_the_run(kept, quick_ns):
    run = Run().repeat(30, quick_ns, kept, {"tracing": quick_ns})
    first, *others = run.repeat(12, 15 * MS, kept, {"remembered set": 15 * MS}).findings()
    assert "(180 ms) is in the phase remembered set" in first.text
    assert ["goes with Mid" in other.text for other in others] == [True] * len(kept)
    assert not any("leaves out" in other.text for other in others)


def test_survivors_explain_what_remains_beside_the_threads():
    threads, rest = Run().repeat(30, 5 * MS, {"Mid": 6}, stop_ns=4 * MS).findings()
    assert threads.text.startswith("80.0% of minor pause time (120 ms) goes on stopping")
    assert rest.text.startswith("100.0% of minor pause time goes with Mid")
    assert "leaves out the time to stop and restart the threads" in rest.text


@pytest.mark.parametrize("phase, culprit", [("tracing", "Node"), ("remembered set", "remembered")])
def test_the_pause_that_finishes_a_concurrent_collection(phase, culprit):
    run = Run().collect(60 * MS, {"Node": 1000}, {phase: 60 * MS}, generation=1, finishes=True)
    (finding,) = run.findings()
    assert "full collections" in finding.text and culprit in finding.text
    assert query("pauses", run.path)["rows"][-1]["work"] == "concurrent finish"


def test_a_weak_table_takes_the_blame_for_full_collections_too():
    run = Run()
    run.allocate(EPHEMERONS, 16 * MIB, size=16 * MIB)
    run.repeat(10, 30 * MS, {"Key": 1}).collect(200 * MS, {"Key": 400}, generation=1)
    (finding,) = run.findings()
    assert "large weak table" in finding.text and float(finding.text.split("%")[0]) > 90


@pytest.mark.parametrize("phases", [None, {"sweeping": 11 * MS}])
def test_a_few_pauses_that_are_not_long_support_no_pattern(phases):
    assert Run().repeat(7, 12 * MS, {"Mid": 1}, phases).findings() == []


@pytest.mark.parametrize("count, is_named", [(40_000, True), (12_000, False)])
def test_weak_references_are_named_if_there_are_enough(count, is_named):
    run = Run()
    for handle in range(count):
        run.emit("handle_created", handle + 1, 0, 64, 0)
    (finding,) = run.repeat(30, 3 * MS, phases={"tracing": 3 * MS}).findings()
    assert (f"{count:,} weak references at once" in finding.text) == is_named


def test_survivors_that_only_wait_for_a_finalizer():
    (finding,) = Run().repeat(30, MS, {"Cursor": 6}, finalizes=True).findings()
    assert "goes with Cursor" in finding.text and "kept only for a finalizer" in finding.text
    assert finding.next_step.startswith("Dispose")


def test_too_few_samples_name_nobody():
    (finding,) = Run().repeat(3, 2 * MS, {"Mid": 1}, survived=MIB).findings()
    assert "goes with objects surviving" in finding.text and "Mid" not in finding.text


@pytest.mark.parametrize(
    "phase, advice",
    [("remembered set", "old arrays"), ("pinning", "deep stacks"), ("our own", "See the pause")],
)
def test_a_phase_that_dominates(phase, advice):
    (finding,) = Run().repeat(30, 10 * MS, {"Mid": 1}, {phase: 9 * MS, "tracing": MS}).findings()
    assert finding.text.startswith(f"90.0% of minor pause time (270 ms) is in the phase {phase}.")
    assert advice in finding.next_step


@pytest.mark.parametrize("time_ns, is_named", [(10 * MS, True), (20 * MS, False)])
def test_the_remembered_set_names_survivors_that_may_have_taken_its_time(time_ns, is_named):
    (finding,) = Run().repeat(30, time_ns, {"Mid": 6}, {"remembered set": time_ns}).findings()
    assert "is in the phase remembered set" in finding.text
    assert ("384 KiB survives a pause, above all Mid from P:MakeMid" in finding.text) == is_named


def test_one_stretched_phase_is_no_pattern():
    run = Run().repeat(10, 100 * US, phases={"tracing": 90 * US})
    assert run.collect(12 * MS, phases={"pinning": 11 * MS}).findings() == []


def test_a_large_weak_table_takes_the_blame_from_its_keys():
    run = Run()
    run.allocate(EPHEMERONS, 8 * MIB, size=8 * MIB)
    (finding,) = run.repeat(30, 18 * MS, {"Key": 40}).findings()
    assert "large weak table (ConditionalWeakTable)" in finding.text
    assert "about 524,288 slots in P:MakeSystem ()" in finding.text
    assert EPHEMERONS in finding.follow()


@pytest.mark.parametrize("full_pauses, is_named", [(2, False), (10, True)])
def test_beside_a_weak_table_the_live_heap_must_take_as_much_time(full_pauses, is_named):
    run = Run()
    run.allocate(EPHEMERONS, 8 * MIB, size=8 * MIB)
    run.repeat(20, 18 * MS).repeat(full_pauses, 90 * MS, {"Key": 400}, generation=1)
    findings = run.findings()
    assert findings.saying("large weak table")
    assert any("Key from" in text for text in findings.texts()) == is_named


@pytest.mark.parametrize("size, quick_pauses", [(64 * KIB, 0), (8 * MIB, 10)])
def test_a_weak_table_that_is_small_or_gone_takes_no_blame(size, quick_pauses):
    run = Run()
    run.allocate(EPHEMERONS, size, size=size)
    (finding,) = run.repeat(quick_pauses, 50 * US).repeat(30, 5 * MS, {"Mid": 40}).findings()
    assert "goes with Mid" in finding.text


def test_long_full_collections_go_with_the_live_heap():
    run = Run().collect(30 * MS, {"Node": 300, "Buffer": 400}, generation=1)
    finding = run.findings().saying("full collections goes with Node from P:MakeNode () staying")
    assert "43.8 MiB" in finding.text and "Buffer" not in finding.text


@pytest.mark.parametrize("array, is_named", [("System.Object[]", True), ("System.Byte[]", False)])
def test_a_live_array_takes_time_only_if_it_holds_references(array, is_named):
    (finding,) = Run().collect(60 * MS, {array: 1000}, generation=1).findings()
    assert (array in finding.text) == is_named


@pytest.mark.parametrize("phase, is_named", [("remembered set", True), ("tracing", False)])
def test_a_full_collection_repeats_the_tracing_of_minor_ones_but_not_their_cards(phase, is_named):
    run = Run().repeat(5, 55 * MS, phases={phase: 55 * MS})
    findings = run.collect(60 * MS, {"Node": 1000}, generation=1).findings()
    assert any("Node" in text for text in findings.texts()) == is_named


def test_survivors_of_many_types_keep_their_true_shares():
    (finding,) = Run().repeat(30, 2 * MS, dict(A=3, B=3, C=3, D=3, E=4)).findings()
    assert finding.text.startswith("25.0% of minor pause time goes with E from")
    assert "All survivors together account for 100.0%" in finding.text


def test_stopping_many_threads():
    (finding,) = Run().repeat(30, 5 * MS, stop_ns=4 * MS).findings()
    assert finding.text.startswith("80.0% of minor pause time (120 ms) goes on stopping")


def test_a_few_requests_among_many_pauses_are_still_named():
    run = Run().repeat(60, MS, cause=LARGE_OBJECT, by=["P:Load ()"], generation=1)
    run.collect(50 * US, cause=REQUEST, by=["P:Tidy ()"], generation=1)
    assert run.findings().saying("An explicit request to collect in P:Tidy () caused 1 major pause")


@pytest.mark.parametrize("count, is_named", [(100, True), (19, False)])
def test_many_short_pauses_go_with_the_top_allocator(count, is_named):
    findings = Run().repeat(count, 400 * US, gap_ns=MS).findings()
    assert len(findings) == is_named
    if is_named:
        assert "100 short pauses" in findings[0].text and "P:MakeTemp ()" in findings[0].text


def test_the_top_allocator_is_cleared_if_its_objects_die_young():
    trace = Run().repeat(30, MS, {"Mid": 6}).record()
    assert "die young" in next_steps.of_page(trace).saying("top allocator is P:MakeTemp").text
    trace = Run().repeat(3, MS, {"Mid": 100}).record()
    assert "die young" not in next_steps.of_page(trace).saying("top allocator is P:MakeMid").text


@pytest.mark.parametrize("count, gap_ns", [(4, MS), (30, 200 * MS)])
def test_trivial_pauses_need_no_culprit(count, gap_ns):
    assert Run().repeat(count, MS, {"Mid": 20}, gap_ns=gap_ns).findings() == []


def test_requests_and_large_objects_in_the_order_of_their_time():
    run = Run()
    tidy = ("P:Main ()", "P:Tidy ()", "System.GC:Collect ()", "System.GC:InternalCollect (int)")
    run.repeat(3, 200 * US, cause=REQUEST, by=tidy, generation=1)
    run.repeat(4, 300 * US, cause=LARGE_OBJECT, by=["P:Load ()"], generation=1)
    run.collect(90 * MS, cause=SHUTDOWN, generation=1)
    assert run.findings().texts() == [
        "Allocating large objects in P:Load () caused 4 major pauses, of 1.20 ms in all.",
        "GC.Collect in P:Tidy () caused 3 major pauses, of 600 µs in all.",
    ]


@pytest.mark.parametrize(
    "thread, words", [((7, "disk"), "The thread disk was"), (None, "cannot tell which thread")]
)
def test_a_thread_that_is_slow_to_stop(thread, words):
    run = Run().collect(MS).collect(700 * MS, {"Mid": 20}, stop_ns=699 * MS)
    if thread:
        run.emit("slowest_thread", *thread)
    (finding,) = run.findings()
    assert words in finding.text and "waited 699 ms" in finding.text
    assert finding.pause_entry == query("pauses", run.path)["rows"][1]["entry"]
    assert "700 ms" in finding.follow()


def test_without_survivors_the_step_is_to_record_them():
    (finding,) = Run("gc").repeat(30, 8 * MS).findings()
    assert "the trace does not show what survived" in finding.text
    assert finding.command.startswith("gctrail record -o again.gct -- ")


def test_moves_cannot_explain_a_full_collection_so_the_step_is_to_record():
    capture = Capture().type(0x5000, "Node").name_thread("Main").alloc(0x10000, 0x5000, 32)
    capture.stop(0).collect(0).moves([(0x10000, 0x90000)]).restart(0)
    capture.stop(1).collect(1).at(80 * MS).restart(1)
    finding = next_steps.of_summary(capture.save()).saying("full collections")
    assert "does not show what survived" in finding.text
    assert finding.command.startswith("gctrail record")


def test_our_own_time_is_shown_apart():
    run = Run().collect(MS).collect(99 * MS, {"Node": 900}, cause=SNAPSHOT, generation=1)
    (finding,) = run.findings()
    assert finding.text.startswith("Recording took 99.0% of the pause time (99.0 ms)")
    headlines = {row["topic"]: row["amount"] for row in query("report", run.path)["rows"]}
    assert (headlines["Paused"], headlines["Of that for gctrail"]) == (100 * MS, 99 * MS)
    assert headlines["Paused without gctrail"] == headlines["Longest without gctrail"] == MS
    assert next_steps.of_page(run.path).saying("The longest pause took 1.00 ms")


@not_sanitized
@pytest.mark.parametrize("count, is_skipped", [(1000, False), (8_000_001, True)])
def test_the_objects_of_a_long_trace_are_followed_only_on_request(count, is_skipped):
    collection = "begin 1; mark YOUNG; done 1; end 1; empty_space 0"
    # Any events make a trace long, and these take less time to replay than objects would.
    padding = "{exception_throw 0 0} new YOUNG;"
    trace = looped(STICKY, "alloc copy free mark", padding + collection, count)
    for options, skips in ((), is_skipped), (["--survivors"], False):
        done = gctrail("report", trace, "--format", "json", *options)
        survivors = json.loads(done.stdout)["summary"]["survivors"]
        assert [row["survived_bytes"] for row in survivors] == ([] if skips else [32])
        assert (b"add --survivors" in done.stderr) == skips


def test_a_pause_that_is_unexplained_to_save_time_offers_the_full_report():
    variant = Variant("v2", "packed64")
    entries = [
        Entry("alloc", {"obj": 0x10000, "vtable": 0x500, "size": 32}),
        Entry("world_stopping", {"timestamp": 10}),
        Entry("collection_begin", {}),
        Entry("collection_end", {}),
        Entry("world_restarted", {"timestamp": 10_000_000}),
    ]
    ballast = variant.encode_entry(Entry("card_scan", {"start": 8, "size": 8})) * 8_000_000
    Path("long.sgen").write_bytes(variant.encode(entries) + ballast)
    finding = next_steps.of_summary("long.sgen").saying("has not followed the objects")
    assert finding.command == "gctrail report long.sgen --survivors"
    assert "has not followed" not in " ".join(finding.follow().split())
