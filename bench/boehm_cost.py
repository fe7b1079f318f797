"""Measures what recording costs Guile, w3m and Nix, and its cost for each pause and stack."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import BenchError, Command, Harness
from pairing import interleave
from slicing import Contender, at_level, side_by_side
from table import Row, ratio_row

WORKLOADS = Path(__file__).resolve().parent / "boehm"
LEVELS_ROUNDS = 21
STACKS_ROUNDS = 7
TABLE_ROWS = 15_000
TREE_NODES = 4_000_000
NODES_FOR_PAUSES = 100_000_000
REQUESTS = 100_000

TARGETS = {"gc": 1.01, "sampled": 1.05, "objects": 1.5}


def guile(harness: Harness) -> Command:
    compiled = harness.scratch / "words.go"
    compiling = f'(compile-file "{WORKLOADS / "words.scm"}" #:output-file "{compiled}")'
    harness.run(["guile", "-c", f"(use-modules (system base compile)) {compiling}"])
    # Fix the heap's initial size. If the heap has to grow, preloading any library changes the
    # number of collections by a quarter.
    return ["env", "GC_INITIAL_HEAP_SIZE=16M", "guile", "-c", f'(load-compiled "{compiled}")']


def w3m(harness: Harness) -> Command:
    rows = (
        f"<tr><td>{i}<td><a href='#{i}'>item {i * i}</a><td>{'lorem <b>ipsum</b> ' * (i % 7)}"
        for i in range(TABLE_ROWS)
    )
    tables = (("</table><table border=1>" if i % 100 == 0 else "") + r for i, r in enumerate(rows))
    (harness.scratch / "page.html").write_text("".join(tables))
    return ["env", f"HOME={harness.scratch}", "w3m", "-dump", "page.html"]


def nix(harness: Harness) -> Command:
    evaluate = ["nix-instantiate", "--store", "dummy://", "--eval"]
    return ["env", f"HOME={harness.scratch}", *evaluate, WORKLOADS / "packages.nix"]


PROGRAMS: dict[str, Callable[[Harness], Command]] = {"Guile": guile, "w3m": w3m, "Nix": nix}


def levels(harness: Harness) -> Iterator[Row]:
    for name, prepare in PROGRAMS.items():
        program = prepare(harness)
        contenders = {
            "none": Contender(program),
            **{key: at_level(key, program) for key in TARGETS},
        }
        seconds = side_by_side(harness, name, LEVELS_ROUNDS, contenders)
        for level, most in TARGETS.items():
            measure = f"{name} at `{level}`, against no recording"
            yield ratio_row(measure, seconds[level], seconds["none"], "s", most)


def frequent_pauses(harness: Harness) -> Iterator[Row]:
    """Measures the worst cases for `gc`, whose cost is in each pause and each call of libgc."""
    programs: dict[str, Command] = {
        "Allocation in a tiny heap": [
            harness.driver("trees-libgc"),
            harness.events(NODES_FOR_PAUSES),
        ],
        "Requests to collect an empty heap": [harness.driver("requests"), harness.events(REQUESTS)],
    }
    for name, program in programs.items():
        contenders = {
            "none": Contender(program),
            "gc": Contender(program, ["--level", "gc"], ["pause_cause", "pause_sizes"]),
        }
        seconds = side_by_side(harness, name, LEVELS_ROUNDS, contenders)
        measure = f"{name} at `gc`, against no recording"
        yield ratio_row(measure, seconds["gc"], seconds["none"], "s", None)


def heaptrack_seconds(harness: Harness, command: Command) -> float:
    seconds = harness.cpu_seconds(["heaptrack", "-o", "heaptrack", *command])
    outputs = list(harness.scratch.glob("heaptrack.*"))
    if not outputs:
        raise BenchError("heaptrack wrote nothing")
    for output in outputs:
        output.unlink()
    return seconds


def all_stacks(harness: Harness) -> Iterator[Row]:
    nodes = harness.events(TREE_NODES)
    on_malloc: Command = [harness.driver("trees-malloc"), nodes]
    on_libgc: Command = [harness.driver("trees-libgc"), nodes]
    seconds = interleave(
        "A stack for every allocation",
        harness.rounds(STACKS_ROUNDS),
        {
            "malloc": partial(harness.cpu_seconds, on_malloc),
            "heaptrack": partial(heaptrack_seconds, harness, on_malloc),
            "libgc": partial(harness.cpu_seconds, on_libgc),
            "gctrail": partial(
                harness.recorded_seconds,
                ["--level", "objects", "--stacks", "all"],
                ["alloc"],
                on_libgc,
            ),
        },
    )

    def added_ns(tool: str, plain: str) -> list[float]:
        return [(a - b) * 1e9 / nodes for a, b in zip(seconds[tool], seconds[plain], strict=True)]

    measure = "Cost per allocation at `objects` with `--stacks all`, against heaptrack on malloc"
    yield ratio_row(measure, added_ns("gctrail", "libgc"), added_ns("heaptrack", "malloc"), "ns", 1)
