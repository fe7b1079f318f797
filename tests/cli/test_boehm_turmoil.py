"""Tests the Boehm adapter under exits, short threads and signals."""

import pytest

from boehm import PROGRAMS, assert_unchanged, needs_boehm, record
from harness import query

pytestmark = needs_boehm
TURMOIL = PROGRAMS / "turmoil"


def allocated():
    (row,) = query("allocs", "trace.gct", "--by", "site")["rows"]
    return row["count"]


@pytest.mark.parametrize(
    "options", ["--level objects --stacks all", "--heap=exit", "--heap=1ms", "--heap=request"]
)
def test_an_exit_while_threads_allocate(options):
    for _ in range(6):
        assert record(options, TURMOIL, "exit", status=6).stderr == b""
        assert query("info", "trace.gct")["summary"]["closed"]
        if options == "--heap=exit":
            assert query("heap", "trace.gct")["summary"]["complete"]


def test_an_exit_from_within_a_collection_takes_no_snapshot():
    done = record("--heap=exit", TURMOIL, "exit-in-collection", status=6)
    assert b"no snapshot at exit" in done.stderr


def test_short_threads_are_all_counted():
    assert_unchanged("--level objects --stacks all --heap=exit", [TURMOIL, "short-threads"])
    assert allocated() == 10000
    assert len(query("allocs", "trace.gct", "--by", "thread")["rows"]) == 1000


@pytest.mark.parametrize(
    "what, expected", [("timer", b"1, errno kept 1"), ("sigwait", b"waited 1")]
)
def test_the_programs_signals_are_its_own(what, expected):
    done = assert_unchanged("--level objects --heap=5ms --cpu", [TURMOIL, what])
    assert expected in done.stdout and allocated() == 500000


def test_a_size_limit_keeps_the_names():
    record("--level objects --stacks all --limit 128K", TURMOIL, "sigwait", status=6)
    (row,) = query("allocs", "trace.gct", "--by", "site")["rows"]
    assert row["site"].startswith("allocate at turmoil.c:") and 0 < row["count"] < 500000
