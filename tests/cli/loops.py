"""Makes long traces from a few loops of events, with programs/repeated_events.c."""

import subprocess
from pathlib import Path

from script import KINDS
from shapes import linked

# Objects have 32 bytes. The other addresses are for what lies outside the heap's objects.
NAMES = {"A": 0x1000, "B": 0x1020, "TYPE": 0x900, "ROOT": 0x500}
NAMES.update(OLD=1 << 28, YOUNG=2 << 28, OUTSIDE=3 << 28, SIZE=1 << 28)

# Short forms of some events. Any other word is the name of an event.
WORDS = {
    "new": "alloc {} TYPE 32",
    "mark": "mark {} 0 0",
    "move": "copy {} {} 0 0",
    "scan": "scan_begin {} 0 0",
    "put": "store {} {} 0 {}",
    "begin": "collection_begin 0 {}",
    "done": "finish_gray_stack_end {}",
    "end": "collection_end 0 {}",
}


def series(expression, count):
    """Returns the two words for an expression that is linear in `i`, the number of the round."""
    first, second = (eval(expression, {**NAMES, "N": count, "i": i}) for i in (0, 1))
    if isinstance(first, str):
        return f"text {first}"
    return f"{first % 2**64} {(second - first) % 2**64}"


def encode(sentence, count):
    event, _, worker = sentence.partition(" by ")
    word, *values = event.split()
    if word in WORDS:
        word, *values = WORDS[word].format(*values).split()
    number, fields = KINDS[word]
    assert len(values) == len(fields), sentence
    words = [series(worker or "0", count), number, len(values)]
    return " ".join(map(str, words + [series(value, count) for value in values]))


def looped(design, promises, text, count):
    """Records `text`, in which each part between braces is repeated `count` times.

    Semicolons end the events. An event may end with `by` and the number of a worker."""
    opening = f"collector_design {design}; promise '{','.join(promises.split())}';"
    lines = []
    for index, part in enumerate((opening + text).replace("}", "{").split("{")):
        events = [encode(sentence, count) for sentence in part.split(";") if sentence.strip()]
        lines += [f"{count if index % 2 else 1} {len(events)}", *events]
    trace = Path(f"looped-{count}.gct").resolve()
    trace.unlink(missing_ok=True)
    command = [linked("repeated_events.c"), trace]
    subprocess.run(command, input="\n".join(lines), text=True, check=True, timeout=120)
    return trace
