"""The mlpd-*.cs programs, whose numbers are known from their source. The corpus holds captures of
them by Mono's log profiler, with the same numbers in its TRUTH.tsv."""

import signal
from collections import Counter

import pytest

from harness import query
from mono import exe, mono_environment, needs_mono, record
from recorded import Names, events

pytestmark = needs_mono

EVERYTHING = "--level objects --stacks all"
HANDLE_KINDS = ["weak", "weaktrack", "normal", "pinned"]


def assert_allocated(expected):
    rows = query("allocs", "trace.gct")["rows"]
    totals = {row["type"]: (row["count"], row["bytes"]) for row in rows}
    assert {name: totals.get(name) for name in expected} == expected


def allocated_by(key, wanted_type):
    rows = query("allocs", "trace.gct", "--by", key.split("_")[0])["rows"]
    return {row[key]: row["count"] for row in rows if row["type"] == wanted_type}


def minor_collections():
    return sum(row["generation"] == 0 for row in events("collection_begin"))


def follow_objects(*kinds):
    """Yields each event of these kinds with its object's `alloc`, through any moves."""
    at = {}
    for event in events("alloc", "copy", *kinds):
        if event["event"] == "alloc":
            at[event["obj"]] = event
        elif event["event"] == "copy":
            at[event["to"]] = at.pop(event["from"], None)
        else:
            yield event, at[event["obj"]]


def vtables_of(name):
    return {row["vtable"] for row in events("type_name") if row["name"] == name}


def test_alloc(exe):
    record(f"{EVERYTHING} --calls=program", exe("mlpd-alloc"))
    assert_allocated(
        {
            "Box<Small>": (123, 2952),
            "Cell[]": (10, 800320),
            "Deep": (50, 1200),
            "Small": (5000, 120000),
            "Wide": (700, 44800),
        }
    )
    assert allocated_by("site", "Small") == {"P:SiteA ()": 3000, "P:SiteB ()": 2000}
    assert allocated_by("site", "Deep") == {"P:Leaf ()": 50}
    assert minor_collections() == 1
    names = Names()
    assert Counter(names.method(e["method"], e) for e in events("method_enter"))["P:Down"] == 11


def test_calls(exe):
    record("--calls", exe("mlpd-calls"))
    names = Names()
    counts = {kind: Counter() for kind in ("method_enter", "method_unwind")}
    for event in events(*counts):
        counts[event["event"]][names.method(event["method"], event)] += 1
    own = [{k[2:]: n for k, n in c.items() if k.startswith("P:")} for c in counts.values()]
    assert own == [
        dict(Even=11, Fib=3193, Leaf=1000, Main=1, Mid=100, Nap=1, Odd=10)
        | dict(Through=7, Thrower=7, Chain=150),
        dict(Through=7, Thrower=7),
    ]
    # The class library is precompiled, so its calls show only if `record` turned that off.
    assert counts["method_enter"]["System.Threading.Thread:Sleep"] == 151


def test_domains(exe):
    record("--level objects", exe("mlpd-domains"))
    assert_allocated({"Guest": (750, 18000)})
    story = events("domain_load", "domain_name", "domain_unload_begin", "domain_unload_end")
    assert [row.get("name", row["event"]) for row in story] == [
        *("domain_load", "mlpd-domains.exe"),
        *("domain_load", "child-0", "domain_unload_begin", "domain_unload_end"),
        *("domain_load", "child-1", "domain_unload_begin", "domain_unload_end"),
        *("domain_load", "child-2", "domain_unload_begin", "domain_unload_end"),
    ]
    assert [row["domain"] != "0x0" for row in story] == [False] * 2 + [True] * 12
    children = {row["domain"] for row in story[2:]}
    assert {row["domain"] for row in events("context_load")} == {"0x0", *children}
    assert {row["domain"] for row in events("context_unload")} >= children
    (guest,) = {row["klass"] for row in events("class_load") if row["name"] == "Guest"}
    vtables = [row for row in events("vtable_load") if row["klass"] == guest]
    assert len(vtables) == 3 and {row["domain"] for row in vtables} == children


@pytest.mark.parametrize("level", ["sampled", "objects"])
def test_exceptions(exe, level):
    record(f"--level {level}", exe("mlpd-exceptions"))
    names = Names()
    throws = Counter(names.site(event) for event in events("exception_throw"))
    assert throws == {"P:Alpha": 30, "P:Beta": 12, "P:Null": 5}
    clauses = Counter(
        (event["clause_kind"], names.method(event["method"], event))
        for event in events("exception_clause")
        if event["obj"] != "0x0"
    )
    assert clauses == {(0, "P:Main"): 47, (1, "P:Main"): 12, (2, "P:Alpha"): 30}


