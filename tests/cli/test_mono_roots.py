"""Tests how weak tables, stacks, thread statics, handles and finalizers hold objects in Mono."""

import re
import signal

import pytest

from harness import query
from mono import needs_mono, record
from recorded import events

pytestmark = needs_mono

KEY = "static Roots.keys -> List<Key>._items -> Key[] -> Key"
NOTE = "[value in weak table Owner.Notes]"
ROUTES = {
    "ByStaticTable": f"{KEY}.[value in weak table Roots.table] -> ByStaticTable x100",
    "ByOwnedTable": f"{KEY}.{NOTE} -> ByOwnedTable",
    "ByValueAsKey": f"{KEY}.{NOTE} -> ByOwnedTable.{NOTE} -> ByValueAsKey",
    "OnMain": "stack (main thread) -> OnMain",
    "OnNamed": 'stack (thread "disk") -> OnNamed',
    "OnNamedLate": 'stack (thread "late") -> OnNamedLate',
    "InMain": "thread static Roots.mine (main thread) -> InMain",
    "InNamed": 'thread static Roots.mine (thread "disk") -> InNamed',
    "InUnnamed": "thread static Roots.mine (unnamed thread) -> InUnnamed",
    "InStruct": "thread static Roots.pair.Second (main thread) -> InStruct",
    "InLaterChunk": "thread static Late.Far (main thread) -> InLaterChunk",
    "InContext": "context static Roots.ours -> InContext",
    "ByHandle": "handle (a GCHandle that has not been freed) -> ByHandle",
    "ByPin[]": "handle (a pinning GCHandle that has not been freed) -> ByPin[]",
    "Queued": "finalizer queue (waiting for its finalizer to run) -> Queued x50",
    "Shared": "static Roots.shared -> Object[][] -> Object[] -> Shared",
}


def route_of(name, shot):
    (row,) = query("why", "trace.gct", name, "--shot", shot)["rows"]
    return row["route"]


# Under a limit, only the first 256 threads keep their names in the trace.
@pytest.mark.parametrize("options, earlier_threads", [("", 3), ("--limit 2M", 300)])
def test_each_root_says_what_it_is(exe, options, earlier_threads):
    record(f"--heap=major {options}", exe("roots"), earlier_threads, status=-signal.SIGKILL)
    last = query("heap", "trace.gct")["summary"]["shots"] - 1
    # The thread "late" gets its name between these two snapshots.
    for shot in last - 1, last:
        assert {name: route_of(name, shot) for name in ROUTES} == ROUTES
    unnamed = re.fullmatch(r"stack \(thread (\d+)\) -> OnUnnamed", route_of("OnUnnamed", last))
    assert int(unnamed[1]) in {event["tid"] for event in events("thread_register")}

    heap = query("heap", "trace.gct", "--shot", last, "--top", "all")
    assert heap["summary"]["complete"] and not heap["summary"]["dangling"]
    assert "unknown" not in {row["kind"] for row in heap["summary"]["root_kinds"]}
    rows = {row["type"]: row for row in heap["rows"]}
    assert "ByRemovedKey" not in rows and "ByDeadKey" not in rows
    values = [rows[name]["retained"] for name in ("ByStaticTable", "ByOwnedTable")]
    assert rows["Key"]["retained"] == rows["Key"]["bytes"] + sum(values) > 100000
