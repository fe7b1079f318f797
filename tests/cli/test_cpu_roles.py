"""Tests how `cpu` and `report` divide the CPU time among the program, the collector, the JIT
compiler and the recorder. The real programs measure their own parts with the kernel's clock."""

import subprocess

import pytest

import boehm
import mono
from boehm_programs import build, build_with_libgc
from harness import gctrail, not_sanitized, query
from mlpd_model import Capture
from script import MS, Script

MODULES = {"app": 0x10000, "libc.so.6": 0x20000, "libgc.so.1": 0x30000, "libgctrail.so.0": 0x40000}
APP, LIBC, LIBGC, RECORDER = MODULES.values()
SYSTEM = 0x50000


def with_modules(runtime=""):
    script = Script(runtime=runtime).pause(0, 0)
    for name, address in MODULES.items():
        script.emit("native_module", address, 0x1000, 0, f"/home/me/{name}", "")
    script.emit("native_module", SYSTEM, 0x1000, 0, "/usr/lib/libvm.so", "")
    for address, name in [(APP, "main"), (APP + 16, "finalize"), (LIBC, "memset")]:
        script.emit("native_symbol", address, 16, name)
    return script.emit("native_symbol", LIBGC, 16, "GC_malloc")


def only_stack(trace, *options):
    answer = query("cpu", trace, "--by", "stack", *options)
    (role,) = [row["role"] for row in answer["summary"]["roles"] if row["samples"]]
    (row,) = answer["rows"]
    return role, row["stack"]


@pytest.mark.parametrize(
    "addresses, role, stack",
    [
        ([LIBC, APP], "program", ["memset", "main"]),
        ([LIBGC + 99, LIBGC, APP], "collector", ["[collector]", "main"]),
        ([LIBC, LIBGC, RECORDER, APP], "collector", ["[collector]", "main"]),
        ([LIBC, RECORDER, LIBGC, APP], "recorder", ["[gctrail]", "main"]),
        ([APP + 16, LIBGC, RECORDER, APP], "program", ["finalize", "GC_malloc", "main"]),
    ],
)
def test_the_running_module_gives_the_role(addresses, role, stack):
    trace = with_modules().emit("cpu_sample", addresses, []).record()
    assert only_stack(trace) == (role, stack)


def test_a_pause_is_the_work_of_the_thread_that_began_it():
    script = with_modules().at(MS).emit("world_stopping", 0)
    script.at(3 * MS).emit("cpu_sample", [APP + 99], [])
    script.thread(1).name_thread("Other").emit("cpu_sample", [APP + 99], [])
    script.thread(0).at(4 * MS).emit("world_restarted", 0)
    trace = script.at(6 * MS).emit("cpu_sample", [APP + 99], []).record()
    assert query("cpu", trace)["summary"]["gc_cpu_share"] == pytest.approx(1 / 3)
    scope = ["--since", "2ms", "--until", "5ms", "--thread", script.tids[0]]
    assert only_stack(trace, *scope) == ("collector", ["[collector]"])
    assert only_stack(trace, "--thread", "Other") == ("program", ["[app]"])


def test_a_worker_keeps_its_functions_under_the_collector():
    trace = with_modules().say("worker", 1).emit("cpu_sample", [APP], []).record()
    assert only_stack(trace) == ("collector", ["main", "[collector]"])


@pytest.mark.parametrize(
    "addresses, stack",
    [
        ([0x999999], ["square", "run"]),
        ([LIBC, SYSTEM, APP], ["square", "run"]),
        ([LIBC, APP + 16, SYSTEM, APP], ["memset", "finalize", "square", "run"]),
        ([LIBGC + 99, SYSTEM, APP], ["[collector]", "square", "run"]),
    ],
)
def test_an_interpreter_works_for_the_innermost_frame_of_its_language(addresses, stack):
    script = with_modules(runtime="libgc 8.2.2")
    script.emit("method_name", 1, "square").emit("method_name", 2, "run")
    assert only_stack(script.emit("cpu_sample", addresses, [1, 2]).record())[1] == stack


@pytest.mark.parametrize(
    "stub, stack",
    [
        ("object:__icall_wrapper_mono_gc_alloc_obj (intptr,intptr)", ["[collector]"]),
        ("object:__icall_wrapper_mono_threads_state_poll ()", ["[collector]"]),
        ("object:__icall_wrapper_mono_profiler_raise_gc_allocation (object)", ["[gctrail]"]),
        ("System.Array:FastCopy ()", ["(wrapper managed-to-native) System.Array:FastCopy"]),
    ],
)
def test_stripped_code_counts_as_the_stub_that_called_it(stub, stack):
    script = with_modules().emit("method_name", 1, f"(wrapper managed-to-native) {stub}")
    script.emit("method_name", 2, "P:Main ()").emit("cpu_sample", [SYSTEM], [1, 2])
    assert only_stack(script.record())[1] == [*stack, "P:Main"]


