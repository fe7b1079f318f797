"""Tests that native stacks are correct, never block the program, and use bounded memory."""

import os
import platform
import signal
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from boehm import ADAPTERS, assert_unchanged, needs, needs_boehm, record
from boehm_programs import AT_ONE_ADDRESS, build, build_library, build_with_libgc
from harness import ROOT, not_sanitized, query
from recorded import Names, events

pytestmark = needs_boehm
ADAPTER = ROOT / "adapters" / "boehm"
LIMIT_BYTES = 128 << 10


def stacks_by_size(trace="trace.gct"):
    """Returns the distinct stacks for each allocated size, as functions, innermost first."""
    names = Names(trace)
    found = defaultdict(set)
    for sample in events("alloc_sample", trace=trace):
        found[sample["size"]].add(tuple(frame.split(" at ")[0] for frame in names.stack(sample)))
    return found


@pytest.mark.parametrize("options", ["", "--cpu=1000", "--stacks all", "--heap=major --stacks all"])
@pytest.mark.parametrize("habit", ["hold", "iterate"])
def test_no_walk_waits_for_the_dynamic_linker(habit, options):
    assert_unchanged(options, [build_with_libgc("loader.c"), habit])
    assert {stack[0] for stack in stacks_by_size()[2000]} == {"allocate_from_many_places"}
    assert all(len(stack) > 2 for stack in stacks_by_size()[2000])


@pytest.mark.parametrize("options", ["", "--cpu=1000 --heap=major"])
def test_plugins_that_take_turns_at_an_address_keep_their_frames(options):
    sizes = {"red": 200, "tan": 400, "wan": 600}
    common = "reloaded.c", AT_ONE_ADDRESS, "-lgc"
    plugins = [
        build_library(*common, f"-DMAKE={name}", f"-DFRAME_BYTES={size}", name=name)
        for name, size in sizes.items()
    ]
    command = [build_with_libgc("loader.c"), "reload", *plugins]
    assert_unchanged(f"--stacks all {options}", command)
    stacks = stacks_by_size()
    for name, size in sizes.items():
        assert {stack[:3] for stack in stacks[size]} == {(name, "run", "reload")}
    # A plugin reloaded at the same address is not defined again. Each is loaded 150 times.
    assert len(events("site_type")) < 50


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_unusual_frames_are_walked(optimisation):
    record("--stacks all", build_with_libgc("frames.c", optimisation))
    own = {"allocate", "realigned", "large", "compare", "handler", "coroutine", "main"}
    own |= {"no_table", "wrong_table"}
    found = {
        size: {" ".join(name for name in stack if name in own) for stack in stacks}
        for size, stacks in stacks_by_size().items()
    }
    expected = ["realigned main", "large main", "compare main", "handler main", "coroutine"]
    if platform.machine() == "x86_64":
        expected += ["no_table main", "wrong_table"]
    assert found == {1001 + i: {f"allocate {callers}"} for i, callers in enumerate(expected)}


def test_only_a_recursion_that_does_not_fit_is_folded():
    record("--stacks all", build_with_libgc("recursion.c", "-O0"))
    found = {size: stack[: stack.index("main")] for size, (stack,) in stacks_by_size().items()}
    assert found[11] == ("ping", "pong") * 5 + ("ping",)
    assert found[101] == ("ping", "pong", "ping")


def other_machine(compiler, *runner):
    marks = [pytest.mark.extended, *map(needs, [compiler, *runner])]
    return pytest.param(compiler, runner, ["-static", "-fno-pie"], marks=marks, id=compiler)


@not_sanitized
@pytest.mark.parametrize(
    "compiler, runner, options",
    [
        pytest.param("cc", [], [], id="cc"),
        other_machine("i686-linux-gnu-gcc"),
        other_machine("aarch64-linux-gnu-gcc", "qemu-aarch64"),
    ],
)
def test_walks_agree_with_the_compilers_unwinder(compiler, runner, options):
    names = "unwinding", "unwind_step", "unwind_table", "address_cache", "../common/readable"
    options = [*options, "-O2", "-Wno-psabi", "-Wl,--eh-frame-hdr"]
    options += [f"-I{ROOT}/include", f"-I{ROOT}/src", "-idirafter", "/usr/include"]
    program = build("walks.c", *options, *(ADAPTER / f"{n}.c" for n in names), compiler=compiler)
    assert subprocess.check_output([*runner, program], timeout=120) == b"0 mismatches\n"


@not_sanitized
@pytest.mark.parametrize("limit", ["", "--limit 128K"])
def test_memory_is_bounded_however_many_stacks_there_are(limit):
    program = build_with_libgc("many_stacks.c")
    few, many = (int(record(f"--stacks all {limit}", program, n).stdout) for n in (10, 100_000))
    assert many - few < (10 if limit else 32) << 20


@not_sanitized
@pytest.mark.parametrize("options", ["", "--heap=major"])
def test_the_tables_are_freed_when_address_space_runs_short(options):
    done = record(f"--stacks all {options}", build_with_libgc("many_stacks.c"), 5500, "squeeze")
    before, after = map(int, done.stdout.split())
    assert after <= before / 2 and b"address space" in done.stderr


def test_a_limit_bounds_the_stacks_in_the_file_and_keeps_their_site():
    record("--stacks all --limit 128K", build_with_libgc("many_stacks.c"), 100_000)
    assert Path("trace.gct").stat().st_size < 2 * LIMIT_BYTES
    stacks = stacks_by_size()[16]
    assert {stack[0] for stack in stacks} == {"allocate"}
    assert "[callers omitted]" in {stack[-1] for stack in stacks}


@not_sanitized
def test_shortened_stacks_are_named_without_record():
    settings = {"GCTRAIL": "stacks=all,limit=128K", "LD_PRELOAD": "libgctrail-boehm.so"}
    settings["LD_LIBRARY_PATH"] = str(ADAPTERS)
    command = [build_with_libgc("many_stacks.c"), "20000", "kill"]
    done = subprocess.run(command, env={**os.environ, **settings}, stdout=subprocess.DEVNULL)
    assert done.returncode == -signal.SIGKILL
    (row,) = query("allocs", "trace.gct", "--by", "site")["rows"]
    assert row["site"].startswith("allocate at many_stacks.c")


def stack_bytes_used(options, habit):
    """Returns the stack that each coroutine used, unrecorded and recorded."""
    command = [build_with_libgc("small_stacks.c", "-Wl,-z,now"), habit]
    outputs = subprocess.check_output(command), record(options, *command).stdout
    return [list(map(int, output.split())) for output in outputs]


@not_sanitized
def test_cpu_samples_take_nothing_from_a_coroutines_stack():
    plain, recorded = stack_bytes_used("--cpu=1000", "spin")
    assert recorded == plain and len(plain) == 2
    rows = query("cpu", "trace.gct", "--by", "thread")["rows"]
    assert len({row["thread"] for row in rows if row["method"] == "spin"}) == 2


@not_sanitized
@pytest.mark.parametrize("habit", ["allocate", "start"])
def test_the_adapter_needs_less_stack_than_libgc_itself(habit):
    (plain,), (recorded,) = stack_bytes_used("--level objects --stacks all --heap=major", habit)
    # The adapter adds only the frame that calls libgc.
    assert recorded - plain <= 256


@not_sanitized
def test_the_programs_own_handlers_stay_on_its_stack():
    done = assert_unchanged("--cpu", [build_with_libgc("small_stacks.c"), "handler"])
    assert done.stdout == b"own\nown\n"
