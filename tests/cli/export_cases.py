"""Provides a random trace with data for every export format, scopes to filter it by, and
the real pprof."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from export_readers import consumer
from harness import BUILD, SEED
from heap_model import Recording, listeners
from script import MS

GO_SOURCES = "/usr/share/gocode"
AWKWARD = 'a;b\n"c", =1 \x1b[2J é'
METHODS = {0x900 + 8 * n: f"App:M{n} ()" for n in range(6)}
SCOPES = [
    pytest.param([], id="whole"),
    pytest.param(["--since", "90ms", "--until", "333ms"], id="times"),
    pytest.param(["--since", "300", "--until", "700"], id="entries"),
    pytest.param(["--thread", "T1", "--since", "50ms"], id="thread"),
]


def add_call(script, chance, stack):
    """Emits one call event. Some leaves match no enter, as in a trace that has lost events."""
    if stack and chance.random() < 0.4:
        script.emit(chance.choice(["method_leave", "method_unwind"]), stack.pop())
    elif chance.random() < 0.1:
        script.emit(chance.choice(["method_leave", "method_unwind"]), chance.choice(list(METHODS)))
    else:
        stack.append(chance.choice(list(METHODS)))
        script.emit("method_enter", stack[-1])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    chance, script, stacks = random.Random(SEED), Recording(), [[], [], []]
    for number in range(3):
        script.thread(number).name_thread(f"T{number}")
    for number, (method, name) in enumerate(METHODS.items()):
        script.emit("method_name", method, name)
        script.emit("stack_frame", number + 1, chance.randrange(number + 1), method)
    vtables = [*map(script.vtable, ["Node", "Byte[]", "Rare"]), 0xDEAD0]
    script.emit("counter_name", 1, "Handles", 0x200, "", 0, 3 << 24, 0)
    for ms in range(1, 500):
        script.thread(chance.randrange(3)).at(ms * MS)
        if ms in (200, 260):
            script.level("sampled" if ms == 200 else "objects")
        add_call(script, chance, stacks[script.current])
        fields = 0x10000 + 4096 * ms, chance.choice(vtables), 8 * chance.randrange(2, 200)
        if not 200 <= ms < 260:
            script.emit("alloc", *fields)
        if chance.random() < 0.3 and fields[1] != vtables[2]:
            script.emit("alloc_sample", *fields, chance.randrange(2000, 9000), chance.randrange(7))
        if chance.random() < 0.2:
            script.emit("cpu_sample", [0x10], chance.choices(list(METHODS), k=chance.randrange(4)))
        if ms % 25 == 0:
            script.pause(ms * MS + 1000, chance.randrange(2000, MS // 2), ms % 2, stop_ns=500)
            script.emit("heap_size", ms * 4096).emit("counter_int", 1, 100 - ms)
        if ms % 170 == 0:
            script.emit("thread_unregister", 1)
            stacks[script.current].clear()
    script.snapshot(listeners(3)).snapshot(listeners(20))
    return script.record(tmp_path_factory.mktemp("export") / "a träce.gct")


@pytest.fixture(scope="session")
def pprof_program():
    """Builds the real pprof. Mark the test `needs_consumer`."""
    go, program = consumer("go"), BUILD / "tests" / "pprof"
    if not Path(GO_SOURCES, "src/github.com/google/pprof").is_dir():
        pytest.skip("golang-github-google-pprof-dev is not installed")
    settings = {"GO111MODULE": "off", "GOPATH": GO_SOURCES, "GOCACHE": f"{program}-cache"}
    subprocess.run(
        [go, "build", "-gcflags=github.com/...=-N -l", "-o", program, "github.com/google/pprof"],
        env={"PATH": os.environ["PATH"], **settings},
        check=True,
    )
    return program
