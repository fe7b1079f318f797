"""Tests the Mono module's events about code and metadata, and the stacks of CPU samples."""

import os
import re
import signal
import subprocess
from collections import Counter, defaultdict

import pytest

from harness import ROOT, gctrail, not_sanitized, query
from mono import needs_mono, record
from recorded import Names, events

pytestmark = needs_mono


def kinds():
    return {row["event"] for row in events()}


def test_each_level_has_its_families(exe):
    record("--level gc", exe("mlpd-gc"))
    lowest = kinds()
    assert {"image_load", "assembly_load", "domain_load", "context_load"} <= lowest
    # Only the methods in the stacks of pauses are named, and those without their code.
    assert {"code" in row for row in events("method_name")} == {False}
    record("", exe("mlpd-gc"))
    assert any("code" in row for row in events("method_name"))
    assert kinds() - lowest >= {
        *("class_load", "vtable_load", "code_buffer", "counter_int"),
        *("handle_created", "handle_freed", "finalizer_begin", "finalizer_run_end"),
    }
    assert not kinds() & {"method_enter", "cpu_sample", "native_module"}
    assert {row["stack"] for row in events("handle_created")} == {0}


@pytest.mark.parametrize("level, ordinary", [("sampled", False), ("objects", True)])
def test_a_finally_without_an_exception_is_for_the_highest_level(exe, level, ordinary):
    record(f"--level {level}", exe("turmoil"), 0)
    names = Names()
    plain = {names.method(e["method"], e) for e in events("exception_clause") if e["obj"] == "0x0"}
    assert ("Turmoil:Library" in plain, bool(plain)) == (ordinary, ordinary)
    # Three threads throw at once, and none may switch the handlers off for another.
    thrown = Counter(e["clause_kind"] for e in events("exception_clause") if e["obj"] != "0x0")
    assert thrown[0] == len(events("exception_throw")) and thrown[2] >= 3 * 2 * 6


def test_metadata_and_code(exe):
    program = exe("mlpd-exceptions")
    record("", program)
    (image,) = [row for row in events("image_load") if row["path"] == str(program)]
    assert len(image["guid"]) == 36
    (assembly,) = [row for row in events("assembly_load") if row["image"] == image["image"]]
    assert assembly["name"].startswith("mlpd-exceptions, Version=")
    classes = {row["name"]: row for row in events("class_load")}
    assert classes["AlphaError"]["image"] == image["image"]
    assert {"System.Object", "System.Int32"} <= set(classes)
    loaded = {row["klass"] for row in events("class_load")}
    assert {row["klass"] for row in events("vtable_load")} <= loaded

    compiled = [row for row in events("method_name") if "code" in row]
    assert max(Counter(row["code"] for row in compiled).values()) == 1
    own = [row for row in compiled if row["name"].startswith("P:")]
    assert {row["name"] for row in own} >= {"P:Main ()", "P:Alpha ()", "P:Beta ()", "P:Null ()"}
    buffers = events("code_buffer")
    for row in own:
        assert [b["size"] for b in buffers if b["addr"] == row["code"]] == [row["code_size"]]
    assert any(row["code_kind"] == 5 and row["name"] for row in buffers)


def test_names_stay_right_when_code_is_unloaded(exe):
    record("--cpu=1000", exe("unloading"), exe("plugin-red"), exe("plugin-tan"))
    plugins = ["plugin-red", "plugin-tan"] * 3
    for kind, key in ("assembly", "name"), ("image", "path"):
        logged = [
            (row["event"], plugin)
            for row in events(f"{kind}_load", f"{kind}_unload")
            for plugin in set(plugins)
            if plugin in row[key]
        ]
        assert logged == [(f"{kind}_{step}", p) for p in plugins for step in ("load", "unload")]

    names = Names()
    seen = []
    for event in events("domain_name", "exception_throw", "cpu_sample")[1:]:
        if event["event"] == "domain_name":
            seen.append(set())
        elif seen and event["event"] == "exception_throw":
            seen[-1].add(("throw", names.stack(event)[0]))
        elif seen:
            seen[-1].add(("at", names.running(event)))
            seen[-1] |= {("in", names.method(method, event)) for method in event["methods"]}
    own = [{pair for pair in pairs if str(pair[1]).endswith(":Spin")} for pairs in seen[-6:]]
    assert own == [
        {(how, f"{colour}:Spin") for how in ("throw", "at", "in")} for colour in ("Red", "Tan") * 3
    ]


