"""Helpers for running programs/endings.c and telling its traces apart."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, SANITIZERS, gctrail
from recorded import events

KERNEL = tuple(int(number) for number in re.findall(r"\d+", os.uname().release)[:2])
needs_exit_statuses = pytest.mark.only_when(
    KERNEL >= (6, 16), reason="older kernels give an exit status only to the parent"
)


def compile_endings(folder):
    path = folder / "endings"
    source = ROOT / "tests" / "cli" / "programs" / "endings.c"
    options = [f"-fsanitize={SANITIZERS}"] * bool(SANITIZERS) + ["-I", ROOT / "include"]
    libraries = [BUILD / "lib" / "libgctrail.a", "-lzstd", "-pthread"]
    subprocess.run(["cc", "-o", path, *options, source, *libraries], check=True)
    return path


def record(program, steps, *options, status=None):
    """Records the program as it runs `steps`, and returns the lines of standard error."""
    done = gctrail("record", *options, "--", program, *steps.split(), status=status)
    return done.stderr.decode().splitlines()


def number_of(trace):
    """Returns the first number that the process logged, which identifies the trace."""
    return events("sync_point", trace=trace)[0]["reason"]


def numbers_by_name():
    return {name: number_of(name) for name in os.listdir()}


def bytes_on_disk():
    total = 0
    for path in Path().iterdir():
        try:
            total += path.stat().st_blocks * 512
        except FileNotFoundError:
            pass
    return total


def in_namespaces(*kinds):
    """Returns a command prefix that makes new namespaces, or skips the test if it cannot."""
    command = ["unshare", *["--map-root-user"] * (os.geteuid() != 0), *kinds]
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces cannot be made here")
    return command
