"""Helpers for running `check` and `life`, and for reading the corpus's heavy traces."""

import csv
import json
import subprocess
from functools import cache

import pytest

from harness import CORPUS, SANITIZERS, gctrail
from sgen_model import table

HEAVY = CORPUS / "heavy"
HEADER_BYTES = 21


def scaled(count):
    """Reduces a count in sanitized builds, where every run is several times slower."""
    return max(count // 4, 1) if SANITIZERS else count


def ask(*arguments, status=0):
    """Runs gctrail and returns its JSON, with standard error added under the key `notices`."""
    done = gctrail(*arguments, "--format", "json", status=None)
    # A sanitizer's report exits with 1, as a finding does, so look for one in the messages.
    assert all(line.startswith(b"gctrail: ") for line in done.stderr.splitlines()), done.stderr
    assert done.stdout, done.stderr
    answer = {**json.loads(done.stdout), "notices": done.stderr.decode()}
    assert status is None or done.returncode == status, (arguments, answer["rows"][:3], done.stderr)
    return answer


def assert_silent(trace, *options, status=0):
    answer = ask("check", trace, *options, status=status)
    assert answer["rows"] == [] and answer["summary"]["findings"] == 0, (trace, options)
    return answer


def assert_part_is_silent(trace, *scope):
    """A random part of a trace may have nothing to judge, and must then say so."""
    done = gctrail("check", trace, *scope, "--format", "json", status=None)
    answer = json.loads(done.stdout)
    assert answer["rows"] == [], (trace, scope)
    assert done.returncode == (0 if answer["summary"]["rules_applied"] else 2), done.stderr


def findings(trace, *options):
    return ask("check", trace, *options, status=1)["rows"]


def life(trace, address, entry=None, *options, status=0):
    return ask(
        "life", trace, f"{address:x}" + f"@{entry}" * (entry is not None), *options, status=status
    )


def addresses(answer):
    return [int(address, 16) for address in answer["summary"]["addresses"]]


def corpus_table(name):
    if not HEAVY.is_dir():
        return []
    with (HEAVY / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="session")
def heavy(tmp_path_factory):
    """Returns a function that unpacks a trace of the corpus on first use and gives its path."""
    folder = tmp_path_factory.mktemp("heavy")

    @cache
    def unpacked(name):
        path = folder / name.removesuffix(".binprot.zst")
        subprocess.run(["zstd", "-qdf", HEAVY / f"{path.name}.binprot.zst", "-o", path], check=True)
        return path

    yield unpacked
    for path in folder.iterdir():
        path.unlink()


def entry_offsets(data):
    """Returns the offset of each entry in a file of the corpus, followed by the file's length."""
    sizes = [1 + int(row["packed64_size"]) for row in table("v1").values()]
    offsets = [HEADER_BYTES]
    while (at := offsets[-1]) < len(data):
        offsets.append(at + sizes[data[at] & 0x7F])
    return offsets
