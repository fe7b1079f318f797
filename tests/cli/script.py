"""Makes traces with known contents, by sending commands to programs/scripted_events.c."""

import os
import re
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, ROOT

PROGRAM = BUILD / "tests" / "scripted-events"
MS = 1_000_000
LEVELS = {"gc": 1, "sampled": 2, "objects": 3}


def read_vocabulary():
    table = (ROOT / "include" / "gctrail" / "event_table.h").read_text()
    kinds = {
        "custom": (
            192,
            [
                ("addr", "where"),
                ("vtable", "shape"),
                ("f64", "ratio"),
                ("i64", "delta"),
                ("text", "note"),
            ],
        )
    }
    for number, name, rest in re.findall(r"E\((\d+), (\w+),(.*?)(?=\bE\(\d|\Z)", table, re.S):
        kinds[name] = (int(number), re.findall(r"\bF\((\w+), (\w+)\)", rest))
    return kinds


KINDS = read_vocabulary()


def encode(value):
    if isinstance(value, str):
        value = value.encode()
    if isinstance(value, bytes):
        return "t" + value.hex()
    if isinstance(value, list):
        return "l" + "".join(f"{item}," for item in value)
    if isinstance(value, float):
        return str(struct.unpack("<Q", struct.pack("<d", value))[0])
    return str(value % 2**64)


class Script:
    """Builds a list of commands, which `record` turns into a trace.

    `events[entry]` holds each expected event: its kind under `event`, its thread (0 to 3) under
    `by`, and its fields. The caller must emit only events that the current level records."""

    def __init__(self, settings="", runtime=""):
        self.settings = settings
        self.runtime = runtime
        self.lines = []
        self.events = []
        self.current = 0
        self.tids = {}
        self.path = None
        self.process = None

    def say(self, *words):
        self.lines.append(" ".join(map(str, words)))
        return self

    def note(self, kind, /, **fields):
        self.events.append({"event": kind, "by": self.current, **fields})
        return self

    def emit(self, kind, *values):
        number, fields = KINDS[kind]
        assert len(values) == len(fields), fields
        self.say("emit", number, *map(encode, values))
        return self.note(kind, **{name: value for (_, name), value in zip(fields, values)})

    def freeze(self, kind, *values):
        """Stops the thread in the middle of this event, until `thaw` is called. The previous event
        must be a per-object event of the same thread."""
        return self.say("freeze", KINDS[kind][0], *map(encode, values))

    def thaw(self):
        return self.say("flush").say("thaw").note("late")

    def at(self, time_ns):
        return self.say("clock", time_ns)

    def thread(self, number):
        self.current = number
        return self.say("thread", number)

    def name_thread(self, name):
        return self.say("name", encode(name)).note("thread_name", name=name)

    def level(self, name):
        return self.say("level", LEVELS[name]).note("level_change")

    def lose_event(self, kind="alloc"):
        """Emits an event without its fields, which the recorder counts as lost."""
        return self.say("emit", KINDS[kind][0])

    def pause(self, start_ns, duration_ns, generation=0, stop_ns=0):
        self.at(start_ns).emit("world_stopping", generation)
        self.at(start_ns + stop_ns).emit("world_stopped", generation)
        self.emit("collection_begin", 0, generation).emit("collection_end", 0, generation)
        return self.at(start_ns + duration_ns).emit("world_restarted", generation)

    def record(self, path="scripted.gct", as_sgen=False, host=""):
        self.path = Path(path).resolve()
        done = subprocess.run(
            [PROGRAM, path] if as_sgen else [PROGRAM],
            input="".join(line + "\n" for line in self.lines),
            text=True,
            timeout=120,
            capture_output=True,
            env={
                **os.environ,
                "GCTRAIL": f"output={path},{self.settings}",
                "SCRIPTED_RUNTIME": self.runtime,
                "SCRIPTED_HOST": host,
            },
        )
        assert done.returncode == (-9 if "kill" in self.lines else 0), done.stderr
        self.tids = dict(map(int, line.split()) for line in done.stdout.splitlines())
        return self.path

    @contextmanager
    def running(self, path, before=()):
        """Yields a recorded process that has run the commands so far, and waits for `send`. It ends
        when its input is closed. `before` is a command that starts it."""
        environment = {**os.environ, "GCTRAIL": f"output={path},{self.settings}"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*before, PROGRAM], env=environment, **pipes) as self.process:
            self.process.stdout.readline()
            self.send()
            try:
                yield self.process
            except BaseException:
                self.process.kill()
                raise

    def send(self):
        """Runs the commands since the last call, and returns once their events are committed."""
        lines, self.lines = self.say("flush").thread(self.current).lines, []
        self.process.stdin.write("".join(line + "\n" for line in lines))
        self.process.stdin.flush()
        # The program prints a line whenever a thread gets its turn.
        for line in lines:
            if line.startswith("thread "):
                self.process.stdout.readline()


def small_program(blocks=1, script=None):
    """Scripts data for every command. Each block has 50 Nodes, a sample and a 2 ms pause."""
    script = (script or Script()).name_thread("Main").emit("type_name", 0x100, "Node")
    script.emit("method_name", 0x900, "Tree:Build ()").emit("stack_frame", 1, 0, 0x900)
    for block in range(blocks):
        for i in range(50):
            script.emit("alloc", 0x10000 + (block * 50 + i) * 32, 0x100, 32)
        script.emit("alloc_sample", 0x10000, 0x100, 32, 65536, 1)
        script.pause((10 * block + 5) * MS, 2 * MS, block % 2, stop_ns=1000).say("flush")
    return script
