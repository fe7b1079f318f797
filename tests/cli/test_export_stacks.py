"""Tests `export --to pprof` and `--to folded`. Their totals must equal those of the commands, and
the tools that read these formats must show the same figures."""

import os
import re
import subprocess
from collections import Counter

import pytest

from export_cases import AWKWARD, SCOPES
from export_readers import HEAVY, MLPD
from export_readers import by_innermost, consumer, export, folded, pprof_stacks, real
from harness import gctrail, needs_consumer, query
from heap_model import Heap, Recording, listeners, recorded
from mono import needs_mono, record
from script import MS, Script, small_program

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
MAX_FRAMES = 512

# For each command: the key that holds a row's name, and pprof's sample type for its other keys.
FIGURES = {
    "allocs": ("type", {"count": "alloc_objects", "bytes": "alloc_space"}),
    "cpu": ("method", {"samples": "samples"}),
    "calls": ("method", {"calls": "calls", "self_ns": "wall"}),
    "heap": ("type", {"count": "inuse_objects", "bytes": "inuse_space"}),
}


def figures(command, trace, *options):
    """Returns the figure that the command gives for each name, by sample type."""
    name, keys = FIGURES[command]
    rows = query(command, trace, *options)["rows"]
    totals = {kind: Counter() for kind in keys.values()}
    for row in rows:
        for key, kind in keys.items():
            totals[kind][row[name]] += row[key]
    assert rows
    return {kind: +counts for kind, counts in totals.items()}


def check_totals(profile, trace, *options):
    stacks = pprof_stacks(trace, "--profile", profile, *options)
    for kind, expected in figures(profile.partition("-")[0], trace, *options).items():
        assert by_innermost(stacks[kind]) == expected
    assert folded(trace, profile, *options) == stacks[kind]


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("profile", ["allocs", "cpu", "calls"])
def test_totals_are_the_commands(program, profile, scope):
    check_totals(profile, program, *scope)


@pytest.mark.parametrize("shot", [[], ["--shot", "0"], ["--until", "1500ms"]], ids=str)
@pytest.mark.parametrize("profile", ["heap", "heap-sites"])
def test_totals_of_a_snapshot(program, profile, shot):
    check_totals(profile, program, *shot)


@pytest.mark.parametrize(
    "profile, trace",
    [
        pytest.param(profile, *trace.values, id=f"{profile}-{trace.id}", marks=trace.marks)
        for profile, paths in {
            "allocs": [MLPD / "alloc.mlpd.zst", MLPD / "alloc-calls.mlpd.zst"]
            + [MLPD / "alloc-nostack.mlpd.zst", HEAVY / "ok-pins.binprot.zst"],
            "cpu": [MLPD / "sample.mlpd"],
            "calls": [MLPD / "calls.mlpd"],
            "heap": [MLPD / "leak.mlpd.zst"],
            "heap-sites": [MLPD / "leak-alloc.mlpd.zst"],
        }.items()
        for trace in real(*paths)
    ],
)
def test_totals_of_monos_own_files(profile, trace):
    check_totals(profile, trace)


def test_a_types_exact_total_is_shared_by_its_samples():
    script = Script().emit("type_name", 1, "Node").emit("type_name", 2, "Rare")
    for number, name in enumerate(["Main", "A", "B", "(wrapper alloc) object:Alloc ()"], 1):
        script.emit("method_name", number, name)
    for stack, caller, method in (1, 0, 1), (2, 1, 2), (3, 1, 3), (4, 3, 4):
        script.emit("stack_frame", stack, caller, method)
    for number in range(100):
        script.emit("alloc", 64 * number, 1, 40)
    script.emit("alloc", 1 << 20, 2, 24)
    for stack in 2, 4, 4, 3:
        script.emit("alloc_sample", 64, 1, 40, 65536, stack)
    stacks = pprof_stacks(script.record())
    frames = ("Main", "A", "Node"), ("Main", "B", "Node"), ("(unknown)", "Rare")
    assert stacks == {
        "alloc_objects": dict(zip(frames, [25, 75, 1])),
        "alloc_space": dict(zip(frames, [1000, 3000, 24])),
    }
    assert b"split by stack is estimated" in gctrail("export", script.path, "--to=folded").stderr


def test_without_stacks_the_open_calls_stand_in():
    script = Script().emit("type_name", 1, "Node").emit("method_name", 7, "Main")
    script.emit("alloc", 64, 1, 8).emit("method_enter", 7).emit("alloc", 128, 1, 16)
    script.thread(1).emit("alloc", 192, 1, 32)
    assert folded(script.record(), "allocs") == {("(unknown)", "Node"): 40, ("Main", "Node"): 16}
    assert folded(script.path, "allocs", "--since", "4") == {
        ("(unknown)", "Node"): 32,
        ("Main", "Node"): 16,
    }


def test_the_heap_goes_by_path_from_a_root():
    heap = listeners(5)
    heap.add("Stray", 48)
    held = "static Hub.All", "System.Collections.Generic.List<Ticket>"
    assert folded(recorded(heap), "heap") == {
        held: 32,
        (*held, "Ticket[]"): 64,
        (*held, "Ticket[]", "Ticket"): 5 * 1024,
        ("(held by no root)", "Stray"): 48,
    }


def test_live_objects_are_grouped_by_their_allocation_stack():
    heap, script = Heap(), Recording()
    kept, unseen = (heap.hold(obj) for obj in heap.many(2, "Node"))
    script.emit("method_name", 7, "Make").emit("stack_frame", 1, 0, 7)
    for address in 0x1000, 0x2000:
        script.emit("alloc", address, script.vtable("Node"), 32)
        script.emit("alloc_sample", address, script.vtable("Node"), 32, 32, 1)
    script.emit("copy", 0x1000, kept, script.vtable("Node"), 32).snapshot(heap)
    assert folded(script.record(), "heap-sites") == {
        ("Make", "Node"): 32,
        ("(unknown)", "Node"): 32,
    }


