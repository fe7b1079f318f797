"""Generates a large C# library. Compiling it with mcs is the Mono benchmarks' real workload."""

import random
from pathlib import Path

from harness import BenchError, Command

MCS = Path("/usr/lib/mono/4.5/mcs.exe")
SOURCE = "large.cs"

HEAD = """\
using System;
using System.Collections.Generic;
using System.Linq;

public interface IStage<T> { T Apply (T value); int Weight { get; } }
"""

# The template uses what ordinary code does: generics, lambdas, iterators, switches, exception
# handlers and overloads.
CLASS = """
namespace Area{area} {{
	public class Stage{n} : IStage<int> {{
		readonly List<int> history = new List<int> ();
		readonly Dictionary<string, double> totals = new Dictionary<string, double> ();
		public event Action<int> Changed;
		public string Name {{ get; set; }}
		public int Weight {{ get {{ return history.Count * {a} + {b}; }} }}

		public int Apply (int value) {{
			for (int i = 0; i < {a}; i++) {{
				value = value * {b} + (i << 2) - history.Count;
				if (value % {c} == 0) history.Add (value);
			}}
			if (Changed != null) Changed (value);
			return value;
		}}

		public IEnumerable<string> Describe (int least) {{
			foreach (var item in history.Where (x => x > least + {c}))
				yield return string.Format ("{{0}} of stage {n}: {{1}}", Name, item);
		}}

		public double Total (string key, long amount) {{
			double total;
			switch (key) {{
			case "first{a}": amount += {b}; break;
			case "second{b}": amount -= {c}; break;
			default: totals.TryGetValue (key, out total); amount += (long) total; break;
			}}
			try {{
				return totals [key] = checked (amount * {a}) / {c}.5;
			}} catch (OverflowException e) {{
				throw new InvalidOperationException ("stage {n}: " + key, e);
			}} finally {{
				history.Clear ();
			}}
		}}

		public T Chain<T> (IStage<T> next, T value) where T : IComparable<T> {{
			var other = new Area{other_area}.Stage{other} {{ Name = Name + "/{other}" }};
			T result = next.Apply (value);
			return other.Apply (next.Weight) > {b} && result.CompareTo (value) < 0 ? value : result;
		}}
	}}
}}
"""
CLASSES_IN_AREA = 50


def write_source(folder: Path, classes: int) -> None:
    """Writes SOURCE, with about 50 lines per class. The text depends only on `classes`."""
    choices = random.Random(0)
    parts = [HEAD]
    for n in range(classes):
        other = choices.randrange(classes)
        a, b, c = (choices.randrange(2, 1000) for _ in range(3))
        areas = {"area": n // CLASSES_IN_AREA, "other_area": other // CLASSES_IN_AREA}
        parts.append(CLASS.format(n=n, other=other, a=a, b=b, c=c, **areas))
    (folder / SOURCE).write_text("".join(parts))


def compile_command(*mono_options: str) -> Command:
    """Returns the mcs command, which must run in the folder that holds SOURCE."""
    if not MCS.exists():
        raise BenchError(f"there is no {MCS}; is mono-mcs installed?")
    return ["mono", *mono_options, MCS, "-target:library", SOURCE]
