"""Compares `gctrail calls` with a model that walks the open calls at every step of the clock."""

import random
from collections import Counter

import pytest

from harness import SEED, gctrail, query
from script import MS, Script

METHODS = {0x900 + 8 * n: f"App:M{n} ()" for n in range(6)}
A, B, C = list(METHODS)[:3]


def named(settings=""):
    script = Script(settings)
    for method, name in METHODS.items():
        script.emit("method_name", method, name)
    return script


def figures(result, keys=("calls", "self_ns", "total_ns")):
    return {row["method"]: tuple(row[key] for key in keys) for row in result["rows"]}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """Returns a script, and for each millisecond its entry, its event and the stacks after it."""
    chance, script, steps = random.Random(SEED), named(), []
    stacks = [(), (), ()]
    for number in range(3):
        script.thread(number).name_thread(f"T{number}")
    for ms in range(1, 600):
        by = chance.randrange(3)
        script.thread(by).at(ms * MS)
        if chance.random() < 0.2:
            script.emit("heap_size", 1)
        elif stacks[by] and chance.random() < 0.45:
            script.emit(chance.choice(["method_leave", "method_unwind"]), stacks[by][-1])
            stacks[by] = stacks[by][:-1]
        else:
            stacks[by] += (chance.choice(list(METHODS)),)
            script.emit("method_enter", stacks[by][-1])
        steps.append((ms, len(script.events) - 1, script.events[-1], list(stacks)))
    script.record(tmp_path_factory.mktemp("calls") / "trace.gct")
    return script, steps


def model(steps, threads):
    """Returns the expected figures by method, and by pair of caller and callee."""
    counts = Counter()
    for ms, _, event, stacks in steps:
        if event["by"] in threads and event["event"] == "method_enter":
            counts[event["method"], "calls"] += 1
            counts[stacks[event["by"]][-2:], "calls"] += 1
        if event["by"] in threads and event["event"] == "method_unwind":
            counts[event["method"], "unwinds"] += 1
        for stack in (stacks[by] for by in threads if stacks[by] and ms < steps[-1][0]):
            counts[stack[-1], "self_ns"] += MS
            for method in set(stack):
                counts[method, "total_ns"] += MS
                counts[stack[: stack.index(method) + 1][-2:], "total_ns"] += MS
    return counts


@pytest.mark.parametrize("seed", range(12))
def test_windows_and_threads(case, seed):
    script, steps = case
    chance, threads, options = random.Random(SEED * 100 + seed), range(3), []
    if seed > 0:
        steps = steps[chance.randrange(250) : chance.randrange(300, 599)]
        for option, step in ("--since", steps[0]), ("--until", steps[-1]):
            options += [option, chance.choice([f"{step[0]}ms", step[1]])]
    if seed % 3 == 2:
        threads, options = [1], [*options, "--thread", "T1"]
    counts, keys = model(steps, threads), ("calls", "unwinds", "self_ns", "total_ns")
    expected = {name: tuple(counts[m, key] for key in keys) for m, name in METHODS.items()}
    result = query("calls", script.path, *options)
    assert figures(result, keys) == expected
    assert result["summary"]["total_ns"] == sum(row[2] for row in expected.values())
    report = query("report", script.path, *options)["summary"]
    assert figures({"rows": report["calls"]}, keys) == expected
    summary = query("calls", script.path, "M0", *options)["summary"]
    for table, order in ("callers", 1), ("callees", -1):
        edges = {
            name: (counts[(m, A)[::order], "calls"], counts[(m, A)[::order], "total_ns"])
            for m, name in METHODS.items()
        }
        assert figures({"rows": summary[table]}, ("calls", "total_ns")) == {
            name: edge for name, edge in edges.items() if any(edge)
        }


@pytest.mark.parametrize("word, key", [("self", "self_ns"), ("calls", "calls")])
def test_order(case, word, key):
    values = [row[key] for row in query("calls", case[0].path, "--sort", word)["rows"]]
    assert values == sorted(values, reverse=True)


def test_unpaired_calls_are_reported():
    script = named().at(MS).emit("method_leave", C).emit("method_enter", A)
    script.at(2 * MS).emit("method_enter", B).lose_event().at(5 * MS).emit("method_leave", A)
    trace = script.record()
    assert figures(query("calls", trace)) == {
        METHODS[A]: (1, MS, 4 * MS),
        METHODS[B]: (1, 3 * MS, 3 * MS),
    }
    notices = gctrail("calls", trace).stderr
    assert b"2 enters and leaves do not pair up" in notices and b"1 event was dropped" in notices


def test_a_threads_open_calls_end_with_the_thread():
    script = named().at(MS).emit("method_enter", A).at(3 * MS).emit("thread_unregister", 1)
    result = query("calls", script.at(9 * MS).emit("heap_size", 1).record())
    assert figures(result) == {METHODS[A]: (1, 2 * MS, 2 * MS)}
    assert result["summary"]["unfinished"] == 1


def test_very_deep_recursion():
    script, depth = named().at(MS), 20000
    for _ in range(depth):
        script.emit("method_enter", A)
    trace = script.at(3 * MS).emit("method_leave", A).record()
    assert figures(query("calls", trace, "M0")) == {METHODS[A]: (depth, 2 * MS, 2 * MS)}
    assert figures(query("calls", trace, "--since", "2ms")) == {METHODS[A]: (0, MS, MS)}
    text = gctrail("mprof-report", "--traces", trace).stdout
    assert b"\t%d calls from:\n" % (depth - 6) + b"\t\tApp:M0 ()\n" * 6 + b"\t1 " in text


def test_a_reused_method_address():
    script = Script()
    for name in "Old", "New", "New":
        script.emit("method_name", A, name).emit("method_enter", A).emit("method_leave", A)
    assert figures(query("calls", script.record()), ["calls"]) == {"Old": (1,), "New": (2,)}


def test_nothing_recorded_and_nothing_found(case):
    trace = named().record()
    assert query("calls", trace)["summary"]["calls"] is None
    assert b"record --calls" in gctrail("calls", trace).stderr
    assert b"no method" in gctrail("calls", case[0].path, "Missing", status=1).stderr
