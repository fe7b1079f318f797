"""Running programs/endings.c, and telling its traces apart."""

import os
import re
import subprocess
import time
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
    """Returns the messages."""
    done = gctrail("record", *options, "--", program, *steps.split(), status=status)
    return done.stderr.decode().splitlines()


def number_of(trace):
    """The first number that its process logged."""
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


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def in_namespaces(*kinds):
    """The start of a command that runs in new namespaces. Without them the test is skipped."""
    command = ["unshare", *["--map-root-user"] * (os.geteuid() != 0), *kinds]
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces cannot be made here")
    return command
