"""Measures what recording calls, CPU samples and the default level cost a Mono program."""

from collections.abc import Iterator
from functools import partial

import mcs_input
import mono_cost
from harness import Command, Harness, unshare
from pairing import interleave
from slicing import Contender, side_by_side
from table import Row, ratio_row

CALLS_ROUNDS = 7
MCS_CLASSES = 2000  # 92,000 lines
MCS_ROUNDS = 15

# For each recording: its options, the events that its trace must have, and the target ratio.
MCS_RECORDINGS: dict[str, tuple[list[str], list[str], float | None]] = {
    "`--level gc --cpu`": (["--level", "gc", "--cpu"], ["cpu_sample", "method_name"], 1.02),
    "the default level": ([], ["alloc_sample", "class_load", "counter_int"], 1.05),
    "the default level with `--cpu`": (["--cpu"], ["alloc_sample", "cpu_sample"], None),
}


def log_calls_seconds(harness: Harness) -> float:
    # The profiler listens on every network interface, so run it in a private network.
    seconds = harness.cpu_seconds([*unshare("--net"), *mono_cost.mono("--profile=log:calls")])
    # This raises an error if the profiler wrote nothing.
    (harness.scratch / "output.mlpd").unlink()
    return seconds


def calls(harness: Harness) -> Iterator[Row]:
    harness.run(["mcs", f"-out:{mono_cost.PROGRAM}", mono_cost.SOURCE])
    title = f"binary-trees {mono_cost.DEPTH}"
    call_events = ["method_enter", "method_leave"]
    seconds = interleave(
        f"{title}, every call",
        harness.rounds(CALLS_ROUNDS),
        {
            "none": partial(harness.cpu_seconds, mono_cost.mono()),
            "calls": partial(harness.recorded_seconds, ["--calls"], call_events, mono_cost.mono()),
            "log": partial(log_calls_seconds, harness),
        },
    )
    for other, name, most in ("log", "`log:calls`", 1 / 4), ("none", "no recording", None):
        measure = f"{title} with `--calls`, against {name}"
        yield ratio_row(measure, seconds["calls"], seconds[other], "s", most)


def compiling(harness: Harness) -> Iterator[Row]:
    mcs_input.write_source(harness.scratch, harness.events(MCS_CLASSES))

    def mcs(number: int) -> Command:
        return [*mcs_input.compile_command(), f"-out:{number}.dll"]

    contenders = {"none": Contender(mcs(0))}
    for name, (options, required_events, _) in MCS_RECORDINGS.items():
        contenders[name] = Contender(mcs(len(contenders)), options, required_events)
    seconds = side_by_side(harness, "mcs", MCS_ROUNDS, contenders)
    for name, (_, _, most) in MCS_RECORDINGS.items():
        measure = f"mcs at {name}, against no recording"
        yield ratio_row(measure, seconds[name], seconds["none"], "s", most)
