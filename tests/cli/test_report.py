"""Tests `report` on scripted traces, and both `report` and `mprof-report` on damaged captures."""

import random
import re
from pathlib import Path

import pytest

from harness import CORPUS, SANITIZERS, SEED, gctrail, needs_corpus, query
from script import MS, Script, small_program


def headlines(trace):
    return {row["topic"]: row for row in query("report", trace)["rows"]}


def test_headlines_and_what_was_not_recorded():
    trace = small_program(blocks=3).record()
    rows = headlines(trace)
    assert (rows["Paused"]["amount"], rows["Allocated"]["amount"]) == (6 * MS, 150 * 32)
    assert rows["Top site"]["detail"] == "Node in Tree:Build ()"
    summary = query("report", trace)["summary"]
    assert {summary[key] for key in ("throws", "moves", "finalized", "lock_contentions")} == {None}
    assert b"Exceptions" not in gctrail("report", trace).stdout


def test_the_site_with_most_throws_counts_every_type():
    script = Script().emit("copy", 1, 2, 0, 0)
    for n in 1, 2:
        script.emit("type_name", n, f"E{n}").emit("alloc", 64 * n, n, 32)
        script.emit("method_name", n, f"M{n}").emit("stack_frame", n, 0, n)
    for thrown, stack in [(64, 1)] * 3 + [(64, 2), (128, 2)] * 2:
        script.emit("exception_throw", thrown, stack)
    assert headlines(script.record())["Exceptions thrown"]["detail"] == "most in M2"


def test_a_type_follows_its_object_and_no_neighbour():
    script = Script()
    for n, obj in enumerate([0x1000, 0x1003, 0x1008, 0x1100], 1):
        script.emit("type_name", n, f"E{n}").emit("alloc", obj, n, 1)
    script.emit("copy", 0x1008, 0x9000, 0, 0).emit("copy", 0x7777, 0x1100, 0, 0)
    for obj in [0x1000] + [0x1003] * 2 + [0x9000] * 3 + [0x1008, 0x1100] * 2:
        script.emit("exception_throw", obj, 0)
    throws = query("report", script.record())["summary"]["exceptions"]
    assert {row["type"]: row["count"] for row in throws} == {"E1": 1, "E2": 2, "E3": 3, None: 4}


@pytest.mark.parametrize("until, wait_ms", [("3ms", 2), (1, 2), (2, 4), ("1s", 4)])
def test_a_wait_ends_with_the_window(until, wait_ms):
    script = Script().at(MS).emit("monitor_contended", 64, 0).at(3 * MS).emit("heap_size", 1)
    script.at(5 * MS).emit("monitor_acquired", 64).pause(90 * MS, MS)
    (lock,) = query("report", script.record(), "--until", until)["summary"]["monitors"]
    assert lock["wait_ns"] == wait_ms * MS


def test_names_cannot_steer_the_terminal():
    name = b"evil\x1b[2J\n\xff%s%n"
    script = Script("stacks=all").name_thread(name).emit("type_name", 1, name)
    script.emit("method_name", 9, name).emit("stack_frame", 1, 0, 9).emit("method_enter", 9)
    script.emit("alloc", 64, 1, 32).emit("alloc_sample", 64, 1, 32, 32, 1)
    script.emit("exception_throw", 64, 1).emit("cpu_sample", [1], [9]).emit("domain_name", 1, name)
    trace = script.at(5 * MS).emit("method_leave", 9).record()
    commands = ["report", "calls", "cpu", "cpu --tree", "mprof-report --traces --verbose"]
    for command in *commands, "mprof-report --traces --find=T:evil":
        text = gctrail(*command.split(), trace).stdout.decode()
        assert "evil" in text and "\x1b" not in text and "[2J\n" not in text, command


@needs_corpus
@pytest.mark.parametrize("name", ["v13-mono-4.8.1/calls.mlpd", "v17-mono-6.12.0/sample.mlpd"])
def test_bit_flips(name):
    original, chance = (CORPUS / "mlpd" / name).read_bytes(), random.Random(SEED)
    for _ in range(15 if SANITIZERS else 100):
        data, bit = bytearray(original), chance.randrange(8 * len(original))
        data[bit // 8] ^= 1 << bit % 8
        Path("flipped.mlpd").write_bytes(data)
        for command, refusal in (["report"], 2), (["mprof-report", "--traces"], 1):
            done = gctrail(*command, "flipped.mlpd", status=None, timeout=20)
            assert done.returncode in (0, refusal, 3), (bit, done.stderr)
            assert b"Sanitizer" not in done.stderr and b"runtime error" not in done.stderr, bit


def test_counters_are_shown_in_their_units():
    long, unsigned, double, interval = 3, 4, 5, 7
    size, time = 1, 2
    script = Script()
    for n, (name, kind, unit, event, value) in enumerate(
        [
            ("Signed", long, time, "counter_int", 263660),
            ("Unsigned", unsigned, time, "counter_uint", 263660),
            ("Interval", interval, 0, "counter_int", 26366),
            ("Size", unsigned, size, "counter_uint", 3 << 20),
            ("Count", unsigned, 0, "counter_uint", 263660),
            ("Load", double, 0, "counter_float", 8.18),
            ("Sum", double, 0, "counter_float", 0.1 + 0.2),
        ]
    ):
        script.emit("counter_name", n, name, 0, "S", kind, unit << 24, 0).emit(event, n, value)
    trace = script.record()
    text = gctrail("report", trace).stdout.decode()
    shown = {name: value for value, name in re.findall(r"^ +(\S.*?) +S +(\w+)$", text, re.M)}
    assert shown == {
        **dict.fromkeys(["Signed", "Unsigned", "Interval"], "26.4 ms"),
        **{"Size": "3.00 MiB", "Count": "263,660", "Load": "8.18", "Sum": repr(0.1 + 0.2)},
    }
    rows = query("report", trace)["summary"]["counters"]
    assert [(row["value"], row["unit"]) for row in rows] == [(26366000, "ns")] * 3 + [
        (3 << 20, "bytes"),
        (263660, None),
        (8.18, None),
        (0.1 + 0.2, None),
    ]
