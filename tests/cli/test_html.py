"""Compares the figures in `report --html` with those of the other commands and of models."""

import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from boehm_programs import build_with_libgc
from harness import BUILD, CORPUS, SANITIZERS, SEED, gctrail, needs_corpus, not_sanitized, query
from heap_model import Heap, Recording, listeners, recorded
from page_model import HOSTILE, Report, full_program
from script import MS, Script, small_program

TOPICS = set("pauses heap_size allocations survivors cpu snapshots leaks check".split())


def assert_begins(report, part, key, expected):
    """Asserts that the page's table begins with these rows, and counts the ones it omits."""
    rows = report.rows(part, key)
    assert len(rows) + report.tables(part)[key]["omitted"] == len(expected), (part, key)
    assert len(rows) >= min(len(expected), 100), (part, key)
    for row, wanted in zip(rows, expected):
        wanted = {
            k: {True: "yes", False: "no"}[v] if type(v) is bool else v for k, v in wanted.items()
        }
        assert row == {name: wanted[name] for name in row}, (part, key)


def assert_agrees(trace, *scope):
    """Compares the page with the commands. Returns the report and the commands compared."""
    report = Report(trace, "--arguments", *scope)
    commands = [part for part in report.parts if report.parts[part]["tables"]]
    commands = set(commands) - {"timeline", "flames"}
    for command in commands:
        more = {"why": ["*"], "survivors": ["--by", "type"]}.get(command, [])
        answer = query(command, trace, *more, *scope, status=None)
        order = {"pauses": "duration_ns", "why": "bytes"}.get(command)
        answer["summary"]["rows"] = sorted(answer["rows"], key=lambda row: -row.get(order, 0))
        for key in report.tables(command):
            assert_begins(report, command, key, answer["summary"][key])
        for key, value in report.facts(command).items():
            if key and not isinstance(answer["summary"][key], list):
                assert value == answer["summary"][key], (command, key)

    pauses = query("pauses", trace, *scope)["summary"]
    assert sum(report.column("timeline", "bins", "paused_ns")) == pauses["program_total_ns"]
    curve = {row["window_ns"]: row for row in report.rows("timeline", "utilisation")}
    assert all(curve.get(row["window_ns"], row) == row for row in pauses["mmu"])
    assert not pauses["mmu"] or pauses["mmu"][-1]["window_ns"] in curve
    flames = {key: report.flame(key) for key in report.tables("flames")}
    for row in query("allocs", trace, *scope)["rows"][:5]:
        assert flames["allocations_inverted"][row["type"],] == row["bytes"]
    for row in query("cpu", trace, *scope)["rows"][:3]:
        assert flames["cpu_inverted"].get((row["method"],), 0) == row["samples"]
    if "heap" in commands:
        assert flames["retained"][()] == report.facts("heap")["bytes"]
    return report, commands


@pytest.mark.parametrize("scope", ["", "--since 1500ms --until 4500ms"])
def test_agrees_with_the_commands(scope):
    trace = full_program().record()
    report, commands = assert_agrees(trace, *scope.split())
    assert commands == {"info", "report", "pauses", "heap", "why", "leaks"}
    allocated = query("allocs", trace, *scope.split())["summary"]["bytes"]
    assert sum(report.column("timeline", "bins", "allocated")) == allocated


@needs_corpus
@pytest.mark.parametrize(
    "name, command, words",
    [
        ("mlpd/v17-mono-6.8.0/leak-alloc.mlpd.zst", "leaks", "Leak: Ticket keeps growing"),
        ("mlpd/v17-mono-6.12.0/sample.mlpd", "report", "The busiest code is P:"),
        ("mlpd/v13-mono-4.8.1/alloc-calls.mlpd.zst", "report", "The top allocator is P:"),
        ("sgen/real/mono-6.12-long.bin.zst", "pauses", "The longest pause took"),
        ("sgen/real/mono-6.8-killed.bin", "pauses", "The program was paused"),
        ("heavy/bad-skip-pin.binprot.zst", "check", "rule staged-pinned at entry 96372"),
        ("heavy/ok-pins.binprot.zst", "check", "No check failed"),
    ],
)
def test_real_traces_of_each_format(name, command, words):
    report, commands = assert_agrees(CORPUS / name)
    assert command in commands and report.says(words)


@pytest.mark.skipif(not any(BUILD.glob("lib/gctrail/*boehm.so")), reason="no Boehm adapter")
@not_sanitized
def test_a_boehm_program_with_native_stacks():
    gctrail("record", "--heap=exit", "--", build_with_libgc("planted_cpu.c"))
    report, commands = assert_agrees("trace.gct")
    assert "heap" in commands and report.says("The top allocator is churn at planted_cpu.c:35")
    ending = ("churn at planted_cpu.c:35", "churn at planted_cpu.c:35 (normal)")
    assert any(path[-2:] == ending for path in report.flame("allocations"))


