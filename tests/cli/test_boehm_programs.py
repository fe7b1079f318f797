"""Tests recording real users of libgc: Debian's Guile, w3m and Nix."""

import re
import subprocess
from pathlib import Path

import pytest

from boehm import assert_unchanged, collections, needs, needs_boehm, record
from harness import SANITIZERS, not_sanitized, query, traces

pytestmark = needs_boehm
GUILE = ["guile", "--no-auto-compile", "-c"]

# Guile starts its finalizer thread at any time, and again after a fork. While that thread starts,
# `(gc)` does nothing and `exit` aborts.
NO_FINALIZER_THREAD = """
(use-modules (system foreign))
(let ((enable (dynamic-func "scm_set_automatic_finalization_enabled" (dynamic-link))))
  ((pointer->procedure int enable (list int)) 0))
"""

# `work` is a loop because Guile 3.0.8 now and then crashes, unrecorded too, if threads recurse
# deeply while another collects.
THREADS_AND_FORK = """
(use-modules (ice-9 threads))
(define (work n)
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (vector-length (make-vector 5 i))))) ((= i n) sum)))
(let ((child (primitive-fork)))
  (when (zero? child) (display (work 3000)) (gc) (exit 4))
  (display (status:exit-val (cdr (waitpid child)))))
(define (start n) (call-with-new-thread (lambda () (work n))))
(display (map join-thread (map start '(5000 6000))))
(display (catch #t (lambda () (car 1)) (lambda (key . rest) key)))
(exit 5)
"""

NIX = """
let step = n: builtins.foldl' (set: i: set // { "k${toString (i - i / 20 * 20)}" = [ i n ]; }) { }
      (builtins.genList (i: i) 300);
    caught = (builtins.tryEval (throw "an exception passes the unwinder")).success;
    count = n: builtins.length (builtins.attrNames (step n));
in builtins.toJSON [ caught (map count (builtins.genList (i: i) 60)) ]
"""


def page():
    rows = "".join(
        f"<tr><td>{i}<td><a href=#{i}>row {i * i}</a><td>{'word ' * 9}" for i in range(300)
    )
    Path("page.html").write_text(f"<table border=1>{rows}</table>")
    return ["w3m", "-dump", "page.html"]


COMMANDS = {
    "guile": lambda: [*GUILE, NO_FINALIZER_THREAD + THREADS_AND_FORK],
    "w3m": page,
    "nix-instantiate": lambda: ["nix-instantiate", "--store", "dummy://", "--eval", "--expr", NIX],
}
PROGRAMS = [
    pytest.param("guile", marks=needs("guile")),
    pytest.param("w3m", marks=needs("w3m")),
    pytest.param("nix-instantiate", marks=[needs("nix-instantiate"), pytest.mark.extended]),
]


@pytest.fixture(autouse=True)
def own_home(boehm_environment, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NIX_STATE_DIR", str(tmp_path / "nix"))
    monkeypatch.setenv("GC_MARKERS", "2")
    # Nix would start with so large a heap that it never collects.
    monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", "1000000")
    if SANITIZERS:
        # libgc collects less often when its roots are larger, and ASan's data is among them.
        monkeypatch.setenv("GC_FREE_SPACE_DIVISOR", "50")


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    "options",
    [
        pytest.param("--level gc", marks=not_sanitized),
        pytest.param("--level sampled --cpu=1000", marks=not_sanitized),
        "--level objects --stacks all --heap=2gc",
    ],
)
def test_output_and_status_are_the_same(program, options):
    assert_unchanged(options, COMMANDS[program]())
    assert len(traces()) == 1 + (program == "guile") and collections() > 1
    if "objects" in options:
        allocs = query("allocs", "trace.gct", "--by", "site")
        assert allocs["summary"]["count"] > 10000
        # With --stacks all, a language's free lists have one object each.
        assert allocs["summary"]["batched_bytes"] == 0
        known = {"guile": ".scm:", "w3m": "[w3m+0x", "nix-instantiate": "(string):"}[program]
        assert any(known in row["site"] for row in allocs["rows"])
        heap = query("heap", "trace.gct")["summary"]
        assert heap["complete"] and heap["dangling"] == heap["bad_sizes"] == 0
        paths = query("why", "trace.gct", "*")["rows"]
        lost = [row for row in paths if not row["root"] and "libgc's" not in row["type"]]
        assert [(row["type"], row["bytes"]) for row in lost] == []


@not_sanitized
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_collections_are_those_that_libgc_counts(program, monkeypatch):
    # These programs do not print GC_get_gc_no, but libgc's log has it for each collection.
    monkeypatch.setenv("GC_PRINT_STATS", "1")
    command = [*GUILE, "(iota 300000) (gc)"] if program == "guile" else COMMANDS[program]()
    log = record("", *command).stderr
    assert collections() == int(re.findall(rb"GC #(\d+) freed", log)[-1]) > 1


@needs("guile")
def test_a_leak_in_guile_has_the_right_size(monkeypatch):
    # With a large heap, the only collections are those that the script asks for.
    monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", "64M")
    # The interpreter would leave stale cells of its own, so the script is compiled. It links the
    # vectors through their elements, which makes them all that the loop allocates.
    Path("leak.scm").write_text(
        NO_FINALIZER_THREAD
        + """
        (define make-without-inlining (module-ref the-root-module 'make-vector))
        (define leak #f)
        (gc)
        (do ((round 0 (+ round 1))) ((= round 6))
          (do ((i 0 (+ i 1))) ((= i 50)) (set! leak (make-without-inlining 999 leak)))
          (gc))"""
    )
    subprocess.run([*GUILE, '(compile-file "leak.scm" #:output-file "leak.go")'], check=True)
    record("--heap=major", *GUILE, '(load-compiled "leak.go")')
    (leak,) = query("leaks", "trace.gct")["rows"]
    assert (leak["count_growth"], leak["growth"]) == (6 * 50, 6 * 50 * 8000)
    assert (leak["type"], leak["site"]) == ("vector", "top level at leak.scm:10")


@not_sanitized
@needs("guile")
def test_a_weak_table_is_not_taken_for_the_holder():
    script = """
    (define table (make-weak-key-hash-table))
    (define kept (list (list (list (list (make-vector 50000 0))))))
    (hashq-set! table (caaaar kept) #t)
    (gc) (gc)"""
    record("--heap=major", *GUILE, NO_FINALIZER_THREAD + script)
    rows = query("why", "trace.gct", "vector", "--top", "all")["rows"]
    (row,) = [row for row in rows if row["bytes"] >= 400000]
    assert "~>" not in row["route"] and "(typed)" not in row["route"]
