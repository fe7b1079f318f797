"""Tests that `top` names the sites and types of a running program as `allocs` does afterwards."""

import os
import subprocess
from pathlib import Path

import pytest

from boehm import needs, needs_boehm
from guile import compile_file
from harness import GCTRAIL, ROOT, gctrail, marked, not_sanitized, query, wait_until
from mono import compile_cs, needs_mono
from top_answers import figures, watching

SOURCES = ROOT / "tests" / "cli" / "workloads" / "two-acts"


def names(summary):
    return {(row["type"], row["site"]) for row in summary["rows"]}


def watch(command, first_act):
    """Lets the second act begin once `top` has shown the first. Returns the final names."""
    os.mkfifo("gate")
    record = [GCTRAIL, "record", "--", *command]
    with subprocess.Popen(record, stdout=subprocess.DEVNULL) as recorder:
        try:
            wait_until(lambda: gctrail("info", "trace.gct", status=None).returncode == 0)
            with watching("trace.gct") as watcher:
                watcher.until(lambda summary: first_act in names(summary))
                Path("gate").write_text("go")
                last = watcher.last()
        except BaseException:
            recorder.terminate()
            raise
    assert recorder.returncode == 0
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    allocating = [row for row in last["rows"] if row["allocated_count"]]
    assert figures(allocating, "site", "allocated_bytes") == figures(rows, "site", "bytes")
    return names(last)


@marked(needs_boehm)
def test_c():
    sources = SOURCES / "net/util.c", SOURCES / "disk/util.c"
    subprocess.run(["cc", "-g", "-Wl,--build-id", *sources, "-o", "acts", "-lgc"], check=True)
    assert watch(["./acts"], ("early at util.c:11 (normal)", "early at util.c:11")) == {
        ("early at net/util.c:11 (normal)", "early at net/util.c:11"),
        ("late at disk/util.c:9 (atomic)", "late at disk/util.c:9"),
    }


@marked(needs_mono)
def test_mono():
    program = compile_cs(SOURCES / "acts.cs", "acts.exe", "-debug")
    final = watch(["mono", program], ("System.Byte[]", "Acts:Early (int)"))
    assert {("System.Byte[]", "Acts:Early"), ("System.Int64[]", "Acts:Early (string)")} <= final


@pytest.mark.extended
@marked([*needs_boehm, needs("guile")])
def test_guile(guile_environment):
    compile_file(SOURCES / "acts.scm", "acts.go", level=1)
    early = "loop in early at acts.scm:5"
    final = watch(["guile", "-c", '(load-compiled "acts.go")'], (f"{early} (normal)", early))
    assert "loop in late at acts.scm:8" in {site for _, site in final}


@pytest.mark.extended
@marked([*needs_boehm, needs("nix-instantiate")])
def test_nix(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NIX_STATE_DIR", str(tmp_path / "nix"))
    monkeypatch.setenv("NIX_CONFIG", "build-users-group =\nsubstituters =")
    command = ["nix-instantiate", "--store", "dummy://", "--eval", SOURCES / "acts.nix"]
    command += ["--argstr", "gate", Path("gate").resolve()]
    final = watch(command, ("early at acts.nix:4 (value, batch)", "early at acts.nix:4"))
    assert "late at acts.nix:5" in {site for _, site in final}


@pytest.mark.extended
@marked([*needs_boehm, not_sanitized, needs("crystal")])
def test_crystal(monkeypatch):
    monkeypatch.setenv("CRYSTAL_CACHE_DIR", str(Path("cache").resolve()))
    subprocess.run(["crystal", "build", SOURCES / "acts.cr"], check=True)
    final = watch(["./acts"], ("Parcel", "early at acts.cr:11"))
    assert ("Letter", "late at acts.cr:15") in final
