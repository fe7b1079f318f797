"""Tests that a recorded Boehm program can still enter namespaces and make raw clones."""

import subprocess

import pytest

from boehm import PROGRAMS, assert_unchanged, collections, needs, needs_boehm
from boehm_programs import SOURCES, build_with_libgc
from harness import not_sanitized, query, traces
from libgc_builds import link_statically

pytestmark = needs_boehm
SETTINGS = [
    "--level gc",
    "--level sampled --cpu=1000",
    "--level objects --stacks all --heap=major",
    "--heap=request",
    "--heap=exit",
    "--heap=1ms",
]

RAW_CLONE = """
(use-modules (system foreign))
(define (c-function name) (pointer->procedure int (dynamic-func name (dynamic-link)) '()))
(let ((child ((c-function "_Fork"))))
  (when (zero? child)
    (display (length (iota 20000)))
    (force-output)
    (primitive-_exit 0))
  (display (cdr (waitpid child))))
"""


def counts_by_site(trace):
    rows = query("allocs", trace, "--by", "site")["rows"]
    return {row["site"].split()[0]: row["count"] for row in rows}


def assert_enters(options, *arguments, program=None):
    command = [program or build_with_libgc("namespaces.c"), *arguments]
    if (result := subprocess.check_output(command)) != b"entered\n":
        pytest.skip(f"this machine allows no user namespace: {result}")
    assert_unchanged(options, command)
    # The recording goes on afterwards.
    worker = min(traces(), key=len) if "fork" not in arguments else max(traces(), key=len)
    assert collections(worker) >= 2
    if "objects" in options:
        assert counts_by_site(worker) == {"work": 20000}


@pytest.fixture(autouse=True)
def with_markers(boehm_environment, monkeypatch):
    """Asks for marker threads, which libgc would start if the adapter told it to expect threads."""
    monkeypatch.setenv("GC_MARKERS", "2")


@pytest.mark.parametrize("forks", [[], ["fork"]], ids=["alone", "forked"])
@pytest.mark.parametrize("options", SETTINGS)
def test_unshare_works(options, forks):
    assert_enters(options, "unshare", *forks)


@pytest.mark.parametrize("way", ["setns", "syscall"])
def test_setns_and_the_raw_system_call_work(way):
    assert_enters("--level objects --heap=major --cpu", way)


@not_sanitized
def test_unshare_works_with_the_linked_stubs(tmp_path):
    program = link_statically(tmp_path / "linked", SOURCES / "namespaces.c")
    assert_enters("--level objects --heap=request", "unshare", program=program)


def test_libgc_still_starts_its_markers_once_the_program_has_threads():
    done = assert_unchanged("--heap=request", [PROGRAMS / "habits", "threads"])
    assert b"markers 1" in done.stdout


@pytest.mark.parametrize("arguments", ["clone", "_Fork fork"])
@pytest.mark.parametrize("options", SETTINGS)
def test_a_child_that_runs_no_fork_handlers_is_unharmed_and_records_nothing(options, arguments):
    done = assert_unchanged(options, [build_with_libgc("raw_children.c"), *arguments.split()])
    assert done.stdout == b"child 0\n" * 3
    assert len(traces()) == len(arguments.split())
    if "objects" in options:
        assert counts_by_site(max(traces(), key=len)) == {"work_in_parent": 60000}


@needs("guile")
@not_sanitized
@pytest.mark.parametrize("options", ["", "--level objects --heap=major --cpu"])
def test_a_raw_clone_of_guile_is_unharmed(options, monkeypatch):
    monkeypatch.setenv("GC_MARKERS", "1")
    # A collection in the child would wait for any thread that Guile has started, even unrecorded.
    monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", "64M")
    done = assert_unchanged(options, ["guile", "--no-auto-compile", "-c", RAW_CLONE])
    assert done.stdout == b"200000"
