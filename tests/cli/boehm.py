"""Helpers for recording programs that use libgc."""

import os
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, SANITIZERS, gctrail, preload_asan, query

ADAPTERS = BUILD / "lib" / "gctrail"
PROGRAMS = BUILD / "tests" / "boehm"
SOURCES = ROOT / "tests" / "boehm"

needs_boehm = [
    pytest.mark.skipif(not PROGRAMS.exists(), reason="the build has no Boehm adapter"),
    pytest.mark.skipif("thread" in SANITIZERS, reason="libgc does not run under TSan"),
    pytest.mark.usefixtures("boehm_environment"),
]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def set_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("GC_") or name == "GCTRAIL":
            monkeypatch.delenv(name)
    if "address" in SANITIZERS:
        preload_asan(monkeypatch, ADAPTERS / "libgctrail-boehm-adapter.so")
        # libgc handles its own faults, and finds roots by scanning the real stack.
        monkeypatch.setenv(
            "ASAN_OPTIONS",
            "detect_leaks=0:handle_segv=0:use_sigaltstack=0:detect_stack_use_after_return=0",
        )
    else:
        # Some tests build a program with ASan. Its leak check needs ptrace, which may be forbidden.
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


@pytest.fixture
def boehm_environment(monkeypatch):
    set_environment(monkeypatch)


def record(options, *command, **run_options):
    """Records the command to trace.gct."""
    return gctrail("record", *options.split(), "--", *command, **run_options)


def line_of(source, text):
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def collections(trace="trace.gct"):
    return query("pauses", trace)["summary"]["collections"]


def assert_unchanged(options, command, **run_options):
    """Asserts that recording changes neither output nor exit status. Returns the recorded run."""
    plain = subprocess.run(command, capture_output=True, timeout=120, **run_options)
    done = record(options, *command, status=plain.returncode, **run_options)
    assert done.stdout == plain.stdout != b""
    assert re.sub(rb"gctrail: recorded .*\n", b"", done.stderr) == plain.stderr
    return done
