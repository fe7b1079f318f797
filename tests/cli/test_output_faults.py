"""Tests every command that writes against a closed pipe, a full disk, a signal and its own
input."""

import gzip
import os
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import GCTRAIL, gctrail
from mlpd_tour import tour
from sgen_model import Entry, Variant

EXPORTS = [f"export t --to {to}" for to in ["perfetto", "pprof", "folded", "jsonl", "csv"]]
PRINTERS = [
    *(f"{name} t" for name in "info grep pauses allocs calls cpu heap leaks check report".split()),
    "why t Node",
    "life t 0x1000",
    "diff t t",
    "report t --format json",
    "sgen-grep-binprot -i t --all",
    "sgen-grep-binprot -i t --pause-times",
    "mprof-report t",
    "mprof-report t --debug",
    "mprof-report t --track=0x1000",
    *EXPORTS,
]
HELPS = ["--help", "--version", "info --help", "sgen-grep-binprot --help", "mprof-report --help"]
WRITERS = [
    "convert t --to gct -o",
    "convert t --to sgen-v2 -o",
    "report t --html",
    "mprof-report t --out",
    "mprof-report t --coverage-out",
    *(f"{line} -o" for line in EXPORTS),
]


@pytest.fixture(scope="module")
def capture():
    capture = tour(15, rounds=2).type(0x500, "Node")
    for _ in range(3):
        capture.alloc(0x1000, 0x500, 32).shot([0x1000], [(0x1000, 0x500, 32)])
    return capture.bytes()


@pytest.fixture(autouse=True)
def trace(in_scratch_folder, capture):
    Path("t").write_bytes(capture)


def refused(line, *more, **options):
    """Runs a command that must fail, and returns its one message. mprof-report exits with 1."""
    status = 1 if line.startswith("mprof-report t") else 2
    (message,) = gctrail(*line.split(), *more, status=status, **options).stderr.splitlines()
    return message.decode()


@pytest.mark.parametrize("line", PRINTERS + HELPS)
def test_a_closed_pipe_is_a_quiet_end(line):
    whole = gctrail(*line.split(), status=None)
    assert whole.stdout and whole.returncode in ((2,) if line == "check t" else (0, 1))
    reader, writer = os.pipe()
    os.close(reader)
    assert gctrail(*line.split(), stdout=writer, status=-signal.SIGPIPE).stderr == b""
    # Python ignores SIGPIPE, and here the child inherits that.
    done = gctrail(*line.split(), stdout=writer, restore_signals=False, status=whole.returncode)
    os.close(writer)
    assert set(done.stderr.splitlines()) <= set(whole.stderr.splitlines())


@pytest.mark.parametrize("line", PRINTERS + HELPS)
def test_printing_to_a_full_disk_is_an_error(line):
    with open("/dev/full", "wb") as full:
        assert refused(line, stdout=full).endswith("the output: No space left on device")


@pytest.mark.parametrize("line", PRINTERS)
def test_printing_onto_the_input_is_refused(line, capture):
    with open("t", "ab") as same:
        assert refused(line, stdout=same).endswith("it is the input")
    assert Path("t").read_bytes() == capture


@pytest.mark.parametrize("line", WRITERS)
def test_a_write_that_fails_anywhere_leaves_the_old_file(line):
    gctrail(*line.split(), "out")
    size = os.path.getsize("out")
    Path("out").write_text("old")
    for room in 0, size // 2, size - 1:
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        assert refused(line, "out", preexec_fn=limit).endswith("out: File too large")
        assert sorted(os.listdir()) == ["out", "t"] and Path("out").read_text() == "old"


def test_a_disk_that_is_really_full():
    private = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0), "sh", "-c"]
    mount = "mkdir -p small && mount -t tmpfs -o size=4K none small && echo old > small/out"
    if subprocess.run([*private, mount], capture_output=True).returncode != 0:
        pytest.skip("a small filesystem cannot be mounted here")
    program = shlex.quote(str(GCTRAIL))
    tries = [f"! {program} {line} small/out > /dev/null" for line in WRITERS]
    script = " && ".join([mount, *tries, "ls -A small", "cat small/out"])
    done = subprocess.run([*private, script], capture_output=True, text=True)
    assert done.stdout == "out\nold\n", done.stderr
    assert done.stderr.count("out: No space left on device") == len(WRITERS)


@pytest.mark.parametrize("line", WRITERS)
def test_the_input_is_refused_by_any_name(line, capture):
    os.symlink("t", "symbolic")
    os.link("t", "hard")
    for name in "t", "symbolic", "hard":
        assert refused(line, name).endswith("it is the input")
    with open("t", "rb") as file:
        words = ["-" if word == "t" else word for word in line.split()]
        assert b"it is the input" in gctrail(*words, "t", stdin=file, status=None).stderr
    assert Path("t").read_bytes() == capture
    Path("t").write_bytes(packed := gzip.compress(capture))
    assert refused(line, "t").endswith("it is the input")
    assert Path("t").read_bytes() == packed and len(os.listdir()) == 3


@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGQUIT", "SIGPIPE", "SIGTERM"])
def test_a_signal_leaves_no_half_file(name):
    """The input pipe stays open, so the command is still writing when the signal arrives."""
    number = getattr(signal, name)

    def prepare():
        signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = [GCTRAIL, "convert", "-", "--to", "sgen-v1", "-o", "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=prepare) as process:
        variant = Variant("v2", "packed64")
        process.stdin.write(variant.header() + variant.encode_entry(Entry("pin")) * 100_000)
        process.stdin.flush()
        while not any(os.path.getsize(path) for path in os.listdir() if path != "t"):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert os.listdir() == ["t"]
