"""Locates the build, the fixtures and the corpus, and runs gctrail."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GCT_BUILD", ROOT / "build")).resolve()
GCTRAIL = BUILD / "gctrail"
EXAMPLE = BUILD / "example-collector"
FIXTURES = ROOT / "tests" / "fixtures"
SHARED = Path(os.environ.get("GCT_SHARED", ROOT.parent / "shared"))
CORPUS = SHARED / "corpus"
SEED = int(os.environ.get("GCT_TEST_SEED", "1"))
SANITIZERS = os.environ.get("GCT_SANITIZE", "")

needs_corpus = pytest.mark.corpus
not_sanitized = pytest.mark.only_when(not SANITIZERS, reason="it is for the plain build")
needs_consumer = pytest.mark.consumer


def marked(marks):
    """Applies a mark, or a list of marks such as `needs_mono`, to one test."""

    def apply(test):
        for mark in marks if isinstance(marks, list) else [marks]:
            test = mark(test)
        return test

    return apply


def for_each(name, rows, label):
    """Parametrizes a test with `ids=label`. Unlike pytest's own form, it accepts an empty list of
    rows, which is what a missing corpus gives."""
    return pytest.mark.parametrize(name, rows, ids=[label(row) for row in rows])


def gctrail(*arguments, status=0, **options):
    """Runs gctrail and checks its exit status, unless `status` is None. Output is in bytes."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    done = subprocess.run([GCTRAIL, *map(str, arguments)], **options)
    assert status is None or done.returncode == status, done.stderr
    return done


def peak_bytes(*arguments, status=0):
    """Returns gctrail's peak resident size. It runs under time(1), because the peak of a direct
    child would start from Python's."""
    command = ["time", "-f", "%M", GCTRAIL, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode == status, done.stderr
    return 1024 * int(done.stderr.split()[-1])


def query(*arguments, **options):
    return json.loads(gctrail(*arguments, "--format", "json", **options).stdout)


def traces():
    """Returns the sorted names of the traces in the current folder."""
    return sorted(path.name for path in Path().glob("*.gct"))


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def preload_asan(monkeypatch, library):
    """Preloads the ASan runtime that `library` needs, so that an ordinary program can load it."""
    libraries = subprocess.check_output(["ldd", library], text=True)
    monkeypatch.setenv("LD_PRELOAD", re.search(r"/\S*asan\S*", libraries)[0])
