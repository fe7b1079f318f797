"""Tests the Scheme procedures, files and lines in the stacks of real Guile programs."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from boehm import assert_unchanged, needs, needs_boehm, record
from guile import (
    JIT_MODES,
    WORKLOADS,
    bytes_by_site,
    compile_file,
    lines_with,
    rows,
    script,
    set_jit,
)
from harness import ROOT, gctrail, not_sanitized, query, traces

pytestmark = [*needs_boehm, needs("guile"), pytest.mark.usefixtures("guile_environment")]

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64 code")

MIB = 1 << 20
PAIR_BYTES = 16
(FIRST_LINE,) = lines_with("split.scm", "; the first pairs")
(SECOND_LINE,) = lines_with("split.scm", "; the second pairs")
FIRST = f"first-pairs at split.scm:{FIRST_LINE}"
SECOND = f"second-pairs at split.scm:{SECOND_LINE}"


def functions(stack):
    return [frame.split(" at ")[0] for frame in stack]


def heaviest_stack(trace="trace.gct"):
    return rows("allocs", "--by", "stack", trace=trace)[0]["stack"]


def allocated_under(function, trace="trace.gct"):
    stacks = rows("allocs", "--by", "stack", trace=trace)
    return sum(row["bytes"] for row in stacks if function in functions(row["stack"]))


@pytest.mark.parametrize("threshold", JIT_MODES)
def test_allocations_are_divided_between_procedures(threshold, monkeypatch):
    set_jit(monkeypatch, threshold)
    record("", *script("split.scm", "pairs", 6000, 900, 100), status=4)
    sites = bytes_by_site()
    assert sites[FIRST] + sites[SECOND] == pytest.approx(6000 * 1000 * PAIR_BYTES, rel=0.03)
    assert sites[FIRST] / (sites[FIRST] + sites[SECOND]) == pytest.approx(0.9, abs=0.05)
    row = rows("allocs", "--by", "line")[0]
    assert (row["file"], row["line"]) == (str(WORKLOADS / "split.scm"), FIRST_LINE)
    assert functions(heaviest_stack()) == ["first-pairs", "main", "top level"]


def test_every_object_under_map_has_its_own_caller():
    record("--level objects", *script("maps.scm"))
    counts = {row["type"]: row["count"] for row in rows("allocs")}
    sizes = range(10, 101, 10)
    assert counts["flat at maps.scm:3 (atomic)"] == sum(30 * size for size in sizes)
    assert counts["inner at maps.scm:6 (atomic)"] == sum(size // 2 * size for size in sizes)


# A free list has 256 pairs, so without care one procedure would make every refill.
@pytest.mark.parametrize("first, second", [(192, 64), (64, 64), (3072, 1024)])
def test_a_program_in_step_with_its_free_list(first, second):
    rounds = 12_000_000 // (first + second)
    record("", *script("split.scm", "pairs", rounds, first, second), status=4)
    sites = bytes_by_site()
    share = sites[FIRST] / (sites[FIRST] + sites[SECOND])
    assert share == pytest.approx(first / (first + second), abs=0.05)


def test_with_all_stacks_every_pair_has_its_own():
    def pairs(rounds):
        record("--stacks all", *script("split.scm", "pairs", rounds, 7, 3), status=4)
        sites = bytes_by_site()
        return sites[FIRST] // PAIR_BYTES, sites[SECOND] // PAIR_BYTES

    # The first round also looks up `length`, which allocates.
    (first, second), (more_first, more_second) = pairs(1), pairs(101)
    assert (more_first - first, more_second - second) == (700, 300)


@not_sanitized
@pytest.mark.parametrize("threshold", JIT_MODES)
def test_cpu_samples_name_the_running_procedure(threshold, monkeypatch):
    set_jit(monkeypatch, threshold)
    # Each procedure runs once, since a kernel's tick is too coarse to measure shares in a test.
    steps = 15_000_000 if threshold == "-1" else 100_000_000
    record("--cpu=1000", *script("split.scm", "sums", 1, steps, steps), status=4)
    stacks = [row for row in rows("cpu", "--by", "stack") if "main" in functions(row["stack"])]
    own = {"first-sum": 0, "second-sum": 0}
    for row in stacks:
        if functions(row["stack"])[0] in own and functions(row["stack"])[1] == "main":
            own[functions(row["stack"])[0]] += row["samples"]
    assert min(own.values()) > 0
    assert sum(own.values()) >= 0.9 * sum(row["samples"] for row in stacks)
    for row in rows("cpu", "--by", "line"):
        if row["method"] in own:
            (start,) = lines_with("split.scm", f"(define ({row['method']} ")
            assert row["file"] == str(WORKLOADS / "split.scm") and 0 <= row["line"] - start <= 2


@not_sanitized
@on_x86_64
@pytest.mark.parametrize("threshold", JIT_MODES[:2])
@pytest.mark.parametrize("work", ["multiply", "compare", "order"])
def test_time_in_c_goes_to_the_procedure_that_calls_it(work, threshold, monkeypatch):
    set_jit(monkeypatch, threshold)
    record("--cpu=1000", *script("into_c.scm", work), status=4)
    (line,) = lines_with("into_c.scm", f"; {work}")
    samples = {row["site"]: row["samples"] for row in rows("cpu", "--by", "line")}
    unknown = sum(row["samples"] for row in rows("cpu") if row["method"] == "[Guile VM]")
    assert unknown <= 0.05 * samples[f"{work} at into_c.scm:{line}"]


@not_sanitized
@on_x86_64
def test_a_sample_in_unknown_code_is_not_charged_to_a_caller():
    record("--cpu=1000", *script("into_c.scm", "count-down"), status=4)
    for view in "line", "site":
        assert rows("cpu", "--by", view)[0]["site"] == "[Guile VM]"


@not_sanitized
def test_the_time_of_the_jit_compiler_is_told_apart(monkeypatch):
    def jit_samples(threshold):
        set_jit(monkeypatch, threshold)
        record("--cpu=1000", "guile", "-c", "(load-compiled \"wide.go\")")
        roles = query("cpu", "trace.gct")["summary"]["roles"]
        return sum(row["samples"] for row in roles if row["role"].lower().startswith("jit"))

    # Each copy of the procedure is compiled anew, although it returns at once.
    sums = " ".join(f"(+ (car x) {i})" for i in range(300))
    Path("copy.scm").write_text(f"((lambda (x) (and x (list {sums}))) (getenv \"NO_SUCH\"))")
    compile_file("copy.scm", "copy.go", level=1)
    Path("wide.scm").write_text('(do ((i 0 (1+ i))) ((= i 600)) (load-compiled "copy.go"))')
    compile_file("wide.scm", "wide.go", level=1)
    assert jit_samples("0") > 0
    assert jit_samples("-1") == 0


@pytest.mark.parametrize("level", [1, 2])
def test_each_kind_of_procedure_has_the_name_that_its_author_knows(level):
    Path("source").mkdir()
    shutil.copy(WORKLOADS / "shapes.scm", "source")
    compiling = f"""
    (use-modules (system base compile))
    (compile-file "source/shapes.scm" #:output-file "built/shapes.go" #:optimization-level {level})
    """
    subprocess.run(["guile", "-L", "source", "-c", compiling], check=True)
    assert_unchanged("", ["guile", "-L", "source", "-C", "built", "-c", "((@ (shapes) main))"])
    expected = {
        f"{line.split('; => ')[1]} at shapes.scm:{number}"
        for number, line in lines_with("shapes.scm", "; => ").items()
    }
    # At level 1, `do` makes a procedure called `loop`.
    sites = [site for site, size in bytes_by_site().items() if size > 4 * MIB]
    assert {site.removeprefix("loop in ") for site in sites} == expected
    files = {row["file"] for row in rows("allocs", "--by", "line") if row["site"] in expected}
    assert files == {str(Path("source/shapes.scm").resolve())}
    stacks = [functions(row["stack"]) for row in rows("allocs", "--by", "stack")]
    assert level == 1 or ["small", "inlining", "main"] in stacks
    assert ["make-list", "lambda in anonymous", "sort", "anonymous"] in [s[:4] for s in stacks]


def test_methods_are_told_apart_without_the_source_file():
    text = """(define-module (areas) #:use-module (oop goops))
(define-method (area (n <integer>))
  (list (make-string n)))
(define-method (label (text <string>))
  (list (string-pad text 3000000)))
(area 4000000)
(label "")"""
    Path("areas.scm").write_text(text)
    compile_file("areas.scm", "areas.go")
    Path("areas.scm").write_text(text.replace("(area ", "(edited "))
    record("", "guile", "-c", '(load-compiled "areas.go")')
    sites = sorted(list(bytes_by_site())[:2])
    assert sites == ["lambda on line 2 at areas.scm:3", "lambda on line 4 at areas.scm:5"]


def test_a_procedure_that_is_inlined_into_the_top_level():
    Path("short.scm").write_text(
        """(define-module (short))
           (define (big n)
             (list (make-string n)))
           (define first (big 4000000))
           (define second (map big '(3000000)))"""
    )
    compile_file("short.scm", "short.go")
    record("", "guile", "-c", '(load-compiled "short.go")')
    assert bytes_by_site()["big at short.scm:3"] == pytest.approx(7000000, rel=0.01)
    assert functions(heaviest_stack())[-2:] == ["big", "top level"]


def test_code_that_is_compiled_in_memory():
    program = """
    (use-modules (system base compile))
    (define (compiled text file)
      (let ((port (open-input-string text)))
        (set-port-filename! port file)
        (compile (read-syntax port) #:env (current-module))))
    (compiled "\n\n(define (from-a-port n)\n (make-vector n))" "/nowhere/made.scm")
    (compile '(define (from-a-list n) (make-vector n)) #:env (current-module))
    (from-a-port 4000000)
    (from-a-list 3000000)"""
    record("", "guile", "-c", program)
    assert list(bytes_by_site())[:2] == ["from-a-port at made.scm:4", "from-a-list"]


def test_uncompiled_code_is_called_that_and_gets_advice():
    shutil.copy(WORKLOADS / "split.scm", ".")
    record("", "guile", "--no-auto-compile", "split.scm", "pairs", "100", "900", "100", status=4)
    assert next(iter(bytes_by_site())) == "[uncompiled code]"
    assert b"auto-compilation" in gctrail("allocs", "trace.gct").stderr
    # Compiling a script runs the evaluator too, but there is then nothing to advise.
    record("", "guile", "split.scm", "pairs", "2000", "900", "100", status=4)
    assert FIRST in bytes_by_site()
    assert b"auto-compilation" not in gctrail("allocs", "trace.gct").stderr


@pytest.mark.parametrize("threshold", JIT_MODES)
def test_stacks_that_move_unwind_and_are_interrupted(threshold, monkeypatch):
    set_jit(monkeypatch, threshold)
    assert_unchanged("--cpu=1000", script("turmoil.scm"))
    sites = {site.split(" at ")[0]: size for site, size in bytes_by_site().items() if size > MIB}
    # The library's `map` has a frame for each element, and the site lies beyond them all.
    for function in ["deeply", "map-a-long-list"]:
        assert sites[function] == pytest.approx(300000 * PAIR_BYTES, rel=0.1)
    assert allocated_under("in-a-thread") == pytest.approx(800000 * PAIR_BYTES, rel=0.1)
    for function in ["produce", "re-enter", "sort", "on-signal in interrupted"]:
        assert allocated_under(function) > MIB
    assert "[unknown Scheme code]" not in [row["method"] for row in rows("cpu")]
    (child,) = set(traces()) - {"trace.gct"}
    assert functions(heaviest_stack(child))[:3] == ["make-string", "in-a-child", "fork-and-wait"]


def keep_the_drain_thread_waiting():
    """With one processor and this policy, a thread that is woken does not run at once."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@not_sanitized
def test_frames_that_overflow_the_signal_ring_are_named_by_a_later_sample():
    # Each frame's definition has this path, so those of the first sample do not fit in 64 KiB.
    source = Path(*["d" * 200] * 4, "chain.scm").resolve()
    source.parent.mkdir(parents=True)
    calls = [f"(define (f{i} n) (1+ (f{i - 1} n)))" for i in range(1, 101)]
    spin = "(define (f0 n) (if (eq? n 0) 0 (f0 (- n 1))))"
    source.write_text("\n".join([spin, *calls, "(f100 100000000)"]))
    compile_file(source, "chain.go", level=1)
    command = ["guile", "-c", '(load-compiled "chain.go")']
    record("--level gc --cpu=1000", *command, preexec_fn=keep_the_drain_thread_waiting)
    named = {row["method"] for row in rows("cpu") if row["file"] == str(source)}
    assert named >= {f"f{i}" for i in range(101)}


def test_a_killed_loop_that_never_allocates_has_its_name():
    Path("spin.scm").write_text(
        """(define (spin n)
             (unless (eq? n 0) (spin (- n 1))))
           (spin 100000000)
           (kill (getpid) SIGKILL)"""
    )
    compile_file("spin.scm", "spin.go")
    record("--level gc --cpu=1000", "guile", "-c", '(load-compiled "spin.go")', status=None)
    assert "spin" in [row["method"] for row in rows("cpu") if row["samples"] > 0]


@not_sanitized
def test_a_program_that_loads_guile_late_and_extends_it():
    source = ROOT / "tests" / "cli" / "programs" / "guile_host.c"
    subprocess.run(["cc", "-g", "-O1", source, "-o", "host", "-lgc", "-ldl"], check=True)
    Path("guest.scm").write_text("(define (ask)\n (length (host-pairs)))\n(ask)\n(ask)\n#t")
    compile_file("guest.scm", "guest.go")
    assert_unchanged("", ["./host", "guest.go"])
    sites = {site.split(" at ")[0]: size for site, size in bytes_by_site().items()}
    assert sites["for_scheme"] == pytest.approx(200000 * PAIR_BYTES, rel=0.1)
    assert sites["for_itself"] == pytest.approx(100000 * PAIR_BYTES, rel=0.15)
    stacks = [functions(row["stack"]) for row in rows("allocs", "--by", "stack")]
    assert ["for_scheme", "host-pairs", "ask", "top level"] in stacks


def test_a_compiled_file_with_damaged_names_and_lines_runs_as_before():
    compile_file(WORKLOADS / "split.scm", "split.go")
    image = bytearray(Path("split.go").read_bytes())
    # All that Guile does not need in order to run the code follows the table of sections.
    table = int.from_bytes(image[0x28:0x30], "little")
    start = table + 64 * int.from_bytes(image[0x3C:0x3E], "little")
    command = ["guile", "-c", '(load-compiled "split.go")', "pairs", "200", "900", "100"]
    for stride in [1, 7, 61]:
        damaged = image.copy()
        for at in range(start, len(image) - 256, stride):  # the names of the sections come last
            damaged[at] = (at * 167 + stride) % 256
        Path("split.go").write_bytes(damaged)
        assert_unchanged("--cpu=1000", command)
        assert sum(bytes_by_site().values()) > 200 * 1000 * PAIR_BYTES


@pytest.mark.extended
@needs("guile-2.2")
def test_an_unknown_version_keeps_native_names_and_says_so():
    assert_unchanged("--cpu", ["guile-2.2", "-c", "(display (length (iota 500000)))"])
    assert next(iter(bytes_by_site())).startswith("[libguile-2.2")
    notices = gctrail("allocs", "trace.gct").stderr
    assert b"Guile 2.2" in notices and b"only Guile 3.0" in notices
