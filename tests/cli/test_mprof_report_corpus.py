"""Compares `gctrail mprof-report` with every report that Mono's tool made of the corpus.

A section must be identical unless it has a function in COMPARISONS. Each function's docstring names
the fault in Mono's tool that the function allows for."""

import os
import re
import subprocess
from collections import Counter, namedtuple

import pytest

from harness import gctrail, needs_corpus, query
from test_mlpd_corpus import MLPD, SKIPPED, table

pytestmark = needs_corpus
ROWS = [row for row in table("MANIFEST.tsv") if not SKIPPED.match(row["file"])]
NAMELESS = "unresolved class"
Case = namedtuple("Case", "trace version frames")


def events_of(trace, *options):
    return query("grep", trace, *options)["rows"]


def sections(text):
    """Returns each section's text by its title. It drops the stray "d" that Mono prints after some
    numbers, and Mono's warnings about unpaired calls."""
    text = re.sub(r"(?m)^unmatched leave.*\n", "", text)
    text = re.sub(r"(?<=\d)d(?= objects| root| pinning| references|,|\)|$)", "", text, flags=re.M)
    text = (
        text.replace("/mnt/app", "APP")
        .replace("/mnt/mono", "PREFIX")
        .replace("\t/usr/", "\tPREFIX/")
    )
    parts = (part.strip("\n").partition("\n") for part in re.split(r"\n\n(?=\S)", "\n" + text))
    return {title: body + "\n" for title, _, body in parts if title}


STACK = re.compile(r"(?m)^\t(\d+) (\w+) from:\n((?:\t\t.*\n)*)")


def without_stacks(theirs, ours, case):
    """Mono cuts a deep stack at the wrong end, so only whole ones can be compared."""
    found = []
    for text in theirs, ours:
        found.append(Counter())
        for weight, unit, frames in STACK.findall(text):
            if 0 < frames.count("\n") < case.frames:
                found[-1][unit, frames] += int(weight)
    assert not found[0] - found[1]
    return STACK.sub("", theirs), STACK.sub("", ours)


def same_lines(theirs, ours, _):
    """Mono lists images, and rows that tie, in another order."""
    assert sorted(theirs.splitlines()) == sorted(ours.splitlines())


def jit(theirs, ours, case):
    """Mono also counts a method that has no code."""
    pattern = r"Compiled methods: (\d+)"
    assert re.sub(pattern, "", theirs) == re.sub(pattern, "", ours)
    if theirs != ours:
        methods = events_of(case.trace, "--event=method_name")
        assert int(re.search(pattern, ours)[1]) == sum(
            m.get("code_size", 0) > 0 and m["code"] != "0x0" for m in methods
        )


def gc(theirs, ours, case):
    """Mono omits pinned handles, takes peaks in file order, and mistimes concurrent majors."""
    theirs, ours = without_stacks(theirs, ours, case)
    if "concurrent" in case.trace.name:
        total_us = sum(map(int, re.findall(r"total time: (\d+)", ours)))
        pauses = query("pauses", case.trace)["rows"]
        stopped_ns = sum(pause["duration_ns"] - pause["stop_ns"] for pause in pauses)
        assert 0.5 < 1000 * total_us / stopped_ns <= 1
        theirs, ours = (re.sub(r", max time.*", "", text) for text in (theirs, ours))
    if theirs != ours:
        live, peaks = Counter(), Counter()
        for event in events_of(case.trace, "--event=handle_created", "--event=handle_freed"):
            kind = event["handle_kind"]
            live[kind] = max(0, live[kind] + (1 if event["event"] == "handle_created" else -1))
            peaks[kind] = max(peaks[kind], live[kind])
        assert re.findall(r", max: (\d+)", ours) == [str(peaks[kind]) for kind in sorted(peaks)]
        pattern = r"\tGC handles pinned.*\n|, max: \d+"
        assert re.sub(pattern, "", theirs) == re.sub(pattern, "", ours)


def samples(theirs, ours, _):
    """Mono also counts the samples of sleeping threads, under the nearest symbol."""
    for pattern in r"Managed hits: +(\d+)", r"(\d+) +[\d.]+ (P:.*)":
        assert sorted(re.findall(pattern, theirs)) == sorted(re.findall(pattern, ours))
    before, after = (int(re.search(r"Unmanaged hits: +(\d+)", text)[1]) for text in (theirs, ours))
    assert after < before / 10


def classes(theirs, ours, reuses_vtables=False):
    """Mono loses the names of some classes. Each class must have at least what Mono gives it, and
    the surplus must equal what Mono lost."""
    found = Counter(), Counter()
    for totals, text in zip(found, (theirs, ours)):
        for size, count, name in re.findall(
            r"(?m)^\s*(\d+) +(\d+) +\d+ (.*?)(?: \(bytes.*)?$", text
        ):
            name = NAMELESS if name.startswith(NAMELESS) and text is theirs else name
            totals.update({(name, "bytes"): int(size), (name, "count"): int(count)})
    assert reuses_vtables or {name for name, _ in found[0] - found[1]} <= {NAMELESS}
    assert NAMELESS not in ours and found[0].total() == found[1].total()


