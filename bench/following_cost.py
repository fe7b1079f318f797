"""Measures what following samples adds to the default level, in CPU time and in memory.

The peer is the same gctrail with adapters that do not follow; see following/*_peer.c."""

import csv
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import boehm_cost
import mcs_input
from harness import ADAPTERS, BenchError, Command, Harness
from mono_features import MCS_CLASSES
from pairing import interleave
from slicing import Contender, side_by_side
from table import Row, ratio_row, verdict

SOURCES = Path(__file__).resolve().parent / "following"

# Identical runs differ by 1 or 2%, so it takes this many to bring the interval within 1%.
CPU_ROUNDS = {"mcs": 41, "Guile": 61}
MOST_CPU = 1.01

MEMORY_ROUNDS = 3
LIVE_MEBIBYTES = 2048  # twice what fills the recorder's table
MOST_MEGABYTES = 8


@dataclass(frozen=True)
class Installation:
    gctrail: Path
    required_events: Sequence[str]
    forbidden_events: Sequence[str]


def install(harness: Harness) -> dict[str, Installation]:
    with_following = harness.install(harness.build, "following-1")
    without = harness.install(harness.build, "following-0")
    for adapter in (harness.build / "bench" / "not-following").glob("*.so"):
        shutil.copy(adapter, without.parent / ADAPTERS)
    events = ["followed_sample", "sample_check"]
    return {
        "following": Installation(with_following, ["alloc_sample", *events], []),
        "peer": Installation(without, ["alloc_sample"], events),
    }


def cpu_row(
    harness: Harness, copies: Mapping[str, Installation], title: str, programs: Sequence[Command]
) -> Row:
    contenders = {
        name: Contender(program, [], copy.required_events, copy.forbidden_events, copy.gctrail)
        for (name, copy), program in zip(copies.items(), programs, strict=True)
    }
    seconds = side_by_side(harness, f"Following on {title}", CPU_ROUNDS[title], contenders)
    measure = f"{title} at the default level, against the same without following samples"
    return ratio_row(measure, seconds["following"], seconds["peer"], "s", MOST_CPU)


def has_dropped_samples(harness: Harness, trace: Path) -> bool:
    """The recorder drops samples only when its table is full."""
    grep: Command = [harness.build / "gctrail", "grep", trace, "--event", "followed_sample"]
    rows = csv.DictReader(harness.run([*grep, "--format", "csv"]).splitlines())
    return any(row["weight"] == "0" for row in rows)


def host_megabytes(harness: Harness, copy: Installation, program: Command) -> float:
    """Returns the peak resident size of the recorded program, without that of `record`."""
    trace, report = harness.scratch / "live.gct", harness.scratch / "peak"
    timed: Command = ["time", "--format=%M", "--output", report, *program]
    harness.run([copy.gctrail, "record", "-o", trace, "--", *timed])
    if not (harness.quick or copy.forbidden_events or has_dropped_samples(harness, trace)):
        raise BenchError("the live heap did not fill the recorder's table")
    harness.check_and_remove_trace(trace, copy.required_events, copy.forbidden_events)
    return int(report.read_text()) * 1024 / 1e6


def memory_row(
    harness: Harness, copies: Mapping[str, Installation], runtime: str, program: Command
) -> Row:
    mebibytes = harness.events(LIVE_MEBIBYTES)
    peaks = interleave(
        f"Memory of following on {runtime}",
        harness.rounds(MEMORY_ROUNDS),
        {
            name: partial(host_megabytes, harness, copy, [*program, mebibytes])
            for name, copy in copies.items()
        },
    )
    added = median(peaks["following"]) - median(peaks["peer"])
    return Row(
        f"Memory that following adds to a live heap of {mebibytes} MiB on {runtime}",
        f"at most {MOST_MEGABYTES} MB",
        f"{added:.1f} MB",
        verdict(added <= MOST_MEGABYTES),
    )


def cpu_and_memory(harness: Harness) -> Iterator[Row]:
    copies = install(harness)
    mcs_input.write_source(harness.scratch, harness.events(MCS_CLASSES))
    compilers = [[*mcs_input.compile_command(), f"-out:{i}.dll"] for i in range(len(copies))]
    yield cpu_row(harness, copies, "mcs", compilers)
    yield cpu_row(harness, copies, "Guile", [boehm_cost.guile(harness)] * len(copies))

    harness.run(["mcs", "-out:live-heap.exe", SOURCES / "live-heap.cs"])
    yield memory_row(harness, copies, "Mono", ["mono", "live-heap.exe"])
    yield memory_row(harness, copies, "libgc", [harness.driver("live-heap")])
