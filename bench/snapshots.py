"""Measures heap snapshots of a real Mono: the pause, and the cost of analysing large ones."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mcs_input
from harness import BenchError, Command, Harness, unshare
from pairing import interleave
from sgen_reading import wall_seconds
from table import Row, ratio_row, verdict

LARGE_OBJECTS = 20_000_000
SMALL_OBJECTS = 2_000_000
OBJECT_BYTES = 64
REFERENCE_BYTES = 8
# Time should be linear in the heap's size. The margin allows for the CPU's caches, which hold more
# of the smaller heap.
MAX_SLOWDOWN = 1.5
MCS_CLASSES = 300, 800  # about 22 and 75 MB of heap shots
ROUNDS = 3
MCS_ROUNDS = 7
PAUSE_ROUNDS = 9

# The program builds what makes real heaps hard to analyse: a hash table, references to random
# objects, and one very long list.
PROGRAM = """\
using System;
using System.Collections.Generic;

class Customer { public Order Latest; }
class Line { public Line Next; public Customer Supplier; }
class Order { public Customer Buyer; public Order Earlier; public Line Lines; public string Note; }
static class Shop {
	static Dictionary<int, Order> orders = new Dictionary<int, Order> ();
	static LinkedList<Order> history = new LinkedList<Order> ();
	static List<Customer> customers = new List<Customer> ();
	static void Main (string[] arguments) {
		var random = new Random (1);
		for (int i = 0; i < int.Parse (arguments [0]) / 6; i++) {
			customers.Add (new Customer ());
			var buyer = customers [random.Next (customers.Count)];
			var order = new Order { Buyer = buyer, Earlier = buyer.Latest, Note = i.ToString () };
			for (int k = 0; k < 2; k++)
				order.Lines = new Line {
					Next = order.Lines, Supplier = customers [random.Next (customers.Count)] };
			orders [i] = buyer.Latest = order;
			history.AddLast (order);
		}
		if (arguments.Length > 1) {
			// This untimed collection finishes any concurrent one that is under way.
			GC.Collect ();
			System.Threading.Thread.Sleep (1000);
			var clock = System.Diagnostics.Stopwatch.StartNew ();
			GC.Collect ();
			Console.WriteLine (clock.Elapsed.TotalSeconds);
		}
	}
}
"""


def compile_shop(harness: Harness) -> None:
    (harness.scratch / "shop.cs").write_text(PROGRAM)
    harness.run(["mcs", "-optimize+", "shop.cs"])


def pause(harness: Harness) -> Iterator[Row]:
    """Measures, from inside the program, a full collection that ends in a snapshot."""
    compile_shop(harness)
    objects = harness.events(SMALL_OBJECTS)
    program: Command = ["shop.exe", objects, "timed"]
    gctrail = harness.build / "gctrail"
    # The profiler listens on every network interface, so run it in a private network.
    contenders: dict[str, Command] = {
        "none": ["mono"],
        "ours": [gctrail, "record", "--level", "gc", "--heap=major", "--", "mono"],
        "log": [*unshare("--net"), "mono", "--profile=log:heapshot"],
    }

    def paused_seconds(mono: Command) -> float:
        (harness.scratch / "output.mlpd").unlink(missing_ok=True)
        return float(harness.run([*mono, *program], {"LC_ALL": "C"}))

    measure = f"The pause for a snapshot of {objects / 1e6:.3g} M objects"
    seconds = interleave(
        measure,
        harness.rounds(PAUSE_ROUNDS),
        {who: partial(paused_seconds, mono) for who, mono in contenders.items()},
    )
    whole_snapshot(harness, harness.scratch / "trace.gct", objects)
    yield ratio_row(f"{measure}, against `log:heapshot`", seconds["ours"], seconds["log"], "s", 0.5)
    ours, log = ([a - b for a, b in zip(seconds[who], seconds["none"])] for who in ("ours", "log"))
    yield ratio_row("That pause, less an unrecorded collection's time", ours, log, "s", None)


def capture(harness: Harness, name: str, options: str, command: Command) -> Path:
    output = harness.scratch / name
    mono, *rest = command
    # The profiler listens on every network interface, so run it in a private network.
    harness.run([*unshare("--net"), mono, f"--profile=log:{options},output={output}", *rest])
    if not output.exists():
        raise BenchError("Mono's log profiler wrote nothing; is libmono-profiler installed?")
    return output


def whole_snapshot(harness: Harness, trace: Path, objects: int) -> tuple[int, int]:
    """Checks that the last snapshot is complete, and returns its object and reference counts."""
    heap = harness.run([harness.build / "gctrail", "heap", trace, "--format", "json"])
    summary = json.loads(heap)["summary"]
    if not summary["complete"] or summary["count"] - summary["unreached_count"] < objects * 0.99:
        raise BenchError(f"the snapshot does not show the program's {objects} objects")
    return summary["count"], summary["references"]


def shop_snapshot(harness: Harness, objects: int) -> tuple[Path, int, int]:
    trace = harness.scratch / f"shop-{objects}.gct"
    record: Command = [harness.build / "gctrail", "record", "--level", "gc", "--heap=exit"]
    harness.run([*record, "-o", trace, "--", "mono", "shop.exe", objects])
    return trace, *whole_snapshot(harness, trace, objects)


def at_scale(harness: Harness) -> Iterator[Row]:
    compile_shop(harness)
    small, few, _ = shop_snapshot(harness, harness.events(SMALL_OBJECTS))
    large, objects, references = shop_snapshot(harness, harness.events(LARGE_OBJECTS))
    allowed = (objects * OBJECT_BYTES + references * REFERENCE_BYTES) / 1e6
    size = f"{objects / 1e6:.3g} M objects and {references / 1e6:.3g} M references"

    def ns_each(command: Command, count: int) -> float:
        return harness.cpu_seconds(command) * 1e9 / count

    for name, *rest in ["heap"], ["why", "Line"]:
        on_large: Command = [harness.build / "gctrail", name, large, *rest]
        on_small: Command = [harness.build / "gctrail", name, small, *rest]
        peak = harness.peak_megabytes(on_large)
        yield Row(
            f"Memory of `{name}` for {size}",
            f"at most {allowed:.0f} MB: {OBJECT_BYTES} B and {REFERENCE_BYTES} B each",
            f"{peak:.0f} MB",
            verdict(peak <= allowed),
        )
        measure = (
            f"CPU of `{name}` for each object, at {objects / 1e6:.3g} M against {few / 1e6:.3g} M"
        )
        times = interleave(
            measure,
            harness.rounds(ROUNDS),
            {
                "large": partial(ns_each, on_large, objects),
                "small": partial(ns_each, on_small, few),
            },
        )
        yield ratio_row(measure, times["large"], times["small"], "ns", MAX_SLOWDOWN)
    small.unlink()
    large.unlink()


def against_mprof_report(harness: Harness, classes: int) -> Iterator[Row]:
    if not shutil.which("mprof-report"):
        yield Row("The heap shots of mcs", "", "it needs mprof-report", "**skipped**")
        return
    mcs_input.write_source(harness.scratch, harness.events(classes))
    trace = capture(harness, "mcs.mlpd", "heapshot", mcs_input.compile_command())
    megabytes = trace.stat().st_size / 1e6
    name = f"{megabytes:.0f} MB of heap shots of mcs, against `mprof-report --traces`"
    gctrail = harness.build / "gctrail"
    contenders: dict[str, Command] = {
        "Mono's": ["mprof-report", "--traces", trace],
        "mprof-report --traces": [gctrail, "mprof-report", "--traces", trace],
        "heap": [gctrail, "heap", trace],
    }
    if "Heap shot 0" not in harness.run(contenders["mprof-report --traces"]):
        raise BenchError("our mprof-report shows no heap shot")
    seconds = interleave(
        name,
        harness.rounds(MCS_ROUNDS),
        {who: partial(wall_seconds, harness, command) for who, command in contenders.items()},
    )
    for ours in list(contenders)[1:]:
        yield ratio_row(f"{name}: our `{ours}`", seconds[ours], seconds["Mono's"], "s", 0.1)
    trace.unlink()


def heap_shots_of_mcs(harness: Harness) -> Iterator[Row]:
    for classes in MCS_CLASSES:
        yield from against_mprof_report(harness, classes)
