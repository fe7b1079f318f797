"""Tests that a reader written from docs/format.md alone finds the same events as gctrail."""

import json
import math
import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

import format_model as model
from harness import EXAMPLE, FIXTURES, SEED, gctrail
from script import MS, Script, small_program

SETTINGS = ["", "--order exact", "--limit 128K", "--order exact --limit 128K"]


def shown(type_, value):
    """Returns a field's value as grep's JSON has it."""
    if type_ in ("addr", "vtable"):
        return hex(value)
    if type_ == "list":
        return [hex(item) for item in value]
    if type_ == "text":
        return value.decode(errors="replace")
    if type_ == "flag":
        return value != 0
    if type_ == "f64" and not math.isfinite(value):
        return str(value)
    return value


def as_row(event):
    return {
        "entry": event.entry,
        "event": event.kind.name,
        "time_ns": event.time_ns,
        "tid": event.thread or None,
        "worker": event.worker,
        "late": event.late,
        **{name: shown(type_, event.fields[name]) for name, type_ in event.kind.fields},
    }


def added_by_grep(kind):
    """Returns the keys that grep adds to an event: `hit`, and a type name for each vtable."""
    vtables = [name for name, type_ in kind.fields if type_ == "vtable"]
    return {"hit"} | {
        name[:-6] + "type" if name.endswith("vtable") else name + "_type" for name in vtables
    }


def compare(path, damage=()):
    trace = model.read(path)
    assert trace.damage == list(damage)
    found = json.loads(gctrail("grep", path, "--format", "json", status=None).stdout)
    assert found["summary"]["damaged"] == bool(damage)
    # One row at a time, because pytest takes minutes to explain how two long lists differ.
    for event, row in zip(trace.events, found["rows"]):
        for name in added_by_grep(event.kind):
            row.pop(name, None)
        assert as_row(event) == row
    assert len(trace.events) == len(found["rows"]) > 0
    return trace


def record_command(settings, steps):
    return ["record", "--level", "objects", *settings.split(), "--", EXAMPLE, "--steps", str(steps)]


@pytest.mark.parametrize("name", ["closed", "killed", "limited", "limited-killed"])
def test_fixture(name):
    trace = compare(FIXTURES / "gct" / f"{name}.gct.zst")
    assert bool(trace.recovered) == ("killed" in name)
    assert bool(trace.preamble.first_entry) == ("limited" in name)


@pytest.mark.parametrize("settings", SETTINGS)
def test_example_collector(settings):
    gctrail(*record_command(settings, 1000))
    assert compare("trace.gct").preamble.state == model.CLOSED


def kill_once_drained(recorder, path, limited):
    """Kills the recorder once it has written blocks or, under a limit, reused a segment.

    The trace then has events both in blocks and in rings."""
    deadline = time.monotonic() + 60
    while recorder.poll() is None:
        assert time.monotonic() < deadline
        with suppress(FileNotFoundError), path.open("rb") as file:
            start = file.read(65536)
            preamble = model.read_preamble(start, [])
            if preamble and (preamble.first_entry if limited else preamble.entries > 1000):
                recorder.kill()
                return
        time.sleep(0.0002)


@pytest.mark.parametrize("settings", SETTINGS)
def test_killed_example_collector(settings):
    # Without a limit the run must be short to keep the trace small, so it may end before the kill.
    limited = "--limit" in settings
    command = [EXAMPLE, "--steps", str(10**7 if limited else 4000)]
    # The collector runs alone, since `record` would turn its rings into blocks after the kill.
    variable = ",".join(["level=objects", *re.findall(r"--(\S+ \S+)", settings)]).replace(" ", "=")
    environment = {**os.environ, "GCTRAIL": variable}
    path = Path("trace.gct")
    for _ in range(100):
        path.unlink(missing_ok=True)
        recorder = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
        try:
            kill_once_drained(recorder, path, limited)
            recorder.wait(60)
        finally:
            if recorder.poll() is None:
                recorder.kill()
                recorder.wait()
        if model.read_preamble(path.read_bytes(), []).state == model.OPEN:
            if compare(path).recovered:
                return
    pytest.fail("no kill left events in the rings")


def test_ties_between_rings():
    """The format allows any order for ties, but these tests need both readers to use file order."""
    script, random = Script("level=objects").at(MS), Random(SEED)
    for i in range(200):
        script.thread(random.randrange(4)).emit("alloc", 32 * i, 0x100, 32)
        if i % 10 == 0:
            script.emit("heap_size", i)
    assert compare(script.say("kill").record()).recovered


def scripted():
    script = Script("level=objects").name_thread("Größe")
    for i, text in enumerate(["", "a", "seven b", "eight by", "nine byte", 'ü\t"\n', "x" * 999]):
        script.thread(i % 3).at(i * MS).emit("type_name", 0x100 + i, text)
        script.emit("custom", 2**64 - 1 - i, 0x100, i / 3, -(7**i), text)
    for items in [[], [0], [2**64 - 1, 0, 2**63, 5], list(range(1024))]:
        script.emit("cpu_sample", items, items[::-1])
    for value in [0.0, -1.5, 0.1, 5e-324, 1.7976931348623157e308, math.inf, math.nan]:
        script.emit("counter_float", 1, value)
    # More rows than one tile holds, with zeros and with steps of every width.
    for i in range(600):
        script.emit("alloc", 0x10000 + 32 * i, 0x100 * (i % 3), 3 ** (i % 41))
    return script.emit("concurrent_start")


@pytest.mark.parametrize("ending", ["", "kill", "flush kill"])
def test_every_field_type(ending):
    script = scripted()
    for word in ending.split():
        script.say(word)
    assert len(compare(script.record()).events) == len(script.events)


def test_loss_that_no_block_announces():
    script = small_program().lose_event().lose_event().emit("heap_size", 1).say("kill")
    script.settings = "level=objects"
    lost = [event for event in compare(script.record()).events if event.kind.name == "lost"]
    assert sum(event.fields["count"] for event in lost) == 2


@pytest.mark.parametrize(
    "offset, cause", [(30, "NO_BLOCK"), (model.HEADER_SIZE, "CHECKSUM")], ids=["header", "payload"]
)
def test_damaged_block(offset, cause):
    script = small_program(blocks=3)
    script.settings = "level=objects"
    path = script.record()
    whole = model.read(path)
    block = [chunk for chunk in whole.chunks if chunk.type == model.BULK][1]
    data = bytearray(path.read_bytes())
    data[block.offset + offset] ^= 1
    path.write_bytes(data)
    trace = compare(path, damage=[(cause, block.offset)])
    assert len(trace.events) == len(whole.events) - block.event_count


@pytest.mark.parametrize("ending", ["flush", "kill"])
def test_snapshots_under_a_limit(ending):
    script, random = Script("level=objects,heap=request,limit=128K"), Random(SEED)
    for _ in range(20):
        script.emit("snapshot_begin")
        for _ in range(600):
            script.emit("snapshot_object", random.getrandbits(64), 0x100, 32)
        script.emit("snapshot_end").say("flush")
    trace = compare(script.say(ending).record())
    assert {model.SNAPSHOTS, model.REMOVAL} <= {chunk.type for chunk in trace.chunks}
