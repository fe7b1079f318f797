"""Measures the speed and memory of `life` and `check`.

The unit of speed is one search for an address by Mono 6.12's sgen-grep-binprot."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from earlier_build import build_commit
from example_traces import example_trace
from harness import BenchError, Command, Harness
from memory_use import FLAT
from pairing import interleave
from sgen_reading import wall_seconds
from table import Row, ratio_row, verdict

EVENTS = 40_000_000
ROUNDS = 7
LIFE_PASSES = 2
CHECK_PASSES = 8
BYTES_PER_OBJECT = 100
CANDIDATES = 20
# The last commit whose `check` knew only the rules for a collector like SGen.
COMMIT_WITH_FEWER_RULES = "46c31b7"
MOST_TIME = 1.3
MOST_MEMORY = 1.5


def answer(harness: Harness, *words: str | int | Path) -> Any:
    return json.loads(harness.run([harness.build / "gctrail", *words, "--format=json"]))


def survivor(harness: Harness, trace: Path) -> str:
    """Returns the address of an object that moved in the last collection and is alive at the end.

    That is the worst case for `life`, which reads up to each move and then on to the object's
    death."""
    last = answer(harness, "grep", trace, "--event", "collection_begin")["rows"][-1]["entry"]
    moves = answer(harness, "grep", trace, "--event", "copy", "--since", last, "--top", CANDIDATES)
    for move in moves["rows"]:
        summary = answer(harness, "life", trace, move["to"])["summary"]
        if summary["fate"] == "alive" and len(summary["addresses"]) > 1:
            return str(move["to"])
    raise BenchError("no object of the last collection is alive at the end")


def speed(harness: Harness, native: Path, raw: Path) -> Iterator[Row]:
    monos_reader = Path(os.environ.get("GCT_MONO_READER", "sgen-grep-binprot"))
    if not monos_reader.exists():
        yield Row("Speed of `life` and `check`", "", "it needs GCT_MONO_READER", "**skipped**")
        return
    gctrail = harness.build / "gctrail"
    address = survivor(harness, raw)
    contenders: dict[str, Command] = {
        "Mono's": [monos_reader, "-i", raw, address],
        "`life`": [gctrail, "life", raw, address],
        "`check`": [gctrail, "check", raw],
        "`life` on the `.gct`": [gctrail, "life", native, address],
        "`check` on the `.gct`": [gctrail, "check", native],
    }
    seconds = interleave(
        "The heap model",
        harness.rounds(ROUNDS),
        {name: partial(wall_seconds, harness, words) for name, words in contenders.items()},
    )
    one_pass = seconds.pop("Mono's")
    targets = {"`life`": LIFE_PASSES, "`check`": CHECK_PASSES}
    for name, ours in seconds.items():
        measure = f"{name}, against one address pass of `sgen-grep-binprot`"
        yield ratio_row(measure, ours, one_pass, "s", targets.get(name))


def cost_of_rules(harness: Harness, traces: dict[str, Path]) -> Iterator[Row]:
    builds = {"now": harness.build, "before": build_commit(harness, COMMIT_WITH_FEWER_RULES)}
    for title, trace in traces.items():
        commands: dict[str, Command] = {
            name: [build / "gctrail", "check", trace] for name, build in builds.items()
        }
        seconds = interleave(
            f"The rules on {title}",
            harness.rounds(ROUNDS),
            {name: partial(wall_seconds, harness, words) for name, words in commands.items()},
        )
        measure = f"`check` on {title}, against the same with only SGen's rules"
        yield ratio_row(f"Time of {measure}", seconds["now"], seconds["before"], "s", MOST_TIME)
        now, before = ([harness.peak_megabytes(words)] for words in commands.values())
        yield ratio_row(f"Memory of {measure}", now, before, "MB", MOST_MEMORY)


def memory_per_object(harness: Harness, raw: Path) -> Row:
    """Measures memory per object, after subtracting what `check` needs for a few events."""
    check: Command = [harness.build / "gctrail", "check", raw]
    objects = answer(harness, "check", raw)["summary"]["peak_objects"]
    whole, fixed = harness.peak_megabytes(check), harness.peak_megabytes([*check, "--until", 100])
    each = (whole - fixed) * 1e6 / objects
    return Row(
        "Memory of `check` per object",
        f"at most {BYTES_PER_OBJECT} B",
        f"{each:.0f} B for {objects:,} objects, beyond a fixed {fixed:.1f} MB;"
        f" {whole * 1e6 / objects:.0f} B including that",
        verdict(each <= BYTES_PER_OBJECT),
    )


def check_growth(harness: Harness, traces: tuple[Path, Path]) -> Row:
    """Compares memory per object, because a longer run also has more objects at its peak."""
    short, long = (harness.peak_megabytes([harness.build / "gctrail", "check", t]) for t in traces)
    few, many = (answer(harness, "check", trace)["summary"]["peak_objects"] for trace in traces)
    growth = (long / many) / (short / few)
    return Row(
        "Memory of `check` per object, on a trace ten times as long",
        f"flat: at most {FLAT}x",
        f"{long:.1f} MB for {many:,} against {short:.1f} MB for {few:,}: {growth:.2f}x",
        verdict(growth <= FLAT),
    )


def life_growth(harness: Harness, traces: tuple[Path, Path]) -> Row:
    short, long = (
        harness.peak_megabytes([harness.build / "gctrail", "life", trace, survivor(harness, trace)])
        for trace in traces
    )
    return Row(
        "Memory of `life`, on a trace ten times as long",
        f"flat: at most {FLAT}x",
        f"{long:.1f} against {short:.1f} MB: {long / short:.2f}x",
        verdict(long <= FLAT * short),
    )


def life_and_check(harness: Harness) -> Iterator[Row]:
    events = harness.events(EVENTS)
    native = example_trace(harness, events)
    raw = harness.scratch / "example.bin"
    harness.run([harness.build / "gctrail", "convert", native, "--to", "sgen-v2", "-o", raw])
    # Flush the file, or the kernel would write it out in the middle of a measurement.
    with raw.open("rb") as file:
        os.fsync(file)
    yield from speed(harness, native, raw)
    yield from cost_of_rules(harness, {"the SGen file": raw, "the `.gct`": native})
    yield memory_per_object(harness, raw)
    raw.unlink()
    traces = native, example_trace(harness, 10 * events)
    yield check_growth(harness, traces)
    yield life_growth(harness, traces)
