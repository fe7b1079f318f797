"""Tests that when disk or address space runs out, the recording stops and the program finishes."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import boehm
import mono
from harness import GCTRAIL, ROOT, gctrail, marked, not_sanitized, query

MB = 10**6
pytestmark = not_sanitized


@marked(mono.needs_mono)
@pytest.mark.parametrize("limit", ["as", "data"])
def test_mono_runs_under_every_limit_that_it_fits(exe, limit):
    recorded = []
    for megabytes in [70, 90, 120, 200, 2000]:
        # Each thread's stack counts too, and so does each of malloc's arenas.
        command = ["prlimit", f"--{limit}={megabytes * MB}", f"--stack={8 << 20}", "env"]
        command += ["MALLOC_ARENA_MAX=1", "mono", exe("rounds"), "10"]
        if subprocess.run(command, capture_output=True, timeout=120).returncode != 0:
            continue
        trace = Path(f"{megabytes}.gct")
        done = gctrail("record", "--heap=major", "-o", trace, "--", *command)
        assert done.stdout == b"finished\n"
        if trace.exists():
            assert query("heap", trace)["summary"]["closed"]
        else:
            assert re.fullmatch(rb"gctrail: not recording: .*address space.*\n", done.stderr)
        recorded.append(trace.exists())
    assert recorded[0] is False and recorded[-1] is True


can_mount_btrfs = pytest.mark.only_when(
    os.geteuid() == 0
    and Path("/dev/loop-control").exists()
    and "btrfs" in Path("/proc/filesystems").read_text(),
    reason="it takes root, a loop device and a kernel with btrfs",
)

ON_BTRFS = """
    truncate --size 120M disk.img && mkfs.btrfs --quiet disk.img >/dev/null && mkdir disk &&
    mount -o loop disk.img disk && cd disk || exit 9
    "$0" record --level objects --limit "$2" -- ../fill-disk "$1"
    status=$?
    # On such a disk even the kernel cannot mark the trace, so `cp` would leave out its rings.
    "$0" save trace.gct -o ../trace.gct 2>/dev/null
    exit $status
"""


@marked(boehm.needs_boehm)
@can_mount_btrfs
@pytest.mark.extended
@pytest.mark.parametrize(
    "before_filling",
    # After a snapshot, btrfs copies on write even the blocks of a file that opted out of that.
    ["true", "btrfs --quiet subvolume snapshot . backup"],
    ids=["plain", "after a backup"],
)
@pytest.mark.parametrize("limit", ["0", "128K"])
def test_full_copy_on_write_disk(before_filling, limit):
    source = ROOT / "tests" / "cli" / "programs" / "fill_disk.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", source, "-o", "fill-disk", "-lgc"], check=True)
    command = ["unshare", "--mount", "sh", "-c", ON_BTRFS, GCTRAIL, before_filling, limit]
    done = subprocess.run(command, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, b"finished\n"), done.stderr
    assert re.fullmatch(rb"gctrail: recording stopped: .*(No space|is full).*\n", done.stderr)
    summary = query("allocs", "trace.gct")["summary"]
    assert summary["count"] >= (100000 if limit == "0" else 1) and not summary["damaged"]