def sampled_stacks(names):
    """Returns the stack of each CPU sample. Fails unless every frame has a name."""
    return [[names.method(m, sample) for m in sample["methods"]] for sample in events("cpu_sample")]


def exported_functions(module):
    """Returns the names of a position-independent module's functions, by their ranges."""
    listing = subprocess.check_output(["nm", "-D", "-S", "--defined-only", module["path"]])
    functions = defaultdict(list)
    for offset, size, name in re.findall(r"(\w+) (\w+) T (\w+)", listing.decode()):
        start = int(module["addr"], 16) + int(offset, 16)
        functions[range(start, start + int(size, 16))].append(name)
    return functions


def test_sampling_goes_on_through_turmoil(exe):
    done = record("--level objects --cpu=1000", exe("turmoil"), 600)
    assert (done.stdout, done.stderr) == (b"done\n", b"")
    names = Names()
    stacks = sampled_stacks(names)
    assert sum("Turmoil:Repeat" in stack for stack in stacks) > len(stacks) / 4
    # Debian's Mono is stripped, and chance decides which of its exported functions are sampled.
    (mono,) = [row for row in events("native_module") if "/mono-sgen" in row["path"]]
    exported = exported_functions(mono)
    sampled = {int(sample["addresses"][0], 16) for sample in events("cpu_sample")}
    named = {(extent, row["name"]) for extent, row in names.symbols}
    assert named and exported
    for extent, aliases in exported.items():
        if any(address in extent for address in sampled):
            assert any((extent, name) in named for name in aliases), aliases


@not_sanitized  # ASan would replace the allocator that the preloaded library wraps.
def test_a_sample_leaves_the_record_of_an_ending_thread_alone(exe):
    source = ROOT / "tests" / "cli" / "programs" / "freed_thread_record.c"
    subprocess.check_call(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", "guard.so"])
    mono = "env", f"LD_PRELOAD={os.path.abspath('guard.so')}", "mono", exe("short-threads")
    done = gctrail("record", "--level", "objects", "--cpu=1000", "--", *mono)
    assert (done.stdout, done.stderr) == (b"done\n", b"")
    rows = query("cpu", "trace.gct")["rows"]
    assert sum(row["samples"] for row in rows if row["method"] == "linger_after_free") >= 4


def test_precompiled_frames_have_names_even_after_a_kill(exe, monkeypatch):
    program = exe("precompiled")
    # Only in this mode does Mono call a precompiled method without announcing it.
    monkeypatch.setenv("MONO_THREADS_SUSPEND", "preemptive")
    subprocess.run(["mono", "--aot=dedup-skip", program], check=True)
    record("--level gc --cpu=1000", program, status=-signal.SIGKILL)
    names = Names()
    inner = [s for s in events("cpu_sample") if names.running(s) == "Arithmetic:Inner"]
    assert {tuple(names.method(m, s) for m in s["methods"][:3]) for s in inner} == {
        ("Arithmetic:Inner", "Arithmetic:Outer", "Precompiled:Main")
    }
    # The stack walk gave no method for this frame, so its id is the address of its code.
    (code,) = [row["code"] for _, row in names.code if row["name"].startswith("Arithmetic:Inner")]
    assert {sample["methods"][0] for sample in inner} == {code}


def test_a_stack_overflow_is_still_caught(exe):
    assert record("", exe("turmoil"), 0, "overflow").stdout == b"overflowed\ndone\n"


def test_a_sample_may_meet_monos_own_walk(exe):
    assert record("--level gc --cpu=1000", exe("suspending"), 1000, status=3).stderr == b""
    assert any("Suspending:Descend" in stack for stack in sampled_stacks(Names()))
