"""Tests the recorder on other architectures, by reading its traces with this machine's gctrail."""

import json
import os
import random
import shutil
import subprocess

import pytest

import script
from harness import BUILD, ROOT, SEED, not_sanitized, query
from script import KINDS, Script

# ./dev unpacks Debian's libzstd-dev for those architectures here.
FOREIGN = BUILD / "foreign"

# For each architecture: the compiler, its library folder, and the emulator if it needs one.
MACHINES = {
    "i686": ("i686-linux-gnu-gcc", "i386-linux-gnu", []),
    "aarch64": ("aarch64-linux-gnu-gcc", "aarch64-linux-gnu", ["qemu-aarch64"]),
}

pytestmark = [pytest.mark.extended, not_sanitized]


def sources_of(*targets):
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    return [c["file"] for c in commands if any(f"/{t}.dir/" in c["command"] for t in targets)]


@pytest.fixture(scope="module", params=MACHINES)
def programs(request, tmp_path_factory):
    """Returns a folder with scripts that run scripted-events and example-collector."""
    compiler, libraries, runner = MACHINES[request.param]
    zstd = FOREIGN / "usr" / "lib" / libraries / "libzstd.a"
    if not zstd.exists() or not all(map(shutil.which, [compiler, *runner])):
        pytest.skip(f"it needs {' and '.join([compiler, *runner])}, and {zstd}")
    folder = tmp_path_factory.mktemp(request.param)
    command = [compiler, "-std=gnu11", "-O2", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-Wall"]
    command += [
        "-Werror",
        "-Wno-psabi",
        f"-I{ROOT}/include",
        f"-I{ROOT}/src",
        "-idirafter",
        "/usr/include",
    ]
    subprocess.run(
        [*command, "-c", *sources_of("gct_common", "gct_record")], cwd=folder, check=True
    )
    wrapped = "-Wl,--wrap=clock_gettime,--wrap=uname"
    for name, *options in ["scripted-events", wrapped], ["example-collector"]:
        inputs = [*sources_of(name), *folder.glob("*.o"), zstd]
        binary = folder / f"{name}.bin"
        subprocess.run([*command, "-static", *options, *inputs, "-o", binary], check=True)
        (folder / name).write_text(f'#!/bin/sh\nexec {" ".join(runner)} "$0.bin" "$@"\n')
        (folder / name).chmod(0o755)
    return folder


def every_kind(killed):
    choices = random.Random(SEED)

    def value(kind):
        if kind == "text":
            return "é" * choices.randrange(40)
        if kind == "list":
            return [value("u64") for _ in range(choices.randrange(8))]
        return choices.random() if kind == "f64" else choices.getrandbits(choices.choice([6, 64]))

    events = Script()
    kinds = sorted(set(KINDS) - {"lost", "level_change", "recorder_wait"})
    # This is more events than a ring holds.
    for step in range(40_000):
        if step % 1000 == 0:
            # This event reads the clock, so the next times do not depend on the epoch timer.
            events.at(step * 10**6).thread(choices.randrange(2)).emit("heap_size", step)
        kind = kinds[step] if step < len(kinds) else choices.choice(["copy", "alloc", "empty"])
        events.emit(kind, *(value(field) for field, _ in KINDS[kind][1]))
    return events.say("kill") if killed else events


def read_back(events):
    rows = query("grep", events.record(), "--all")["rows"]
    threads = {tid: number for number, tid in events.tids.items()}
    # How often a thread outruns the recorder depends on the machine.
    kept = [row for row in rows if row["event"] != "recorder_wait"]
    return [{**row, "entry": None, "tid": threads[row["tid"]]} for row in kept]


@pytest.mark.parametrize("killed", [False, True])
def test_the_same_events_read_the_same(programs, monkeypatch, killed):
    events = every_kind(killed)
    here = read_back(events)
    monkeypatch.setattr(script, "PROGRAM", programs / "scripted-events")
    assert read_back(events) == here and len(here) == len(events.events)
    assert query("info", events.path)["summary"]["closed"] != killed


def test_a_real_collector_with_threads_is_found_sound(programs):
    command = [programs / "example-collector", "--threads", "3", "--steps", "20000"]
    subprocess.run(command, env={**os.environ, "GCTRAIL": "level=objects"}, check=True)
    summary = query("check", "trace.gct")["summary"]
    assert summary["findings"] == 0 and summary["lost"] == 0
    assert query("pauses", "trace.gct")["summary"]["collections"] > 3
