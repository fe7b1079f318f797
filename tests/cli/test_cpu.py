"""Compares `gctrail cpu` with a model, and checks the names of addresses as code is replaced."""

import random
from collections import Counter

import pytest

from harness import SEED, gctrail, query
from mlpd_model import Capture
from script import MS, Script


def sample(script, address, methods=()):
    return script.emit("cpu_sample", [address], list(methods))


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """Returns a script, and each sample's millisecond, thread and stack, outermost first."""
    chance, script, samples = random.Random(SEED), Script(), []
    for number in range(3):
        script.thread(number).name_thread(f"T{number}")
    for n in range(1, 5):
        script.emit("method_name", n, f"M{n}")
    script.emit("native_symbol", 0x1000, 16, "memcpy")
    for ms in range(1, 400):
        methods = chance.choices(range(1, 5), k=chance.randrange(5))
        address, name = chance.choice([(0x100F, "memcpy"), (0x1010, "[unknown code]")])
        sample(script.thread(chance.randrange(3)).at(ms * MS), address, methods)
        samples.append((ms, script.current, (*(f"M{n}" for n in reversed(methods)), name)))
    script.record(tmp_path_factory.mktemp("cpu") / "trace.gct")
    return script, samples


@pytest.mark.parametrize("by", ["method", "thread"])
@pytest.mark.parametrize("is_scoped", [False, True])
def test_flat_and_tree(case, by, is_scoped):
    script, samples = case
    options = ["--by", by]
    if is_scoped:
        options += ["--since", "50ms", "--until", "300ms", "--thread", "T0", "--thread", "T2"]
        samples = [s for s in samples if 50 <= s[0] <= 300 and s[1] != 1]
    own, total = Counter(), Counter()
    for _, thread, stack in samples:
        tid = script.tids[thread] if by == "thread" else None
        own.update([(tid, stack[-1]), (tid, stack)])
        total.update((tid, name) for name in set(stack))
        total.update((tid, stack[: depth + 1]) for depth in range(len(stack)))
    flat = query("cpu", script.path, *options)
    found = {(r.get("thread"), r["method"]): r for r in flat["rows"]}
    path = ()
    for row in query("cpu", script.path, "--tree", *options)["rows"]:
        path = (*path[: row["depth"]], row["method"])
        found[row["thread"], path] = row
    assert {k: (r["samples"], r["total_samples"], r["total_share"]) for k, r in found.items()} == {
        key: (own[key], count, count / len(samples)) for key, count in total.items()
    }
    assert {row["thread_name"]: row["samples"] for row in flat["summary"]["threads"]} == Counter(
        f"T{thread}" for _, thread, _ in samples
    )


def running(trace):
    (row,) = [row for row in query("cpu", trace)["rows"] if row["samples"]]
    return row["method"]


@pytest.mark.parametrize(
    "steps, name",
    [
        ("method sample", "Method"),
        ("sample method", "Method"),
        ("method helper sample", "[runtime helper]"),
        ("method sample helper", "Method"),
        ("method /a.so sample", "[a.so]"),
        ("method sample /a.so", "Method"),
        ("helper /a.so sample", "[a.so]"),
        ("method /a.dll.so sample", "Method"),
        ("/a.dll.so sample method", "Method"),
        ("/a.so sample unmap method", "[a.so]"),
        ("/a.so method unmap sample", "Method"),
    ],
)
def test_generated_code_has_the_name_of_its_time(steps, name):
    capture, address = Capture(13), 0x40000000
    for ms, word in enumerate(steps.split(), 1):
        capture.at(ms * MS)
        if word == "method":
            capture.name_method(0x900, "Method", address, 64)
        elif word == "helper":
            capture.code_buffer(1, address)
        elif word == "sample":
            capture.sample(capture.thread, address, [])
        else:
            capture.binary(address, "" if word == "unmap" else word)
    assert running(capture.save()) == name


@pytest.mark.parametrize(
    "steps, name",
    [
        ("/a.so symbol sample", "symbol"),
        ("/a.so symbol unmap sample", "[unknown code]"),
        ("/a.so symbol /b.so sample", "[b.so]"),
        ("/a.so sample /b.so symbol", "[a.so]"),
    ],
)
def test_a_symbol_goes_with_its_module(steps, name):
    script = Script()
    for ms, word in enumerate(steps.split(), 1):
        script.at(ms * MS)
        if word == "symbol":
            script.emit("native_symbol", 0x1100, 16, "symbol")
        elif word == "sample":
            sample(script, 0x1108)
        else:
            script.emit("native_module", 0x1000, 0x1000, 0, "" if word == "unmap" else word, "")
    assert running(script.record()) == name


def test_a_frame_that_is_named_later():
    trace = sample(Script(), 1, [0x5000]).at(MS).emit("method_name", 0x5000, "Late").record()
    assert {row["method"] for row in query("cpu", trace)["rows"]} == {"Late", "[unknown code]"}


def test_no_samples_is_not_zero():
    trace = Script().pause(MS, MS).record()
    assert query("cpu", trace)["summary"]["samples"] is None
    assert b"record --cpu" in gctrail("cpu", trace).stderr


def test_time_without_samples_is_shown_by_thread_and_is_no_loss():
    script = sample(Script().name_thread("Main"), 0x1000).emit("cpu_unsampled", 10 * MS, 0)
    script.thread(1).name_thread("Marker")
    trace = script.emit("cpu_unsampled", 200 * MS, 1).emit("cpu_unsampled", 50 * MS, 1).record()
    for command in "cpu", "report", "info":
        summary = query(command, trace)["summary"]
        assert (summary["unsampled_ns"], summary["lost"]) == (260 * MS, 0)
        assert [(r["thread_name"], r["reason"], r["cpu_ns"]) for r in summary["unsampled"]] == [
            ("Marker", "signal blocked", 250 * MS),
            ("Main", "missed", 10 * MS),
        ]
        notices = gctrail(command, trace).stderr
        assert b"1 thread (Marker) cannot be sampled for 0.25 s" in notices
        assert b"dropped" not in notices
    assert query("cpu", trace, "--thread", "Main")["summary"]["unsampled_ns"] == 10 * MS
