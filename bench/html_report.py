"""Measures the size of the HTML report for real traces of 100 M events, and its cost to write."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from example_traces import example_trace
from harness import Harness
from mcs_input import compile_command, write_source
from table import Row, verdict

EVENTS = 100_000_000
MAX_MEGABYTES = 5
MCS_CLASSES = 420  # compiling this many classes logs slightly more than EVENTS


def compiler_trace(harness: Harness) -> Path:
    """Records mcs. The trace has thousands of distinct stacks, and fills every section of the
    report except the checks."""
    trace = harness.scratch / "html-mcs.gct"
    write_source(harness.scratch, max(1, harness.events(MCS_CLASSES)))
    options = ["--level", "objects", "--stacks", "all", "--calls", "--cpu", "--heap=major"]
    harness.run(
        [harness.build / "gctrail", "record", "-o", trace, *options, "--", *compile_command()]
    )
    return trace


def longest_drawn_ns(html: str) -> int:
    data = json.loads(re.findall(r'type="application/json">(.*?)</script>', html, re.S)[0])
    (pauses,) = (table for table in data["parts"]["timeline"]["tables"] if table["key"] == "pauses")
    column = [column["key"] for column in pauses["columns"]].index("duration_ns")
    return max(int(row[column]) for row in pauses["rows"])


def measure(harness: Harness, trace: Path, what: str) -> Iterator[Row]:
    gctrail, page = harness.build / "gctrail", harness.scratch / "report.html"

    def summary(command: str, key: str) -> int:
        answer = harness.run([gctrail, command, trace, "--top", 1, "--format", "json"])
        return int(json.loads(answer)["summary"][key])

    events = summary("info", "events")
    text_seconds = harness.cpu_seconds([gctrail, "report", trace])
    page_seconds = harness.cpu_seconds([gctrail, "report", trace, "--html", page])
    megabytes = page.stat().st_size / 1e6
    has_worst = longest_drawn_ns(page.read_text()) == summary("pauses", "max_ns")
    yield Row(
        f"The HTML report of {events / 1e6:.0f} M events of {what}",
        f"under {MAX_MEGABYTES} MB for {EVENTS / 1e6:.0f} M, with the worst pause",
        f"{megabytes:.2f} MB, {'with' if has_worst else 'without'} it",
        verdict(megabytes < MAX_MEGABYTES and has_worst and events >= harness.events(EVENTS)),
    )
    yield Row(
        "CPU of the HTML and the text report", "", f"{page_seconds:.1f} and {text_seconds:.1f} s"
    )


def page_size(harness: Harness) -> Iterator[Row]:
    trace = compiler_trace(harness)
    yield from measure(harness, trace, "mcs")
    trace.unlink()
    yield from measure(
        harness, example_trace(harness, harness.events(EVENTS)), "the example collector"
    )
