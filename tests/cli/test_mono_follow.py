"""Checks the samples that the Mono module follows against fates that the program arranges."""

import math
import shutil
import subprocess
from collections import Counter

import pytest

from harness import BUILD, gctrail, not_sanitized, query
from mono import needs_mono, record
from recorded import Names, events

pytestmark = needs_mono

SUSPENDS = ["preemptive", "coop", "hybrid"]


def checks():
    """Yields each `sample_check` with the samples that are alive after it."""
    live = {}
    for event in events("followed_sample,sample_check"):
        if event["event"] == "sample_check":
            yield event, list(live.values())
        elif event["died"] or not event["weight"]:
            live.pop(event["sample"], None)
        else:
            live[event["sample"]] = event


def of_type(samples, name):
    return [sample for sample in samples if sample["type"] == name]


def estimates(samples, true_bytes):
    """Whether the weights add up to `true_bytes`, within six standard errors. The error of a low
    estimate is itself too low, so it is scaled to the true value."""
    total = sum(sample["weight"] for sample in samples)
    variance = sum(sample["weight"] * (sample["weight"] - sample["size"]) for sample in samples)
    return abs(total - true_bytes) <= 6 * math.sqrt(variance * max(1, true_bytes / total))


@pytest.mark.parametrize("suspend", SUSPENDS)
def test_following_changes_no_finalizer_or_weak_reference(exe, monkeypatch, suspend):
    monkeypatch.setenv("MONO_THREADS_SUSPEND", suspend)
    program = exe("followed"), "Finalizers"
    plain = subprocess.run(["mono", *program], stdout=subprocess.PIPE, check=True).stdout
    assert record("", *program).stdout == plain
    rows = [tuple(map(int, line.split()[:3])) for line in plain.splitlines()]
    assert rows == [(60, 30, 90), (60, 30, 60), (90, 0, 30), (90, 0, 0), (90, 0, 0)]
    # A sample lives exactly as long as a short weak reference does.
    alive = [len(of_type(live, "Mortal")) for _, live in checks()]
    assert alive[:5] == [row[1] for row in rows]
    # Each object has the program's two handles in the trace, and not ours.
    created = events("handle_created")
    mortals = {sample["obj"] for sample in of_type(events("alloc_sample"), "Mortal")}
    kinds = Counter(event["handle_kind"] for event in created if event["obj"] in mortals)
    assert kinds == {0: 90, 1: 90}
    assert {event["handle"] for event in events("handle_freed")} <= {e["handle"] for e in created}


@not_sanitized  # the module erases as much of the stack as its plain frames take
@pytest.mark.parametrize("suspend", SUSPENDS)
def test_no_stale_address_keeps_a_sample(exe, monkeypatch, suspend):
    monkeypatch.setenv("MONO_THREADS_SUSPEND", suspend)
    monkeypatch.setenv("MONO_GC_PARAMS", "nursery-size=1m")
    record("", exe("followed"), "OnlyGarbage")
    samples = of_type(events("followed_sample"), "Garbage")
    assert len(samples) > 900
    # Mono's own stale words keep a few objects, but only one object in 2,000 is a sample. A fault
    # of ours would keep one sample in each of the 60 collections.
    assert len({sample["sample"] for sample in samples if not sample["died"]}) < 6


@pytest.mark.parametrize(
    "collector, suspend, options",
    [
        ("major=marksweep-conc", "hybrid", ""),
        ("major=marksweep", "coop", "--stacks all"),
        ("minor=split", "preemptive", "--level objects"),
        ("minor=simple-par,major=marksweep-conc-par", "hybrid", ""),
    ],
)
def test_live_samples_estimate_the_live_bytes(exe, monkeypatch, collector, suspend, options):
    monkeypatch.setenv("MONO_GC_PARAMS", collector)
    monkeypatch.setenv("MONO_THREADS_SUSPEND", suspend)
    record(options, exe("followed"), "Mixture")
    found = list(checks())
    # The last collection is Mono's own, as it shuts down.
    check, live = found[-2]
    assert check["proven"] == check["clock"]
    assert len(of_type(live, "Kept")) == 60
    assert all(sample["generation"] == 1 for sample in of_type(live, "Kept"))
    for name, count in ("Common", 45000), ("Rare", 1500):
        samples = of_type(live, name)
        assert estimates(samples, count * samples[0]["size"]), name
    # Samples by bytes alone would seldom find any of these 24 kB.
    rare = of_type(live, "Rare")
    names = Names()
    assert len(rare) >= 8
    assert {names.site(sample, "Followed:") for sample in rare} == {"Followed:MakeRare"}
    # Only a concurrent collection proves less than the clock at its end.
    lagging = [check for check, _ in found if 0 < check["proven"] < check["clock"]]
    assert len(lagging) <= len(events("concurrent_start"))
    assert lagging or collector != "major=marksweep-conc"


