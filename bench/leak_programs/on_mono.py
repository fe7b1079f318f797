"""Writes the plan of a program as C#."""

from pathlib import Path
from textwrap import indent

from .model import Container, Ending, Item, Place, Plan, Structure
from .steps import buffer_length, fill, step_source, words_of

SUFFIX = ".cs"
CLEAR = "$c.Clear();"


def dictionary(name: str, entry_bytes: int, key_type: str = "long", key: str = "key") -> Container:
    return Container(
        f"{name} by {key_type}",
        f"{name}<{key_type}, $T>",
        entry_bytes,
        put=f"$c[{key}] = item;",
        lacks=f"!$c.ContainsKey({key})",
        remove=f"((IDictionary<{key_type}, $T>)$c).Remove({key});",
        clear=CLEAR,
    )


CONTAINERS = [
    dictionary("Dictionary", 28),
    dictionary("Dictionary", 68, "string", '"key-" + key'),
    dictionary("ConcurrentDictionary", 56),
    Container("List", "List<$T>", 8, "$c.Add(item);", clear=CLEAR),
    Container("HashSet", "HashSet<$T>", 20, "$c.Add(item);", clear=CLEAR),
    Container("Stack", "Stack<$T>", 8, "$c.Push(item);", take="$c.Count > 0 ? $c.Pop() : null"),
    Container(
        "Queue",
        "Queue<$T>",
        8,
        "$c.Enqueue(item);",
        remove="$c.Dequeue();",
        clear=CLEAR,
        take="$c.Count > 0 ? $c.Dequeue() : null",
    ),
    Container(
        "LinkedList",
        "LinkedList<$T>",
        48,
        "$c.AddLast(item);",
        remove="$c.RemoveFirst();",
        clear=CLEAR,
    ),
    Container(
        "array",
        "$T[]",
        8,
        "$c[key] = item;",
        lacks="$c[key] == null",
        create="new $T[$N]",
        is_bounded=True,
    ),
    Container(
        "closures",
        "List<Action>",
        160,
        "var captured = item; $c.Add(() => captured.Touch());",
        clear=CLEAR,
    ),
    # Each subscription copies the list of all subscribers.
    Container("event", "Publisher", 136, "$c.Changed += item.Touch;", most_items=2_000),
]

ARRAYS = [
    Container("List", "List<long>", 8, "$c.Add(id);", array_type=r"Int64\[\]"),
    Container("Queue", "Queue<double>", 8, "$c.Enqueue(id);", array_type=r"Double\[\]"),
    Container("List", "List<Point>", 24, "$c.Add(new Point { X = id });", array_type=r"Point\[\]"),
    Container("stream", "MemoryStream", 64, "$c.Write(line, 0, 64);", array_type=r"Byte\[\]"),
    Container(
        "Dictionary", "Dictionary<long, long>", 28, "$c[id] = id;", array_type=r".*Entry.*\[\]"
    ),
]

ENDINGS = {
    Ending.RETURN: "",
    Ending.EXIT: "Environment.Exit(0);",
    Ending.SIGTERM: 'Console.WriteLine("waiting");\nThread.Sleep(Timeout.Infinite);',
    Ending.SIGKILL: "raise(9);",
}

PROGRAM = """\
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static Common;

static class Common {
    public static object latest;
    public static byte[] line = new byte[64];

    public static long ramp(long step, long begin, long end, long ids) {
        return ids * (Math.Min(Math.Max(step, begin), end) - begin) / (end - begin);
    }

    public static long mix(long id) {
        ulong bits = (ulong)(id + 1) * 0x9E3779B97F4A7C15;
        return (long)((bits ^ bits >> 32) * 0xBF58476D1CE4E5B9 >> 33);
    }

    public static byte[] ReadBlock(long length) {
        var block = new byte[length];
        Buffer.BlockCopy(line, 0, block, 0, line.Length);
        return block;
    }

    [DllImport("libc")]
    public static extern int raise(int signal);
}

struct Point { public double X, Y, Z; }

class Publisher { public event Action Changed; }

$types
class App {
$fields
}

static class Program {
$statics

$functions
    static void Main() {
        var app = new App();
$main
        GC.KeepAlive(app);
    }
}
"""

ONE_THREAD = """\
for (long step = 0; step < $steps; step++) {
$unlocked
$locked
}"""

THREADS = """\
long next = -1;
var gate = new object();
var workers = new Thread[$threads];
for (int i = 0; i < workers.Length; i++) {
    workers[i] = new Thread(() => {
        for (long step; (step = Interlocked.Increment(ref next)) < $steps;) {
$unlocked
            lock (gate) {
$locked
            }
        }
    });
    workers[i].Start();
}
foreach (var worker in workers)
    worker.Join();"""


def function_name(structure: Structure) -> str:
    return structure.verb.title() + (structure.item.name if structure.item else "Value")


def construction(item: Item) -> str:
    is_read = item.buffer_lengths and item.reads_buffer
    block = f", ReadBlock({buffer_length(item.buffer_lengths)})" if is_read else ""
    return f"new {item.name}(id{block})"


