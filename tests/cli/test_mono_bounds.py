"""Tests that Mono's memory and trace stay bounded with very many stacks, threads or methods."""

from pathlib import Path

from harness import gctrail, not_sanitized, query
from mono import needs_mono, record

pytestmark = needs_mono

LIMIT_BYTES = 128 << 10
OMITTED = "[callers omitted]"


def run(exe, options, thing, count):
    """Returns the program's peak memory and the size of its trace, in bytes."""
    peak_kib = int(record(options, exe("growing"), thing, count).stdout)
    return peak_kib << 10, Path("trace.gct").stat().st_size


def sites(wanted_type):
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    return {row["site"] for row in rows if row["type"] == wanted_type}


def stacks_through(method):
    """Returns the allocation stacks that contain the method, outermost frame first."""
    folded = gctrail("export", "trace.gct", "--to", "folded", "--profile", "allocs").stdout.decode()
    return [line.split(";") for line in folded.splitlines() if method in line]


def test_a_limit_bounds_the_stacks_and_keeps_their_sites(exe):
    _, size = run(exe, "--limit 128K", "stacks", 5000)
    assert size < 2 * LIMIT_BYTES
    assert sites("Early[]") == {"Growing:MakeEarly ()"}
    assert sites("Late[]") == {"Growing:MakeLate ()"}
    assert "Growing:Leaf ()" in sites("System.Byte[]")
    # The first stack was known before the budget was spent, and the second was not.
    assert {stack[1] for stack in stacks_through("MakeEarly")} == {"Growing:Main (string[])"}
    assert {stack[0] for stack in stacks_through(";Late[] ")} == {OMITTED}


def test_without_a_limit_stacks_stay_whole_after_the_table_was_emptied(exe):
    run(exe, "", "stacks", 7000)
    frames = event_counts()
    assert frames["stack_frame"] > 1 << 18
    stacks = stacks_through("Growing:Leaf")
    assert len(stacks) == 7000
    for stack in stacks:
        assert stack[1:3] == ["Growing:Main (string[])", "Growing:MakeStacks (int)"]
        assert stack.index("Growing:Leaf ()") == 3 + 61


@not_sanitized
def test_stacks_take_bounded_memory(exe):
    without_stacks, _ = run(exe, "--level gc", "stacks", 12000)
    assert run(exe, "--limit 128K", "stacks", 12000)[0] < without_stacks + (12 << 20)
    assert run(exe, "", "stacks", 12000)[0] < without_stacks + (40 << 20)


def event_counts():
    rows = query("info", "trace.gct", "--top", "all")["rows"]
    return {row["event"]: row["count"] for row in rows}


def test_a_limit_bounds_the_names_of_dynamic_methods(exe):
    run(exe, "--limit 128K", "methods", 4000)
    # Without a budget, every method would add a method_name and a stack_frame.
    counts = event_counts()
    assert counts["method_name"] < 3000 and counts["stack_frame"] < 8192 + 2048 + 2100
    assert "(wrapper dynamic-method) [name omitted]" in sites("System.Byte[]")


def test_without_a_limit_every_dynamic_method_is_named(exe):
    run(exe, "", "methods", 3000)
    made = {site for site in sites("System.Byte[]") if "dynamic-method" in site}
    assert made == {f"(wrapper dynamic-method) object:made{n} ()" for n in range(3000)}


def test_a_limit_bounds_the_roots_of_threads_and_a_snapshot_still_names_them(exe):
    run(exe, "--heap=major --limit 1M", "threads", 500)
    counts = event_counts()
    assert counts["root_register"] < 500 and counts["root_unregister"] < 500
    for wanted, root in ("OnStack", "stack"), ("InThreadStatic", "thread static"):
        routes = query("why", "trace.gct", wanted, "--shot", 0)["rows"]
        assert routes[0]["route"].startswith(root), routes
