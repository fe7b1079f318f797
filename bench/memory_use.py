"""Measures the peak resident memory of the recorder, and of the commands that read a trace."""

import json
from collections.abc import Iterator
from pathlib import Path

from example_traces import example_mix, example_trace
from harness import OBJECTS, Command, Harness
from table import Row, verdict

THREAD_COUNTS = 1, 2, 8, 64, 256
# This many events wrap around a ring many times, and fill the drain thread's buffers.
EVENTS_PER_THREAD = 1_000_000
FIXED_MEGABYTES = 16

SHORT_TRACE_EVENTS = 10_000_000
FLAT = 1.1


def recorder(harness: Harness) -> Iterator[Row]:
    events = harness.events(EVENTS_PER_THREAD)
    mix = example_mix(harness, events)
    output = harness.scratch / "memory.gct"
    for threads in THREAD_COUNTS:
        recording, not_recording = (
            harness.peak_megabytes([harness.driver(peer), threads, events, mix, output], OBJECTS)
            for peer in ("gctrail", "none")
        )
        output.unlink()
        added, most = recording - not_recording, FIXED_MEGABYTES + threads
        measure = f"Recorder memory, {threads} thread{'s' if threads > 1 else ''}"
        yield Row(measure, f"at most {most} MB", f"{added:.1f} MB", verdict(added <= most))


def busy_address(harness: Harness, trace: Path) -> str:
    """Returns the nursery's first address, which matches more events the longer the trace is."""
    found = harness.run(
        [harness.build / "gctrail", "grep", trace, "--event", "heap_space", "--format", "json"]
    )
    return str(next(row["start"] for row in json.loads(found)["rows"] if row["moving"]))


def reading_megabytes(harness: Harness, command: str, trace: Path) -> float:
    address: Command = [busy_address(harness, trace)] if command == "grep" else []
    return harness.peak_megabytes([harness.build / "gctrail", command, trace, *address])


def reader(harness: Harness) -> Iterator[Row]:
    events = harness.events(SHORT_TRACE_EVENTS)
    traces = example_trace(harness, events), example_trace(harness, 10 * events)
    for command in "info", "allocs", "pauses", "grep":
        short, long = (reading_megabytes(harness, command, trace) for trace in traces)
        yield Row(
            f"Memory of `gctrail {command}`, on a trace ten times as long",
            f"flat: at most {FLAT}x",
            f"{long:.1f} against {short:.1f} MB: {long / short:.2f}x",
            verdict(long <= FLAT * short),
        )
