"""Tests the help, the examples in it, and mistakes on the command line."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, EXAMPLE, ROOT, gctrail
from heap_model import Recording, listeners
from script import small_program

COMMANDS = re.findall(r"^  ([a-z-]+)  +[A-Z]", gctrail("--help").stdout.decode(), re.M)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    recording = Recording()
    recording.vtables["Node"] = 0x100
    small_program(2, recording).emit("alloc", 0x7F3A5C400A10, 0x100, 32)
    for _ in range(4):
        heap = listeners(5)
        heap.next_address = 0x7F3A5C400A10
        heap.hold(heap.add("Ticket"))
        recording.snapshot(heap)
    return recording.record(tmp_path_factory.mktemp("usage") / "trace.gct")


def write_program(path, body):
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    os.chmod(path, 0o755)


@pytest.mark.parametrize("command", [[]] + [[c] for c in COMMANDS if c != "snapshot"], ids=str)
def test_every_example_runs(trace, command):
    """The example collector stands in for the programs, and a local command for ssh. The
    example of `snapshot` takes a running Mono, and is in test_mono_heap_when.py."""
    Path("traces").mkdir()
    for name in "trace.gct", "before.gct", "after.gct", "traces/trace.gct":
        Path(name).write_bytes(trace.read_bytes())
    if command == ["check"]:  # which needs a collector that promises its events
        gctrail("record", "--level", "objects", "--", EXAMPLE, "--steps", 2000)
    subprocess.run(["zstd", "-q", "trace.gct"], check=True)
    gctrail("convert", "trace.gct", "--to", "sgen-v2", "-o", "trace.bin")
    for name in "mono", "start-server.sh":
        write_program(name, f"exec {shlex.quote(str(EXAMPLE))} --steps 2000")
    write_program("ssh", 'shift; exec "$@"')
    path = f"{os.getcwd()}:{BUILD}:{os.environ['PATH']}"
    examples = re.findall(
        r"^  (.*gctrail .*)",
        gctrail(*command, "--help").stdout.decode().partition("Examples:")[2],
        re.M,
    )
    assert len(examples) >= 2
    for example in examples:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", example],
            capture_output=True,
            env={**os.environ, "PATH": path},
        )
        assert done.returncode == 0 and b"nothing was recorded" not in done.stderr, (
            example,
            done.stderr,
        )


@pytest.mark.parametrize("command", COMMANDS)
def test_ways_to_ask_for_help(command):
    text = gctrail(command, "--help").stdout
    assert f"gctrail {command}".encode() in text
    assert gctrail(command, "-h").stdout == gctrail("help", command).stdout == text
    assert f"\n  {command} ".encode() in gctrail("--help").stdout


def test_the_manual_lists_every_command():
    table = (ROOT / "docs" / "reference" / "commands.md").read_text().partition("\n## ")[0]
    assert sorted(re.findall(r"\[`([a-z-]+)`\]", table)) == sorted(COMMANDS)


def test_version_and_no_arguments():
    assert re.fullmatch(rb"gctrail \d+\.\d+\.\d+\n", gctrail("--version").stdout)
    done = gctrail(status=2)
    assert done.stdout == b"" and b"Usage" in done.stderr


@pytest.mark.parametrize(
    "line, cause",
    [
        ("pause T", '"pause"'),
        ("info", "name a trace"),
        ("leaks T extra", '"extra"'),
        ("info T --bogus", "--bogus"),
        ("info T --format", "--format"),
        ("info T --format xml", '"xml"'),
        ("pauses T --top -1", '"-1"'),
        ("pauses T --top 1.5", '"1.5"'),
        ("pauses T --top=", "--top"),
        ("pauses T --since 1.5", "unit"),
        ("pauses T --until 3days", '"3days"'),
        ("pauses T --since -1s", '"-1s"'),
        ("pauses T --since nans", '"nans"'),
        ("pauses T --since 1e400s", '"1e400s"'),
        ("pauses T --since 9999999999h", "9999999999h"),
        ("pauses T --since 18446744073709551616", "--since"),
        ("pauses T --since 9 --until 8", "after"),
        ("pauses T --since 2s --until 1s", "after"),
        ("allocs T --by class", '"class"'),
        ("allocs T --thread Nobody", '"Nobody"'),
        ("grep T Node", '"Node"'),
        ("grep T 0x", '"0x"'),
        ("grep T ''", '""'),
        ("grep T 0x0x10", '"0x0x10"'),
        ("grep T 10000000000000000", "16 hex digits"),
        ("grep T -- -10", '"-10"'),
        ("grep T --vtable xyz", '"xyz"'),
        ("grep T --event move", '"move"'),
        ("grep T --event=", "no event"),
        ("grep T --event copy,", "no event"),
        ("life T", "name an address"),
        ("life T 0xNode", '"0xNode"'),
        ("life T ''", '""'),
        ("life T 10@", "entry"),
        ("life T 10@1s", '"1s"'),
        ("life T 10 20", '"20"'),
        ("life T 10 --thread Main", "--thread"),
        ("check T --skip tidy", '"tidy"'),
        ("check T --skip phases,", 'or finalized-first, not ""'),
        ("check T --thread Main", "--thread"),
        ("record", "name a program"),
        ("record --", "name a program"),
        ("record --bogus echo", "--bogus"),
        ("record --level all echo", "gc, sampled or objects"),
        ("record --level= echo", "level"),
        ("record --level default echo", "level"),
        ("record --stacks some echo", "sampled or all"),
        ("record --level gc --stacks all echo", "--level gc"),
        ("record --limit lots echo", "100M"),
        ("record --limit 100 echo", "128K"),
        ("record --limit -1 echo", "100M"),
        ("record --order any echo", "epoch or exact"),
        ("record --on-full block echo", "wait or drop"),
        ("record --heap=5 echo", "5gc"),
        ("record -o - echo", "regular file"),
        ("record -o '' echo", "path"),
    ],
)
def test_a_mistake_is_named(trace, line, cause):
    done = gctrail(*(trace if word == "T" else word for word in shlex.split(line)), status=2)
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1
    assert done.stderr.startswith(b"gctrail: ") and cause.encode() in done.stderr


def test_a_separator_may_stand_anywhere(trace):
    os.symlink(trace, "-t.gct")
    expected = gctrail("grep", trace, "10000").stdout
    assert gctrail("grep", "--", "-t.gct", "10000").stdout == expected
    assert gctrail("grep", trace, "--", "10000").stdout == expected


@pytest.mark.parametrize("command", ["life", "check", "heap", "why", "leaks", "diff", "allocs"])
def test_help_offers_a_thread_only_where_one_is_taken(command):
    assert (b"--thread" in gctrail(command, "--help").stdout) == (command == "allocs")
