"""The thread that holds up a stop of the world is named, on Mono and on libgc."""

import pytest

import boehm
import mono
import next_steps
from boehm_programs import SOURCES, build_library, build_with_libgc
from harness import marked, query
from libgc_builds import link_statically

LIBRARY_SOURCE = SOURCES.parent / "late_answer.c"


def slowest_stop():
    return max(query("pauses", "trace.gct")["rows"], key=lambda row: row["stop_ns"])


@marked(mono.needs_mono)
@pytest.mark.parametrize(
    "suspend, lateness",
    [
        ("hybrid", "signals"),
        ("preemptive", "signals"),
        # The idle threads get their signals only afterwards, so the late one is not the last.
        ("hybrid", "safepoints"),
        ("coop", "safepoints"),
    ],
)
def test_mono_names_the_late_thread(exe, monkeypatch, suspend, lateness):
    library = build_library(LIBRARY_SOURCE, name="liblate_answer.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent))
    monkeypatch.setenv("MONO_THREADS_SUSPEND", suspend)
    mono.record("--level gc", exe("slow-to-stop"), lateness)
    assert slowest_stop()["slowest_thread"] == "writer of the journal"
    finding = next_steps.of_summary("trace.gct").saying("writer of the journal was slow to stop")
    assert "writer of the journal" in finding.follow()


@marked(boehm.needs_boehm)
@pytest.mark.parametrize("linking", ["shared", "static"])
def test_libgc_names_the_later_of_two_threads(tmp_path, linking):
    if linking == "shared":
        program = build_with_libgc("slow_to_stop.c", LIBRARY_SOURCE)
    else:
        program = link_statically(tmp_path / "slow", SOURCES / "slow_to_stop.c", LIBRARY_SOURCE)
    boehm.record("--level gc", program)
    stop = slowest_stop()
    assert stop["slowest_thread"] == "disk"
    assert next_steps.of_summary("trace.gct").saying("The thread disk was slow to stop")
    assert stop["stop_ns"] >= 600_000_000
