"""Reads a recorded trace's events, and resolves its methods, stacks and addresses to names."""

from collections import defaultdict

from harness import query


def events(*kinds, trace="trace.gct"):
    """Returns the events of these kinds, or all events if no kind is given."""
    options = [word for kind in kinds for word in ("--event", kind)] or ["--all"]
    return query("grep", trace, *options)["rows"]


def shots_before_teardown(trace="trace.gct"):
    """Returns the numbers of the snapshots that the program took while it was working."""
    kinds = [event["event"] for event in events("snapshot_begin", "teardown", trace=trace)]
    return range([*kinds, "teardown"].index("teardown"))


def in_force(definitions, time_ns):
    """Returns the last definition made by `time_ns`, or else the first. They are in time order."""
    for row in reversed(definitions):
        if row["time_ns"] <= time_ns:
            return row
    return definitions[0]


def ranges(rows, start, size):
    return [(range(int(r[start], 16), int(r[start], 16) + r[size]), r) for r in rows if start in r]


class Names:
    def __init__(self, trace="trace.gct"):
        self.rows = defaultdict(list)
        kinds = "method_name", "source_line", "stack_frame", "native_symbol"
        for row in sorted(events(*kinds, trace=trace), key=lambda row: row["time_ns"]):
            self.rows[row["event"]].append(row)
        self.frames = {row["stack"]: row for row in self.rows["stack_frame"]}
        self.source_lines = {row["frame"]: row for row in self.rows["source_line"]}
        self.methods = defaultdict(list)
        self.code = ranges(self.rows["method_name"], "code", "code_size")
        self.symbols = ranges(self.rows["native_symbol"], "addr", "size")
        for row in self.rows["method_name"]:
            self.methods[row["method"]].append(row)

    def method(self, method, event):
        """Returns the method's name without its signature. Fails if the method has no name."""
        method = self.source_lines.get(method, {}).get("method", method)
        return in_force(self.methods[method], event["time_ns"])["name"].rsplit(" (", 1)[0]

    def line(self, frame):
        """Returns the frame's file and line, or None."""
        row = self.source_lines.get(frame)
        return (row["file"], row["line"]) if row and row["line"] else None

    def frame_ids(self, event):
        stack = event["stack"]
        while stack:
            yield self.frames[stack]["method"]
            stack = self.frames[stack]["caller"]

    def stack(self, event):
        """Returns the method names of the event's stack, innermost first."""
        return [self.method(frame, event) for frame in self.frame_ids(event)]

    def lines(self, event):
        """Returns the file and line of each frame of the stack that has them, innermost first."""
        return [line for line in map(self.line, self.frame_ids(event)) if line]

    def site(self, event, prefix="P:"):
        return next((name for name in self.stack(event) if name.startswith(prefix)), None)

    def running(self, sample):
        """Returns the method or function at the sample's address, or None."""
        address = int(sample["addresses"][0], 16)
        for candidates in self.code, self.symbols:
            if rows := [row for extent, row in candidates if address in extent]:
                return in_force(rows, sample["time_ns"])["name"].rsplit(" (", 1)[0]
        return None
