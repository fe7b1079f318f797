"""Tests the commands on Mono traces that have snapshots or a size limit."""

from harness import gctrail, query
from mono import needs_mono, record

pytestmark = needs_mono


def test_a_snapshots_share_of_its_pause_begins_when_the_collection_has_ended(exe):
    record("--heap=major", exe("holders"))
    kinds = "--event=collection_end", "--event=snapshot_end"
    events = query("grep", "trace.gct", *kinds)["rows"]
    walks = [
        end["time_ns"] - before["time_ns"]
        for before, end in zip(events, events[1:])
        if end["event"] == "snapshot_end"
    ]
    pauses = query("pauses", "trace.gct")
    assert [row["snapshot_ns"] for row in pauses["rows"] if row["snapshot_ns"]] == walks != []
    assert pauses["summary"]["snapshot_ns"] == sum(walks)


def test_a_longer_run_does_not_pass_the_gate_because_a_limit_has_cut_it(exe):
    for name, steps in ("short.gct", 200), ("long.gct", 60_000):
        record(f"--level objects --limit 128K -o {name}", exe("churn"), steps)
    done = gctrail("diff", "short.gct", "long.gct", "--fail-above=5%", status=2)
    assert b"long.gct: the size limit has removed" in done.stderr and b"%" not in done.stdout
