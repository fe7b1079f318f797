"""Builds an earlier commit of gctrail, as the peer that shows what a feature has cost."""

import shutil
from pathlib import Path

from harness import Harness

REPOSITORY = Path(__file__).resolve().parents[1]


def build_commit(harness: Harness, commit: str) -> Path:
    """Builds an earlier commit of gctrail with the default options, and returns the folder."""
    source = harness.build / f"commit-{commit}"
    if not source.exists():
        archive = harness.scratch / "source.tar"
        harness.run(["git", "-C", REPOSITORY, "archive", "-o", archive, commit])
        shutil.unpack_archive(archive, source)
    harness.run(["cmake", "-S", source, "-B", source / "build", "-G", "Ninja", "-DGCT_TESTS=OFF"])
    harness.run(["cmake", "--build", source / "build"])
    return source / "build"
