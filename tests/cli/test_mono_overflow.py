"""Tests that a Mono program can still catch a stack overflow while it is recorded."""

import platform
import resource

import pytest

from harness import not_sanitized, query
from mono import needs_mono, record

pytestmark = [
    *needs_mono,
    not_sanitized,
    pytest.mark.only_when(platform.machine() == "x86_64", reason="the handler is for x86-64"),
]

OVERFLOWS = 9  # three on each of three threads


def overflow(exe, options, work):
    def with_a_small_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    done = record(options, exe("overflow"), work, preexec_fn=with_a_small_stack)
    assert (done.stdout, done.stderr) == (b"%d\n" % OVERFLOWS, b"")


@pytest.mark.parametrize(
    "options, work",
    [
        ("--level gc", "call"),
        ("--level sampled", "allocate"),
        ("--level objects", "allocate"),
        ("--level objects", "finally"),
        ("--level gc --cpu=1000", "spin"),
        ("--level objects --calls --cpu=1000", "spin"),
        ("--level gc --calls", "call"),
        ("--level objects --calls", "allocate"),
        ("--level objects --calls", "large"),
    ],
)
def test_every_overflow_is_caught(exe, options, work):
    overflow(exe, options, work)


@pytest.mark.parametrize("mode", ["preemptive", "coop"])
def test_under_the_other_suspend_modes(exe, monkeypatch, mode):
    monkeypatch.setenv("MONO_THREADS_SUSPEND", mode)
    overflow(exe, "--level objects --calls", "allocate")


def test_allocations_and_throws_at_the_end_of_the_stack_have_their_site(exe):
    overflow(exe, "--stacks all", "allocate")
    site = "Overflow:Allocate (int)"
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    assert [row["site"] for row in rows if row["type"] == "Small"] == [site]
    throws = query("report", "trace.gct")["summary"]["exceptions"]
    assert [row["count"] for row in throws if row["site"] == site] == [OVERFLOWS]
