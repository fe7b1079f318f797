"""Tests `diff` of two traces and of two snapshots, and its option --fail-above."""

from pathlib import Path

import pytest

from harness import gctrail, query
from heap_model import Recording, listeners, recorded
from script import MS, small_program

OTHER_BYTES = 96  # the size of the list and its array


def program(path, kept, allocated, pause_ms=1, type_name="Ticket"):
    recording = Recording()
    for i in range(allocated):
        recording.emit("alloc", 0x5000 + 1000 * i, recording.vtable("Scrap"), 1000)
    return recording.pause(MS, pause_ms * MS).snapshot(listeners(kept, type_name)).record(path)


def changes(answer):
    return {(row["measure"], row["type"]): row["change"] for row in answer["rows"]}


def totals(answer):
    return {row["measure"]: (row["before"], row["after"]) for row in answer["summary"]["totals"]}


def test_two_traces():
    answer = query("diff", program("a.gct", 10, 50), program("b.gct", 30, 20, pause_ms=7))
    assert list(changes(answer).items()) == [
        (("allocations", "Scrap"), -30000),
        (("heap", "Ticket"), 20480),
    ]
    assert [row["count_change"] for row in answer["rows"]] == [-30, 20]
    assert totals(answer)["heap bytes"] == (10240 + OTHER_BYTES, 30720 + OTHER_BYTES)
    assert totals(answer)["allocated objects"] == (50, 20)
    assert totals(answer)["longest pause"] == (MS, 7 * MS)
    assert query("diff", "a.gct", "a.gct")["rows"] == []
    assert (
        len(gctrail("diff", "a.gct", "b.gct", "--format=csv", "--top=1").stdout.splitlines()) == 2
    )


def test_types_that_come_and_go():
    answer = query("diff", program("a.gct", 1, 1), program("b.gct", 2, 1, type_name="New"))
    assert (changes(answer)["heap", "Ticket"], changes(answer)["heap", "New"]) == (-1024, 2048)


def test_two_snapshots_of_one_trace():
    recording = Recording()
    for count in 10, 20, 40:
        recording.emit("alloc", 0x5000, recording.vtable("Scrap"), 10**6).snapshot(
            listeners(count)
        )
    trace = recording.record()
    for words, tickets, scrap in [
        ([], 30, 2),
        (["--shot=1"], 20, 1),
        (["--shot=1", "--shot=0"], -10, -1),
        ([trace, "--shot=0", "--shot=1"], 10, 1),
    ]:
        assert changes(query("diff", trace, *words)) == {
            ("heap", "Ticket"): 1024 * tickets,
            ("allocations", "Scrap"): 10**6 * scrap,
        }
    gctrail("diff", trace, "--fail-above=30K")
    gctrail("diff", trace, "--fail-above=29K", status=1)
    assert b"same snapshot" in gctrail("diff", trace, "--shot=2", status=2).stderr


@pytest.mark.parametrize(
    "kept, allocated, limit, status",
    [
        (20, 100, "10K", 0),
        (20, 100, "10239", 1),
        (10, 110, "10%", 0),
        (10, 110, "9.9%", 1),
        (10, 100, "0", 0),
        (1, 1, "0%", 0),
        (20, 1, "50%", 1),
    ],
)
def test_fail_above(kept, allocated, limit, status):
    traces = program("a.gct", 10, 100), program("b.gct", kept, allocated)
    answer = query("diff", *traces, "--fail-above", limit, status=status)
    assert answer["summary"]["above_limit"] is bool(status)


def test_a_limit_that_cannot_be_checked_does_not_pass():
    both, only_allocations = program("a.gct", 1, 1000), small_program().record("b.gct")
    nothing = Recording().record("c.gct")
    for before, after in (both, only_allocations), (only_allocations, both), (nothing, nothing):
        assert (
            b"cannot be checked"
            in gctrail("diff", before, after, "--fail-above=1G", status=2).stderr
        )
    assert b"b.gct: the trace has no heap" in gctrail("diff", both, only_allocations).stderr


def test_damage_in_the_second_trace_outranks_the_finding():
    before = program("a.gct", 1, 1)
    Path("long.gct").write_bytes(program("b.gct", 9, 9).read_bytes() + b"more")
    summary = query("diff", before, "long.gct", "--fail-above=0", status=2)["summary"]
    assert summary["damaged"] is True and summary["above_limit"] is None
    gctrail("diff", before, "long.gct", status=3)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("T T --fail-above -5%", '"-5%"'),
        ("T T --fail-above nan%", '"nan%"'),
        ("T T --fail-above 5ms", '"5ms"'),
        ("T --shot 0 --shot 0 --shot 0", "twice at most"),
        ("T T --shot 4", "no snapshot 4"),
        ("T missing.gct", "missing.gct"),
        ("- -", "only one"),
        ("T T T", "unexpected"),
    ],
)
def test_mistakes(line, cause):
    recorded(listeners(1), path="T")
    assert cause in gctrail("diff", *line.split(), status=2).stderr.decode()