def type_source(item: Item) -> str:
    fields = ["long " + ", ".join(f"Value{number}" for number in range(item.numbers))]
    statements = ["Value0 = id"]
    parameters, detail = "long id", ""
    if item.text_length:
        fields.append("string Text")
        statements.append(f"Text = id.ToString().PadLeft({item.text_length})")
    if item.buffer_lengths:
        fields.append("byte[] Data")
        own = f"new byte[{buffer_length(item.buffer_lengths)}]"
        statements.append(f"Data = {'data' if item.reads_buffer else own}")
        parameters += ", byte[] data" if item.reads_buffer else ""
    if item.has_detail:
        fields.append(f"{item.name}Detail Detail")
        statements.append(f"Detail = new {item.name}Detail {{ Id = id, Counts = new int[12] }}")
        detail = f"class {item.name}Detail {{ public long Id; public int[] Counts; }}\n\n"
    members = [f"public {field};" for field in fields]
    members.append(f"public {item.name}({parameters}) {{ {'; '.join(statements)}; }}")
    members.append("public void Touch() { Value1++; }")
    if item.has_factory:
        members.append(f"public static {item.name} Make(long id) => {construction(item)};")
    return f"{detail}class {item.name} {{\n" + "".join(f"    {m}\n" for m in members) + "}\n"


def structure_words(structure: Structure) -> dict[str, str]:
    words = words_of(structure) | {
        "c": ("app." if structure.place is Place.FIELD else "") + structure.variable,
        "null": "null",
        "declare_item": "$T item;",
        "declare_busy": "var busy = new $T[wanted];",
    }
    if item := structure.item:
        made = "$T.Make(id)" if item.has_factory else construction(item)
        words |= {"T": item.name, "make": f"item = {made};"}
    return words


def function_source(structure: Structure) -> str:
    words = structure_words(structure)
    parameter = {Place.STATIC: "", Place.FIELD: ", App app", Place.LOCAL: ", $type $c"}
    return (
        "[MethodImpl(MethodImplOptions.NoInlining)]\n"
        f"static void {function_name(structure)}"
        f"(long step{fill(parameter[structure.place], words)}) {{\n"
        f"{step_source(structure, words)}\n}}\n"
    )


def call_source(structure: Structure) -> str:
    argument = {Place.STATIC: "", Place.FIELD: ", app", Place.LOCAL: f", {structure.variable}"}
    return f"{function_name(structure)}(step{argument[structure.place]});"


def declarations(plan: Plan, place: Place, modifier: str) -> str:
    return "\n".join(
        fill(f"{modifier}$type {s.variable} = $create;", structure_words(s))
        for s in plan.structures
        if s.container and s.place is place
    )


def main_source(plan: Plan) -> str:
    unlocked = [call_source(s) for s in plan.structures if not s.container]
    if plan.collects_every:
        unlocked.append(f"if ((step + 1) % {plan.collects_every} == 0) GC.Collect();")
    locked = [call_source(s) for s in plan.structures if s.container]
    depths = (1, 1) if plan.threads == 1 else (3, 4)
    loop = fill(
        ONE_THREAD if plan.threads == 1 else THREADS,
        {
            "steps": str(plan.steps),
            "threads": str(plan.threads),
            "unlocked": indent("\n".join(unlocked), "    " * depths[0]),
            "locked": indent("\n".join(locked), "    " * depths[1]),
        },
    )
    lines = [declarations(plan, Place.LOCAL, ""), loop]
    lines += ["GC.Collect();"] * plan.final_collections + [ENDINGS[plan.ending]]
    lines += [f"GC.KeepAlive({s.variable});" for s in plan.structures if s.place is Place.LOCAL]
    return "\n".join(filter(None, lines))


def source(plan: Plan) -> str:
    return fill(
        PROGRAM,
        {
            "types": "\n".join(map(type_source, plan.items())),
            "fields": declarations(plan, Place.FIELD, "    public "),
            "statics": declarations(plan, Place.STATIC, "    static "),
            "functions": indent("\n".join(map(function_source, plan.structures)), "    "),
            "main": indent(main_source(plan), " " * 8),
        },
    )


def compile_command(plan: Plan, path: Path) -> list[str | Path]:
    # With symbols, stacks differ by their lines too, so both forms are tried.
    options = ["-optimize+"] if plan.is_optimized else ["-optimize-", "-debug"]
    return ["mcs", "-warn:0", *options, path]


def run_command(path: Path) -> list[str | Path]:
    return ["mono", path.with_suffix(".exe")]


def type_pattern(leak: Structure) -> str:
    """Returns a regular expression for the whole name of the type that a leak is known by."""
    assert leak.container
    return leak.item.name if leak.item else rf"(System\.)?{leak.container.array_type}"


def holder_pattern(leak: Structure) -> str:
    """Returns a regular expression for a part of the route that holds a leak."""
    return r"\bstack\b" if leak.place is Place.LOCAL else rf"\.{leak.variable}\b"
