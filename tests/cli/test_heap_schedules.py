"""Tests --heap=auto and --heap=SIZE on real runtimes. Where the snapshots fall depends on the
machine's speed, so tests/recorder/test_snapshot_pacing.c tests the rule itself."""

import os

import pytest

import boehm
import mono
from boehm_programs import build_with_libgc
from harness import marked, query
from recorded import shots_before_teardown

MIB = 1 << 20

# The thunks in each set keep all the earlier sets alive, until the evaluation ends.
NIX = """
let all = builtins.foldl' (set: i: set // { "k${toString i}" = set; }) { }
      (builtins.genList (i: i) 3000);
in builtins.length (builtins.attrNames all)
"""


def heap_sizes():
    """Returns the bytes in each snapshot before the teardown."""
    shots = shots_before_teardown()
    return [query("heap", "trace.gct", "--shot", shot)["summary"]["bytes"] for shot in shots]


@marked(boehm.needs_boehm)
@pytest.mark.parametrize("level", ["gc", "sampled"])
def test_auto_finds_the_peak_of_a_program_that_never_collects(level, monkeypatch):
    monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", "500000000")
    boehm.assert_unchanged(f"--heap --level {level}", [build_with_libgc("growing.c"), "48"])
    sizes = heap_sizes()
    assert 3 <= len(sizes) <= 12 and sizes[-1] > 24 * MIB


@marked(boehm.needs_boehm)
@pytest.mark.parametrize("level", ["gc", "sampled", "objects --stacks all"])
def test_a_size_on_libgc(level):
    boehm.record(f"--heap=16MiB --level {level}", build_with_libgc("growing.c"), 63)
    assert [(size + MIB) // (16 * MIB) for size in heap_sizes()] == [1, 2, 3]


@marked(boehm.needs_boehm)
@boehm.needs("nix-instantiate")
@pytest.mark.extended
def test_auto_finds_most_of_what_nix_keeps(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("NIX_STATE_DIR", os.path.abspath("nix"))
    boehm.record("--heap", "nix-instantiate", "--store", "dummy://", "--eval", "--expr", NIX)
    allocated = query("allocs", "trace.gct")["summary"]["bytes"]
    assert allocated > 64 * MIB and max(heap_sizes()) > allocated / 3


@marked(mono.needs_mono)
@pytest.mark.parametrize("level", ["gc", "sampled"])
def test_auto_takes_a_few_of_many_collections_on_mono(exe, level):
    mono.record(f"--heap --level {level}", exe("server"), input=b"add 2000\ncollect 1\n" * 100)
    sizes = heap_sizes()
    assert 3 <= len(sizes) < 25 and sizes[-1] > 2 * sizes[0]


@marked(mono.needs_mono)
def test_a_size_on_mono(exe):
    mono.record("--heap=1MiB", exe("server"), input=b"add 30000\ncollect 1\n" * 8)
    allocated = query("allocs", "trace.gct")["summary"]["bytes"]
    assert 4 <= len(heap_sizes()) <= allocated / MIB
