"""Tests `record --calls` on Mono: filters, the depth limit, and that enters and leaves pair up."""

import os
import subprocess
from collections import Counter, defaultdict

import pytest


from mono import MODULE, needs_mono, record
from recorded import Names, events

pytestmark = needs_mono

OWN = {f"P:{name}" for name in "Chain Even Fib Leaf Main Mid Nap Odd Through Thrower".split()}
SLEEP = "System.Threading.Thread:Sleep"


def finished_calls():
    """Returns each call as (method, depth from 1, nanoseconds). Fails unless every leave or unwind
    ends the innermost open call."""
    names = Names()
    stacks = defaultdict(list)
    calls = []
    for event in events("method_enter", "method_leave", "method_unwind"):
        stack = stacks[event["tid"]]
        if event["event"] == "method_enter":
            stack.append(event)
            continue
        enter = stack.pop()
        assert enter["method"] == event["method"]
        name = names.method(event["method"], event)
        calls.append((name, len(stack) + 1, event["time_ns"] - enter["time_ns"]))
    # A thread's outermost wrapper may still be running when the process exits.
    assert all(len(stack) <= 1 for stack in stacks.values())
    return calls


def called():
    return Counter(name for name, _, _ in finished_calls() if not name.startswith("(wrapper"))


@pytest.mark.parametrize(
    "text, expected",
    [
        ("program", OWN),
        ("mlpd-calls,-M:P:Fib,-M:P:Chain", OWN - {"P:Fib", "P:Chain"}),
        ("M:P:Even(int),M:System.Threading.Thread:Sleep", {"P:Even", SLEEP}),
        ("T:P,-all,M::Odd", {"P:Odd"}),
    ],
)
def test_a_filter_chooses_methods(exe, text, expected):
    assert record(f"--level gc --calls={text}", exe("mlpd-calls")).stderr == b""
    assert set(called()) == expected


@pytest.mark.parametrize(
    "text, has, lacks",
    [
        ("N:System.Threading", SLEEP, "P:Nap"),
        ("T:System.Threading.Thread", SLEEP, "System.Exception:.ctor"),
        ("-mscorlib", "P:Nap", SLEEP),
        ("wrapper", "(wrapper managed-to-native) System.Threading.Thread:SleepInternal", SLEEP),
    ],
)
def test_a_filter_chooses_groups(exe, text, has, lacks):
    record(f"--level gc --calls={text}", exe("mlpd-calls"))
    names = {name for name, _, _ in finished_calls()}
    assert has in names and lacks not in names


def test_the_depth_limit_keeps_pairs_and_times(exe):
    record("--calls=T:P,-M:*:runtime_invoke* --call-depth 3", exe("mlpd-calls"))
    calls = finished_calls()
    assert max(depth for _, depth, _ in calls) == 3
    assert Counter(name[2:] for name, _, _ in calls) == dict(
        Main=1, Fib=3, Even=1, Odd=1, Mid=100, Leaf=1000, Through=7, Thrower=7, Nap=1, Chain=2
    )
    (nap,) = [ns for name, _, ns in calls if name == "P:Nap"]
    (main,) = [ns for name, _, ns in calls if name == "P:Main"]
    assert 0.2e9 <= nap <= main - 0.15e9


@pytest.mark.parametrize(
    "options",
    ["--calls=-mscorlib,N:System.Threading,T:System.Number --cpu=1000", "--calls --call-depth 12"],
)
def test_calls_pair_through_turmoil(exe, options):
    assert record(options, exe("turmoil"), 0).stdout == b"done\n"
    calls = finished_calls()
    assert Counter(name for name, _, _ in calls)["Turmoil:InDomain"] == 1
    if "depth" not in options:
        # A tail call ends its caller first.
        tail = [(name[-6:], depth) for name, depth, _ in calls if "TailCalle" in name]
        assert sorted(tail) == sorted(
            (name, depth) for n, depth in tail if n == "Caller" for name in ("Caller", "Called")
        )
        assert len(tail) == 6


def test_with_precompiled_code_calls_still_pair(exe):
    variables = {
        "LD_LIBRARY_PATH": str(MODULE.parent),
        "GCTRAIL": r"calls=program\,T:System.Number\,T:System.Int32",
    }
    done = subprocess.run(
        ["mono", "--profile=gctrail", exe("turmoil"), "0"],
        env={**os.environ, **variables},
        capture_output=True,
        check=True,
    )
    assert b"without mono -O=-aot" in done.stderr
    assert called()["Turmoil:Throw"] == 3 * 2 * 6


@pytest.mark.parametrize(
    "text, said",
    [("Fib", b"the filter matched no method"), ("P:Fib", b'not recording calls: "P:Fib" is none')],
)
def test_a_useless_filter_is_explained(exe, text, said):
    assert said in record(f"--calls={text}", exe("mlpd-exceptions")).stderr
    assert not events("method_enter") and len(events("exception_throw")) == 47
