"""Measures gctrail against its targets and its peers, and prints a Markdown table.

It needs a build configured with -DGCT_BENCH=ON, an x86-64 machine that is otherwise idle, and 8 GB
free both in memory and in TMPDIR. A missed target is a result, and does not fail the run.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import boehm_cost
import caller_cost
import file_cost
import following_cost
import heap_model
import html_report
import leak_accuracy
import many_traces
import memory_use
import mlpd_reading
import mono_cost
import mono_features
import names_cost
import sgen_reading
import snapshots
import top_cost
from harness import BenchError, Harness
from table import Row, print_table

SECTIONS: dict[str, Callable[[Harness], Iterator[Row]]] = {
    "caller": caller_cost.switched_on,
    "off": caller_cost.switched_off,
    "file": file_cost.to_a_file,
    "mono": mono_cost.binary_trees,
    "mono-pauses": mono_cost.frequent_pauses,
    "calls": mono_features.calls,
    "mcs": mono_features.compiling,
    "recorder-memory": memory_use.recorder,
    "reader-memory": memory_use.reader,
    "sgen": sgen_reading.against_monos_reader,
    "check": heap_model.life_and_check,
    "mlpd": mlpd_reading.against_mprof_report,
    "snapshot-pause": snapshots.pause,
    "heap": snapshots.at_scale,
    "heap-shots": snapshots.heap_shots_of_mcs,
    "boehm": boehm_cost.levels,
    "boehm-pauses": boehm_cost.frequent_pauses,
    "boehm-stacks": boehm_cost.all_stacks,
    "following": following_cost.cpu_and_memory,
    "names": names_cost.default_level,
    "leak-accuracy": leak_accuracy.generated_programs,
    "html": html_report.page_size,
    "top": top_cost.watching_programs,
    "many": many_traces.merged_commands,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", metavar="BUILD_DIR", type=Path)
    parser.add_argument(
        "sections", metavar="SECTION", nargs="*", help=f"{', '.join(SECTIONS)}; by default all"
    )
    parser.add_argument(
        "--quick", action="store_true", help="only check that it runs: few events, one round"
    )
    arguments = parser.parse_intermixed_args()
    for section in arguments.sections:
        if section not in SECTIONS:
            parser.error(f"no section is called {section}; choose from {', '.join(SECTIONS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    rows: list[Row] = []
    status = 0
    with tempfile.TemporaryDirectory(prefix="gctrail-bench-") as scratch:
        harness = Harness(arguments.build.resolve(), Path(scratch), arguments.quick)
        for section in arguments.sections or SECTIONS:
            try:
                rows.extend(SECTIONS[section](harness))
            except (BenchError, OSError) as error:
                print(f"{section}: {error}", file=sys.stderr)
                rows.append(Row(f"Section `{section}`", "", "", "**failed to run**"))
                status = 1
    print_table(rows)
    if arguments.quick:
        print("\nThis was a quick run: its figures say nothing about the targets.")
    return status


if __name__ == "__main__":
    sys.exit(main())
