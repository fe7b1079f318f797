"""Measures what recording costs real Mono programs that do little but allocate."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import BenchError, Command, Harness, unshare
from pairing import interleave
from slicing import Contender, at_level, side_by_side
from table import Row, ratio_row

SOURCE = Path(__file__).resolve().parent.parent / "examples" / "binary-trees.cs"
PROGRAM = "binary-trees.exe"
DEPTH = 16
OBJECTS_ROUNDS = 11
OVERHEAD_ROUNDS = 41
FREQUENT_SOURCE = Path(__file__).resolve().parent / "frequent_pauses.cs"


def mono(*options: str) -> Command:
    return ["mono", *options, PROGRAM, DEPTH]


def log_profiler_seconds(harness: Harness) -> float:
    output = harness.scratch / "output.mlpd"
    # The profiler listens on every network interface, so run it in a private network.
    seconds = harness.cpu_seconds([*unshare("--net"), *mono("--profile=log:alloc,maxframes=0")])
    if not output.exists():
        raise BenchError("Mono's log profiler wrote nothing; is libmono-profiler installed?")
    output.unlink()
    return seconds


def binary_trees(harness: Harness) -> Iterator[Row]:
    harness.run(["mcs", f"-out:{PROGRAM}", SOURCE])
    title = f"binary-trees {DEPTH}"

    seconds = interleave(
        f"{title}, every object",
        harness.rounds(OBJECTS_ROUNDS),
        {
            "none": partial(harness.cpu_seconds, mono()),
            "objects": partial(harness.recorded_seconds, ["--level", "objects"], ["alloc"], mono()),
            "log": partial(log_profiler_seconds, harness),
        },
    )
    for other, name, most in ("log", "the log profiler", 1 / 3), ("none", "no recording", None):
        measure = f"{title} at `objects`, against {name}"
        yield ratio_row(measure, seconds["objects"], seconds[other], "s", most)

    targets = {"sampled": 1.4, "gc": 1.02}
    contenders = {"none": Contender(mono()), **{key: at_level(key, mono()) for key in targets}}
    seconds = side_by_side(harness, f"{title}, lower levels", OVERHEAD_ROUNDS, contenders)
    for level, most in targets.items():
        measure = f"{title} at `{level}`, against no recording"
        yield ratio_row(measure, seconds[level], seconds["none"], "s", most)


def frequent_pauses(harness: Harness) -> Iterator[Row]:
    """Each pause is given its cause, site and line, so this is the worst case for `gc`."""
    harness.run(["mcs", "-debug", "-out:frequent.exe", FREQUENT_SOURCE])
    program = ["mono", "frequent.exe"]
    title = "4,000 pauses under 300 frames"
    contenders = {
        "none": Contender(program),
        "gc": Contender(program, ["--level", "gc"], ["pause_cause", "source_line"]),
    }
    seconds = side_by_side(harness, title, OVERHEAD_ROUNDS, contenders)
    measure = f"{title} at `gc`, against no recording"
    yield ratio_row(measure, seconds["gc"], seconds["none"], "s", 1.02)