def allocations(theirs, ours, case):
    """After a domain's unload, Mono also gives a reused vtable its first class."""
    theirs, ours = without_stacks(theirs, ours, case)
    classes(theirs, ours, case.version >= 15 and "domains" in case.trace.name)
    assert theirs.splitlines()[-1] == ours.splitlines()[-1]


def calls(theirs, ours, case):
    """Mono counts recursion again at each level, which also lifts rows over the cut-off."""
    pattern = r"(?m)^ *(\d+) +(\d+) +(\d+) (.*)"
    rows = [
        sorted(
            (name, int(n), int(own), int(total))
            for total, own, n, name in re.findall(pattern, text)
        )
        for text in without_stacks(theirs, ours, case)
    ]
    assert re.findall("Total calls.*", theirs) == re.findall("Total calls.*", ours)
    span_ms = query("info", case.trace)["summary"]["duration_ns"] // 10**6
    for *row, total in rows[1]:
        assert row[2] <= total <= span_ms
        assert any(list(other[:3]) == row and total <= other[3] for other in rows[0]), row
    assert {row[0] for row in rows[0] if row[2] > 0} <= {row[0] for row in rows[1]}


def exceptions(theirs, ours, case):
    same_lines(*without_stacks(theirs, ours, case), case)


def monitors(theirs, ours, case):
    """Mono lists the same lock again each time its object moves."""
    theirs, ours = without_stacks(theirs, ours, case)
    assert theirs.splitlines()[-3:] == ours.splitlines()[-3:]
    for pattern in r"(\d+) contentions", r"([\d.]+) secs total":
        before, after = (sum(map(float, re.findall(pattern, text))) for text in (theirs, ours))
        assert after == pytest.approx(before, abs=1e-5)
    if ours.count("Lock object") > 1:
        assert not events_of(case.trace, "--event=copy")


def items(kind):
    def compare(theirs, ours, case):
        """Mono merges items that reused an id, and lists threads that never registered."""
        listed = {line for line in theirs.splitlines() if line and "Thread: (nil)" not in line}
        for line in listed - set(ours.splitlines()):
            handle = re.fullmatch(r'\tThread: (\w+), name: ""', line)[1]
            assert handle not in {e["thread"] for e in events_of(case.trace, f"--event={kind}")}
        if listed != set(ours.splitlines()) or len(listed) != ours.count("\n"):
            assert ours.count("\t") == len(events_of(case.trace, f"--event={kind}"))

    return compare


def heap_shots(theirs, ours, _):
    """Mono loses names, and miscounts roots; test_heap_corpus.py checks ours."""
    shots = [text.split("\tHeap shot ")[1:] for text in (theirs, ours)]
    for their_shot, our_shot in zip(*shots, strict=True):
        assert their_shot.split(", class count")[0] == our_shot.split(", class count")[0]
        if int(re.search(r"class count: (\d+)", our_shot)[1]) <= 30:
            classes(their_shot, our_shot)
        if NAMELESS not in their_shot:
            pattern = r"\d+ references from.*"
            assert sorted(re.findall(pattern, their_shot)) == sorted(re.findall(pattern, our_shot))


def counters(theirs, ours, _):
    """Of two readings in one millisecond, Mono prints only one."""
    assert set(theirs.splitlines()) <= set(ours.splitlines())


def event_details(theirs, ours, case):
    """Mono 4.8 does not list finalizers."""
    assert theirs == (re.sub(r".*FINALIZE.*\n", "", ours) if case.version < 14 else ours)


COMPARISONS = {
    "JIT summary": jit,
    "GC summary": gc,
    "Statistical samples summary": samples,
    "Allocation summary": allocations,
    "Method call summary": calls,
    "Metadata summary": same_lines,
    "Exception summary": exceptions,
    "Monitor lock summary": monitors,
    "Thread summary": items("thread_register"),
    "Domain summary": items("domain_load"),
    "Context summary": items("context_load"),
    "Heap shot summary": heap_shots,
    "Counters:": counters,
    "Event details:": event_details,
}


@pytest.mark.parametrize("row", ROWS, ids=[row["expected_output"] for row in ROWS])
def test_a_report(row):
    options = row["report_arguments"].split() if row["report_arguments"] != "-" else []
    case = Case(
        MLPD / row["file"], int(row["data_version"]), 32 if "--maxframes=32" in options else 6
    )
    is_cut = "killed-zip" in row["file"]
    environment = {**os.environ, "TZ": "UTC"}
    done = gctrail("mprof-report", *options, case.trace, status=3 * is_cut, env=environment)
    expected = subprocess.check_output(["zstd", "-dcf", MLPD / row["expected_output"]])
    theirs, ours = (sections(text.decode(errors="replace")) for text in (expected, done.stdout))
    if is_cut:  # Mono drops the truncated buffer, but we keep its complete events
        theirs = {title: theirs[title] for title in theirs if "profiler data" in title}
    else:  # Mono 4.8 does not print these two sections
        assert set(ours) - set(theirs) <= {"Domain summary", "Context summary"}
    assert [title for title in ours if title in theirs] == list(theirs)
    for title in theirs:
        if title in COMPARISONS:
            COMPARISONS[title](theirs[title], ours[title], case)
        else:
            assert theirs[title] == ours[title]
