"""Reading real captures of mcs, against Mono's mprof-report."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Command, Harness, unshare
from mcs_input import compile_command, write_source
from pairing import interleave
from sgen_reading import wall_seconds
from table import Row, ratio_row, verdict

CALLS_CLASSES = 70  # for about 400 MB
HEAP_CLASSES = 200
MAX_MEGABYTES = 128
MAX_GROWTH = 1.25
ROUNDS = 5
SLOW_ROUNDS = 3  # where Mono's reader takes several seconds


def capture(harness: Harness, events: str, classes: int, *mono_options: str) -> Path:
    """The log profiler opens a port on every interface, so it gets a network of its own."""
    path = harness.scratch / f"{events.replace(',', '-')}-{classes}.mlpd"
    write_source(harness.scratch, max(1, harness.events(classes)))
    profile = f"--profile=log:{events},output={path}"
    harness.run([*unshare("--net"), *compile_command(*mono_options, profile)])
    return path


def first_tenth(path: Path) -> Path:
    """Whole buffers, so that it reads as the capture of a killed process."""
    tenth = path.with_suffix(".tenth")
    with path.open("rb") as file:
        data = file.read(path.stat().st_size // 10)
    magic = (0x4D504C01).to_bytes(4, "little")
    end = data.index(magic)
    while end + 8 <= len(data):
        following = end + 48 + int.from_bytes(data[end + 4 : end + 8], "little")
        if following > len(data):
            break
        end = following
    tenth.write_bytes(data[:end])
    return tenth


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
    tenth = first_tenth(calls)
    for command in "mprof-report", "report":
        yield race(command, [], calls, "calls", 1)
        short, whole = (harness.peak_megabytes([gctrail, command, t]) for t in (tenth, calls))
        target = f"at most {MAX_MEGABYTES} MB"
        yield Row("Its memory", target, f"{whole:.1f} MB", verdict(whole <= MAX_MEGABYTES))
        yield Row(
            "Its memory, against that for the first tenth",
            f"at most {MAX_GROWTH}x",
            f"{whole:.1f} against {short:.1f} MB",
            verdict(whole <= MAX_GROWTH * short),
        )
    yield race("mprof-report", ["--traces"], calls, "calls", 3)
    births = capture(harness, "alloc", CALLS_CLASSES)
    yield race("mprof-report", ["--find=T:System.String"], births, "allocations", 20)
    shots = capture(harness, "heapshot", HEAP_CLASSES)
    yield race("mprof-report", ["--traces"], shots, "heap shots", 10)
    for path in calls, tenth, births, shots:
        path.unlink()
