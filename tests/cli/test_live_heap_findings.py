"""Tests what the pauses of a collector without generations are put down to, on scripted traces."""

import pytest

from script import MS
from test_pause_findings import MIB, SIZES, US, Run

NODE, TEXTURE = "Node", "texture (normal)"


class LibgcRun(Run):
    def __init__(self, level="sampled"):
        super().__init__(level)
        self.runtime = "libgc 8.2.2"

    def collect(self, time_ns, kept=None, **options):
        return super().collect(time_ns, kept, {"tracing": time_ns}, generation=1, **options)


@pytest.fixture(autouse=True)
def sizes(monkeypatch):
    for number in range(4):
        monkeypatch.setitem(SIZES, f"text{number} (atomic)", 1000)
    monkeypatch.setitem(SIZES, TEXTURE, 1 << 16)


def test_larger_groups_without_pointers_do_not_hide_the_culprit():
    texts = {f"text{number} (atomic)": 400 for number in range(4)}
    (finding,) = LibgcRun().collect(30 * MS, {NODE: 300, **texts}).findings()
    assert finding.text.startswith("95.5% of the pause time of full collections goes with Node")
    assert "text" not in finding.text


@pytest.mark.parametrize("kept", [TEXTURE, NODE])
def test_only_large_scanned_objects_get_the_advice_to_be_atomic(kept):
    (finding,) = LibgcRun().collect(20 * MS, {kept: 500}).findings()
    assert kept in finding.text
    assert ("GC_MALLOC_ATOMIC" in finding.next_step) == (kept == TEXTURE)


@pytest.mark.parametrize(
    "empty_ns, begins",
    [
        (0, "100.0% of the pause time of full collections goes with Node"),
        (36 * MS, "100.0% of the pause time of full collections (156 ms) is in the phase tracing"),
        (120 * MS, "50.0% of the pause time of full collections goes with Node"),
    ],
)
def test_what_an_empty_heap_still_takes_is_not_put_down_to_the_live_heap(empty_ns, begins):
    run = LibgcRun().collect(empty_ns + 1, survived=0)
    (finding,) = run.repeat(3, 40 * MS, {NODE: 200}).findings()
    assert finding.text.startswith(begins)


@pytest.mark.parametrize("reported, is_named", [(8 * MIB, True), (80 * MIB, False)])
def test_the_collectors_own_tables_are_not_put_down_to_the_samples(reported, is_named):
    (finding,) = LibgcRun().repeat(3, 20 * MS, {NODE: 64}, survived=reported).findings()
    assert (NODE in finding.text) == is_named
    assert ("tables of its own" in finding.next_step) != is_named


def test_recording_samples_is_not_advised_where_they_would_show_no_weak_table():
    (finding,) = LibgcRun("gc").repeat(3, 90 * MS, survived=MIB // 8).findings()
    assert "large roots" in finding.next_step and finding.command.startswith("gctrail pauses")


def test_a_few_long_pauses_do_not_count_among_the_many_short_ones():
    findings = Run().repeat(100, 400 * US, gap_ns=MS).repeat(2, 30 * MS).findings()
    finding = findings.saying("caused 100 short pauses, of 40.0 ms in all")
    assert "MONO_GC_PARAMS" in finding.next_step


def test_short_pauses_that_take_little_of_the_time_are_not_worth_a_finding():
    run = Run().repeat(30, 100 * US, gap_ns=MS).repeat(2, 30 * MS)
    assert not any("short pauses" in text for text in run.findings().texts())


@pytest.mark.parametrize("runtime, named", [("libgc 8.2.2", ["GC_INITIAL_HEAP_SIZE"]), ("own", [])])
def test_the_setting_for_more_room_is_that_of_the_runtime(runtime, named):
    run = LibgcRun().repeat(30, 400 * US, gap_ns=MS)
    run.runtime = runtime
    step = run.findings().saying("short pauses").next_step
    assert [name for name in ("GC_INITIAL_HEAP_SIZE", "MONO_GC_PARAMS") if name in step] == named
