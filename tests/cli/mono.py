"""Helpers for compiling and recording the C# programs."""

import os
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, SANITIZERS, gctrail, preload_asan

MODULE = BUILD / "lib" / "gctrail" / "libmono-profiler-gctrail.so"
WORKLOADS = ROOT / "tests" / "cli" / "workloads"
BINARY_TREES = ROOT / "examples" / "binary-trees.cs"
COMPILED = {}

needs_mono = [
    pytest.mark.skipif(not MODULE.exists(), reason="the build has no Mono module"),
    pytest.mark.skipif(not shutil.which("mcs"), reason="mcs is not installed"),
    pytest.mark.skipif("thread" in SANITIZERS, reason="Mono does not run under TSan"),
    pytest.mark.usefixtures("mono_environment"),
]


def compile_cs(source, program, *options):
    subprocess.run(
        ["mcs", *options, "-warn:0", "-codepage:utf8", f"-out:{program}", source],
        check=True,
        env={"PATH": os.environ["PATH"]},
    )
    return program


def marked_lines(source):
    """Returns the file and the line of each comment "// at NAME", by that name."""
    marks = [re.search(r"// at (\w+)$", line) for line in source.read_text().splitlines()]
    return {mark[1]: (str(source), number) for number, mark in enumerate(marks, 1) if mark}


@pytest.fixture(scope="session")
def exe(tmp_path_factory):
    def compiled(name):
        if name not in COMPILED:
            source = BINARY_TREES if name == "binary-trees" else WORKLOADS / f"{name}.cs"
            path = tmp_path_factory.mktemp("exe") / f"{name}.exe"
            COMPILED[name] = compile_cs(source, path, "-optimize+")
        return COMPILED[name]

    return compiled


@pytest.fixture
def mono_environment(monkeypatch):
    monkeypatch.setenv("MONO_DEBUG", "no-gdb-backtrace")
    if "address" in SANITIZERS:
        preload_asan(monkeypatch, MODULE)
        # Mono handles its own faults, and finds roots by scanning the real stack.
        monkeypatch.setenv(
            "ASAN_OPTIONS",
            "detect_leaks=0:handle_segv=0:handle_sigbus=0:"
            "handle_sigfpe=0:use_sigaltstack=0:detect_stack_use_after_return=0",
        )


def record(options, *mono_arguments, **run_options):
    """Records Mono to trace.gct."""
    return gctrail("record", *options.split(), "--", "mono", *mono_arguments, **run_options)
