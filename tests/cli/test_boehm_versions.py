"""Tests the differences between versions and builds of libgc, except in finding roots."""

import subprocess
from pathlib import Path

import pytest

from boehm import PROGRAMS, SOURCES, assert_unchanged, needs_boehm, record
from harness import not_sanitized, query
from libgc_builds import bind_own_calls, link_statically
from recorded import events

pytestmark = needs_boehm
SIZES = {
    "make_valloc": 7001,
    "make_pvalloc": 7002,
    "make_wcsdup": 20,
    "make_debug_wcsdup": 48,
    "make_typed_array": 70 * 24,
    "make_looked_up": 7003,
}


@pytest.fixture
def newer_program(monkeypatch):
    """Returns a program whose libgc consists of the installed library and newer.c.

    The adapter rebinds only the internal calls of the second, so those of the first are bound
    here."""
    bind_own_calls(Path())
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    return PROGRAMS / "entries-newer"


def assert_counted_and_reached(names):
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    counted = {row["site"].split()[0]: (row["count"], row["bytes"]) for row in rows}
    assert counted.pop("behind_range") and counted == {name: (1, SIZES[name]) for name in names}
    rows = query("why", "trace.gct", "make_*")["rows"]
    assert [row["root"] for row in rows] == ["static kept"] * len(names)
    rows = query("why", "trace.gct", "behind_range*(atomic)")["rows"]
    assert [row["root"] for row in rows] == ["mark procedure"]


def test_the_new_allocators_are_counted_once(newer_program):
    done = assert_unchanged("--level objects --heap=major", [newer_program])
    assert done.stdout.decode().split() == [*SIZES, "done"]
    assert_counted_and_reached(SIZES)


@not_sanitized
def test_the_new_allocators_of_a_static_libgc_are_counted_once():
    subprocess.run(["cc", "-O2", "-DKEEP_VERSION", "-c", SOURCES / "newer.c"], check=True)
    program = Path("entries").resolve()
    link_statically(program, "entries.c", "-DREQUIRE_NEWER", additions=["newer.o"])
    record("--level objects --heap=major", program)
    assert_counted_and_reached(set(SIZES) - {"make_looked_up"})


def test_a_program_finds_only_the_functions_that_its_libgc_has():
    assert_unchanged("--level objects --heap=major", [PROGRAMS / "entries"])


@not_sanitized
def test_a_program_finds_only_the_functions_of_its_static_libgc():
    program = link_statically(Path("entries").resolve(), "entries.c")
    assert assert_unchanged("--level objects --heap=major", [program]).stdout == b"done\n"


@pytest.mark.parametrize("minor, is_known", [(3, True), (4, False)])
def test_a_newer_version_is_recorded_with_a_warning(newer_program, minor, is_known, monkeypatch):
    monkeypatch.setenv("MINOR_VERSION", str(minor))
    message = record("--level gc", newer_program).stderr
    assert message == b"" if is_known else message.count(b"libgc 8.4 is newer than 8.3") == 1
    assert query("info", "trace.gct")["summary"]["runtime"] == f"libgc 8.{minor}.0"


def test_the_last_word_holds_where_libgc_does_not_pad():
    record("--heap=major", PROGRAMS / "entries", "unpadded")
    answer = query("why", "trace.gct", "link_by_last_word")
    assert (answer["summary"]["count"], answer["summary"]["unreached_count"]) == (100, 0)
    assert {row["root"] for row in answer["rows"]} == {"static kept"}


def test_the_marker_threads_are_named(monkeypatch):
    monkeypatch.setenv("GC_MARKERS", "3")
    record("--cpu", PROGRAMS / "roots")
    names = {event["thread"]: event["name"] for event in events("thread_name")}
    assert sorted(names.values()) == ["libgc marker"] * 2 + ["roots"] * 7
