"""Tests that `check` finds nothing in correct collectors of any design, and survives nonsense."""

import random

import pytest

from harness import SEED
from heap_answers import ask, assert_part_is_silent, assert_silent, findings, scaled
from script import KINDS, Script
from toy_collector import DESIGNS, PROMISED, Toy


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("design", DESIGNS)
def test_silence_from_and_to_any_entry(design, order):
    toy, rng = Toy(design, SEED), random.Random(SEED)
    trace = toy.record(order)
    summary = assert_silent(trace)["summary"]
    assert summary["events"] == len(toy.events) and summary["rules_applied"] >= 10
    for _ in range(scaled(8)):
        first, last = sorted(rng.sample(range(len(toy.events)), 2))
        assert_part_is_silent(trace, "--since", first, "--until", last)


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("design", DESIGNS)
def test_a_wrong_store_is_found_in_every_design(design, order):
    toy = Toy(design, SEED, steps=400)
    store = [event for event in toy.events if event.kind == "wbarrier"][-20]
    store.values = (store.values[0], store.values[1] + 4, store.values[2])
    first = findings(toy.record(order))[0]
    assert (first["rule"], first["entry"]) == ("no-dangling", store.entry)


@pytest.mark.parametrize("design", ["generational", "copying", "mark-sweep", "concurrent"])
@pytest.mark.parametrize("unlogged", ["finish_gray", "world_restarting", "world", "heap_space"])
def test_silence_without_an_optional_event(design, unlogged):
    toy = Toy(design, SEED, steps=800)
    toy.events = [event for event in toy.events if not event.kind.startswith(unlogged)]
    assert assert_silent(toy.record("exact"))["summary"]["rules_applied"] >= 6


def test_a_trace_that_begins_inside_a_compaction():
    toy = Toy("sliding", SEED, steps=400)
    trace = toy.record("exact")
    moves = [event.entry for event in toy.events if event.kind in ("copy", "dislink_update")]
    for first in random.Random(SEED).sample(moves, scaled(20)):
        assert_silent(trace, "--since", first)


@pytest.mark.parametrize("as_sgen", [False, True])
def test_nonsense(as_sgen):
    rng = random.Random(SEED)
    numbers = [
        0,
        1,
        2,
        8,
        16,
        24,
        0x4000,
        0x4008,
        0x4010,
        9000,
        2**32,
        2**63,
        2**64 - 8,
        2**64 - 1,
    ]
    kinds = [kind for kind, (number, _) in KINDS.items() if 36 <= number <= 70 or number <= 21]
    kinds += ["alloc", "copy", "empty"] * 5 + ["heap_space", "heap_space_removed"]
    for _ in range(scaled(12)):
        script = Script(rng.choice(["order=exact", "order=epoch"]))
        for kind in PROMISED + ["block_alloc", "block_free", "block_set_state"]:
            script.emit("promise", kind)
        pool = rng.choice([numbers, [n for n in numbers if n % 8 == 0 or n < 2]])
        for kind in rng.choices(kinds, k=400):
            script.emit(
                kind, *("x" if t == "text" else rng.choice(pool) for t, _ in KINDS[kind][1])
            )
        trace = script.record(as_sgen=as_sgen)
        for words in ["check", trace, "--all"], ["life", trace, f"{rng.choice(numbers):x}"]:
            assert ask(*words, status=None)["summary"]["damaged"] is False
