"""Compares gctrail with Mono's mprof-report at reading real captures of mcs."""

import shutil
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from harness import Command, Harness, unshare
from mcs_input import compile_command, write_source
from pairing import interleave
from sgen_reading import wall_seconds
from table import Row, ratio_row, verdict

CALLS_CLASSES = 250  # gives a capture of about 400 MB
ALLOC_CLASSES = 70
BUFFER_MAGIC = b"\x01LPM"
BUFFER_HEADER_BYTES = 48
MAX_MEGABYTES = 128
MAX_GROWTH = 1.25
ROUNDS = 5
SLOW_ROUNDS = 3  # for the cases that take Mono's reader several seconds


def capture(harness: Harness, events: str, classes: int, *mono_options: str) -> Path:
    """Profiles mcs. The log profiler listens on every interface, so it gets a private network."""
    path = harness.scratch / f"{events.replace(',', '-')}-{classes}.mlpd"
    write_source(harness.scratch, max(1, harness.events(classes)))
    profile = f"--profile=log:{events},output={path}"
    harness.run([*unshare("--net"), *compile_command(*mono_options, profile)])
    return path


def ten_times(path: Path) -> Path:
    """Writes a capture that repeats the buffers ten times, each copy with later times.

    Mono would take minutes to record a capture of that length."""
    data = bytearray(path.read_bytes())
    first = at = data.index(BUFFER_MAGIC)
    bases: dict[int, int] = {}
    while at < len(data):
        size, bases[at] = struct.unpack_from("<IQ", data, at + 4)
        at += BUFFER_HEADER_BYTES + size
    span_ns = max(bases.values()) - min(bases.values()) + 10**10
    longer = path.with_suffix(".long")
    with longer.open("wb") as file:
        file.write(data[:first])
        for turn in range(10):
            for at, base in bases.items():
                struct.pack_into("<Q", data, at + 8, base + turn * span_ns)
            file.write(memoryview(data)[first:])
    return longer


def survivors_row(harness: Harness, trace: Path) -> Row:
    """Mono's reader cannot follow objects, so the peer is `allocs`, which only adds them up."""
    name = f"`survivors` against `allocs --by site`, on {trace.stat().st_size / 1e6:.0f} MB"
    gctrail = harness.build / "gctrail"
    commands: dict[str, Command] = {
        command: [gctrail, command, trace, "--by", "site"] for command in ("survivors", "allocs")
    }
    seconds = interleave(
        name,
        harness.rounds(SLOW_ROUNDS),
        {who: partial(harness.cpu_seconds, words) for who, words in commands.items()},
    )
    ours, peer = (median(seconds[who]) for who in commands)
    megabytes = harness.peak_megabytes(commands["survivors"])
    return Row(name, "", f"{ours:.2f} s of CPU against {peer:.2f} s, in {megabytes:.0f} MB")


def against_mprof_report(harness: Harness) -> Iterator[Row]:
    if not shutil.which("mprof-report"):
        yield Row("Section `mlpd`", "", "it needs Mono's mprof-report", "**skipped**")
        return
    gctrail = harness.build / "gctrail"

    def race(command: str, options: list[str], trace: Path, what: str, faster: float) -> Row:
        name = f"`{' '.join([command, *options])}` on {trace.stat().st_size / 1e6:.0f} MB of {what}"
        contenders: dict[str, Command] = {
            "ours": [gctrail, command, *options, trace],
            "Mono's": ["mprof-report", *options, trace],
        }
        seconds = interleave(
            name,
            harness.rounds(SLOW_ROUNDS if options else ROUNDS),
            {who: partial(wall_seconds, harness, words) for who, words in contenders.items()},
        )
        return ratio_row(name, seconds["ours"], seconds["Mono's"], "s", 1 / faster)

    calls = capture(harness, "alloc,calls", CALLS_CLASSES, "-O=-aot")
    commands = "mprof-report", "report"
    for command in commands:
        yield race(command, [], calls, "calls", 1)
    yield survivors_row(harness, calls)
    longer = ten_times(calls)
    for command in commands:
        once, tenfold = (harness.peak_megabytes([gctrail, command, t]) for t in (calls, longer))
        yield Row(
            f"Memory of `{command}` on that capture, and on one ten times as long",
            f"at most {MAX_MEGABYTES} MB, and {MAX_GROWTH}x that of the shorter",
            f"{once:.1f} and {tenfold:.1f} MB",
            verdict(tenfold <= min(MAX_MEGABYTES, MAX_GROWTH * once)),
        )
    longer.unlink()
    yield race("mprof-report", ["--traces"], calls, "calls", 3)
    allocations = capture(harness, "alloc", ALLOC_CLASSES)
    yield race("mprof-report", ["--find=T:System.String"], allocations, "allocations", 20)
    for path in calls, allocations:
        path.unlink()