def test_findings():
    report = Report(full_program().record())
    assert [sentence for _, sentence in report.findings] == [
        "Leak: Ticket keeps growing, so far by 40.0 KiB. It is held from static Hub.All.",
        "100.0% of minor pause time (290 ms) is unexplained, because the trace does not show what"
        " survived.",
        "The longest pause took 250 ms, at 3.500000s (major). The next took 24.0 ms and 23.0 ms.",
        "The program was paused 26 times, for 540 ms in all: 10.0% of the time."
        " The median pause took 12.0 ms."
        " Those figures include the time to record 5 snapshots.",
        "The program allocated about 5.00 MiB, judging by samples."
        " The top type is Ticket, with 75.0%.",
        "The top allocator is Shop:Sell (), with about 3.75 MiB (75.0%)."
        " Next is P:Log (), with about 1.25 MiB (25.0%).",
        "The collector takes 0.0% of the CPU time.",
        "The busiest code is P:Log (), with 15 of the samples (75.0%).",
        "Snapshot 4 holds 54.1 KiB. The top type is Ticket, with 92.4%.",
        f"No loss or damage was found. Events read: {len(full_program().events)}.",
    ]
    assert set(report.facts("advice")) == {"check", "survivors"}


def test_the_top_allocator_counts_every_type():
    script = Script("level=sampled")
    for n in 1, 2:
        script.emit("method_name", n, f"M{n}").emit("stack_frame", n, 0, n)
    for vtable, weight, stack in (1, 300, 1), (2, 200, 2), (3, 200, 2):
        script.emit("alloc_sample", 64, vtable, 10, weight, stack)
    assert Report(script.record()).says("The top allocator is M2, with about 400 B")


def test_a_pause_that_the_recording_made_says_so():
    script = Recording().begin().contents(listeners(3)).at(1400 * MS)
    script.emit("recorder_wait", 100 * MS).end()
    report = Report(script.record())
    assert report.says("Recording took 100.0% of the pause time (400 ms)")
    script = Script().at(MS).emit("world_stopping", 0).at(401 * MS).emit("recorder_wait", 100 * MS)
    report = Report(script.emit("world_restarted", 0).record())
    assert report.says("For 100 ms of that pause, a thread was waiting for the recorder")


def test_the_rate_follows_the_level():
    script = Script("level=sampled").at(10 * MS).emit("alloc_sample", 64, 1, 32, 1000, 0)
    script.at(20 * MS).level("objects").emit("alloc", 64, 1, 32)
    script.emit("alloc_sample", 64, 1, 32, 5000, 0).at(30 * MS).level("sampled")
    script.emit("alloc_sample", 64, 1, 32, 7, 0).pause(39 * MS, MS)
    bins = Report(script.record()).column("timeline", "bins", "allocated")
    assert {ms: amount for ms, amount in enumerate(bins) if amount} == {10: 1000, 20: 32, 30: 7}


def test_the_heap_has_its_earlier_size_as_the_scope_begins():
    script = Script().emit("heap_size", 900).at(MS).emit("heap_size", 100)
    script.at(20 * MS).emit("heap_size", 200).pause(30 * MS, MS)
    rows = Report(script.record(), "--since", "10ms").rows("timeline", "heap_sizes")
    assert rows == [{"time_ns": 10 * MS, "bytes": 100}, {"time_ns": 20 * MS, "bytes": 200}]


def test_thinning_keeps_the_extremes():
    chance, script = random.Random(SEED), Script("level=gc")
    worst, highest = chance.sample(range(20000), 2)
    for n in range(20000):
        script.at(n * MS).emit("world_stopping", 0)
        script.emit("heap_size", 10**9 if n == highest else chance.randrange(10**6))
        script.at(n * MS + (900_000 if n == worst else chance.randrange(1000, 800_000)))
        script.emit("world_restarted", 0)
    report = Report(script.pause(30_000 * MS, 5).pause(40_000 * MS, 7).record())
    shown = {row["start_ns"]: row["duration_ns"] for row in report.rows("timeline", "pauses")}
    assert len(shown) == 20002 - report.tables("timeline")["pauses"]["omitted"] == 8192
    assert (shown[worst * MS], shown[30_000 * MS]) == (900_000, 5)
    assert {"time_ns": highest * MS, "bytes": 10**9} in report.rows("timeline", "heap_sizes")
    total_ns = report.facts("pauses")["total_ns"]
    assert sum(report.column("timeline", "bins", "paused_ns")) == total_ns


