"""Asking `check` and `life`, and the heavy corpus to ask them about."""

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
    """Sanitizers make every run several times slower."""
    return max(count // 4, 1) if SANITIZERS else count


def ask(*arguments, status=0):
    """The JSON, with the notices under `notices`."""
    done = gctrail(*arguments, "--format", "json", status=None)
    # A sanitizer's report ends the run with 1, as a finding does.
    assert all(line.startswith(b"gctrail: ") for line in done.stderr.splitlines()), done.stderr
    assert done.stdout, done.stderr
    answer = {**json.loads(done.stdout), "notices": done.stderr.decode()}
    assert status is None or done.returncode == status, (arguments, answer["rows"][:3], done.stderr)
    return answer


def assert_silent(trace, *options, status=0):
    answer = ask("check", trace, *options, status=status)
    assert answer["rows"] == [] and answer["summary"]["findings"] == 0, (trace, options)
    return answer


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
    """Unpacks a trace of the corpus, once."""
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
    """Of a file of the corpus, and last its length."""
    sizes = [1 + int(row["packed64_size"]) for row in table("v1").values()]
    offsets = [HEADER_BYTES]
    while (at := offsets[-1]) < len(data):
        offsets.append(at + sizes[data[at] & 0x7F])
    return offsets
