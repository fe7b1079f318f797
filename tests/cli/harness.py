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

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason=f"no corpus at {CORPUS}")


def gctrail(*arguments, status=0, **options):
    """Runs it and checks its exit status, unless `status` is None. Output comes as bytes."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    done = subprocess.run([GCTRAIL, *map(str, arguments)], **options)
    assert status is None or done.returncode == status, done.stderr
    return done


def query(*arguments, **options):
    return json.loads(gctrail(*arguments, "--format", "json", **options).stdout)
