"""Tests that an exception, with all that Mono allocates for it, is charged to its thrower."""

from collections import Counter

import pytest

from harness import query
from mono import WORKLOADS, compile_cs, marked_lines, needs_mono, record
from recorded import Names, events

pytestmark = needs_mono

SOURCE = WORKLOADS / "throwing.cs"
AT = marked_lines(SOURCE)
EXPECTED = {(f"Throw:{name} ()", line) for name, (_, line) in AT.items()}


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return compile_cs(SOURCE, tmp_path_factory.mktemp("throwing") / "throwing.exe", "-debug")


def repeated_sites(at_least):
    """Returns the methods and lines that have allocated so many objects, except the driver's."""
    rows = query("allocs", "trace.gct", "--by", "line")["rows"]
    return {
        (row["site"], row["line"])
        for row in rows
        if row["count"] >= at_least and not row["site"].startswith("Throwing:")
    }


@pytest.mark.parametrize("place", ["direct", "nested"])
def test_every_kind_of_throw_is_charged_to_its_line(program, place):
    assert record("--stacks all", program, place, 300).stderr == b""
    assert repeated_sites(300) == EXPECTED
    names = Names()
    thrown = Counter(names.lines(event)[0] for event in events("exception_throw"))
    assert {name: thrown[line] for name, line in AT.items()} == dict.fromkeys(AT, 300)


def test_samples_are_charged_alike(program):
    record("", program, "direct", 3000)
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    throwers = {"Throwing:Fail ()", *(site for site, _ in EXPECTED)}
    # The rest is what Mono allocates as it starts. Its exceptions' constructors would add a tenth.
    rest = sum(row["bytes"] for row in rows if row["site"] not in throwers)
    assert rest < 0.04 * sum(row["bytes"] for row in rows)
