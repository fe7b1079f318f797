"""Measures the total CPU time and bytes needed to write the example collector's events."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from example_traces import example_mix, example_trace
from harness import OBJECTS, BenchError, Command, Harness
from lttng_daemon import Daemon, private_daemon
from pairing import Samples, interleave
from table import Row, ratio_row, verdict

EVENTS = 100_000_000
ROUNDS = 7
MOST_BYTES_PER_EVENT = 3.5
PEERS = {"barectf": "barectf", "lttng": "LTTng-UST", "shared-buffer": "the shared buffer"}


@dataclass
class Replay:
    """Each method replays the mix through one peer, and returns nanoseconds per event."""

    harness: Harness
    events: int
    threads: int = 1
    bytes_per_event: dict[str, float] = field(default_factory=dict)

    def command(self, peer: str, output: Path) -> Command:
        mix = example_mix(self.harness, self.events)
        return [self.harness.driver(peer), self.threads, self.events // self.threads, mix, output]

    def note_size(self, peer: str, size: int, fields: int) -> None:
        if size < 8 * fields:
            raise BenchError(f"{peer} wrote {size} bytes, too few for {fields} fields")
        self.bytes_per_event[peer] = size / self.events

    def in_memory(self, peer: str) -> float:
        numbers = self.harness.numbers(self.command(peer, self.harness.scratch / "unused"))
        return numbers["process_ns"] / self.events

    def bare_allocations(self) -> float:
        numbers = self.harness.numbers([self.harness.driver("bare"), 1, self.events])
        return numbers["process_ns"] / self.events

    def to_file(self, peer: str) -> float:
        output = self.harness.scratch / "output"
        numbers = self.harness.numbers(self.command(peer, output))
        self.note_size(peer, output.stat().st_size, numbers["fields"])
        output.unlink()
        return numbers["process_ns"] / self.events

    def gctrail(self) -> float:
        output = self.harness.scratch / "output.gct"
        numbers = self.harness.numbers(self.command("gctrail", output), OBJECTS)
        counts = self.harness.count_trace(output)
        if counts["mix_events"] != self.events:
            raise BenchError(f"the trace has {counts['mix_events']} of {self.events} events")
        self.bytes_per_event["gctrail"] = counts["block_bytes"] / self.events
        output.unlink()
        return numbers["process_ns"] / self.events

    def lttng(self, daemon: Daemon) -> float:
        output = self.harness.scratch / "lttng-output"
        with daemon.recording(output):
            before_ns = daemon.cpu_ns()
            numbers = self.harness.numbers(daemon.inside(self.command("lttng", output)))
        daemon_ns = daemon.cpu_ns() - before_ns
        size = sum(path.stat().st_size for path in output.rglob("events_*"))
        self.note_size("lttng", size, numbers["fields"])
        shutil.rmtree(output)
        return (numbers["process_ns"] + daemon_ns) / self.events


def cpu_rows(ns: Samples) -> Iterator[Row]:
    ours = ns["gctrail"]
    yield ratio_row("Total CPU, against the bare store of the same mix", ours, ns["bare"], "ns", 10)
    # The replay loop adds proportionally most to the bare store's time, so the ratio above is too
    # favourable to gctrail. The next row subtracts the loop.
    net = [total - loop for total, loop in zip(ours, ns["none"])]
    measure = "Total CPU less the replay loop, against the bare 32-byte store"
    yield ratio_row(measure, net, ns["bare 32 bytes"], "ns", 10)
    for peer, name in PEERS.items():
        yield ratio_row(f"Total CPU, against {name}", ours, ns[peer], "ns", 1)


def size_rows(replay: Replay) -> Iterator[Row]:
    counts = replay.harness.count_trace(example_trace(replay.harness, replay.events))
    sizes = {
        "the replayed events": replay.bytes_per_event["gctrail"],
        "the collector's own recording": counts["block_bytes"] / counts["mix_events"],
    }
    target = f"at most {MOST_BYTES_PER_EVENT} bytes per event"
    for name, size in sizes.items():
        met = size <= MOST_BYTES_PER_EVENT
        yield Row(f"Size of the blocks, {name}", target, f"{size:.2f} bytes", verdict(met))
    others = (f"{name} {replay.bytes_per_event[peer]:.1f}" for peer, name in PEERS.items())
    yield Row("Size of the peers' files", "", f"{', '.join(others)} bytes")


def to_a_file(harness: Harness) -> Iterator[Row]:
    replay = Replay(harness, harness.events(EVENTS))
    with private_daemon(harness) as daemon:
        ns = interleave(
            "To a file",
            harness.rounds(ROUNDS),
            {
                "none": partial(replay.in_memory, "none"),
                "bare": partial(replay.in_memory, "bare"),
                "bare 32 bytes": replay.bare_allocations,
                "gctrail": replay.gctrail,
                "barectf": partial(replay.to_file, "barectf"),
                "shared-buffer": partial(replay.to_file, "shared-buffer"),
                "lttng": partial(replay.lttng, daemon),
            },
        )
    yield from cpu_rows(ns)
    yield from size_rows(replay)

    # A single thread never contends for the shared buffer, so measure two threads as well.
    pair = Replay(harness, replay.events, threads=2)
    ns = interleave(
        "To a file, 2 threads",
        harness.rounds(ROUNDS),
        {"gctrail": pair.gctrail, "shared-buffer": partial(pair.to_file, "shared-buffer")},
    )
    measure = "Total CPU with 2 threads, against the shared buffer"
    yield ratio_row(measure, ns["gctrail"], ns["shared-buffer"], "ns", 1)
