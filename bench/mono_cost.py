"""What recording costs a real Mono program that does little but allocate."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import BenchError, Command, Harness, unshare
from pairing import interleave
from table import Row, ratio_row

SOURCE = Path(__file__).resolve().parent.parent / "examples" / "binary-trees.cs"
PROGRAM = "binary-trees.exe"
DEPTH = 16
OBJECTS_ROUNDS = 11
# Many, because the target for `gc` is smaller than the difference between two identical runs.
OVERHEAD_ROUNDS = 101

# A trace without these would make its level look cheap.
TELLTALE_EVENTS = {"gc": "collection_end", "sampled": "alloc_sample", "objects": "alloc"}


def mono(*options: str) -> Command:
    return ["mono", *options, PROGRAM, DEPTH]


def recorded_seconds(harness: Harness, level: str) -> float:
    trace = harness.scratch / "mono.gct"
    record: Command = [harness.build / "gctrail", "record", "-o", trace, "--level", level, "--"]
    seconds = harness.cpu_seconds([*record, *mono()])
    if TELLTALE_EVENTS[level] not in harness.count_trace(trace):
        raise BenchError(f"the trace at level {level} has no {TELLTALE_EVENTS[level]} event")
    trace.unlink()
    return seconds


def log_profiler_seconds(harness: Harness) -> float:
    output = harness.scratch / "output.mlpd"
    # The profiler listens on every network interface, so it gets none.
    seconds = harness.cpu_seconds([*unshare("--net"), *mono("--profile=log:alloc,maxframes=0")])
    if not output.exists():
        raise BenchError("Mono's log profiler wrote nothing; is libmono-profiler installed?")
    output.unlink()
    return seconds


def binary_trees(harness: Harness) -> Iterator[Row]:
    harness.run(["mcs", f"-out:{PROGRAM}", SOURCE])
    title = f"binary-trees {DEPTH}"
    unrecorded = partial(harness.cpu_seconds, mono())

    seconds = interleave(
        f"{title}, every object",
        harness.rounds(OBJECTS_ROUNDS),
        {
            "none": unrecorded,
            "objects": partial(recorded_seconds, harness, "objects"),
            "log": partial(log_profiler_seconds, harness),
        },
    )
    for other, name, most in ("log", "the log profiler", 1 / 3), ("none", "no recording", None):
        measure = f"{title} at `objects`, against {name}"
        yield ratio_row(measure, seconds["objects"], seconds[other], "s", most)

    seconds = interleave(
        f"{title}, lower levels",
        harness.rounds(OVERHEAD_ROUNDS),
        {
            "none": unrecorded,
            "sampled": partial(recorded_seconds, harness, "sampled"),
            "gc": partial(recorded_seconds, harness, "gc"),
        },
    )
    for level, most in ("sampled", 1.4), ("gc", 1.02):
        measure = f"{title} at `{level}`, against no recording"
        yield ratio_row(measure, seconds[level], seconds["none"], "s", most)