def test_report_has_a_share_only_if_the_cpu_was_sampled():
    assert "gc_cpu_share" not in query("report", Script().pause(MS, MS).record())["summary"]
    script = with_modules().emit("cpu_sample", [APP], []).emit("cpu_sample", [LIBGC], [])
    assert query("report", script.record())["summary"]["gc_cpu_share"] == 0.5


def test_the_log_profiler_gives_the_collector_and_says_what_it_lacks():
    capture = Capture(17).name_method(0x900, "P:Main ()", 0x9000, 64)
    capture.at(MS).sample(capture.thread, 0x9000, [0x900])
    capture.at(2 * MS).stop(0).at(3 * MS).sample(capture.thread, 0x5000, [0x900])
    path = capture.at(4 * MS).restart(0).save()
    assert query("cpu", path)["summary"]["gc_cpu_share"] == 0.5
    assert b"does not mark the JIT compiler" in gctrail("cpu", path).stderr
    assert b"[collector]" not in gctrail("mprof-report", "--reports=sample", path).stdout


def test_a_capture_without_pauses_gives_no_share():
    capture = Capture(17).name_method(0x900, "P:Main ()", 0x9000, 64)
    path = capture.sample(capture.thread, 0x9000, [0x900]).save()
    summary = query("cpu", path)["summary"]
    assert (summary["gc_cpu_share"], summary["roles"]) == (None, [])
    assert b"may not have recorded them" in gctrail("cpu", path).stderr


def times_by_role():
    roles = query("cpu", "trace.gct")["summary"]["roles"]
    return {row["role"]: row["cpu_ns"] / 1e9 for row in roles}


def about(share):
    """Allows for sampling error, and for the time that the sampler has missed on a busy machine,
    whose role is only estimated."""
    summary = query("cpu", "trace.gct")["summary"]
    missed_ns = sum(r["cpu_ns"] for r in summary["unsampled"] if r["reason"] == "missed")
    return pytest.approx(share, abs=0.07 + missed_ns / summary["cpu_ns"])


@not_sanitized
class TestLibgc:
    pytestmark = boehm.needs_boehm

    def check_share(self, program, monkeypatch):
        monkeypatch.setenv("GC_MARKERS", "2")
        planted = float(boehm.record("--cpu=250 --level gc", program).stdout)
        assert query("report", "trace.gct")["summary"]["gc_cpu_share"] == about(planted)
        rows = {row["method"]: row for row in query("cpu", "trace.gct")["rows"]}
        assert rows["[collector]"]["total_share"] > 0.25
        assert not [name for name in rows if name.startswith("[libgc")]

    def test_a_shared_libgc_with_its_markers(self, monkeypatch):
        self.check_share(build_with_libgc("planted_cpu.c"), monkeypatch)

    def test_a_static_libgc_in_a_stripped_program(self, monkeypatch, tmp_path):
        archive = subprocess.check_output(["cc", "-print-file-name=libgc.a"], text=True).strip()
        renames, renamed = boehm.ADAPTERS / "boehm-renames.txt", tmp_path / "libgc.a"
        subprocess.run(["objcopy", f"--redefine-syms={renames}", archive, renamed], check=True)
        stubs = boehm.ADAPTERS / "libgctrail-boehm-link.a"
        self.check_share(build("planted_cpu.c", stubs, renamed, "-pthread", "-s"), monkeypatch)

    def test_snapshots_are_the_recorders_work(self):
        boehm.record("--cpu=250 --heap=major", build_with_libgc("planted_cpu.c"))
        snapshots_ns = sum(row["snapshot_ns"] for row in query("pauses", "trace.gct")["rows"])
        assert snapshots_ns > 0 and times_by_role()["recorder"] > 0.15


@not_sanitized
class TestMono:
    pytestmark = mono.needs_mono

    def test_the_collector_and_the_jit_compiler_of_a_stripped_runtime(self, exe):
        done = mono.record("--cpu=250 --level gc", exe("planted-cpu"))
        planted = dict(zip(["program", "collector", "JIT"], map(float, done.stdout.split())))
        times = times_by_role()
        for role, seconds in planted.items():
            assert times[role] / sum(times.values()) == about(seconds / sum(planted.values()))
        rows = query("cpu", "trace.gct", "--by", "site")["rows"]
        assert rows[0]["method"] == "Planted:Compute ()"
        assert rows[0]["jit_samples"] < rows[0]["samples"] / 10
        (compiling,) = [row for row in rows if row["method"] == "Planted:Compile ()"]
        assert compiling["jit_samples"] > compiling["samples"] / 2
