"""Tests the allocations of Boehm programs: counts, sites, stacks and names."""

import re
import shutil
from collections import Counter, defaultdict

import pytest

from boehm import PROGRAMS, SOURCES, collections, line_of, needs_boehm, record
from boehm_programs import AT_ONE_ADDRESS, build_library
from harness import gctrail, query
from recorded import Names, events, shots_before_teardown

pytestmark = needs_boehm


def made_by(done):
    """Returns the totals that the program `sites` printed: {(line, kind): (count, bytes)}."""
    rows = [line.split("|") for line in done.stdout.decode().splitlines()]
    return {(int(line), kind): (int(count), int(size)) for line, kind, count, size in rows}


def counted(answer):
    found = {}
    for row in answer["rows"]:
        site, line, kind = re.fullmatch(r"(\w+ at sites\.c:(\d+)) \((.*)\)", row["type"]).groups()
        assert row.get("site", site) == site
        found[int(line), kind] = row["count"], row["bytes"]
    return found


@pytest.mark.parametrize(
    "options", ["--level objects", "--stacks all", "--level objects --stacks all --heap=major"]
)
def test_every_entry_point_counts_once_at_its_line(options):
    done = record(options, PROGRAMS / "sites", 120)
    assert len(made_by(done)) == 46
    for by in "site", "type":
        answer = query("allocs", "trace.gct", "--by", by)
        assert counted(answer) == made_by(done)
        assert not answer["summary"]["estimated"]
    # The last snapshot takes a collection after the program has printed its count.
    assert done.stderr == b"collections %d\n" % (collections() - ("heap" in options))


def test_samples_estimate_the_bytes_of_calls_and_of_batches():
    made = made_by(record("", PROGRAMS / "sites", 1000))
    summary = query("allocs", "trace.gct", "--by", "site")["summary"]
    batched = sum(size for (_, kind), (_, size) in made.items() if "batch" in kind)
    assert summary["estimated"]
    assert summary["bytes"] == pytest.approx(sum(size for _, size in made.values()), rel=0.1)
    assert summary["batched_bytes"] == pytest.approx(batched, rel=0.25)
    notices = gctrail("allocs", "trace.gct", "--by", "site").stderr
    assert b"whole free list" in notices and b"--level objects" in notices


def test_the_level_gc_has_no_allocations():
    record("--level gc", PROGRAMS / "sites", 20)
    assert not events("alloc", "alloc_sample", "site_type", "empty")


def test_frees_and_resizes_end_their_objects():
    record("--level objects", PROGRAMS / "sites", 2)
    ended = Counter()
    by_thread = defaultdict(dict)
    for event in events("alloc", "empty"):
        living = by_thread[event["tid"]]
        if event["event"] == "alloc":
            living[int(event["obj"], 16)] = event["type"]
            continue
        start = int(event["start"], 16)
        for address in [a for a in living if start <= a < start + event["size"]]:
            ended[int(re.search(r":(\d+)", living.pop(address))[1])] += 1
    calls = "GC_malloc_uncollectable(", "GC_realloc(NULL", "3 * size", "GC_debug_realloc("
    assert [ended[line_of("sites.c", call)] for call in calls] == [6] * len(calls)


def test_stacks_have_every_caller_with_its_line():
    record("--stacks all", PROGRAMS / "holders")
    names = Names()
    site = f"open_session at holders.c:{line_of('holders.c', 'the leak')}"
    caller = f"main at holders.c:{line_of('holders.c', 'open_session();')}"
    stacks = Counter(tuple(names.stack(sample)[:2]) for sample in events("alloc_sample"))
    assert stacks[site, caller] == 800


