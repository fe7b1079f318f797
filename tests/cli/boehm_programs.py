"""Builds the small programs in programs/boehm, each at most once per run of pytest."""

import functools
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT

SOURCES = ROOT / "tests" / "cli" / "programs" / "boehm"

# The dynamic linker puts a library at the address that it was linked for, if that is free.
AT_ONE_ADDRESS = "-Wl,-Ttext-segment=0x30000000"

_folder = tempfile.TemporaryDirectory(prefix="gctrail-programs-")


@functools.cache
def build(source, *options, name=None, compiler="cc"):
    """Returns the built file's path. The options come last, so they may name libraries."""
    output = Path(tempfile.mkdtemp(dir=_folder.name)) / (name or Path(source).stem)
    command = [compiler, "-g", "-O1", "-Wall", "-D_GNU_SOURCE", "-Wl,--build-id"]
    subprocess.run([*command, SOURCES / source, "-o", output, *options], check=True)
    return output


def build_with_libgc(source, *options, **naming):
    return build(source, *options, "-lgc", "-pthread", **naming)


def build_library(source, *options, **naming):
    return build(source, "-shared", "-fPIC", *options, **naming)
