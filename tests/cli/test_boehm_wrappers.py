"""Tests that objects from wrappers and from the C++ library are charged to the user's functions."""

import re
from collections import Counter
from pathlib import Path

import pytest

from boehm import needs_boehm, record
from boehm_programs import build_with_libgc
from harness import query
from recorded import events

pytestmark = needs_boehm
both_builds = pytest.mark.parametrize("optimisation", ["-O0", "-O2"])


def build_containers(optimisation):
    # A function that ends in a jump to the library would be in no stack.
    options = optimisation, "-fno-optimize-sibling-calls"
    return build_with_libgc("containers.cpp", *options, compiler="c++")


def function_of(name):
    return re.split(r"\(| at ", name)[0]


def totals(rows, name, count):
    found = Counter()
    for row in rows:
        found[function_of(row[name])] += row[count]
    return found


def alive(*options):
    return totals(query("heap", "trace.gct", "--top", 100, *options)["rows"], "type", "count")


def assert_includes(found, expected):
    assert {name: found[name] for name in expected} == expected


@both_builds
@pytest.mark.parametrize("options", ["", "--level gc", "--limit 1M"])
def test_a_snapshot_counts_each_function_in_c(optimisation, options):
    record(f"--heap=exit {options}", build_with_libgc("wrappers.c", optimisation))
    expected = {"take_order": 3000, "add_customer": 700, "grow": 4095, "xmalloc": 0, "xstrdup": 0}
    assert_includes(alive(), {**expected, "pool_get": 70})
    skipped = {"write_invoice": 50, "write_receipt": 20, "pool_get": 0}
    assert_includes(alive("--skip-frame", "pool_get*"), {**expected, **skipped})
    (row, *_) = query("why", "trace.gct", "add_customer*")["rows"]
    assert row["root"] == "static customers"


@both_builds
def test_a_snapshot_counts_each_function_in_cxx(optimisation):
    record("--heap=exit", build_containers(optimisation))
    found = alive()
    expected = {"take_orders": 400, "share_orders": 60, "fill_queue": 250, "main": 3}
    assert_includes(found, {**expected, "fill_index": 15000, "back_up": 15000})
    assert not [name for name in found if "std::" in name or name.startswith("operator")]


@both_builds
def test_samples_find_the_leak_behind_a_wrapper(optimisation):
    record("", build_with_libgc("wrappers.c", optimisation))
    found = totals(query("allocs", "trace.gct")["rows"], "type", "bytes")
    assert found["handle_request"] / sum(found.values()) == pytest.approx(0.9, abs=0.06)
    assert [function_of(row["type"]) for row in query("leaks", "trace.gct")["rows"]] == [
        "take_order"
    ]


def test_every_object_is_counted_and_a_recursion_has_few_types():
    record("--level objects", build_with_libgc("wrappers.c", "-O0"))
    found = totals(query("allocs", "trace.gct")["rows"], "type", "count")
    assert_includes(found, {"handle_request": 27000, "take_order": 3000, "grow": 4095})
    # The tree has 4,095 stacks, but its two recursive calls can come in only five orders.
    assert len(events("site_type")) == 5 + 5


@both_builds
def test_stacks_of_the_same_depth_are_told_apart(optimisation):
    record("--level objects", build_with_libgc("same_depth.c", optimisation))
    found = totals(query("allocs", "trace.gct")["rows"], "type", "count")
    assert found == {"large_frame": 6 * 1100, "small_frame": 6 * 2000, "equal_frame": 6 * 3000}


def test_a_stack_reaches_the_user_through_a_librarys_recursion():
    record("--stacks all", build_containers("-O0"))
    rows = query("allocs", "trace.gct", "--by", "line", "--top", 100)["rows"]
    assert {Path(row["file"]).name for row in rows} == {"containers.cpp"}


def test_the_number_of_types_is_bounded():
    record("--level objects", build_with_libgc("many_stacks.c"), 150_000)
    counts = {row["event"]: row["count"] for row in query("info", "trace.gct")["rows"]}
    assert 10_000 < counts["site_type"] < 105_000
    (row,) = query("allocs", "trace.gct")["rows"]
    assert (function_of(row["type"]), row["count"]) == ("allocate", 150_000)


def test_stacks_that_a_limit_shortens_still_reach_past_the_wrappers():
    program = build_with_libgc("many_stacks.c", "-DUSES_WRAPPERS")
    record("--stacks all --limit 256K", program, 100_000)
    assert Path("trace.gct").stat().st_size < 512 << 10
    rows = query("allocs", "trace.gct", "--by", "line")["rows"]
    assert [function_of(row["site"]) for row in rows] == ["allocate"]
