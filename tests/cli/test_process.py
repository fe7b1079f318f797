"""Tests what is recorded and reported about the process: its resident size, and its finalizers."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import boehm
import mono
from boehm_programs import build_with_libgc
from harness import GCTRAIL, gctrail, not_sanitized, query, wait_until
from script import MS, Script, small_program

MIB = 1 << 20
GROWS = b"keeps growing outside the managed heap"


def summary(trace="trace.gct", *options):
    return query("report", trace, *options)["summary"]


def notices(trace="trace.gct", *options):
    return gctrail("report", trace, *options).stderr


def readings(trace="trace.gct"):
    return query("grep", trace, "--event", "resident_size", "--top", "all", status=None)["rows"]


def sizes(resident, heap=lambda step: 4, methods=0, script=None):
    """Scripts 100 s of sizes, which are functions from the second to MiB."""
    script, peak = script or Script(), 0
    for step in range(100):
        script.at(step * 1000 * MS)
        if heap and (step == 0 or heap(step) != heap(step - 1)):
            script.emit("heap_size", heap(step) * MIB)
        for method in range(methods):
            script.emit("method_name", 1 + step * methods + method, "P:M ()")
        peak = max(peak, resident(step))
        if step == 0 or resident(step) != resident(step - 1):
            script.emit("resident_size", resident(step) * MIB, peak * MIB)
    return script


LEAKING = {
    "steady": (lambda t: 20 + t,),
    "in bursts": (lambda t: 20 + t // 20 * 30,),
    "from the middle on": (lambda t: 20 + 2 * max(t - 55, 0),),
    "under a sawtooth": (lambda t: 20 + t + t % 7 * 10,),
    "after a large heap": (lambda t: 520 if t < 9 else 20 + t, lambda t: 500 if t < 9 else 4),
}
HEALTHY = {
    "start-up": (lambda t: 20 + 20 * min(t, 10),),
    "a long load": (lambda t: 20 + 3 * min(t, 60),),
    "a load at the end": (lambda t: 20 + 20 * max(t - 90, 0),),
    "a sawtooth that ends high": (lambda t: 20 + t % 20 * 10,),
    "freed in the end": (lambda t: 20 + t % 95,),
    "a few megabytes": (lambda t: 20 + t // 4,),
    "a small share": (lambda t: 1000 + t,),
    "touching a large heap": (lambda t: 20 + 3 * t, lambda t: 384),
    "a heap whose size comes late": (lambda t: 20 + 3 * t, lambda t: 384 if t == 99 else 4),
    "tables that grow with the heap": (lambda t: 20 + 16 * t, lambda t: 10 * t),
    "a heap of unknown size": (lambda t: 20 + 3 * t, None),
}


@pytest.mark.parametrize("shape", [*LEAKING, *HEALTHY])
def test_only_lasting_growth_outside_the_heap_is_reported(shape):
    trace = sizes(*{**LEAKING, **HEALTHY}[shape]).record()
    assert (GROWS in notices(trace)) == (shape in LEAKING)


def test_growth_is_judged_in_scope_and_before_the_teardown():
    script = sizes(lambda t: 20 + t).emit("teardown")
    trace = script.at(500_000 * MS).emit("resident_size", 10 * MIB, 119 * MIB).record()
    assert b"up to 119 MiB of resident memory, over a heap of 4.00 MiB" in notices(trace)
    assert GROWS in notices(trace, "--since", "30s")
    assert GROWS not in notices(trace, "--until", "20s")


@pytest.mark.parametrize("methods_per_second, is_reported", [(10, True), (300, False)])
def test_compiled_code_is_no_leak(methods_per_second, is_reported):
    trace = sizes(lambda t: 20 + t, methods=methods_per_second).record()
    assert (GROWS in notices(trace)) == is_reported


@pytest.mark.parametrize("settings, is_reported", [("", True), ("heap=major", False)])
def test_the_tables_for_libgcs_snapshots_are_no_leak(settings, is_reported):
    script = Script(settings, runtime="libgc 8.2")
    trace = sizes(lambda t: 20 + 8 * t, lambda t: 384, script=script).emit("teardown").record()
    assert (GROWS in notices(trace)) == is_reported


def test_the_peak_is_that_of_the_scope():
    script = Script()
    for second, size, peak in [(1, 10, 90), (2, 20, 90), (4, 15, 90), (6, 30, 95)]:
        script.at(second * 1000 * MS).emit("resident_size", size * MIB, peak * MIB)
    trace = script.record()
    scopes = ["", "--until 5s", "--since 3s --until 5s", "--since 5s"]
    peaks = [summary(trace, *scope.split())["peak_rss_bytes"] // MIB for scope in scopes]
    assert peaks == [95, 90, 20, 95] and summary(trace)["peak_rss_is_lower_bound"] is False
    assert b"Peak resident size  95.0 MiB" in gctrail("report", trace).stdout
    assert summary(small_program().record())["peak_rss_bytes"] is None


def test_monos_own_counter_stands_in_for_readings():
    script = Script(runtime="Mono 6.8").emit("heap_size", 4 * MIB)
    for counter, name in enumerate(["Working Set", "Virtual Bytes"]):
        script.emit("counter_name", counter, name, 0x4000, "", 3, 1 << 24, 0)
    for second in range(100):
        script.at(second * 1000 * MS).emit("counter_int", 0, (20 + second) * MIB)
        script.emit("counter_int", 1, 1000 * MIB)
    trace = script.say("flush").say("kill").record()
    assert summary(trace)["peak_rss_bytes"] == 119 * MIB and GROWS in notices(trace)
    assert summary(trace)["peak_rss_is_lower_bound"] is True


def test_a_library_user_keeps_its_entry_numbers():
    def kinds(settings, runtime):
        script = Script(settings, runtime).emit("heap_size", 1).at(1000 * MS).say("flush")
        return [row["event"] for row in query("grep", script.emit("heap_size", 2).record())["rows"]]

    assert kinds("order=epoch", "") == ["heap_size"] * 2
    assert kinds("order=exact", "mine") == ["heap_size"] * 2 + ["resident_size"]
    assert kinds("order=epoch", "mine") == ["heap_size", "resident_size"] * 2


def finalizer():
    return Script().emit("type_name", 0x100, "Stuck").at(1000 * MS).emit("finalizer_begin", 8)


def finalizer_notice(script, *options, until_ms=9000):
    trace = script.at(until_ms * MS).emit("heap_size", 1).record()
    return b"".join(line for line in notices(trace, *options).splitlines() if b"finalizer" in line)


def test_a_finalizer_without_an_end_is_blocked():
    found = finalizer_notice(finalizer())
    assert b"unknown type is blocked: it began at 1.000000s, and had not returned 8.00 s" in found
    assert b"returned 4.00 s" in finalizer_notice(finalizer(), "--since", "3s", "--until", "5s")
    assert not finalizer_notice(finalizer(), "--until", "1.5s")
    assert not finalizer_notice(finalizer(), until_ms=1900)
    assert not finalizer_notice(finalizer().emit("finalizer_end", 8))
    assert not finalizer_notice(finalizer().lose_event("finalizer_end").say("flush"))


def test_the_runtime_names_a_blocked_finalizer():
    def blocked(script):
        return script.at(3000 * MS).thread(1).emit("finalizer_blocked", 0x100, 2000 * MS).thread(0)

    def ended():
        return blocked(finalizer()).at(4000 * MS).emit("finalizer_end", 8)

    for script in [finalizer(), Script().emit("type_name", 0x100, "Stuck")]:
        assert b"of Stuck is blocked: it began at 1.000000s" in finalizer_notice(blocked(script))
    assert b"of Stuck was blocked for 3.00 s" in finalizer_notice(ended())
    assert not finalizer_notice(ended(), "--since", "5s")
    assert b"began at 4.000000s" in finalizer_notice(ended().emit("finalizer_begin", 16))


@contextmanager
def stepped(*command, options=()):
    """Records a program that takes steps on command. Yields a function that takes one step, and
    waits until the trace shows a higher peak."""
    command = [GCTRAIL, "record", *options, "--", *command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, **pipes) as program:

        def peak():
            return max((row["peak"] for row in readings()), default=0)

        def step(name):
            before = peak()
            program.stdin.write(name.encode() + b"\n")
            assert program.stdout.readline() == b"\n"
            wait_until(lambda: peak() > before + 8 * MIB)

        program.stdin.write(b"\n")
        assert program.stdout.readline() == b"\n"
        wait_until(peak)
        yield step
    assert program.returncode == 0


@not_sanitized
class TestOnLibgc:
    pytestmark = boehm.needs_boehm

    @pytest.mark.parametrize("kind, heap", [("native", "1M"), ("managed", "384M")])
    def test_growth(self, kind, heap, monkeypatch):
        monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", heap)
        with stepped(build_with_libgc("resident.c")) as step:
            for _ in range(7):
                step(kind)
        assert summary()["peak_rss_bytes"] > 84 * MIB
        assert (GROWS in notices()) == (kind == "native")

    @pytest.mark.parametrize("level", ["gc", "sampled", "objects"])
    def test_the_peak_has_a_spike_between_readings(self, level):
        boehm.record(f"--level {level}", build_with_libgc("resident.c"), input=b"spike\n")
        assert 100 * MIB < summary()["peak_rss_bytes"] < 130 * MIB
        assert readings()[-1]["size"] < 30 * MIB

    def test_the_rings_are_not_the_programs(self):
        boehm.record("--level objects", build_with_libgc("resident.c"), input=b"rings\n")
        assert readings()[-1]["peak"] - readings()[-1]["size"] > 24 * MIB

    @pytest.mark.parametrize("has_proc", [True, False])
    def test_the_peak_from_before_exec_is_left_out(self, has_proc):
        def peak_after_exec(mebibytes, steps):
            launch = f"import os, sys; big = b'x' * {mebibytes * MIB}; os.execv(sys.argv[1], ['a'])"
            command = [sys.executable, "-c", launch, build_with_libgc("resident.c")]
            if not has_proc:
                hide_proc = 'mount -t tmpfs none /proc && exec "$@"'
                command = [*private, "sh", "-c", hide_proc, "-", *command]
            Path("trace.gct").unlink(missing_ok=True)
            boehm.record("", *command, input=steps)
            return summary()["peak_rss_bytes"]

        private = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
        if not has_proc and subprocess.run([*private, "true"]).returncode != 0:
            pytest.skip("this machine has no user namespaces")
        assert 100 * MIB < peak_after_exec(20, b"spike\n") < 130 * MIB
        small = peak_after_exec(80, b"")
        assert small < 30 * MIB if has_proc else small is None


class TestOnMono:
    pytestmark = mono.needs_mono

    @not_sanitized
    @pytest.mark.parametrize("kind, nursery", [("native", "4m"), ("managed", "256m")])
    def test_growth(self, exe, kind, nursery, monkeypatch):
        monkeypatch.setenv("MONO_GC_PARAMS", f"nursery-size={nursery}")
        with stepped("mono", exe("resident")) as step:
            for _ in range(7):
                step(kind)
        assert summary()["peak_rss_bytes"] > 84 * MIB
        assert (GROWS in notices()) == (kind == "native")

    def test_the_first_heap_size_is_the_nurserys(self, exe):
        mono.record("", exe("resident"), input=b"")
        assert 4 * MIB <= query("info", "trace.gct")["summary"]["peak_heap_bytes"] < 8 * MIB

    def test_a_blocked_finalizer(self, exe):
        mono.record("", exe("stuck-finalizer"), status=None)
        assert b"the finalizer of Stuck is blocked: it began at" in notices()
