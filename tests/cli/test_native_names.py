"""Tests that native symbols keep their whole names, and that missing names are explained."""

import shutil
import subprocess
from pathlib import Path

import pytest

from boehm import PROGRAMS, needs, needs_boehm, record
from boehm_programs import build
from harness import ROOT, gctrail, not_sanitized, query, traces

pytestmark = needs_boehm


def sampled():
    return {row["method"]: row for row in query("cpu", "trace.gct")["rows"]}


@pytest.mark.parametrize("linking", ["", "-rdynamic", "-rdynamic -s"])
def test_only_a_real_version_is_cut_from_a_symbol(linking):
    symbols = {
        "crunch": "*Job@Work#crunch",
        "idle": "*Job@Work#idle",
        "coldest": "cache.coldest",
        "versioned": "versioned@@V1",
    }
    renames = [f"--redefine-sym={old}={new}" for old, new in symbols.items()]
    subprocess.run(["objcopy", *renames, build("odd_names.c", "-g0", "-c"), "app.o"], check=True)
    link = ["cc", "app.o", "-o", "app", "-lgc", "-Wl,--build-id", *linking.split()]
    subprocess.run(link, check=True)
    record("--level objects --cpu=1000", "./app")
    names = {symbol.removesuffix("@@V1") for symbol in symbols.values()}
    assert {row["site"] for row in query("allocs", "trace.gct", "--by", "site")["rows"]} == names
    assert names <= set(sampled())


@pytest.mark.extended
@not_sanitized
@needs("crystal")
def test_crystals_methods_are_told_apart(monkeypatch):
    monkeypatch.setenv("CRYSTAL_CACHE_DIR", str(Path("cache").resolve()))
    subprocess.run(["crystal", "build", ROOT / "tests/cli/workloads/mixin.cr"], check=True)
    record("--cpu=1000", "./mixin")
    rows = {name: row["samples"] for name, row in sampled().items()}
    assert rows["Work#crunch"] > 3 * rows["Work#idle"] > 0


@pytest.mark.parametrize(
    "change, cause",
    [
        ("cp other app", "has changed since the program loaded it"),
        ("rm app", "does not exist any more"),
    ],
    ids=["changed", "removed"],
)
def test_record_says_once_why_a_file_gives_no_names(change, cause):
    shutil.copy(PROGRAMS / "sites", "app")
    shutil.copy(PROGRAMS / "holders", "other")
    done = record("--level objects --cpu", "sh", "-c", f"./app; ./app; {change}")
    assert len(traces()) == 2
    (message,) = [line for line in done.stderr.decode().splitlines() if "no names" in line]
    assert message.startswith(f"gctrail: {Path.cwd()}/app {cause}")


def test_a_command_that_looks_up_names_says_why_a_file_gives_none():
    shutil.copy(PROGRAMS / "holders", "app")
    record("-o unused.gct", "sh", "-c", "GCTRAIL=level=objects,heap=major,output=trace.gct ./app")
    assert b"no names" not in gctrail("heap", "trace.gct").stderr
    shutil.copy(PROGRAMS / "sites", "app")
    for command in "allocs", "heap":
        assert gctrail(command, "trace.gct").stderr.count(b"its build id differs") == 1
