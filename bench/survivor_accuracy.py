"""Measures how often the error that `gctrail survivors` states covers the truth.

Each seed gives another program. On Mono, a run at the default level is compared with the moves of
a second run, and with the live objects that the program counts. On libgc the program knows the
whole truth itself. Run this file with the folder of an ordinary build."""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

TESTS = Path(__file__).resolve().parents[1] / "tests" / "cli"
STEPS = 1_500_000
MONO_SIZES = {"Fleeting": 48, "Brief": 32, "Queued": 64, "Cached": 96, "Leaked": 32}

Row = dict[str, Any]
Comparison = tuple[Row, str, int]  # an estimated row, the name of a figure, and its true value


def run(*command: str | int | Path) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def rows_of(gctrail: Path, trace: Path, key: str) -> dict[str, Row]:
    result = json.loads(run(gctrail, "survivors", trace, "--by", key, "--format", "json"))
    return {row[key].split()[0]: row for row in result["rows"]}


def on_mono(gctrail: Path, folder: Path, seed: int) -> Iterator[Comparison]:
    trace = folder / "trace.gct"
    program: list[str | int | Path] = ["--", "mono", folder / "survival.exe", seed, STEPS]
    run(gctrail, "record", "-o", trace, "--level", "objects", *program)
    exact = rows_of(gctrail, trace, "type")
    held = dict(map(str.split, run(gctrail, "record", "-o", trace, *program).splitlines()))
    sampled = rows_of(gctrail, trace, "type")
    for name, size in MONO_SIZES.items():
        for figure in "allocated", "survived", "promoted":
            yield sampled[name], figure, exact[name][f"{figure}_bytes"]
        yield sampled[name], "live", int(held.get(name, 0)) * size


def on_libgc(gctrail: Path, folder: Path, seed: int) -> Iterator[Comparison]:
    trace = folder / "trace.gct"
    printed = run(gctrail, "record", "-o", trace, "--", folder / "survival", seed, STEPS)
    sampled = rows_of(gctrail, trace, "site")
    for site, *truths in map(str.split, printed.splitlines()):
        for figure, truth in zip(("allocated", "survived", "live"), truths):
            yield sampled[site], figure, int(truth)


def print_coverage(runtime: str, comparisons: list[Comparison]) -> None:
    by_figure = defaultdict(list)
    for row, figure, truth in comparisons:
        by_figure[figure].append((row[f"{figure}_bytes"], row[f"{figure}_error_bytes"], truth))
    for figure, found in by_figure.items():
        covered = sum(abs(value - truth) <= error for value, error, truth in found)
        ratio = sum(value for value, _, _ in found) / sum(truth for _, _, truth in found)
        error = median(error / truth for _, error, truth in found if truth > 1 << 20)
        print(
            f"| {runtime} | {figure} | {len(found)} | {covered / len(found):.1%} "
            f"| {ratio:.3f} | {error:.0%} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--programs", type=int, default=100, help="how many on each runtime")
    options = parser.parse_args()
    gctrail = options.build.resolve() / "gctrail"
    runtimes: dict[str, Callable[[Path, Path, int], Iterator[Comparison]]] = {
        "Mono": on_mono,
        "libgc": on_libgc,
    }
    print("| Runtime | Figure | Rows | Covered | Estimate / truth | Median error above 1 MiB |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("mcs", f"-out:{folder}/survival.exe", TESTS / "workloads" / "survival.cs")
        source = TESTS / "programs" / "boehm" / "survival.c"
        run("cc", "-g", "-O1", source, "-o", folder / "survival", "-lgc")
        for runtime, compare in runtimes.items():
            seeds = range(1, options.programs + 1)
            print_coverage(runtime, [c for seed in seeds for c in compare(gctrail, folder, seed)])


if __name__ == "__main__":
    main()
