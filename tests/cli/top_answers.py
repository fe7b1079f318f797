"""Runs `top` for the tests, and compares its last summary with the other commands."""

import json
import subprocess
from contextlib import contextmanager

from harness import GCTRAIL, gctrail, query

ROW_KEYS = {
    "type": ["type"],
    "site": ["type", "site"],
    "line": ["site", "file", "line"],
    "stack": ["site", "stack"],
}


def top(trace, *options, **run_options):
    """Returns the one summary of a finished trace, with the notices under `told`."""
    done = gctrail("top", trace, "--format", "json", "--top", "all", *options, **run_options)
    (line,) = done.stdout.splitlines()
    return {**json.loads(line), "told": done.stderr.decode()}


class Watcher:
    def __init__(self, process):
        self.process = process

    def until(self, condition):
        """Reads summaries up to the first that meets the condition, and returns that one."""
        for _, line in zip(range(5000), self.process.stdout):
            if condition(summary := json.loads(line)):
                return summary
        raise AssertionError("no summary has met the condition")

    def last(self):
        output, told = self.process.stdout.read(), self.process.stderr.read()
        assert self.process.wait() == 0, told
        return {**json.loads(output.splitlines()[-1]), "told": told}


@contextmanager
def watching(target, *options):
    command = [GCTRAIL, "top", str(target), "--format=json", "--top=all", "--interval=20ms"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *options], **pipes) as process:
        try:
            yield Watcher(process)
        finally:
            process.kill()


def figures(rows, by, *keys):
    named = ROW_KEYS[by]
    return sorted(([repr(row[key]) for key in named], [row[key] for key in keys]) for row in rows)


def assert_equals_commands(last, trace, by="site", status=0):
    summary, rows = last["summary"], last["rows"]
    pauses = query("pauses", trace, "--top", "0", status=status)["summary"]
    for key in "pauses", "total_ns", "max_ns", "collections":
        assert summary[key] == pauses[key], key

    allocs = query("allocs", trace, "--by", by, status=status)
    assert summary["allocated_bytes"] == allocs["summary"]["bytes"]
    assert summary["allocated_count"] == allocs["summary"]["count"]
    assert summary["estimated"] == allocs["summary"]["estimated"]
    allocating = [row for row in rows if row["allocated_count"]]
    assert figures(allocating, by, "allocated_bytes", "allocated_count") == figures(
        allocs["rows"], by, "bytes", "count"
    )

    if summary["held_bytes"] is not None:
        survivors = query("survivors", trace, "--by", by, status=status)
        if survivors["summary"]["source"] == "samples":
            assert summary["live_bytes"] == survivors["summary"]["live_bytes"]
            assert summary["live_at_ns"] == survivors["summary"]["live_at_ns"]
