"""Measures what names in the user's language add to the CPU time of the default level.

The peer is the last commit that had none, built from the history. The times include `record`
itself, which looks some of the names up when the program has ended."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import boehm_cost
import mcs_input
from earlier_build import build_commit
from harness import Command, Harness
from mono_features import MCS_CLASSES
from slicing import Contender, side_by_side
from table import Row, ratio_row

SOURCES = Path(__file__).resolve().parent / "names"
COMMIT_WITHOUT_NAMES = "2d82341"
ROUNDS = 31
MOST_CPU = 1.02
MOST_CPU_ON_NIX = 1.10
COMPILE_A_MODULE = """
(use-modules (system base compile))
(call-with-input-file (%search-load-path "srfi/srfi-1.scm") read-and-compile)"""


def cpu_row(
    harness: Harness, copies: Sequence[Path], title: str, programs: Sequence[Command], most: float
) -> Row:
    contenders = {
        "names": Contender(programs[0], [], ["alloc_sample"], [], copies[0]),
        "peer": Contender(programs[1], [], ["alloc_sample"], ["source_line"], copies[1]),
    }
    seconds = side_by_side(harness, f"Names on {title}", ROUNDS, contenders)
    measure = f"{title} at the default level, against the same without its own names"
    return ratio_row(measure, seconds["names"], seconds["peer"], "s", most)


def default_level(harness: Harness) -> Iterator[Row]:
    copies = [
        harness.install(harness.build, "names-1"),
        harness.install(build_commit(harness, COMMIT_WITHOUT_NAMES), "names-0"),
    ]
    mcs_input.write_source(harness.scratch, harness.events(MCS_CLASSES))
    compilers = [[*mcs_input.compile_command(), f"-out:{i}.dll"] for i in range(2)]
    yield cpu_row(harness, copies, "mcs", compilers, MOST_CPU)

    harness.run(["mcs", "-debug", "-out:orders.exe", SOURCES / "orders.cs"])
    harness.run(["crystal", "build", "-o", "orders", SOURCES / "orders.cr"])
    harness.run(["crystal", "build", "--release", "-o", "orders-release", SOURCES / "orders.cr"])
    programs: dict[str, Command] = {
        "C# with symbols": ["mono", "orders.exe", harness.events(500)],
        "Guile": boehm_cost.guile(harness),
        "Guile's compiler": ["env", "GC_INITIAL_HEAP_SIZE=64M", "guile", "-c", COMPILE_A_MODULE],
        "Crystal": ["./orders", harness.events(100)],
        "Crystal with `--release`": ["./orders-release", harness.events(500)],
    }
    for title, program in programs.items():
        yield cpu_row(harness, copies, title, [program] * 2, MOST_CPU)
    yield cpu_row(harness, copies, "Nix", [boehm_cost.nix(harness)] * 2, MOST_CPU_ON_NIX)
