"""Where things are, and running the program."""

import json
import os
import subprocess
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


def for_each(name, rows, label):
    """Like `parametrize` with `ids=label`, which fails if there is no corpus and thus no row."""
    return pytest.mark.parametrize(name, rows, ids=[label(row) for row in rows])


def gctrail(*arguments, status=0, **options):
    """Runs it and checks its exit status, unless `status` is None. Output comes as bytes."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    done = subprocess.run([GCTRAIL, *map(str, arguments)], **options)
    assert status is None or done.returncode == status, done.stderr
    return done


def peak_bytes(*arguments):
    """A child's peak starts from its parent's, hence the program between."""
    command = ["time", "-f", "%M", GCTRAIL, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return 1024 * int(done.stderr.split()[-1])


def query(*arguments, **options):
    return json.loads(gctrail(*arguments, "--format", "json", **options).stdout)
