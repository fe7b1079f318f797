"""Tests that the commands pass over a snapshot of the teardown, unless --shot names it."""

import subprocess

import pytest

import mono
from harness import gctrail, query
from heap_model import Heap, Recording, by_type

KIB = 1024
SKIPPED = b"To see what was left, use --shot "
MAY_BE_MISSING = b"only its main function held may be missing"


def heap_of(**kibibytes):
    """Returns a heap with one object of each type."""
    heap = Heap()
    for name, size in kibibytes.items():
        heap.hold(heap.add(name, size * KIB), name=name)
    return heap


def run_of(working, after, path="trace.gct"):
    recording = Recording()
    for heap in working:
        recording.snapshot(heap)
    recording.emit("teardown")
    for heap in after:
        recording.snapshot(heap)
    return recording.record(path)


def shot(trace, *options):
    return query("heap", trace, *options)["summary"]["shot"]


@pytest.mark.parametrize(
    "after, chosen",
    [
        ([dict(Table=1000)], 0),
        ([dict(Table=3000)], 0),  # the statics have grown by more than the locals held
        ([dict(Table=1000, Local=40)], 0),
        ([dict(Table=1000, Local=90)], 1),
        ([dict(Table=2000, Local=100)], 1),
        ([dict(Table=100_000)], 1),  # the earlier snapshot has nearly nothing of the run
        ([dict(Table=2000, Local=100), dict(Table=2000)], 1),
        ([dict(Table=1000), dict(Table=1000)], 0),
        ([{}], 0),
    ],
)
def test_a_snapshot_is_skipped_if_it_has_lost_much(after, chosen):
    trace = run_of([heap_of(Table=1000, Local=100)], [heap_of(**sizes) for sizes in after])
    assert shot(trace) == chosen
    notices = gctrail("heap", trace).stderr
    assert (SKIPPED + b"%d" % len(after) in notices) == (chosen < len(after))
    assert MAY_BE_MISSING not in notices


def test_a_loss_before_the_teardown_is_no_reason_to_skip():
    assert shot(run_of([heap_of(Local=100), heap_of(Table=1)], [])) == 1


def test_why_takes_the_teardown_for_objects_that_came_late():
    trace = run_of([heap_of(Table=10, Input=1000)], [heap_of(Table=10, Result=5)])
    for name, chosen in ("Input", 0), ("Table", 0), ("Result", 1):
        assert query("why", trace, name)["summary"]["shot"] == chosen


def test_every_command_makes_the_same_choice():
    working = [heap_of(Table=10, Local=100), heap_of(Table=10, Local=3000)]
    trace = run_of(working, [heap_of(Table=10)])
    assert query("why", trace, "Local")["summary"]["shot"] == 1
    assert query("diff", trace, "--fail-above", "1M", status=1)["summary"]["shot_after"] == 1
    assert query("diff", trace, "--fail-above", "9M")["summary"]["above_limit"] is False
    assert b"Local" in gctrail("export", trace, "--to", "folded", "--profile", "heap").stdout
    assert query("report", trace)["summary"]["live"][0]["type"] == "Local"
    gctrail("report", trace, "--html", "page.html")
    assert SKIPPED + b"2" in open("page.html", "rb").read()


def test_the_teardown_is_used_if_it_is_named_or_alone():
    trace = run_of([heap_of(Local=100)], [heap_of(Table=10)])
    alone = run_of([], [heap_of(Table=10)], "alone.gct")
    for arguments in [[trace, "--shot", 1], [trace, "--since", "1.5s"], [alone]]:
        assert by_type(query("heap", *arguments), "count") == {"Table": 1}
        notices = gctrail("heap", *arguments).stderr
        assert MAY_BE_MISSING in notices and SKIPPED not in notices
    assert b"only one snapshot shows the program at work" in gctrail("diff", trace, status=2).stderr


def test_two_traces_are_compared_at_like_moments():
    static = run_of([heap_of(Table=1000)], [heap_of(Table=5000)], "static.gct")
    local = run_of([heap_of(Table=1000, Local=2000)], [heap_of(Table=5000)], "local.gct")
    alone = run_of([], [heap_of(Table=5000)], "alone.gct")

    def shots(*arguments, status):
        summary = query("diff", *arguments, "--fail-above", "1M", status=status)["summary"]
        return summary["shot_before"], summary["shot_after"]

    assert shots(static, local, status=1) == shots(local, static, status=0) == (0, 0)
    assert shots(static, static, status=0) == (1, 1)
    assert shots(alone, static, status=0) == (0, 1)
    assert shots(alone, local, status=2) == (0, 0)
    assert shots(static, local, "--shot", 1, "--shot", 0, status=0) == (1, 0)


@pytest.mark.parametrize(
    "ending, chosen",
    [([(0, 0)], 0), ([], 1), ([(1, 0)], 1), ([(0, 1)], 1)],
    ids=["shut down", "killed", "another context", "another domain"],
)
def test_monos_teardown_is_inferred_without_the_event(ending, chosen):
    recording = Recording()
    recording.runtime = "Mono 6.8"
    for index, heap in enumerate([heap_of(Local=100), heap_of(Table=10)]):
        recording.begin().emit("collection_begin", index, 1).contents(heap).totals(heap).end()
    recording.emit("collection_begin", 0, 0)
    for context, domain in ending:
        recording.emit("context_unload", context, domain)
    assert shot(recording.record()) == chosen


class TestOnMono:
    pytestmark = mono.needs_mono

    @staticmethod
    def assert_finds_the_sessions(trace, is_static):
        assert query("why", trace, "Session")["summary"]["count"] == 6000
        assert (SKIPPED in gctrail("heap", trace).stderr) != is_static
        gctrail("diff", trace, "--fail-above", "1M", status=1)

    @pytest.mark.parametrize("arguments", [[], ["static"]])
    def test_a_recording(self, exe, arguments):
        mono.record("--heap=major", exe("held-by-main"), *arguments)
        self.assert_finds_the_sessions("trace.gct", bool(arguments))

    @pytest.mark.parametrize("options", ["heapshot", "heapshot,heapshot-on-shutdown"])
    def test_a_capture_by_the_log_profiler(self, exe, options):
        # The profiler listens on a port, so it gets a network of its own.
        private = ["unshare", "--net", "--map-root-user"]
        if subprocess.run([*private, "true"]).returncode != 0:
            pytest.skip("this machine has no user namespaces")
        profile = f"--profile=log:{options},output=a.mlpd"
        subprocess.run([*private, "mono", profile, exe("held-by-main")], check=True, timeout=120)
        self.assert_finds_the_sessions("a.mlpd", False)