def test_gc(exe):
    record("--level objects", exe("mlpd-gc"))
    assert_allocated(
        {"Doomed": (25, 400), "Held": (40, 960), "Mover": (1000, 24000), "Pin[]": (30, 1920)}
    )
    assert minor_collections() == 2
    names = Names()

    def handles(kind, site):
        rows = [row for row in events(kind) if names.site(row) == site]
        return Counter(HANDLE_KINDS[row["handle_kind"]] for row in rows)

    assert handles("handle_created", "P:Make") == dict(normal=40, pinned=30, weak=20, weaktrack=10)
    assert handles("handle_freed", "P:Release") == dict(normal=20, pinned=15, weak=10, weaktrack=5)
    doomed = vtables_of("Doomed")
    finalized = follow_objects("finalizer_begin", "finalizer_end")
    kinds = [event["event"] for event, birth in finalized if birth["vtable"] in doomed]
    assert kinds == ["finalizer_begin", "finalizer_end"] * 25
    runs = [row["event"] for row in events("finalizer_run_begin", "finalizer_run_end")]
    assert runs and runs == ["finalizer_run_begin", "finalizer_run_end"] * (len(runs) // 2)


def test_killed(exe):
    record("--level objects", exe("mlpd-killed"), status=-signal.SIGKILL)
    assert_allocated({"Early": (20000, 480000), "Late": (1000, 24000)})
    assert "Major GC collections" in [row["name"] for row in events("counter_name")]


def test_leak(exe):
    record(EVERYTHING, exe("mlpd-leak"))
    assert_allocated({"Blob[]": (4700, 4850400), "Ticket": (4700, 112800)})
    sites = allocated_by("site", "Ticket")
    assert sites == {"P:Churn ()": 3000, "P:Fill ()": 200, "P:Leak ()": 1500}


def test_monitors(exe):
    record("--level objects", exe("mlpd-monitors"))
    waits = list(follow_objects("monitor_contended", "monitor_acquired", "monitor_failed"))
    assert [event["event"] for event, _ in waits] == [
        *["monitor_contended", "monitor_acquired"] * 5,
        *["monitor_contended", "monitor_failed"] * 3,
    ]
    assert len({birth["entry"] for _, birth in waits}) == 1
    assert waits[0][1]["vtable"] in vtables_of("Gate")
    names = Names()
    assert Counter(names.site(event) for event, _ in waits[::2]) == {"P:Waiter": 5, "P:Quitter": 3}


def test_sample(exe):
    record("--level gc --cpu=250", exe("mlpd-sample"))
    names = Names()
    samples = events("cpu_sample")
    running = Counter(names.running(sample) for sample in samples)
    assert running["P:Hot"] / running["P:Warm"] == pytest.approx(3, rel=1 / 3)
    for sample in samples:
        if names.running(sample) in ("P:Hot", "P:Warm"):
            stack = [names.method(method, sample) for method in sample["methods"]]
            assert stack[:2] == [names.running(sample), "P:Main"]
    (idle,) = {row["thread"] for row in events("thread_name") if row["name"] == "idle"}
    assert sum(sample["tid"] == idle for sample in samples) <= 1


def test_threads(exe):
    record("--level objects", exe("mlpd-threads"))
    assert_allocated({"Größe": (1, 24), "Item": (1030, 24720)})
    assert allocated_by("thread_name", "Item") == {
        "wörker-α": 100,
        "工作线程": 200,
        "rocket-🚀": 300,
        'quote"and\\slash': 400,
        **{f"serial-{i}": 10 for i in range(3)},
    }


def test_counters(exe):
    record("", exe("mlpd-counters"))
    ids = {row["name"]: row for row in events("counter_name")}
    values = events("counter_int", "counter_uint", "counter_float")
    assert {row["counter"] for row in values} == {row["counter"] for row in ids.values()}

    def series(name):
        return [row for row in values if row["counter"] == ids[name]["counter"]]

    majors = series("Major GC collections")
    assert majors[0]["value"] == 0 and 0.9e9 < majors[0]["time_ns"] < 2e9
    assert majors[-1]["value"] == sum(row["generation"] for row in events("collection_begin"))
    assert len(series("Minor GC collections")) == 1
    memory = ids["Working Set"]
    described = memory["section"], memory["value_kind"], memory["unit"], memory["variance"]
    assert described == (0x4000, 3, 1 << 24, 1 << 30)
    assert len(series("Working Set")) >= 3 and series("Working Set")[0]["value"] > 1e6