def test_cxx_names_are_demangled_and_headers_skipped():
    record("--level objects --heap=major", PROGRAMS / "shapes")
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    sites = {row["bytes"] // row["count"]: row["site"] for row in rows}
    at = lambda text: f" at shapes.cpp:{line_of('shapes.cpp', text)}"
    template = "geometry::Circle* geometry::make<geometry::Circle>(int)"
    assert sites[40] == template + at("// a template")
    assert sites[72].endswith("inlined" + at("// inlined"))
    assert sites[88].startswith("main::{lambda(int)") and sites[88].endswith(at("// a lambda"))
    (row,) = query("why", "trace.gct", "*make<*")["rows"][:1]
    assert row["root"] == "static geometry::circles"
    assert query("grep", "trace.gct", "--type", "inlined", "--top", 1)["rows"]


def test_a_stack_has_the_function_that_its_site_is_inlined_in():
    record("--level objects --stacks all", PROGRAMS / "shapes")
    (alloc, *_) = query("grep", "trace.gct", "--type", "*inlined", "--event", "alloc")["rows"]
    stack = query("life", "trace.gct", f"{alloc['obj']}@{alloc['entry']}")["summary"]["stack"]
    lines = [line_of("shapes.cpp", text) for text in ("// inlined", "geometry::inlined()")]
    assert [frame["method"].split("::")[-1] for frame in stack[:2]] == [
        f"inlined at shapes.cpp:{lines[0]}",
        f"main at shapes.cpp:{lines[1]}",
    ]
    assert stack[2]["method"].startswith(("__libc_start", "[libc.so"))


def names_in_trace():
    types = [row["type"] for row in query("allocs", "trace.gct")["rows"]]
    return types, [row["root"] for row in query("heap", "trace.gct")["summary"]["dominators"]]


def test_names_outlive_the_binary(tmp_path):
    program = tmp_path / "my prógram"
    shutil.copy(PROGRAMS / "holders", program)
    record("--level objects --heap=major", program)
    types, roots = names_in_trace()
    assert types[0].startswith("open_session at holders.c") and roots[0] == "static sessions"
    shutil.copy(PROGRAMS / "sites", program)
    assert names_in_trace() == (types, roots)
    program.unlink()
    assert names_in_trace() == (types, roots)


def test_a_binary_that_is_rebuilt_as_it_runs_gives_no_names():
    shutil.copy(PROGRAMS / "holders", "app")
    shutil.copy(PROGRAMS / "sites", "next")
    # `record` may open its own child's binary in time, so a shell comes between the two.
    record("--level objects --heap=major", "sh", "-c", "./app - next; exit")
    types, roots = names_in_trace()
    assert all(re.fullmatch(r"\[app.*\+0x[0-9a-f]+\] \(.*\)", type) for type in types)
    assert roots[0] == "static (app)"


def test_a_trace_that_record_never_saw_takes_names_only_from_the_same_build(monkeypatch):
    shutil.copy(PROGRAMS / "holders", "app")
    monkeypatch.setenv("OWN", "level=objects,heap=major,output=trace.gct")
    gctrail("record", "-o", "unused.gct", "--", "sh", "-c", "GCTRAIL=$OWN ./app")
    assert not events("method_name")
    types, roots = names_in_trace()
    assert types[0].startswith("open_session at holders.c") and roots[0] == "static sessions"
    shutil.copy(PROGRAMS / "sites", "app")
    types, roots = names_in_trace()
    assert types[0].startswith("[app+0x") and roots[0] == "static (app)"


def test_plugins_at_one_address_keep_their_own_names():
    # The plugin that loaded libgc stays loaded, as libgc does.
    plugins = [shutil.copy(PROGRAMS / "red.so", "./first.so")]
    for name in "red", "tan", "red":
        names = f"-DMAKE=make_{name}", f"-DKEPT=kept_{name}"
        plugins.append(build_library(SOURCES / "plugin.c", *names, AT_ONE_ADDRESS, "-lgc"))
    done = record("--level objects --stacks all --heap=major", PROGRAMS / "host", *plugins)
    addresses = done.stdout.split()[1::2]
    assert addresses[1] == addresses[2] == addresses[3]
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    assert {row["site"].split()[0]: row["count"] for row in rows} == {
        "make_red": 70,
        "make_tan": 30,
    }
    names = Names()
    stacks = {tuple(f.split()[0] for f in names.stack(e)[:3]) for e in events("alloc_sample")}
    assert stacks == {("make_red", "run", "main"), ("make_tan", "run", "main")}
    last = shots_before_teardown()[-1]
    for shot, name in (last - 1, "tan"), (last, "red"):
        roots = [r["root"] for r in query("why", "trace.gct", "make_*", "--shot", shot)["rows"]]
        assert {root for root in roots if "kept" in root} == {
            "static kept_red",
            f"static kept_{name}",
        }


def test_cpu_samples_have_native_stacks():
    record("--level gc --cpu=1000", PROGRAMS / "habits", "spin", status=3)
    rows = {row["method"]: row for row in query("cpu", "trace.gct")["rows"]}
    assert rows["churn"]["total_share"] > 0.7 and rows["main"]["total_share"] > 0.7
    assert rows["grow"]["total_share"] > 0.5 > rows["grow"]["share"]
