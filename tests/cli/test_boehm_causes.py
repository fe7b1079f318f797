"""Tests the causes, the sites and the sizes of libgc's pauses against what each program did."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from boehm import PROGRAMS, line_of, needs, needs_boehm, record
from guile import JIT_MODES, script, set_jit
from harness import ROOT, not_sanitized, query
from libgc_builds import bind_own_calls, link_statically
from recorded import events

pytestmark = needs_boehm

CRYSTAL = os.environ.get("GCT_CRYSTAL", "crystal")
LEVELS = ["--level gc", "--level sampled", "--level objects --stacks all"]


def pauses():
    rows = query("pauses", "trace.gct", "--top", "all")["rows"]
    return sorted(rows, key=lambda row: row["entry"])


def triggers():
    """Returns each pause as tests/boehm/triggers.c prints it."""
    return [f"{row['cause']}:{(row['site'] or '').split(' at ')[0]}" for row in pauses()]


def assert_triggers_as_printed(options, *command):
    printed = record(options, *command).stdout.decode().splitlines()
    assert triggers() == printed
    return {line.split(":")[0] for line in printed}


@pytest.mark.parametrize("options", LEVELS)
@pytest.mark.parametrize("mode", ["plain", "incremental", "threads"])
def test_every_pause_has_the_cause_and_the_site_that_the_program_saw(options, mode, monkeypatch):
    monkeypatch.setenv("GC_MARKERS", "2")
    causes = assert_triggers_as_printed(options, PROGRAMS / "triggers", mode)
    assert causes == {"other", "allocation", "large object", "explicit", "shutdown"}


def test_marking_in_short_steps_gives_each_step_its_trigger(monkeypatch):
    monkeypatch.setenv("GC_PAUSE_TIME_TARGET", "1")
    assert_triggers_as_printed("--level gc", PROGRAMS / "triggers", "incremental")


def test_exit_handlers_count_as_shutdown_on_any_thread():
    record("--level gc", PROGRAMS / "triggers", "exit-on-thread")
    assert triggers() == ["other:", "shutdown:clean_up", "shutdown:clean_up"]


def test_naming_the_sites_needs_no_file_but_the_programs():
    record("--level gc", PROGRAMS / "occupancy")
    assert {Path(event["path"]).name for event in events("native_module")} == {"occupancy"}


def test_the_site_has_the_line_of_the_call():
    record("--level gc", PROGRAMS / "triggers")
    line = line_of("triggers.c", "sink = xmalloc(100000)")
    causes = [row["cause"] for row in pauses() if row["line"] == line]
    assert causes == ["large object", "large object"]


@pytest.mark.parametrize("options", LEVELS[:2])
def test_a_libgc_that_binds_its_own_calls(options, monkeypatch):
    bind_own_calls(Path())
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    assert_triggers_as_printed(options, PROGRAMS / "triggers", "incremental")


@not_sanitized
def test_a_static_libgc():
    program = link_statically(Path("triggers").resolve(), "triggers.c")
    for options in LEVELS[:2]:
        for mode in ["plain", "incremental"]:
            assert_triggers_as_printed(options, program, mode)


def test_the_collection_for_the_last_snapshot_is_ours_and_has_no_site():
    printed = record("--heap=exit", PROGRAMS / "triggers").stdout.decode().splitlines()
    assert triggers() == printed[:-1] + ["snapshot:"]


def test_a_collection_that_the_program_needs_keeps_its_cause_when_it_gives_a_snapshot():
    printed = record("--heap=major", PROGRAMS / "triggers").stdout.decode().splitlines()
    assert triggers()[:-1] == printed[:-1]


def test_stacks_stay_within_a_size_limit_and_keep_their_site():
    record("--level gc --limit 128KiB", PROGRAMS / "triggers", "many-stacks")
    # Each of the 4,095 stacks has two frames that no other has.
    assert len(events("stack_frame")) < 1.5 * 4095
    assert set(triggers()[1:]) == {"explicit:request", "shutdown:clean_up"}


# libgc's own tables and a stale pointer or two. Counting blocks would be megabytes out.
SLACK_BYTES = 100_000


def assert_sizes_as_printed(*arguments):
    printed = record("--level gc", PROGRAMS / "occupancy", *arguments).stdout.splitlines()
    rows = pauses()[-len(printed) :]
    assert len(rows) == 4
    for row, line in zip(rows, printed, strict=True):
        sizes = [row["heap_before_bytes"], row["heap_after_bytes"]]
        assert sizes == pytest.approx([int(word) for word in line.split()], abs=SLACK_BYTES)
    return rows


def test_the_sizes_are_those_of_the_objects_and_not_of_their_blocks():
    for row in assert_sizes_as_printed():
        assert row["survived_bytes"] == row["heap_after_bytes"]


def test_only_young_objects_survive_a_partial_collection():
    _, partial, _, after_frees = assert_sizes_as_printed("generational")
    assert partial["survived_bytes"] == pytest.approx(1 << 20, abs=SLACK_BYTES)
    assert after_frees["survived_bytes"] is None


def test_an_unknown_libgc_has_causes_and_no_sizes(monkeypatch):
    bind_own_calls(Path())
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    record("--level gc", PROGRAMS / "entries-newer")
    assert {row["heap_after_bytes"] for row in pauses()} == {None}
    assert None not in {row["cause"] for row in pauses()}


@needs("guile")
@pytest.mark.usefixtures("guile_environment")
@pytest.mark.parametrize("threshold", JIT_MODES)
def test_guile(threshold, monkeypatch):
    command = script("triggers.scm")
    set_jit(monkeypatch, threshold)
    record("--level gc", *command)
    found = Counter(triggers())
    assert found["explicit:tidy"] == 3
    assert found["allocation:make-pairs"] >= 3
    assert found["large object:make-vectors"] >= 3
    assert [row["cause"] for row in pauses()[-3:]] == ["allocation"] * 3, "memory from malloc"
    assert [trigger for trigger in found if trigger.startswith("explicit")] == ["explicit:tidy"]


@pytest.mark.extended
@not_sanitized
@needs(CRYSTAL)
def test_crystal(monkeypatch):
    monkeypatch.setenv("CRYSTAL_CACHE_DIR", str(Path("cache").resolve()))
    source = ROOT / "tests/cli/workloads/triggers.cr"
    subprocess.run([CRYSTAL, "build", "-o", "triggers", source], check=True)
    record("--level gc", "./triggers")
    found = Counter(triggers())
    assert found["allocation:make_nodes"] == 3
    assert found["large object:make_buffers"] == 3
    assert triggers()[-3:] == ["explicit:tidy"] * 3


@pytest.mark.extended
@needs("nix-instantiate")
def test_nix(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("NIX_STATE_DIR", str(Path("nix").resolve()))
    monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", "1M")
    Path("lists.nix").write_text(
        "let\n"
        "  count = n: builtins.length (builtins.genList (i: i) n);\n"
        "in builtins.foldl' (sum: i: sum + count 10000) 0 (builtins.genList (i: i) 200)\n"
    )
    record("", "nix-instantiate", "--store", "dummy://", "--eval", "lists.nix")
    last = triggers()[-3:]
    assert all(re.fullmatch("(allocation|large object):count", line) for line in last), last