def test_long_names_do_not_make_the_page_large():
    """The names consist of "<", which takes six bytes in the page once it is escaped."""
    script, heap = Recording("level=sampled"), Heap()
    for n in range(1, 1001):
        name = f"{n:<<2000}"
        script.emit("method_name", n, "M" + name).emit("stack_frame", n, n // 2, n)
        script.emit("alloc_sample", 64, script.vtable("A" + name), 8, 5000 + n, n)
        script.emit("cpu_sample", [], [n]).emit("exception_throw", 64, n)
        heap.hold(heap.add("H" + name, 1000), name=name)
    report = Report(script.snapshot(heap).record())
    assert len(report.html.encode()) < 4_000_000  # the timeline, empty here, takes up to 1 MB
    assert report.tables("flames")["retained"]["omitted"] > 0
    assert report.rows("report", "allocations")[0]["type"].startswith("A1000<<<")


def test_flames_of_random_stacks():
    chance, script = random.Random(SEED), Script("level=sampled")
    stacks, bytes_by_path, samples_by_path = {0: ()}, Counter(), Counter()
    for n in range(1, 6):
        script.emit("method_name", n, f"M{n}").emit("type_name", n, f"T{n}")
    for stack in range(1, 80):
        caller, method = chance.choice(list(stacks)), chance.randint(1, 5)
        stacks[stack] = (*stacks[caller], method)
        script.emit("stack_frame", stack, caller, method)
    for _ in range(300):
        stack, vtable, weight = chance.randint(1, 79), chance.randint(1, 5), chance.randint(8, 99)
        names = tuple(f"M{method}" for method in stacks[stack])
        script.emit("alloc_sample", 64, vtable, 8, weight, stack)
        bytes_by_path[(*names, f"T{vtable}")] += weight
        script.emit("cpu_sample", [], list(stacks[stack][::-1]))
        samples_by_path[names] += 1
    report = Report(script.record())
    for key, weights in ("allocations", bytes_by_path), ("cpu", samples_by_path):
        for suffix, order in ("", 1), ("_inverted", -1):
            totals = Counter()
            for path, weight in weights.items():
                totals.update({path[::order][:n]: weight for n in range(len(path) + 1)})
            assert report.flame(key + suffix) == totals


def test_a_deep_recursion_keeps_its_weight_and_its_type():
    script = Script("level=sampled").emit("method_name", 1, "Again").emit("type_name", 1, "T")
    for stack in range(1, 2001):
        script.emit("stack_frame", stack, stack - 1, 1)
    report = Report(script.emit("alloc_sample", 64, 1, 8, 800, 2000).record())
    assert report.flame("allocations")[("Again",) * 128 + ("(deeper)", "T")] == 800


@pytest.mark.parametrize("round", range(3))
def test_retained_flame_of_a_random_heap(round):
    chance, heap = random.Random(SEED + 1000 * round), Heap()
    objects = [heap.add(chance.choice("ABC"), 8 * chance.randint(2, 50)) for _ in range(60)]
    for _ in range(75):
        heap.link(chance.choice(objects), chance.choice(objects))
    roots = {heap.hold(obj, name=f"R{n}"): f"static R{n}" for n, obj in enumerate(objects[:4])}
    dominated, expected = heap.dominated(), Counter()
    for obj in objects:
        chain = sorted(
            (o for o in dominated if obj in dominated[o]), key=lambda o: -len(dominated[o])
        )
        path = [roots.get(chain[0], "(several roots)") if chain else "(no root)"]
        for type_name in (heap.types[link] for link in chain or [obj]):
            steps = list(zip(path, path[1:]))
            if steps.count((path[-1], type_name)) == 2:
                path += ["(and so on)", heap.types[obj]]
                break
            path += [type_name] * (type_name != path[-1])
        expected[tuple(path)] += heap.sizes[obj]
    weights = Report(recorded(heap)).flame("retained", "self")
    assert {path: weight for path, weight in weights.items() if weight} == expected


def test_a_list_of_two_alternating_types_is_cut_short():
    heap = Heap()
    heap.hold(heap.chain(["A", "B"] * 500 + ["Tail"]), name="Head")
    flame = Report(recorded(heap)).flame("retained")
    rest = ("static Head", *"ABABA", "(and so on)")
    assert {path[7:]: total for path, total in flame.items() if path[:7] == rest} == {
        (): 32 * 996,
        ("A",): 32 * 497,
        ("B",): 32 * 498,
        ("Tail",): 32,
    }


def test_paths_say_that_they_lack_types_without_a_name():
    script = Recording().begin().emit("snapshot_object", 64, 0x99, 32).end()
    (notice,) = Report(trace := script.record()).parts["why"]["notices"]
    assert "has no name" in notice and query("why", trace, "0x99")["summary"]["count"] == 1


def test_the_heap_is_that_of_the_last_whole_snapshot():
    script = Recording().snapshot(listeners(5)).begin().contents(listeners(9))
    report = Report(script.say("kill").record())
    assert (report.facts("heap")["shot"], report.rows("heap")[0]["count"]) == (0, 5)
    assert report.says("ended without closing the trace") == "warning"
    assert report.says("ends inside the pause that began at entry") == "warning"
    assert "nor enough snapshots" in report.facts("advice")["leaks"]


def test_an_empty_trace_says_how_to_record_each_section():
    report = Report(Script().record())
    advice = report.facts("advice")
    assert set(advice) == TOPICS | {"times"}
    assert "<gctrail/follow.h>" in advice.pop("survivors")
    assert all("`gctrail record" in sentence for sentence in advice.values())
    assert report.findings == [("warning", "The trace has no events.")]


@needs_corpus
def test_advice_is_for_what_wrote_the_trace():
    advice = Report(CORPUS / "mlpd/v17-mono-6.8.0/calls.mlpd").facts("advice")
    assert "`--profile=log:heapshot`" in advice["snapshots"]
    advice = Report(CORPUS / "sgen/real/mono-6.8-conc.bin").facts("advice")
    assert "SGEN_HEAVY_BINARY_PROTOCOL" in advice["allocations"]


def test_lost_events_and_damage_are_findings():
    report = Report(small_program().lose_event().record())
    assert report.says("1 event was dropped while recording") == "warning"
    data = bytearray(small_program(blocks=20).record().read_bytes())
    data[-300] ^= 1
    Path("damaged.gct").write_bytes(data)
    report = Report("damaged.gct", status=3)
    offset = re.search(rb"damaged at offset (\d+)", report.done.stderr)[1].decode()
    assert report.findings[0][0] == "fault" and f"offset {offset}" in report.findings[0][1]
    assert not any("No loss" in sentence for _, sentence in report.findings)


def test_bit_flips():
    original, chance = full_program().record().read_bytes(), random.Random(SEED)
    sources = [original] + [
        path.read_bytes() for path in (CORPUS / "sgen/real").glob("mono-6.8-conc.bin")
    ]
    for _ in range(10 if SANITIZERS else 40):
        data = bytearray(chance.choice(sources))
        data[-chance.randrange(1, min(len(data), 4000))] ^= 1 << chance.randrange(8)
        Path("flipped").write_bytes(data)
        assert Report("flipped", status=None).done.returncode in (0, 3)


def test_a_name_is_never_markup():
    report = Report(full_program(HOSTILE, HOSTILE, HOSTILE).record(HOSTILE.replace("/", "")))
    assert "<img" not in report.html and "<!--" not in report.html
    assert report.html.count("<script") == report.html.count("</script") == 2
    assert report.says(f"Leak: {HOSTILE} keeps growing, so far by 40.0 KiB")
    assert report.rows("heap")[0]["type"] == HOSTILE


def test_a_pipe_gives_the_same_page():
    trace = full_program().record()
    from_file, piped = Report(trace), Report("-", input=trace.read_bytes())
    expected = from_file.html.replace(str(trace), "TRACE").replace(trace.name, "standard input")
    assert piped.html.replace(" Put the trace&apos;s path in place of TRACE.", "") == expected
    assert piped.done.stdout == b""


def test_the_common_options():
    trace = full_program().record()
    report = Report(trace, "--top", 1, "--format", "json")
    assert report.done.stdout == gctrail("report", trace, "--top", 1, "--format", "json").stdout
    assert len(report.rows("report", "allocations")) == len(report.rows("pauses")) == 1
    assert len(report.rows("timeline", "pauses")) == 26
    report = Report(trace, "--thread", 1)
    assert report.says("--thread and any bounds leave 0 events") == "warning"
    assert report.facts("heap")["count"] == 53 and "allocations" in report.facts("advice")


@pytest.mark.parametrize(
    "source, target, cause",
    [
        ("scripted.gct", "scripted.gct", "it is the input"),
        ("scripted.gct", "nowhere/é t.html", "No such file"),
        ("scripted.gct", ".", "regular file"),
        ("/dev/null", "t.html", "empty"),
    ],
)
def test_a_refusal_writes_nothing(source, target, cause):
    trace = small_program().record()
    before = trace.read_bytes()
    assert cause in gctrail("report", source, "--html", target, status=2).stderr.decode()
    assert os.listdir() == [trace.name] and trace.read_bytes() == before
