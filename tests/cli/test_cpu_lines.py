"""Tests source lines in `cpu`, in the pprof export and on the page."""

import re
import subprocess

import pytest

import boehm
from boehm_programs import SOURCES, build_with_libgc
from export_readers import folded
from harness import gctrail, needs_consumer, query
from script import Script

PROGRAM = 1
MAIN, HANDLE, BODY_12, BODY_14, START, CONCAT, LOG = range(1, 8)
FILE = "/src/shop.cs"


def shop():
    """An async method with two hot lines, one of which calls a library and a logging helper."""
    script = Script().pause(0, 0).emit("type_name", 0x100, "Line")
    script.emit("method_name", 0x900, "Shop/<Handle>c__async0:MoveNext ()")
    for frame, line in (BODY_12, 12), (BODY_14, 14):
        script.emit("source_line", frame, 0x900, FILE, line, 11, PROGRAM)
    for frame, name, line in [
        (MAIN, "Shop:Main ()", 3),
        (HANDLE, "Shop:Handle ()", 10),
        (LOG, "Shop:Log ()", 20),
    ]:
        script.emit("method_name", frame, name)
        script.emit("source_line", frame, frame, FILE, line, line, PROGRAM)
    script.emit("method_name", START, "System.Runtime.CompilerServices.AsyncMethodBuilder:Start ()")
    script.emit("method_name", CONCAT, "System.String:Concat ()")
    for count, frames in (4, [BODY_12]), (2, [CONCAT, BODY_14]), (1, [LOG, BODY_14]):
        for _ in range(count):
            script.emit("cpu_sample", [], [*frames, START, HANDLE, MAIN])
    script.emit("stack_frame", 1, 0, MAIN)
    for stack, frame in (2, BODY_12), (3, BODY_14):
        script.emit("stack_frame", stack, 1, frame)
        script.emit("alloc_sample", 0x1000, 0x100, 32, stack * 65536, stack)
    return script.record()


def table(trace, by, *options):
    rows = query("cpu", trace, "--by", by, *options)["rows"]
    return [(row["method"], row["line"], row["samples"]) for row in rows if row["samples"]]


def test_rows_by_method_site_and_line():
    trace, handle, log = shop(), "Shop:Handle ()", ("Shop:Log ()", 20, 1)
    assert [(name, count) for name, _, count in table(trace, "method")] == [
        (handle, 4),
        ("System.String:Concat ()", 2),
        ("Shop:Log ()", 1),
    ]
    assert table(trace, "site") == [(handle, 12, 6), log]
    assert table(trace, "line") == [(handle, 12, 4), (handle, 14, 2), log]
    assert table(trace, "line", "--skip-frame", "Shop:Log") == [(handle, 12, 4), (handle, 14, 3)]
    assert {row["file"] for row in query("cpu", trace, "--by", "line")["rows"]} == {FILE}
    assert b"--tree goes only" in gctrail("cpu", trace, "--tree", "--by", "line", status=2).stderr


def test_stacks_leave_the_plumbing_out():
    trace = shop()
    assert query("cpu", trace, "--by", "stack")["rows"][1]["stack"] == [
        "System.String:Concat",
        "Shop:Handle at shop.cs:14",
        "Shop:Main at shop.cs:3",
    ]
    assert folded(trace, "cpu")["Shop:Main ()", "Shop:Handle ()"] == 4
    assert folded(trace, "allocs") == {("Shop:Main ()", "Shop:Handle ()", "Line"): 5 * 65536}


def test_a_resumed_method_is_not_under_the_one_that_it_awaited():
    script = Script().emit("method_name", 1, "P/<Outer>c__async0:MoveNext ()")
    runner = "System.Runtime.CompilerServices.AsyncMethodBuilderCore/MoveNextRunner"
    script.emit("method_name", 2, f"{runner}:InvokeMoveNext (object)")
    script.emit("method_name", 3, "P/<Inner>c__async1:MoveNext ()")
    rows = query("cpu", script.emit("cpu_sample", [], [1, 2, 3]).record())["rows"]
    assert [row["method"] for row in rows] == ["P:Outer"]


def test_functions_of_one_name_stay_apart():
    script = Script()
    places = [("a", 2, 1), ("a", 3, 1), ("a", 9, 8), ("b", 2, 1)]
    for frame, (file, line, start) in enumerate(places, 1):
        script.emit("method_name", frame, f"loop at {file}.scm:{line}")
        script.emit("source_line", frame, frame, f"{file}.scm", line, start, PROGRAM)
        script.emit("cpu_sample", [], [frame])
    rows = query("cpu", script.record())["rows"]
    assert sorted((row["method"], row["file"], row["line"], row["samples"]) for row in rows) == [
        ("loop", "a.scm", 1, 2),
        ("loop", "a.scm", 8, 1),
        ("loop", "b.scm", 1, 1),
    ]


def test_a_cycle_of_inlined_frames_ends():
    script = Script().emit("method_name", 1, "f").emit("inlined_in", 1, 1)
    (row,) = query("cpu", script.emit("cpu_sample", [], [1, 1]).record())["rows"]
    assert (row["method"], row["total_samples"]) == ("f", 1)


def test_the_page_shows_lines(page):
    page.report(shop())
    assert page.table("report.cpu_lines")[0]["Site"] == "Shop:Handle () at shop.cs:12"
    (site,) = page.table("report.allocation_sites")
    assert site["Site"].startswith("Shop:Handle () at shop.cs:14")
    assert not page.texts("#cpu td.bar")
    assert "Shop:Handle () at shop.cs:14" in page.texts('[data-flame="allocations"] .box')
    box = page.find('[data-flame="cpu"] .box[title^="Shop:Handle"]')
    page.mouse().move_to_element(box).perform()
    assert page.text('[data-flame="cpu"] .detail').endswith(f"{FILE}:12 has 4 samples")
    assert page.table("report.cpu_roles")[0]["Work of"] == "program"
    assert "The collector takes 0.0% of the CPU time." in page.text(".findings")


class TestNativeCode:
    pytestmark = boehm.needs_boehm

    @pytest.fixture
    def trace(self, boehm_environment):
        boehm.record("--cpu", build_with_libgc("planted_cpu.c"))
        return "trace.gct"

    def test_an_inlined_function_has_its_own_row_and_lines(self, trace):
        rows = {row["method"]: row for row in query("cpu", trace)["rows"]}
        assert rows["checksum"]["samples"] > 10 * rows["compute"]["samples"]
        assert rows["checksum"]["total_samples"] <= rows["compute"]["total_samples"]
        source = (SOURCES / "planted_cpu.c").read_text().splitlines()
        lines = query("cpu", trace, "--by", "line")["rows"]
        churn = next(row for row in lines if row["method"] == "churn")
        assert "the allocating line" in source[churn["line"] - 1] and churn["collector_samples"]

    @needs_consumer
    def test_pprof_lists_the_source(self, trace, pprof_program):
        gctrail("export", trace, "--to", "pprof", "-o", "profile.pb.gz")
        for kind, function, text in [
            ("samples", "checksum", "the hot line"),
            ("alloc_space", "churn", "the allocating line"),
        ]:
            command = [pprof_program, f"-sample_index={kind}", "-list", function, "profile.pb.gz"]
            listing = subprocess.check_output(command, text=True)
            assert re.search(rf"^ *\S+ +\d\S* +\d+:.*{text}", listing, re.M), listing
