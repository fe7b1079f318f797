"""Tests the options of `gctrail mprof-report`."""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import CORPUS, GCTRAIL, gctrail, needs_corpus, query
from script import MS, Script


def report(*arguments, **options):
    return gctrail("mprof-report", *arguments, **options).stdout.decode()


@pytest.fixture
def trace():
    """In second n, thread n allocates n objects with the stack Outer, Middle, Inner."""
    script = Script("stacks=all").emit("type_name", 1, "Node")
    for n, name in enumerate(["Outer", "Middle", "Inner"], 1):
        script.emit("method_name", n, name).emit("stack_frame", n, n - 1, n)
    for n in 1, 2, 3:
        script.thread(n).at(n * 1000 * MS).emit("thread_register", 0xA0 + n).emit("method_enter", 1)
        for obj in range(n * 0x1000, n * 0x1020, 0x20):
            script.emit("alloc", obj, 1, 32).emit("alloc_sample", obj, 1, 32, 32, 3)
    return script.at(4000 * MS).emit("heap_size", 1).record()


@pytest.mark.parametrize(
    "options, objects, call",
    [
        ("", 6, (6000, 3)),
        ("--thread=0xa2", 2, (2000, 1)),
        ("--time=1.5-3.5", 5, (3999, 2)),
        ("--time=2-3", 2, (1999, 1)),
        ("--time=1.5-3.5 --thread=0xa3", 3, (499, 1)),
    ],
)
def test_thread_and_time(trace, options, objects, call):
    text = report(*options.split(), trace)
    assert f"{32 * objects} bytes in {objects} objects" in text
    assert tuple(map(int, re.search(r"(\d+) +\d+ +(\d+) Outer", text).groups())) == call


@pytest.mark.parametrize("most, kept", [(0, 0), (2, 2), (2**64 - 1, 3)])
def test_the_innermost_frames_are_kept(trace, most, kept):
    text = report("--reports=alloc", "--traces", f"--maxframes={most}", trace)
    assert re.findall(r"\t\t(\w+)", text) == ["Outer", "Middle", "Inner"][3 - kept :]


def test_an_object_is_followed_until_its_address_is_reused():
    script = Script().emit("type_name", 1, "Node").emit("type_name", 2, "Other").at(2 * MS)
    script.emit("heap_size", 1).emit("alloc", 0x100, 1, 32).emit("copy", 0x100, 0x200, 1, 32)
    script.emit("handle_created", 7, 2, 0x200, 0).emit("snapshot_begin")
    script.emit("snapshot_object", 0x300, 2, 24).emit("snapshot_reference", 0x300, 16, 0x200)
    script.emit("snapshot_end").emit("alloc", 0x200, 2, 24).emit("copy", 0x200, 0x400, 2, 24)
    trace = script.record()
    for option in "--find=T:od", "--find=S:25", "--track=0x100":
        assert report(option, trace).splitlines() == [
            "Object 0x100 created (Node, 32 bytes) at 0.002 secs.",
            "Object 0x100 moved to 0x200",
            "Object 0x200 referenced from handle 7 at 0.002 secs.",
            "Object 0x200 referenced from 0x300 (Other).",
        ]


def test_found_objects_have_their_stacks(trace):
    assert report("--find=T:Node", "--traces", trace).count("\tOuter\n\tMiddle\n\tInner\n") == 6


def test_out_debug_standard_input_and_the_link(trace):
    text = report(trace)
    assert report("--out=out.txt", trace) == "" and Path("out.txt").read_text() == text
    assert report("-", input=trace.read_bytes()) == text
    listed = report("--debug", trace)
    assert listed.endswith(text) and listed.count("alloc_sample") == 6
    Path("mprof-report").symlink_to(GCTRAIL)
    assert subprocess.check_output(["./mprof-report", trace], text=True) == text
    report(f"--out={trace}", trace, status=1)
    assert report(trace) == text


@pytest.mark.parametrize("option", ["--time=2-1", "--reports=x", "--find=Q:1", "--maxframes=-1"])
def test_a_bad_value(trace, option):
    assert option.split("=")[0].encode() in gctrail("mprof-report", option, trace, status=1).stderr


@needs_corpus
def test_coverage_as_xml():
    (capture,) = (CORPUS / "mlpd" / "v13-mono-4.8.1").glob("coverage.mlpd*")
    report("--coverage-out=coverage.xml", capture)
    methods = ElementTree.parse("coverage.xml").findall(".//method")
    assert len(methods) == 10 and any("Fib" in method.get("name") for method in methods)


def test_a_size_limit_leaves_the_latest_calls():
    script = Script("limit=128K").emit("method_name", 1, "Outer").emit("method_name", 2, "Inner")
    script.emit("method_enter", 1)
    for n in range(40000):
        script.at(n * MS + n * n * 7919 % MS).emit("method_enter", 2).emit("method_leave", 2)
        script.emit("heap_size", n**5 % 2**61).say("flush" if n % 500 == 0 else "worker 0")
    trace = script.emit("method_leave", 1).record()
    kept = {row["event"]: row["count"] for row in query("info", trace)["rows"]}["method_enter"]
    done = gctrail("mprof-report", trace)
    assert kept < 40000 and b"Total calls: %d\n" % kept in done.stdout
    assert b"do not pair up" in done.stderr


CHAIN = ["Main", "A", "B", "C", "D"]
WRAPPERS = ["(wrapper alloc) object:Alloc", "(wrapper managed-to-native) object:Raise"]


def allocating_through_wrappers(by_calls):
    """Allocates one object under each number of wrappers. Each object gets its stack from a sample
    or from the open calls."""
    script = Script("level=objects,stacks=all").emit("type_name", 1, "Node")
    for n, name in enumerate(["(wrapper runtime-invoke) Start", *CHAIN, *WRAPPERS], 1):
        script.emit("method_name", n, name).emit("stack_frame", n, n - 1, n)
        if by_calls:
            script.emit("method_enter", n)
        if name in WRAPPERS:
            script.emit("alloc", 64 * n, 1, 32)
        if name in WRAPPERS and not by_calls:
            script.emit("alloc_sample", 64 * n, 1, 32, 32, n)
    return script.record()


@pytest.mark.parametrize("by_calls", [False, True])
def test_the_allocators_wrappers_are_cut_before_the_programs_frames(by_calls):
    trace = allocating_through_wrappers(by_calls)

    def stacks(most):
        text = report("--reports=alloc", "--traces", f"--maxframes={most}", trace)
        found = re.findall(r"\t(\d+) bytes from:\n((?:\t\t.*\n)+)", text)
        return sorted((int(size), re.findall(r"\t\t(.*)", frames)) for size, frames in found)

    whole = ["(wrapper runtime-invoke) Start", *CHAIN]
    assert stacks(2) == [(64, ["C", "D"])]
    assert stacks(6) == [(64, whole)]
    assert stacks(7) == [(64, whole + WRAPPERS[:1])]
    assert stacks(8) == [(32, whole + WRAPPERS[:1]), (32, whole + WRAPPERS)]
