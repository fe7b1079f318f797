"""Compares the allocations that the Mono adapter records with what the test programs allocate."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import gctrail, query
from mono import BINARY_TREES, needs_mono, record

pytestmark = needs_mono


def totals():
    return {
        row["type"]: (row["count"], row["bytes"]) for row in query("allocs", "trace.gct")["rows"]
    }


def counts_by(key, wanted_type):
    rows = query("allocs", "trace.gct", "--by", key.split("_")[0])["rows"]
    return {row[key]: row["count"] for row in rows if row["type"] == wanted_type}


@pytest.mark.parametrize("threads", [1, 4])
def test_every_node_is_counted(exe, threads):
    nodes = int(record("--level objects", exe("binary-trees"), 12, threads).stdout.split()[-1])
    assert totals()["Node"] == (nodes, 32 * nodes)
    by_thread = counts_by("thread", "Node")
    assert len(by_thread) == threads + 1 and sum(by_thread.values()) == nodes
    summary = query("allocs", "trace.gct")["summary"]
    assert (summary["estimated"], summary["lost"], summary["closed"]) == (False, 0, True)


@pytest.mark.parametrize("threads", [1, 4])
def test_the_estimate_is_within_five_percent(exe, threads):
    nodes = int(record("", exe("binary-trees"), 14, threads).stdout.split()[-1])
    assert totals()["Node"] == pytest.approx((nodes, 32 * nodes), rel=0.05)
    assert query("allocs", "trace.gct")["summary"]["estimated"]
    assert list(counts_by("site", "Node")) == ["Node:Build (int)"]


@pytest.mark.parametrize(
    "level, expected",
    [("gc", set()), ("sampled", {"alloc_sample"}), ("objects", {"alloc_sample", "alloc", "copy"})],
)
def test_levels(exe, level, expected):
    record(f"--level {level}", exe("binary-trees"), 12)
    info = query("info", "trace.gct")
    kinds = {row["event"] for row in info["rows"]}
    assert kinds & {"alloc_sample", "alloc", "copy"} == expected
    assert kinds >= {"world_stopping", "collection_end", "heap_size", "thread_name"}
    assert info["summary"]["level"] == level
    assert info["summary"]["runtime"].startswith("Mono 6.")
    assert info["summary"]["peak_heap_bytes"] >= 4 << 20


def test_class_names_and_sizes(exe):
    record("--level objects", exe("shapes"), "Types")
    found = totals()
    expected = {
        "Small": (111, 24),
        "Größe日本": (11, 16),
        "Box<System.Int32>": (12, 24),
        "Box<System.Collections.Generic.List<System.String>>": (13, 24),
        "Box.Inner<System.Int64>": (14, 16),
        "Point": (15, 32),
        "Point[]": (16, 96),
        "Point[,]": (17, 160),
        "Small[][]": (18, 88),
        "Deep.Space.Probe": (19, 16),
        "Small[]": (3, 800032),
    }
    for name, (count, size) in expected.items():
        assert found[name] == (count, count * size), name
    assert len(query("grep", "trace.gct", "--event", "alloc", "--type", "größe*")["rows"]) == 11


def test_sizes_of_strings_and_arrays_are_the_collectors(exe):
    record("--level objects", exe("shapes"), "Sizes")
    rows = query("grep", "trace.gct", "--event", "alloc", "--thread", "sizes")["rows"]
    young = [row for row in rows if row["type"] != "System.RuntimeType"]
    exact = Counter()
    for row, following in zip(young, young[1:]):
        distance = int(following["obj"], 16) - int(row["obj"], 16)
        assert not 0 <= distance < row["size"], row
        exact[row["type"]] += distance == row["size"]
    # The distance differs only for an object that ends one of the thread's allocation buffers.
    for name in "System.String", "System.Byte[]", "System.Byte[,]", "Point[,,]", "System.Int16[*]":
        assert exact[name] >= 32, exact


@pytest.mark.parametrize("level", ["sampled", "objects"])
def test_all_stacks_give_exact_sites(exe, level):
    record(f"--level {level} --stacks all", exe("shapes"), "Sites")
    assert counts_by("site", "Small") == {
        "Shapes:First ()": 300,
        "Shapes:Second ()": 200,
        "Owner:.ctor ()": 70,
    }
    assert counts_by("site", "Small[]") == {"Shapes:Second ()": 200}
    assert counts_by("site", "Box<System.Int32>") == {"Shapes:Generic<int> ()": 50}
    assert totals()["Small"] == (570, 570 * 24)
    assert not query("allocs", "trace.gct", "--by", "site")["summary"]["estimated"]


def test_a_deep_stack_keeps_its_innermost_frames(exe):
    record("--stacks all", exe("shapes"), "Sites")
    assert counts_by("site", "Deep.Space.Probe") == {"Shapes:Recurse (int)": 1}
    callers = {
        row["stack"]: row["caller"]
        for row in query("grep", "trace.gct", "--event", "stack_frame")["rows"]
    }
    [sample] = query("grep", "trace.gct", "--event", "alloc_sample", "--type", "Probe")["rows"]
    stack, depth = sample["stack"], 0
    while stack:
        stack, depth = callers[stack], depth + 1
    assert depth == 128


@pytest.mark.parametrize("in_a_file", [False, True])
def test_the_interpreter_gives_counts_but_no_wrong_sites(exe, in_a_file):
    arguments = ["--interpreter", str(exe("shapes")), "Sites"]
    Path("options").write_text(" ".join(arguments))
    done = record("--stacks all", *(["--response=options"] if in_a_file else arguments))
    assert b"not recording stacks" in done.stderr
    assert counts_by("site", "Small") == {"(unknown)": 570}


def test_the_programs_own_arguments_are_not_monos(exe):
    assert (
        record(
            "--level objects",
            exe("shapes"),
            "Sites",
            "--interpreter",
            "--gc-params=minor=simple-par",
        ).stderr
        == b""
    )


def test_sampling_is_fair_to_mixed_sizes(exe):
    record("", exe("shapes"), "Mixed")
    found = totals()
    # The sampler's seed cannot be fixed. For the rarest class, 20% is seven standard deviations.
    assert found["Small"][0] == pytest.approx(4000 * 512, rel=0.2)
    assert found["Small[]"][0] == pytest.approx(4000 * 16, rel=0.2)
    assert found["Point[]"][0] == pytest.approx(4000, rel=0.2)
    assert found["Größe日本[]"] == (40, 40 * 160032)
    assert sum(found[name][1] for name in ("Small", "Small[]", "Point[]")) == pytest.approx(
        4000 * 65536, rel=0.005
    )


def test_thread_names(exe):
    record("--level objects", exe("shapes"), "Threads")
    assert counts_by("thread_name", "Small") == {
        "named früh": 100,
        "named itself": 200,
        "named by another": 300,
        "first": 400,
    }
    rows = query("allocs", "trace.gct", "--thread", "NAMED FRÜH")["rows"]
    assert [row["count"] for row in rows if row["type"] == "Small"] == [100]


def test_dynamic_methods_are_sites_of_their_own(exe):
    record("--stacks all", exe("shapes"), "Dynamic")
    assert counts_by("site", "Small") == {
        f"(wrapper dynamic-method) Shapes:made{i} ()": i + 1 for i in range(40)
    }


def test_unloaded_domains_leave_no_stale_names_or_sizes(exe):
    record("--level objects --stacks all", exe("shapes"), "Domains")
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    guests = {
        (row["type"], row["site"], row["count"], row["bytes"])
        for row in rows
        if row["type"].startswith("Guest")
    }
    assert guests == {
        (f"Guest{i}", f"Guest{i}:Make ()", 100 + i, (100 + i) * (24 + 8 * i)) for i in range(5)
    }
    assert not [row for row in rows if row["type"].startswith("0x")]
    assert sum(row["work"] == "no collection" for row in query("pauses", "trace.gct")["rows"]) == 5


def test_the_compiler_with_all_stacks():
    gctrail(
        "record",
        "--level",
        "objects",
        "--stacks",
        "all",
        "--",
        shutil.which("mcs"),
        "-out:made.exe",
        BINARY_TREES,
    )
    assert Path("made.exe").read_bytes().startswith(b"MZ")
    by_type = query("allocs", "trace.gct")
    by_site = query("allocs", "trace.gct", "--by", "site")
    summed = Counter()
    for row in by_site["rows"]:
        summed[row["type"]] += row["count"]
    assert summed == {row["type"]: row["count"] for row in by_type["rows"]}
    assert summed["Mono.CSharp.Tokenizer"] == 1
    assert not [name for name in summed if name.startswith("0x")]
    unknown = sum(row["count"] for row in by_site["rows"] if row["site"] == "(unknown)")
    assert unknown < 200 and by_site["summary"]["count"] > 10000
