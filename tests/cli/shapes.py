"""Makes traces that are extreme in one dimension, with programs/shaped_trace.c."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from harness import BUILD, ROOT

HEAP = 0x10000000
IDENTITY = ("alloc", "copy", "empty")


@cache
def folder():
    """Returns a folder that is removed when the tests end."""
    return tempfile.TemporaryDirectory()


@cache
def compiled(source, *options):
    program = Path(folder().name) / Path(source).stem
    path = ROOT / "tests" / "cli" / "programs" / source
    subprocess.run(["cc", "-O1", "-D_GNU_SOURCE", path, "-o", program, *options], check=True)
    return program


def linked(source):
    """Returns a program that is built against the recorder."""
    library = BUILD / "lib"
    options = f"-I{ROOT}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lgctrail", "-pthread"
    return compiled(source, *options)


def shaped(shape, count, stride=32, promised=()):
    """Records the trace in the current folder, and returns its path."""
    trace = Path(f"{shape}-{count}.gct").resolve()
    command = [linked("shaped_trace.c"), shape, count, trace, stride, *promised]
    subprocess.run(list(map(str, command)), check=True, timeout=120)
    return trace
