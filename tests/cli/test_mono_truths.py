"""Records the mlpd-*.cs programs, whose numbers are known from their source. The corpus holds
captures of them by Mono's log profiler, with the same numbers in its TRUTH.tsv."""

import re
import signal

import pytest

from harness import gctrail, query
from mono import needs_mono, record
from profile_answers import Answers
from recorded import events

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
    answers = Answers("trace.gct")
    assert (answers.gc_count("gen0"), answers.calls("P:Down")) == (1, 11)
    text = gctrail("mprof-report", "--traces", "trace.gct").stdout.decode()
    stacks = re.search(r"120000 +5000 +24 Small\n((?:\t.*\n)+)", text)[1]
    assert (
        sum(map(int, re.findall(r"(\d+) bytes from:\n(?:\t\t.*\n)*?\t\tP:SiteA", stacks))) == 72000
    )


def test_calls(exe):
    record("--calls", exe("mlpd-calls"))
    answers = Answers("trace.gct")
    calls = dict(Even=11, Fib=3193, Leaf=1000, Main=1, Mid=100, Nap=1, Odd=10)
    calls |= dict(Through=7, Thrower=7, Chain=150)
    assert {name: answers.calls(f"P:{name}") for name in calls} == calls
    unwinds = {name: n for name in calls if (n := answers.exception_leaves(f"P:{name}"))}
    assert unwinds == dict(Through=7, Thrower=7)
    # The class library is precompiled, so its calls show only if `record` turned that off.
    assert answers.calls("System.Threading.Thread:Sleep") == 151
    chain, main = (answers.total("calls", "total_ns", method=f"P:{m}") for m in ("Chain", "Main"))
    assert 150e6 < chain < main < answers.report["duration_ns"]


def test_domains(exe):
    record("--level objects", exe("mlpd-domains"))
    assert_allocated({"Guest": (750, 18000)})
    answers = Answers("trace.gct")
    assert (answers.domain_named("child-1"), answers.domain_unloads("*")) == (1, 3)
    logged = events("domain_load", "domain_name", "domain_unload_begin", "domain_unload_end")
    assert [row.get("name", row["event"]) for row in logged] == [
        *("domain_load", "mlpd-domains.exe"),
        *("domain_load", "child-0", "domain_unload_begin", "domain_unload_end"),
        *("domain_load", "child-1", "domain_unload_begin", "domain_unload_end"),
        *("domain_load", "child-2", "domain_unload_begin", "domain_unload_end"),
    ]
    assert [row["domain"] != "0x0" for row in logged] == [False] * 2 + [True] * 12
    children = {row["domain"] for row in logged[2:]}
    assert {row["domain"] for row in events("context_load")} == {"0x0", *children}
    assert {row["domain"] for row in events("context_unload")} >= children
    (guest,) = {row["klass"] for row in events("class_load") if row["name"] == "Guest"}
    vtables = [row for row in events("vtable_load") if row["klass"] == guest]
    assert len(vtables) == 3 and {row["domain"] for row in vtables} == children


@pytest.mark.parametrize("level", ["sampled", "objects"])
def test_exceptions(exe, level):
    record(f"--level {level}", exe("mlpd-exceptions"))
    answers = Answers("trace.gct")
    assert [answers.throws(site) for site in ("*", "P:Alpha", "P:Beta", "P:Null")] == [
        47,
        30,
        12,
        5,
    ]
    handlers = ("catch", "P:Main"), ("filter", "P:Main"), ("finally", "P:Alpha")
    assert [answers.clauses(*handler) for handler in handlers] == [47, 12, 30]


def test_gc(exe):
    record("--level objects", exe("mlpd-gc"))
    assert_allocated(
        {"Doomed": (25, 400), "Held": (40, 960), "Mover": (1000, 24000), "Pin[]": (30, 1920)}
    )
    answers = Answers("trace.gct")
    assert (answers.gc_count("gen0"), answers.finalized("Doomed")) == (2, 25)
    assert [answers.handles_created(kind, "P:Make") for kind in HANDLE_KINDS] == [20, 10, 40, 30]
    assert [answers.handles_destroyed(kind, "P:Release") for kind in HANDLE_KINDS] == [
        10,
        5,
        20,
        15,
    ]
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
    answers = Answers("trace.gct")
    assert [answers.monitor(state) for state in ("contended", "acquired", "failed")] == [8, 5, 3]
    (lock,) = answers.report["monitors"]
    assert (lock["type"], lock["site"], lock["contentions"]) == ("Gate", "P:Waiter ()", 8)


def test_sample(exe):
    record("--level gc --cpu=250", exe("mlpd-sample"))
    assert Answers("trace.gct").sample_ratio_approx("P:Hot / P:Warm") == pytest.approx(3, rel=1 / 3)
    result = query("cpu", "trace.gct")
    rows = {row["method"].split(" (")[0]: row for row in result["rows"]}
    assert rows["P:Main"]["total_samples"] >= rows["P:Hot"]["samples"] + rows["P:Warm"]["samples"]
    summary = result["summary"]
    assert summary["cpu_ns"] == summary["samples"] * 4_000_000 + summary["unsampled_ns"]
    assert sum(row["samples"] for row in summary["threads"] if row["thread_name"] == "idle") <= 1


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