def test_a_deep_recursion_keeps_its_ends():
    script = Script().emit("method_name", 1, "Main").emit("method_name", 2, "Down")
    script.emit("method_name", 3, "Leaf").emit("method_enter", 1)
    for depth in range(3000):
        script.at(depth).emit("method_enter", 2)
    script.at(3000).emit("method_enter", 3).at(MS).emit("method_leave", 3)
    check_totals("calls", script.record())
    stacks = folded(script.path, "calls")
    assert stacks[("Main", *["Down"] * (MAX_FRAMES - 3), "...", "Leaf")] == MS - 3000
    assert max(map(len, stacks)) == MAX_FRAMES


def awkward_names():
    script = Script().emit("type_name", 1, "Size 12").emit("type_name", 2, b"\xff")
    script.emit("method_name", 7, AWKWARD).emit("stack_frame", 1, 0, 7)
    for vtable in 1, 2:
        script.emit("alloc", 64, vtable, 8).emit("alloc_sample", 64, vtable, 8, 8, 1)
    return script.record()


def test_a_name_stays_one_frame():
    method = 'a,b\\u000a"c", =1 \\u001b[2J é'
    assert folded(awkward_names(), "allocs") == {(method, "Size_12"): 8, (method, "\ufffd"): 8}


def test_the_default_profiles(program):
    kinds = [kind for _, keys in FIGURES.values() for kind in keys.values()]
    stacks = pprof_stacks(program)
    assert list(stacks) == kinds
    for profile in FIGURES:
        assert pprof_stacks(program, "--profile", profile).items() <= stacks.items()
    assert list(pprof_stacks(program, "--thread", "T1")) == kinds[:-2]
    done = gctrail("export", recorded(listeners(1)), "--to", "FOLDED")
    assert b"the profile is heap" in done.stderr and b"Ticket 1024\n" in done.stdout


@pytest.mark.parametrize(
    "options, advice",
    [
        ([], "--level objects"),
        (["--profile", "allocs"], "--level objects"),
        (["--profile", "cpu"], "--cpu"),
        (["--profile", "calls"], "--calls"),
        (["--profile", "heap-sites"], "--heap"),
    ],
    ids=str,
)
def test_what_is_lacking_is_named(options, advice):
    trace = Script("level=gc").pause(MS, MS).record()
    done = gctrail("export", trace, "--to", "pprof", "-o", "out", *options, status=2)
    assert advice.encode() in done.stderr and not os.path.exists("out")


@pytest.fixture(scope="module")
def pprof(pprof_program):
    def top(kind, *options, path="profile.pb.gz"):
        """Returns each name's own weight, and its weight including its callees."""
        unit = {"alloc_space": "B", "inuse_space": "B", "wall": "ns", "cpu": "ns"}.get(kind, "")
        done = subprocess.run(
            [pprof_program, "-top", "-nodefraction=0", f"-sample_index={kind}", f"-unit={unit}"]
            + [*options, path],
            capture_output=True,
            text=True,
            check=True,
        )
        assert done.stderr == ""
        rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)", done.stdout, re.M)
        return [+Counter({row[2]: int(row[column]) for row in rows}) for column in (0, 1)]

    return top


def check_with_pprof(pprof, trace):
    export(trace, "pprof", "-o", "profile.pb.gz")
    for command in FIGURES:
        for kind, expected in figures(command, trace).items():
            assert pprof(kind)[0] == expected


@needs_consumer
def test_googles_pprof_gives_the_commands_figures(pprof, program):
    check_with_pprof(pprof, program)
    for command, kind, key in ("cpu", "samples", "total_samples"), ("calls", "wall", "total_ns"):
        rows = query(command, program, "--thread", "T2")["rows"]
        assert pprof(kind, "-tagfocus=thread=T2")[1] == {row["method"]: row[key] for row in rows}


class TestMono:
    pytestmark = needs_mono

    @needs_consumer
    def test_googles_pprof_reads_a_real_program(self, pprof, exe):
        record("--stacks all --cpu=1000 --calls=T:Node --heap=exit", exe("binary-trees"), 7)
        check_with_pprof(pprof, "trace.gct")
        cpu = query("cpu", "trace.gct")["summary"]
        assert sum(pprof("cpu")[0].values()) == cpu["cpu_ns"] - cpu["unsampled_ns"]
        check_totals("heap-sites", "trace.gct")
        sites = Counter()
        for frames, count in pprof_stacks("trace.gct")["alloc_objects"].items():
            sites[frames[-2:]] += count
        rows = query("allocs", "trace.gct", "--by", "site")["rows"]
        assert sites[rows[0]["site"], "Node"] == rows[0]["count"] > 1000


@pytest.mark.parametrize("make", [awkward_names, lambda: small_program().record()])
@needs_consumer
def test_flamegraph_draws_every_byte(make):
    perl, trace = consumer("perl"), make()
    if not os.path.exists(FLAMEGRAPH):
        pytest.skip("libdevel-nytprof-perl, which has flamegraph.pl, is not installed")
    done = subprocess.run(
        [perl, FLAMEGRAPH], input=export(trace, "folded"), capture_output=True, check=True
    )
    total = query("allocs", trace)["summary"]["bytes"]
    assert done.stderr == b"" and f"all ({total:,} samples, 100%)".encode() in done.stdout
