"""Computes each metric of the corpus's TRUTH.tsv from what gctrail says about a trace."""

from harness import query


class Answers:
    def __init__(self, path, status=0):
        self.path, self.status, self.answers = path, status, {}

    def ask(self, *arguments):
        if arguments not in self.answers:
            self.answers[arguments] = query(*arguments, self.path, status=self.status)
        return self.answers[arguments]

    @property
    def report(self):
        return self.ask("report")["summary"]

    def total(self, table, key, **wanted):
        """Sums `key` over the matching rows of a section of `report`, or of a command.

        Method names are compared without their signatures."""
        rows = self.report[table] if isinstance(table, str) else self.ask(*table)["rows"]
        return sum(
            row[key]
            for row in rows
            if all(value in ("*", (row[k] or "").split(" (")[0]) for k, value in wanted.items())
        )

    def alloc_count(self, name):
        return self.total("allocations", "count", type=name)

    def alloc_bytes(self, name):
        return self.total(["allocs"], "bytes", type=name)

    def alloc_count_at(self, name, site):
        count = self.total(["allocs", "--by=site"], "count", type=name, site=site)
        assert count == self.total("allocation_sites", "count", type=name, site=site)
        return count

    def thread_alloc_count(self, name, thread):
        return self.total(["allocs", "--by=thread"], "count", type=name, thread_name=thread)

    def gc_count(self, name):
        rows = self.report["generations"]
        return sum(row["count"] for row in rows if f"gen{row['generation']}" == name)

    def calls(self, name):
        return self.total(["calls"], "calls", method=name)

    def exception_leaves(self, name):
        return self.total(["calls"], "unwinds", method=name)

    def throws(self, site):
        return self.total("exceptions", "count", site=site)

    def clauses(self, kind, site):
        return self.total("handlers", "count", kind=kind, method=site)

    def handles_created(self, kind, site):
        return self.total("handle_sites", "count", deed="made", kind=kind, site=site)

    def handles_destroyed(self, kind, site):
        return self.total("handle_sites", "count", deed="freed", kind=kind, site=site)

    def finalized(self, name):
        return self.total("finalizers", "count", type=name)

    def monitor(self, state):
        return self.report["lock_contentions" if state == "contended" else f"locks_{state}"]

    def monitor_objects(self, _):
        return len(self.report["monitors"])

    def domain_named(self, name):
        return sum(row["name"] == name for row in self.report["domains"])

    def domain_unloads(self, _):
        """Counts unloaded domains, except the first, which ends with the process."""
        return sum(row["until_ns"] is not None for row in self.report["domains"][1:])

    def sample_ratio_approx(self, names):
        hot, warm = (self.total(["cpu"], "samples", method=name) for name in names.split(" / "))
        return hot / warm
