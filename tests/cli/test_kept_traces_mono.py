"""Tests that the trace of a crashed Mono program survives later runs."""

import os
from pathlib import Path

import pytest

from harness import gctrail, query
from mono import needs_mono

pytestmark = needs_mono


def record(exe, ending):
    program = ["mono", exe("endings"), ending]
    return gctrail("record", "-o", "t.gct", "--", *program, input=b"\n", status=None)


@pytest.mark.parametrize("ending", ["failfast", "kill", "throw"])
def test_a_crash_is_kept(exe, ending, monkeypatch):
    monkeypatch.setenv("MONO_DEBUG", "no-gdb-backtrace")
    assert b"recorded t.gct, whose process" in record(exe, ending).stderr
    crashed = Path("t.gct").read_bytes()
    assert b"t.crash-1.gct" in record(exe, "return").stderr
    record(exe, "exit")
    record(exe, "return")
    assert Path("t.crash-1.gct").read_bytes() == crashed
    assert not query("info", "t.crash-1.gct")["summary"]["damaged"]
    traces = sorted(name for name in os.listdir() if ".gct" in name)
    assert traces == ["t.crash-1.gct", "t.gct", "t.gct.old"]