def test_the_librarys_types_do_not_crowd_out_the_programs(exe):
    record("", exe("followed"), "BusyLibrary")
    _, live = list(checks())[-2]
    rare = of_type(live, "Rare")
    assert len(rare) >= 8 and estimates(rare, 1000 * rare[0]["size"])


def test_live_samples_agree_with_a_snapshot(exe):
    record("--heap=major", exe("followed"), "Mixture")
    # This is the first snapshot after the threads have ended, which holds every `Kept`.
    begin, check, live = next(
        (begin, check, live)
        for check, live in checks()
        if len(of_type(live, "Kept")) == 60 and check["proven"] == check["clock"]
        for begin in events("snapshot_begin")[::-1]
        if begin["entry"] < check["entry"]
    )
    end = next(end for end in events("snapshot_end") if end["entry"] > begin["entry"])
    assert check["entry"] < end["entry"]
    scope = "--since", begin["entry"], "--until", end["entry"]
    rows = query("grep", "trace.gct", "--event", "snapshot_object,snapshot_sample", *scope)["rows"]
    objects = {row["obj"]: row for row in rows if row["event"] == "snapshot_object"}
    places = {row["sample"]: row["obj"] for row in rows if row["event"] == "snapshot_sample"}
    assert sorted(places) == sorted(sample["sample"] for sample in live)
    for sample in live:
        found = objects[places[sample["sample"]]]
        assert found["vtable"] == sample["vtable"]
        # Mono reports an interned string before it has set the length.
        assert found["size"] == sample["size"] or sample["type"] == "System.String"
    for name in "Common", "Rare", "Kept":
        true_bytes = sum(row["size"] for row in of_type(objects.values(), name))
        assert estimates(of_type(live, name), true_bytes), name


def test_survivors_show_the_types_that_they_refer_to(exe):
    record("", exe("followed"), "References")
    names = {row["vtable"]: row["name"] for row in events("type_name")}
    rows = events("type_reference")
    assert len({(row["vtable"], row["target"]) for row in rows}) == len(rows)
    pairs = {(names[row["vtable"]], names[row["target"]]) for row in rows}
    holders = "Holder", "Element[]", "Outer[]", "InGrid[,]"
    assert {pair for pair in pairs if pair[0] in holders} == {
        ("Holder", "Own"),
        ("Holder", "Inherited"),
        ("Holder", "Nested"),
        ("Holder", "Late"),
        ("Element[]", "Element"),
        ("Outer[]", "InStruct"),
        ("InGrid[,]", "InGrid"),
    }


def test_a_size_limit_bounds_the_pairs_of_types(exe):
    record("", exe("followed"), "ManyPairs")
    assert len(events("type_reference")) > 1024
    record("--limit 128K", exe("followed"), "ManyPairs")
    assert len(events("type_reference")) == 1024


@pytest.fixture
def native_library(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "tests"))


@pytest.mark.usefixtures("native_library")
def test_unloading_a_domain_ends_its_samples_and_spares_the_programs_handles(exe):
    assert record("", exe("followed"), "Domain").stdout == b"2000\n"
    guests = of_type(events("followed_sample"), "Guest")
    assert len({sample["sample"] for sample in guests if sample["died"]}) == 40
    assert {len(of_type(live, "Host")) for _, live in checks()} == {1}


def test_a_forked_child_can_take_samples(exe):
    assert record("", exe("followed"), "Fork").stdout == b"0\n"
    assert max(len(of_type(live, "Kept")) for _, live in checks()) == 11


@pytest.mark.usefixtures("native_library")
def test_a_bridge_ends_the_checks_and_hangs_nothing(exe):
    record("", exe("followed"), "Bridge")
    assert len(events("collection_end")) >= 3
    assert [len(of_type(live, "Kept")) for _, live in checks()] == [1]


@pytest.mark.extended
@pytest.mark.skipif(not shutil.which("mono-boehm"), reason="mono-boehm is not installed")
def test_mono_boehm_is_sampled_but_not_followed(exe):
    gctrail("record", "--", "mono-boehm", exe("followed"), "References")
    assert of_type(events("alloc_sample"), "Outer[]")
    assert not events("followed_sample,sample_check,type_reference")
