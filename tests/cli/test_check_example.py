"""Tests `check` on recordings of the example collector, with and without injected faults."""

import os
import random
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import BUILD, EXAMPLE, ROOT, SEED, gctrail, query
from heap_answers import addresses, assert_part_is_silent, assert_silent, findings, life, scaled

FAULTY = BUILD / "faulty-collector"
RULES = {
    "lost-slot": "remembered-scanned",
    "skip-pin": "staged-pinned",
    "move-pinned": "pinned-stays",
    "double-copy": "moved-once",
    "no-update": "no-dangling",
    "skip-scan": "gray-scanned",
    "skip-mark": "reached-survives",
    "free-marked": "live-not-freed",
    "skip-sweep": "swept-in-time",
    "overlap-old": "no-overlap",
    "overlap-young": "no-overlap",
    "stale-weak-link": "weak-follows",
    "wild-slot": "no-dangling",
}


def record(*options, program=EXAMPLE, threads=3, steps=6000, seed=SEED, status=0, **run_options):
    words = "--threads", threads, "--steps", steps, "--seed", seed
    return gctrail(
        "record",
        "--level",
        "objects",
        *options,
        "--",
        program,
        *words,
        status=status,
        **run_options,
    )


def inject(fault):
    """Records the faulty collector. Returns its exit status and the affected object's address.

    It runs one thread, so the seed alone determines the run."""
    # Stop ASan from handling the crash, so that the process dies of the signal.
    env = {**os.environ, "FAULT": f"{fault}:{SEED}", "ASAN_OPTIONS": "handle_segv=0"}
    done = record(program=FAULTY, threads=1, steps=30000, status=None, env=env)
    return done.returncode, re.search(r"strikes (\w+)", done.stderr.decode())[1]


def test_every_fault_is_tested():
    source = (ROOT / "examples" / "faulty" / "faults.cmake").read_text()
    assert re.findall(r"^inject\((\S+)", source, re.M) == list(RULES)


@pytest.mark.parametrize("fault", RULES)
def test_an_injected_fault_is_named(fault):
    _, victim = inject(fault)
    first = findings("trace.gct")[0]
    assert (first["rule"], first["address"]) == (RULES[fault], victim)
    if fault != "wild-slot":
        assert int(victim, 16) in addresses(
            life("trace.gct", int(victim, 16), min(first["evidence"]))
        )


def test_a_crash_inside_a_collection():
    status, victim = inject("wild-slot")
    assert status == -signal.SIGSEGV
    [finding] = findings("trace.gct")
    assert finding["address"] == victim and finding["collection"].startswith("major")
    assert finding["entry"] == query("info", "trace.gct")["summary"]["events"] - 1


def test_healthy_seeds():
    def run(seed):
        trace = f"{seed}.gct"
        order = "exact" if seed % 4 == 0 else "epoch"
        record("-o", trace, "--order", order, threads=2 + seed % 3, steps=900, seed=seed)
        summary = assert_silent(trace)["summary"]
        os.remove(trace)
        return summary["collections"]

    with ThreadPoolExecutor(2) as pool:
        assert min(pool.map(run, range(200 * SEED, 200 * SEED + scaled(200)))) > 0


@pytest.mark.parametrize("order", ["exact", "epoch"])
def test_a_long_run_whole_in_part_and_as_sgen(order):
    record("--order", order, threads=4)
    summary = assert_silent("trace.gct")["summary"]
    assert summary["rules_applied"] == 15
    gctrail("convert", "trace.gct", "--to", "sgen-v2", "-o", "trace.bin")
    assert_silent("trace.bin")
    rng, span = random.Random(SEED), query("info", "trace.gct")["summary"]["duration_ns"]
    for _ in range(scaled(3)):
        first, last = sorted(rng.sample(range(summary["events"]), 2))
        for trace in "trace.gct", "trace.bin":
            assert_part_is_silent(trace, "--since", first, "--until", last)
        first, last = sorted(rng.sample(range(span), 2))
        assert_part_is_silent("trace.gct", "--since", f"{first}ns", "--until", f"{last}ns")


def test_a_size_limit():
    record("--limit", "512K")
    answer = assert_silent("trace.gct")
    assert "size limit" in answer["notices"] and "older than the first entry" in answer["notices"]
    assert answer["summary"]["collections"] > 0


def test_dropped_events():
    """On one processor the threads soon outrun the recorder."""
    one = {min(os.sched_getaffinity(0))}
    record("--on-full", "drop", threads=8, preexec_fn=lambda: os.sched_setaffinity(0, one))
    answer = assert_silent("trace.gct")
    assert (answer["summary"]["lost"] > 0) == ("events are missing" in answer["notices"])


def test_damage():
    """Damage loses a block's per-object events, but not the phase events between them."""
    record(steps=3000)
    data, rng = Path("trace.gct").read_bytes(), random.Random(SEED)
    damaged = 0
    for _ in range(scaled(12)):
        at = rng.randrange(len(data) // 10, len(data))
        Path("t.gct").write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        damaged += assert_silent("t.gct", status=None)["summary"]["damaged"]
    assert damaged
    Path("t.gct").write_bytes(data[: len(data) // 2])
    assert_silent("t.gct", status=3)
