"""Tests merged `allocs`, `cpu` and `survivors` on real programs, some of which fork workers."""

import subprocess

import pytest

import boehm
import guile
import mono
from boehm_programs import build_with_libgc
from endings import in_namespaces
from harness import marked, query, traces
from merged_profiles import assert_adds_up

VIEWS = [("allocs", "--by", "stack"), ("survivors", "--by", "site"), ("cpu", "--by", "method")]


@marked(boehm.needs_boehm)
def test_forked_workers_do_not_count_their_parents_allocations():
    boehm.record("--level objects --cpu=250", build_with_libgc("workers.c"))
    assert len(traces()) == 3
    for view in VIEWS:
        assert_adds_up(view, traces())
    rows = query("allocs", ".", "--by", "site")["rows"]
    assert [(row["site"].split()[0], row["count"]) for row in rows[:2]] == [
        ("in_worker", 40000),
        ("before_fork", 20000),
    ]
    rows = query("survivors", ".", "--by", "process")["rows"]
    assert len({row["pid"] for row in rows if row["site"].startswith("before_fork")}) == 1


@marked([*boehm.needs_boehm, boehm.needs("guile"), pytest.mark.usefixtures("guile_environment")])
def test_guile_workers():
    boehm.record("--cpu=250", *guile.script("workers.scm"))
    assert len(traces()) == 3
    for view in VIEWS:
        assert_adds_up(view, traces())
    # Each process allocates about 6 MB on one line, and little else.
    rows = query("allocs", ".", "--by", "process,line")["rows"]
    large = [row for row in rows if row["bytes"] > 3_000_000]
    assert len({row["pid"] for row in large}) == len(large) == 3
    assert [row["trace"] for row in large if row["line"] == 2] == ["./trace.gct"]


@marked(mono.needs_mono)
def test_one_mono_program_in_both_formats_with_and_without_lines():
    source = mono.WORKLOADS / "orders.cs"
    for name, options in ("lines", ["-debug"]), ("bare", []):
        mono.compile_cs(source, f"{name}.exe", *options)
        mono.record(f"--stacks all -o {name}.gct", "-O=-inline", f"{name}.exe", 1000)
    # The log profiler listens on a port, so it runs without a network.
    profiler = ["mono", "-O=-inline", "--profile=log:alloc,gcmove,output=log.mlpd"]
    subprocess.run([*in_namespaces("--net"), *profiler, "bare.exe", "500"], check=True)
    files = ["lines.gct", "bare.gct", "log.mlpd"]
    for command in "allocs", "survivors":
        rows = assert_adds_up((command, "--by", "site"), files)["rows"]
        [row] = [row for row in rows if row["type"] == "Order"]
        assert (row["site"], row["file"]) == ("Shop:Take (int)", str(source))
    rows = query("allocs", *files, "--by", "line")["rows"]
    orders = {row["line"]: row["count"] // 100 for row in rows if row["type"] == "Order"}
    assert orders == {13: 10, 16: 10, None: 30}
    rows = query("allocs", *files[1:], "--by", "stack")["rows"]
    assert [row["count"] // 100 for row in rows if row["type"] == "Order"] == [30]


@marked(mono.needs_mono)
def test_what_is_live_from_before_a_size_limit_adds_up(exe):
    for name in "a", "b":
        mono.record(f"--limit 128K -o {name}.gct", exe("early-heap"))
    first, second, both = (
        query("survivors", path)["summary"]["earlier_live"][0] for path in ("a.gct", "b.gct", ".")
    )
    assert first["type"] == second["type"] == both["type"] == "Product"
    assert both["live_bytes"] == first["live_bytes"] + second["live_bytes"]
