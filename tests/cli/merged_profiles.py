"""Compares the merged result of several traces with the results of each."""

from collections import Counter, defaultdict

from harness import query

OBJECT_GROUPINGS = ["type", "site", "line", "stack"]
VIEWS = [
    *(("allocs", "--by", by) for by in [*OBJECT_GROUPINGS, "thread"]),
    *(("survivors", "--by", by) for by in OBJECT_GROUPINGS),
    *(("cpu", "--by", by) for by in ["method", "site", "line", "stack", "thread"]),
    ("cpu", "--tree", "--by", "method"),
    ("cpu", "--tree", "--by", "thread"),
]
FATES = ["allocated", "survived", "promoted", "live", "undecided", "unproven"]
FIGURES = {
    "allocs": ["bytes", "count"],
    "survivors": [f"{fate}_bytes" for fate in FATES],
    "cpu": ["samples", "total_samples", "collector_samples", "jit_samples"],
}


def name_of(view, row):
    """Returns what a row stands for, in a form that does not depend on its trace's ids."""
    by = view[-1]
    if by == "stack":
        return row.get("site"), *row["stack"]
    if by == "line":
        return row["site"], row["file"], row["line"]
    if view[0] == "cpu":
        return row["method"], row.get("depth"), "--tree" not in view and row.get("thread_name")
    is_named_after_site = by == "site" and row["type"].startswith(f"{row['site']} (")
    return is_named_after_site or row["type"], row.get("site"), row.get("thread_name")


def sums(view, rows):
    found = defaultdict(Counter)
    for row in rows:
        found[name_of(view, row)].update({key: row.get(key) or 0 for key in FIGURES[view[0]]})
    return {name: dict(figures) for name, figures in found.items()}


def assert_adds_up(view, traces):
    """Returns the merged result. The traces must word their names alike."""
    singles = {str(trace): query(*view, trace) for trace in traces}
    merged = query(*view, *traces)
    assert sums(view, merged["rows"]) == sums(
        view, [row for single in singles.values() for row in single["rows"]]
    ), view
    for key in FIGURES[view[0]]:
        assert (merged["summary"].get(key) or 0) == sum(
            single["summary"].get(key) or 0 for single in singles.values()
        ), (view, key)
    apart = query(*view, "--by", "process", *reversed(traces))["rows"]
    for trace, single in singles.items():
        own = [row for row in apart if row["trace"] == trace]
        assert sums(view, own) == sums(view, single["rows"]), (view, trace)
    return merged
