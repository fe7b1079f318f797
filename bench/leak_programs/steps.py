"""Writes the statements of a structure's step, which read the same in C and in C#.

Both languages define `ramp(step, begin, end, ids)`, the number of a span's ids that are due before
a step, and `mix(id)`, a hash that stands in for random numbers. A program therefore keeps the same
objects however its threads are scheduled."""

from string import Template
from textwrap import indent

from .model import Pattern, Structure

WINDOW = """\
$make
$put
if (id >= $N$unless_forgotten) {
    key = id - $N;
    $remove
}"""

POOL = """\
long percent = id + 1 == $period ? 100 : 50 + mix(id) % 70;
long wanted = ramp(id + 1, 0, $period, percent < 100 ? $N * percent / 100 : $N);
$declare_busy
for (long i = 0; i < wanted; i++) {
    item = $take;
    if (item == $null) {
        $make
    }
    busy[i] = item;
}
for (long i = 0; i < wanted; i++) {
    item = busy[i];
    $put
}"""

BODIES = {
    Pattern.DISCARD: "$make\nlatest = item;",
    Pattern.KEEP: "$make\nlatest = item;\nif (id % $period == 0) {\n    $put\n}",
    Pattern.APPEND: "$put",
    Pattern.WINDOW: WINDOW,
    Pattern.FAULTY_WINDOW: WINDOW,
    Pattern.EVICT: "$make\nif (id >= $N)\n    key = mix(id) % $N;\n$put",
    Pattern.OVERWRITE: "$make\nkey = mix(id) % $N;\n$put",
    Pattern.MEMOIZE: "key = mix(id) % $N;\nif ($lacks) {\n    $make\n    $put\n}",
    Pattern.BATCH: "if (id % $N == 0) {\n    $clear\n}\n$make\n$put",
    Pattern.POOL: POOL,
}


def fill(source: str, words: dict[str, str]) -> str:
    """Replaces each `$name` in the source, and in the words that take its place."""
    while "$" in source:
        source = Template(source).substitute(words)
    return source


def words_of(structure: Structure) -> dict[str, str]:
    forgets = structure.pattern is Pattern.FAULTY_WINDOW
    words = {
        "N": f"{structure.capacity}L",
        "period": str(structure.period),
        "unless_forgotten": " && (id - $N) % $period != 0" if forgets else "",
    }
    if container := structure.container:
        for name in "type", "create", "put", "lacks", "remove", "clear", "take":
            words[name] = getattr(container, name)
    return words


def step_source(structure: Structure, words: dict[str, str]) -> str:
    """Returns the body of the structure's function. `words` has what differs by language."""

    def due(step: str) -> str:
        return " + ".join(f"ramp({step}, {s.begin}, {s.end}, {s.ids})" for s in structure.spans)

    declarations = "long key = id;\n" + ("$declare_item\n" if structure.item else "")
    source = (
        f"long end = {due('step + 1')};\n"
        f"for (long id = {due('step')}; id < end; id++) {{\n"
        f"{indent(declarations + BODIES[structure.pattern], '    ')}\n}}"
    )
    return indent(fill(source, words_of(structure) | words), "    ")


def buffer_length(lengths: range) -> str:
    return f"{lengths.start} + mix(id + 1) % {len(lengths)}"
