"""Tests the contents and names in snapshots of a real Mono."""

import re
from collections import defaultdict

import pytest

from harness import gctrail, query
from mono import needs_mono, record

pytestmark = needs_mono

COLLECTORS = [
    "major=marksweep",
    "major=marksweep-conc",
    "major=marksweep-conc-par,minor=simple-par",
    "minor=split",
]

# SGen's old generation has a slot of every size up to this one. Larger slots may have padding.
LARGEST_EXACT_SLOT = 64


def unexplained_objects(first_entry):
    """Finds the objects that Mono must have a root for, but that have none in the snapshot that
    begins at `first_entry`.

    A stale stack word that points into a slot's padding keeps the slot's object alive,
    and Mono reports no root for it. That cannot happen to an object that fills its slot."""
    since = "grep", "trace.gct", "--since", first_entry
    (end,) = query(*since, "--event", "snapshot_end", "--top", 1)["rows"]
    kinds = "snapshot_root,snapshot_object,snapshot_reference"
    objects, references, pending = {}, defaultdict(list), []
    for event in query(*since, "--until", end["entry"], "--event", kinds)["rows"]:
        if event["event"] == "snapshot_reference":
            references[event["obj"]].append(event["value"])
        if event["event"] == "snapshot_object":
            objects[event["obj"]] = event
        if event["event"] == "snapshot_root" or event.get("size", 0) > LARGEST_EXACT_SLOT:
            pending.append(event["obj"])
    while pending:
        address = pending.pop()
        objects.pop(address, None)
        pending += references.pop(address, [])
    return list(objects.values())


def whole_heap(shot):
    answer = query("heap", "trace.gct", "--shot", shot)
    summary = answer["summary"]
    assert summary["complete"], summary
    flaws = ["dangling", "duplicates", "bad_sizes"]
    assert {flaw: summary[flaw] for flaw in flaws if summary[flaw]} == {}
    if summary["unreached_count"]:
        assert unexplained_objects(summary["entry"]) == []
    return answer


def routes(name):
    return [row["route"] for row in query("why", "trace.gct", name, "--shot", 0)["rows"]]


@pytest.mark.parametrize("level", ["gc", "objects"])
@pytest.mark.parametrize("collector", COLLECTORS)
def test_every_holder_is_named(exe, monkeypatch, collector, level):
    monkeypatch.setenv("MONO_GC_PARAMS", collector)
    record(f"--heap=major --level {level}", exe("holders"))
    held = {row["type"]: (row["count"], row["bytes"]) for row in whole_heap(0)["rows"]}
    assert (held["ByArray"], held["Derived"], held["ByPin[]"]) == ((1000, 16000), (1, 64), (1, 48))
    assert "ByWeak" not in held and "Dropped" not in held
    derived = "static Holders.derived -> Derived"
    for route in [
        f"{derived}.hidden -> ByInherited",
        f"{derived}.Embedded.Middle.Deep -> ByStruct",
        f"{derived}.Shown -> ByProperty",
        "static Holders.outer.Middle.Deep -> ByStaticStruct",
        "static Generic<ByGeneric>.Value -> ByGeneric",
        "static Holders.many -> Object[] -> ByArray x1000",
    ]:
        assert routes(re.search(r"-> (By\w+)", route)[1]) == [route]
    kinds = {
        "ByHandle": "handle",
        "ByPin[]": "handle",
        "ByEphemeron": "static",
        "ByThreadStatic": "thread static",
        "ByStack": "stack",
    }
    assert {
        name: query("why", "trace.gct", name, "--shot", 0)["rows"][0]["root_kind"] for name in kinds
    } == kinds


@pytest.mark.parametrize("stacks", ["all", "sampled"])
def test_the_planted_leak_comes_first_with_its_field_and_site(exe, stacks):
    record(f"--heap=major --level objects --stacks {stacks}", exe("mlpd-leak"))
    (leak,) = query("leaks", "trace.gct")["rows"]
    assert (leak["type"], leak["count"], leak["site"]) == ("Ticket", 1500, "P:Leak ()")
    assert leak["route"].startswith("static Hub.Instance -> Hub.Listeners -> List<Action>._items")
    for shot, tickets in enumerate([700, 1200, 1700]):
        rows = whole_heap(shot)["rows"]
        assert [row["count"] for row in rows if row["type"] == "Ticket"] == [tickets]
    assert b"Ticket" in gctrail("mprof-report", "--reports=heapshot", "trace.gct").stdout


def test_a_steady_heap_has_no_leak(exe):
    rounds = b"add 20000\n" + b"replace 15000\nchurn 1\ncollect 1\n" * 10
    record("--heap=major", exe("server"), input=rounds)
    leaks = query("leaks", "trace.gct")
    assert len(leaks["summary"]["shots_read"]) >= 10 and leaks["rows"] == []


def test_a_growing_heap_has_a_leak(exe):
    record("--heap=major", exe("server"), input=b"add 5000\nchurn 1\ncollect 1\n" * 10)
    (leak,) = query("leaks", "trace.gct")["rows"]
    assert (leak["root"], leak["count"]) == ("static Server.items", 50000)


def test_snapshots_among_threads_and_unloading_domains(exe, monkeypatch):
    # A thread that suspends itself saves its registers where Mono reports no root for them.
    monkeypatch.setenv("MONO_THREADS_SUSPEND", "preemptive")
    assert record("--heap=5ms --level objects", exe("turmoil"), 1000).stdout == b"done\n"
    shots = query("heap", "trace.gct")["summary"]["shots"]
    assert shots >= 3
    checked = [whole_heap(shot)["summary"] for shot in range(0, shots, max(shots // 20, 1))]
    # Stale stack words affect only some snapshots, but a kind of root that we miss would leave
    # unreached objects in all of them.
    assert min(summary["unreached_count"] for summary in checked) == 0


def test_an_object_held_by_the_padding_of_its_slot_is_shown_without_a_root(exe):
    record("--heap=major", exe("slot-padding"))
    assert whole_heap(1)["summary"]["unreached_count"] >= 1
    (row,) = query("why", "trace.gct", "Cell[]", "--shot", 1)["rows"]
    assert (row["route"], row["bytes"]) == ("(no root) -> Cell[]", 304)


def test_a_reused_vtable_has_the_new_names(exe):
    record("--heap=major", exe("unloading"), exe("mlpd-leak"), exe("holders"))
    seen = set()
    for shot in range(query("heap", "trace.gct")["summary"]["shots"]):
        for name in "Ticket", "ByStruct":
            done = gctrail("why", "trace.gct", name, "--shot", shot, "--format", "csv", status=None)
            seen |= {line.split(",")[-1] for line in done.stdout.decode().splitlines()[1:]}
    assert {re.sub(r" x\d+$", "", route) for route in seen} == {
        "static Cache.Instance -> Cache.Slots -> Ticket[] -> Ticket",
        "static Hub.Instance -> Hub.Listeners -> List<Action>._items -> Action[] -> "
        "Action.m_target -> Ticket",
        "static Holders.derived -> Derived.Embedded.Middle.Deep -> ByStruct",
    }
