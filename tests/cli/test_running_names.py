"""Tests the names of a program that still runs, also when its files have been replaced."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from boehm import needs_boehm
from boehm_programs import build_library, build_with_libgc
from endings import in_namespaces
from harness import GCTRAIL, gctrail, query, wait_until

pytestmark = needs_boehm


def deploy(release, folder="."):
    """Puts new files in place of the old ones, as a package manager does."""
    names = f"-DOWN=own_{release}", f"-DSHARED=shared_{release}"
    library = build_library("deployed.c", "-DLIBRARY", *names, "-lgc", name="libpack.so")
    link = f"-L{library.parent}", "-lpack", "-Wl,-rpath,$ORIGIN"
    for file in library, build_with_libgc("deployed.c", *names, *link):
        Path(folder, file.name).unlink(missing_ok=True)
        shutil.copy(file, folder)


def functions(trace="trace.gct"):
    rows = query("allocs", trace, "--by", "site", status=None)["rows"]
    return {(row["site"] or "").split(" at ")[0] for row in rows}


def has_both_sites():
    done = gctrail("allocs", "trace.gct", "--by", "site", status=None)
    return b"own_old" in done.stdout and b"shared_old" in done.stdout


@contextlib.contextmanager
def running(*command):
    """Yields `record`, once the trace has allocations of both functions."""
    arguments = [GCTRAIL, "record", "--", *command]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as recorder:
        wait_until(has_both_sites)
        yield recorder


def pid():
    return query("info", "trace.gct")["summary"]["pid"]


def can_follow_mapped_files():
    with contextlib.suppress(PermissionError):
        return bool(next(Path("/proc/self/map_files").iterdir()).stat())


def held_files(process):
    with contextlib.suppress(FileNotFoundError):
        return {Path(os.readlink(fd)).name for fd in Path(f"/proc/{process.pid}/fd").iterdir()}
    return set()


def test_a_thread_has_its_name_before_it_ends():
    deploy("old")
    with running("./deployed"):
        os.kill(pid(), signal.SIGKILL)
    rows = query("allocs", "trace.gct", "--by", "thread")["rows"]
    assert rows[0]["thread_name"] == "packer"


def test_a_deployment_leaves_the_names_of_the_release_that_runs():
    deploy("old")
    with running("./deployed") as recorder:
        wait_until(lambda: "libpack.so" in held_files(recorder))
        deploy("new")
        expected = {"own_old", "shared_old"} if can_follow_mapped_files() else {"own_old"}
        gctrail("save", "trace.gct", "-o", "saved.gct")
        for trace in "trace.gct", "saved.gct":
            assert {name for name in functions(trace) if "_" in name} == expected
        shutil.copy("trace.gct", "unnamed.gct")
    assert functions() == {"own_old", "shared_old"}
    assert all(name.startswith("[") for name in functions("unnamed.gct"))


@pytest.mark.extended
def test_a_program_in_another_mount_namespace_has_names():
    deploy("old")
    Path("inside").mkdir()
    script = "mount -t tmpfs none inside && mv deployed libpack.so inside && exec inside/deployed"
    with running(*in_namespaces("--mount"), "sh", "-c", script) as recorder:
        assert not os.listdir("inside")
        assert functions() == {"own_old", "shared_old"}
        wait_until(lambda: "libpack.so" in held_files(recorder))
    assert functions() == {"own_old", "shared_old"}
