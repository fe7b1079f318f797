"""Tests how much address space snapshots of a Boehm heap take, and what happens under a limit."""

import subprocess

import pytest

from boehm import PROGRAMS, needs_boehm, record
from harness import not_sanitized, query

pytestmark = [*needs_boehm, not_sanitized]
CROWDED = PROGRAMS / "crowded"
MEGABYTE = 1 << 20


@pytest.mark.parametrize("megabytes", [1, 40])
def test_object_info_takes_about_half_as_much_as_the_heap(megabytes, monkeypatch):
    monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", str(100 * MEGABYTE))
    without, with_info = (
        int(record(options, CROWDED, megabytes).stdout) for options in ("", "--heap=major")
    )
    assert megabytes * 0.5 < (with_info - without) / MEGABYTE < 3 + megabytes * 0.55


def test_object_info_is_freed_when_the_recording_ends():
    limit = 600 * MEGABYTE
    size = int(subprocess.check_output([CROWDED, "100"]))
    # The object info takes 50 MB, so the program can map all this only once that is freed.
    rest = (limit - size) // MEGABYTE - 30
    done = record("--heap=major", "prlimit", f"--as={limit}", CROWDED, 100, rest)
    assert int(done.stdout) > size + 50 * MEGABYTE
    assert query("why", "trace.gct", "add_link", "--shot", 0)["summary"]["complete"]


def test_no_snapshot_is_complete_once_object_info_is_missing():
    done = record("--heap=major", PROGRAMS / "refusal")
    assert done.stdout == b"done\n" and done.stderr.count(b"no more snapshots") == 1
    shots = [query("heap", "trace.gct", "--shot", shot, status=None)["summary"] for shot in (0, 1)]
    assert [shot["complete"] for shot in shots] == [True, False]
