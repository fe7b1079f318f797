"""Tests that the stacks of coroutines count as stacks, and that a thread's stack has its name."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest

from boehm import assert_unchanged, needs, needs_boehm, record
from boehm_programs import build_with_libgc
from harness import ROOT, not_sanitized, query

pytestmark = needs_boehm

COROUTINE = "stack (fiber or coroutine)"


def count_by_root(rows):
    counts = Counter()
    for row in rows:
        counts[row["root"]] += row["count"]
    return counts


def rows_of(site, shot):
    return query("why", "trace.gct", site, "--shot", shot, "--top", "all")["rows"]


@pytest.mark.parametrize("options", ["", "--limit 2M"])
@pytest.mark.parametrize(
    "mode, root", [("eager", COROUTINE), ("registered", COROUTINE), ("pushed", "pushed")]
)
def test_a_lasting_holder_comes_before_a_coroutines_stack(mode, root, options):
    record(f"--heap=major {options}", build_with_libgc("coroutines.c"), mode)
    # The thread gets its name between the two snapshots.
    for shot in 0, 1:
        assert count_by_root(rows_of("also_in_list", shot)) == {"static kept": 20}
        assert count_by_root(rows_of("only_on_stack", shot)) == {root: 20}
        assert count_by_root(rows_of("in_table", shot)) == {"registered": 1}
        (row,) = rows_of("on_named_thread", shot)
        assert (row["root"], row["root_kind"]) == ('stack (thread "disk")', "stack")


@pytest.mark.extended
@not_sanitized
@needs("crystal")
def test_crystals_fibers_take_nothing_from_a_global_list(monkeypatch):
    monkeypatch.setenv("CRYSTAL_CACHE_DIR", str(Path("cache").resolve()))
    subprocess.run(["crystal", "build", ROOT / "tests/cli/workloads/fibers.cr"], check=True)
    record("--heap=major", "./fibers")
    tickets = Counter()
    kinds = Counter()
    for shot in range(query("heap", "trace.gct")["summary"]["shots"]):
        rows = rows_of("*(buffer)", shot)
        # A collection may come while a ticket is being made, and then only a stack holds it.
        held = count_by_root(row for row in rows if row["bytes"] == 1000 * row["count"] > 1000)
        tickets += held
        for row in query("heap", "trace.gct", "--shot", shot)["summary"]["root_kinds"]:
            kinds[row["kind"]] += row["roots"]
    assert set(tickets) == {"static KEPT"} and tickets["static KEPT"] > 2000
    assert kinds["stack"] + kinds["fiber stack"] > 400 and "pushed" not in kinds


@not_sanitized  # ASan warns of swapcontext, with the id of the process.
def test_a_snapshot_waits_until_the_thread_is_on_a_stack_that_libgc_knows():
    assert_unchanged("--heap=10ms", [build_with_libgc("hidden_stack.c")])
    assert query("heap", "trace.gct")["summary"]["shots"] > 2
