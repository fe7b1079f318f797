"""Measures the commands that read many traces as one: how their time grows, how many cores they
keep busy, how much memory they need, and how they compare with a loop in the shell."""

import json
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from harness import BenchError, Command, Harness
from pairing import interleave
from table import Row, ratio_row, verdict

COMMANDS = "info", "pauses", "allocs", "cpu", "survivors"
COUNTS = 250, 500, 1000
ROUNDS = 7
# Every fiftieth process runs ten times as long as the others.
STEPS, LONG_STEPS, LONG_EVERY = 2000, 20_000, 50
LINEAR = 1.15
LEAST_CORES = 1.6
LOOP = 'for trace in "$2"/*; do "$0" "$1" "$trace" || exit; done'


def record_folders(harness: Harness) -> list[Path]:
    """Returns a folder for each count. Each has the traces of the one before it, and more."""
    folders = [harness.scratch / f"many-{count}" for count in COUNTS]
    for folder in folders:
        folder.mkdir()
    for number in range(harness.events(COUNTS[-1])):
        trace = folders[-1] / f"{number}.gct"
        steps = STEPS if number % LONG_EVERY else LONG_STEPS
        harness.run(
            [harness.build / "example-collector", "--threads", 2, "--steps", steps],
            {"GCTRAIL": f"level=objects,cpu=1000,output={trace}"},
        )
        for folder, count in zip(folders[:-1], COUNTS):
            if number < harness.events(count):
                os.link(trace, folder / trace.name)
    return folders


def check_all_are_read(harness: Harness, command: Command, folder: Path) -> None:
    summary = json.loads(harness.run([*command, "--top", 1, "--format", "json"]))["summary"]
    if summary["traces"] != len(list(folder.iterdir())):
        raise BenchError(f"only {summary['traces']} traces of {folder} were read")


def seconds(harness: Harness, command: Command) -> float:
    start = time.perf_counter()
    harness.run(command, into=Path(os.devnull))
    return time.perf_counter() - start


def cores(harness: Harness, command: Command) -> float:
    start = time.perf_counter()
    return harness.cpu_seconds(command) / (time.perf_counter() - start)


def time_rows(harness: Harness, name: str, folders: list[Path]) -> Iterator[Row]:
    program = harness.build / "gctrail"
    check_all_are_read(harness, [program, name, folders[-1]], folders[-1])
    contenders = {path.name: partial(seconds, harness, [program, name, path]) for path in folders}
    contenders["loop"] = partial(seconds, harness, ["sh", "-c", LOOP, program, name, folders[-1]])
    contenders["cores"] = partial(cores, harness, [program, name, folders[-1]])
    samples = interleave(f"{name} on many traces", harness.rounds(ROUNDS), contenders)
    most = samples[folders[-1].name]
    for folder, count in zip(folders[:-1], COUNTS):
        measure = f"`gctrail {name}` on {COUNTS[-1]} traces, against {count}"
        yield ratio_row(measure, most, samples[folder.name], "s", LINEAR * COUNTS[-1] / count)
    measure = f"`gctrail {name}` on {COUNTS[-1]} traces, against a shell loop"
    yield ratio_row(measure, most, samples["loop"], "s", None)
    busy = median(samples["cores"])
    measure = f"Cores that `gctrail {name}` keeps busy"
    yield Row(measure, f"at least {LEAST_CORES}", f"{busy:.2f}", verdict(busy >= LEAST_CORES))


def memory_row(harness: Harness, name: str, folders: list[Path]) -> Row:
    program = harness.build / "gctrail"
    largest = sorted(folders[-1].iterdir(), key=lambda path: path.stat().st_size)[-2:]
    two = sum(harness.peak_megabytes([program, name, trace]) for trace in largest)
    peaks = [harness.peak_megabytes([program, name, folder]) for folder in folders]
    # The merged table has a row for each process, and is taken to be as large as its JSON.
    table = len(harness.run([program, name, folders[-1], "--top", 20, "--format", "json"])) / 1e6
    return Row(
        f"Memory of `gctrail {name}` on {', '.join(map(str, COUNTS))} traces",
        f"at most the largest two and the table: {two:.1f} + {table:.1f} MB",
        ", ".join(f"{peak:.1f}" for peak in peaks) + " MB",
        verdict(max(peaks) <= two + table),
    )


def merged_commands(harness: Harness) -> Iterator[Row]:
    folders = record_folders(harness)
    for name in COMMANDS:
        yield from time_rows(harness, name, folders)
        yield memory_row(harness, name, folders)
