"""Real captures of Mono's log profiler: what their programs are known to do, and the figures of
mprof-report that none of its faults touch."""

import bisect
import csv
import os
import re
from collections import Counter, defaultdict, deque
from functools import cached_property

import pytest

from harness import CORPUS, gctrail, needs_corpus, query
from mlpd_events import events_of, of_kind

pytestmark = needs_corpus
MLPD = CORPUS / "mlpd"
HANDLE_KINDS = ["weak", "weaktrack", "normal", "pinned"]
CLAUSE_KINDS = {"catch": 0, "filter": 1, "finally": 2}
STATICS = 3


def table(name):
    if not MLPD.is_dir():
        return []
    with open(MLPD / name, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


TRUTHS = table("TRUTH.tsv")
REPORTS = {
    row["file"]: row["expected_output"]
    for row in table("MANIFEST.tsv")
    if ".default." in row["expected_output"]
}

# Versions 12 and 16 have the layouts of 11 and 17, so the slow builds take each layout once.
SKIPPED = re.compile("v12|v16|v17-mono-6.8" if os.environ.get("GCT_SANITIZE") else "$^")
CAPTURES = [name for name in REPORTS if not SKIPPED.match(name)]
# What has few events, and so can be fetched in one run of the program.
FEW = ["type_name", "method_name", "stack_frame", "domain_name", "root_register", "cpu_sample"]
FEW += ["collection_begin", "counter_name", "counter_int", "counter_uint", "handle_created"]
FEW += ["handle_freed", "exception_throw", "exception_clause", "method_unwind"]


class Shot:
    def __init__(self):
        self.objects, self.references, self.roots = {}, defaultdict(list), []

    def paths(self):
        """The types on a shortest path from a root to each object."""
        paths = {root["obj"]: () for root in self.roots if root["obj"] in self.objects}
        queue = deque(paths)
        while queue:
            obj = queue.popleft()
            paths[obj] += (self.objects[obj]["type"],)
            for target in self.references[obj]:
                if target not in paths:
                    paths[target] = paths[obj]
                    queue.append(target)
        return paths


class Capture:
    """Has a method for each metric of TRUTH.tsv."""

    def __init__(self, name):
        self.path = MLPD / name
        self.status = 3 if "killed-zip" in name else 0
        self.answers = {}

    def ask(self, *arguments):
        if arguments not in self.answers:
            self.answers[arguments] = query(*arguments, self.path, status=self.status)
        return self.answers[arguments]

    def events(self, *kinds):
        if kinds not in self.answers and set(kinds) < set(FEW):
            self.answers[kinds] = of_kind(self.events(*FEW), *kinds)
        elif kinds not in self.answers:
            options = [f"--event={kind}" for kind in kinds]
            self.answers[kinds] = events_of(self.path, *options, status=self.status)
        return self.answers[kinds]

    @cached_property
    def counts(self):
        return Counter({row["event"]: row["count"] for row in self.ask("info")["rows"]})

    @cached_property
    def methods(self):
        return {e["method"]: e["name"].split(" (")[0] for e in self.events("method_name")}

    def site(self, stack):
        names = map(self.methods.get, reversed(stack))
        return next((name for name in names if name.startswith("P:")), None)

    @cached_property
    def births_in_calls(self):
        """By type and site. A capture of calls has no stacks, so they are followed here."""
        stacks, births = defaultdict(list), Counter()
        for event in self.events("alloc", "method_enter", "method_leave", "method_unwind"):
            stack = stacks[event["tid"]]
            if event["event"] == "alloc":
                births[event["type"], self.site(stack)] += 1
            elif event["event"] == "method_enter":
                stack.append(event["method"])
            elif stack[-1:] == [event["method"]]:
                stack.pop()
        return births

    def count_at(self, kind, site, **fields):
        events = [e for e in self.events(kind) if e.items() >= fields.items()]
        return sum(site in ("*", self.site(event["stack"])) for event in events)

    @cached_property
    def shots(self):
        shots, shot = [], None
        kinds = ["begin", "end", "object", "reference", "root"]
        for event in self.events(*(f"snapshot_{kind}" for kind in kinds)):
            if event["event"] == "snapshot_begin":
                shots.append(shot := Shot())
            elif event["event"] == "snapshot_end":
                shot = None
            elif event["event"] == "snapshot_object":
                assert shot.objects.setdefault(event["obj"], event) is event
            elif event["event"] == "snapshot_reference":
                assert event["offset"] < shot.objects[event["obj"]]["size"]
                shot.references[event["obj"]].append(event["value"])
            else:
                shot.roots.append(event)
        return shots

    def shot(self, name):
        return self.shots[int(name.split()[1])]

    def alloc_count(self, name):
        return sum(row["count"] for row in self.ask("allocs")["rows"] if row["type"] == name)

    def alloc_bytes(self, name):
        return sum(row["bytes"] for row in self.ask("allocs")["rows"] if row["type"] == name)

    def alloc_count_at(self, name, site):
        if self.counts["method_enter"]:
            return self.births_in_calls[name, site]
        rows = [row for row in self.ask("allocs", "--by=site")["rows"] if row["type"] == name]
        return sum(row["count"] for row in rows if row["site"].startswith(site + " ("))

    def thread_alloc_count(self, name, thread):
        rows = self.ask("allocs", "--by=thread")["rows"]
        (row,) = [row for row in rows if (row["type"], row["thread_name"]) == (name, thread)]
        return row["count"]

    def gc_count(self, name):
        return sum(f"gen{e['generation']}" == name for e in self.events("collection_begin"))

    def calls(self, name):
        return sum(self.methods[e["method"]] == name for e in self.events("method_enter"))

    def exception_leaves(self, name):
        return sum(self.methods[e["method"]] == name for e in self.events("method_unwind"))

    def throws(self, site):
        return self.count_at("exception_throw", site)

    def clauses(self, kind, site):
        clauses = [e for e in self.events("exception_clause") if self.methods[e["method"]] == site]
        return sum(event["clause_kind"] == CLAUSE_KINDS[kind] for event in clauses)

    def handles_created(self, kind, site):
        return self.count_at("handle_created", site, handle_kind=HANDLE_KINDS.index(kind))

    def handles_destroyed(self, kind, site):
        return self.count_at("handle_freed", site, handle_kind=HANDLE_KINDS.index(kind))

    def finalized(self, name):
        types, count = {}, 0
        for event in self.events("alloc", "copy", "finalizer_begin"):
            if event["event"] == "alloc":
                types[event["obj"]] = event["type"]
            elif event["event"] == "copy":
                types[event["to"]] = types.pop(event["from"])
            else:
                count += types[event["obj"]] == name
        return count

    def monitor(self, state):
        return self.counts["monitor_" + state]

    def monitor_objects(self, _):
        locks = set()
        for event in self.events("copy", "monitor_contended", "stack_frame"):
            if event["event"] == "monitor_contended":
                locks.add(event["obj"])
            elif event.get("from") in locks:
                locks ^= {event["from"], event["to"]}
        return len(locks)

    def domain_named(self, name):
        return sum(event["name"] == name for event in self.events("domain_name"))

    def domain_unloads(self, _):
        return self.counts["domain_unload_end"]

    def sample_ratio_approx(self, names):
        code = sorted((e["code"], e["code_size"], e["method"]) for e in self.compiled)
        hits = Counter()
        for sample in self.events("cpu_sample"):
            (address,) = sample["addresses"]
            start, size, method = code[bisect.bisect(code, (address + 1,)) - 1]
            hits[self.methods[method]] += start <= address < start + size
        hot, warm = names.split(" / ")
        return hits[hot] / hits[warm]

    @property
    def compiled(self):
        return [event for event in self.events("method_name") if "code" in event]

    def heap_count(self, name, shot):
        return sum(event["type"] == name for event in self.shot(shot).objects.values())

    def retention_path(self, objects, shot):
        name, count = objects.split(" x")
        paths = Counter(path for path in self.shot(shot).paths().values() if path[-1] == name)
        (path,) = [path for path in paths if paths[path] == int(count)]
        return " > ".join(path)

    def root_static_of(self, name, shot):
        shot = self.shot(shot)
        slots = [r["ptr"] for r in shot.roots if shot.objects[r["obj"]]["type"] == name]
        types = {event["vtable"]: event["name"] for event in self.events("type_name")}
        (owner,) = {
            types[area["key"]]
            for area in self.events("root_register")
            if area["source"] == STATICS
            and any(0 <= slot - area["start"] < area["size"] for slot in slots)
        }
        return owner


def check_truths(capture, name):
    for row in (row for row in TRUTHS if row["file"] == name):
        metric = row["metric"].removesuffix("_upper_bound")
        got = getattr(capture, metric)(*row["subject"].split(" @ "))
        if metric != row["metric"]:
            # What mprof-report could read is there at least.
            least = int(row["reference_prints"].replace("-", "1"))
            assert least <= got <= int(row["value"]), row
        elif metric.endswith("_approx"):
            assert got == pytest.approx(float(row["value"]), rel=1 / 3), row
        else:
            assert str(got) == row["value"], row


def check_report(capture, report):
    def figures(pattern):
        return [tuple(map(int, match.groups())) for match in re.finditer(pattern, report)]

    counts = capture.counts
    for label, kind in [
        ("Object moves", "copy"),
        ("GC resizes", "heap_size"),
        ("JIT helpers", "code_buffer"),
        ("Loaded images", "image_load"),
        ("Loaded assemblies", "assembly_load"),
        ("Throws", "exception_throw"),
        ("Lock contentions", "monitor_contended"),
    ]:
        assert figures(label + r": (\d+)") in ([], [(counts[kind],)]), label
    for generation, count in figures(r"Gen(\d) collections: (\d+)"):
        assert capture.gc_count(f"gen{generation}") == count
    for totals in figures(r"allocated: (\d+) bytes in (\d+)"):
        summary = capture.ask("allocs")["summary"]
        assert (summary["bytes"], summary["count"]) == totals
    shots = figures(r"secs: size: (\d+), object count: (\d+)")
    assert len(shots) == counts["snapshot_end"]
    for index, totals in enumerate(shots):
        sizes = [event["size"] for event in capture.shots[index].objects.values()]
        assert (sum(sizes), len(sizes)) == totals
    counters = ["counter_name", "counter_int", "counter_uint"]
    for name, value in re.findall(r"\t(Page Faults|Working Set|Methods from AOT) +: (\d+)", report):
        (index,) = {e["counter"] for e in capture.events(*counters) if e.get("name") == name}
        values = [e.get("value") for e in capture.events(*counters) if e["counter"] == index]
        assert (values[0], values[-1]) == (None, int(value)), name


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture(name):
    capture = Capture(name)
    check_truths(capture, name)
    if capture.status == 0:
        check_report(capture, (MLPD / REPORTS[name]).read_text(errors="replace"))
    summary = capture.ask("info")["summary"]
    assert summary["version"] == int(name[1:3])
    # The oldest module often leaves its last buffers unwritten.
    assert summary["closed"] == ("killed" not in name) or summary["version"] == 11
    if capture.counts["alloc"] and summary["closed"]:
        assert not [row for row in capture.ask("allocs")["rows"] if row["type"].startswith("0x")]


def test_every_truth_is_about_a_capture_that_is_checked():
    assert len(TRUTHS) > 700 and {row["file"] for row in TRUTHS} <= set(REPORTS)


@pytest.mark.parametrize("name", [name for name in CAPTURES if "concurrent-gc" in name])
def test_concurrent_majors(name):
    capture = Capture(name)
    result = capture.ask("pauses")
    summary = result["summary"]
    work = Counter(part for row in result["rows"] for part in row["work"].split(" + "))
    assert work["concurrent start"] == work["concurrent finish"] > 0
    assert work["concurrent start"] + work["major"] == capture.gc_count("gen1")
    assert (summary["pauses"], summary["incomplete"]) == (capture.counts["world_stopping"], 0)
    assert summary["total_ns"] < summary["span_ns"] < 10**10


@pytest.mark.parametrize(
    "name", [name for name in CAPTURES if re.search("(v11|v13|6.12).*/(leak|sample)[.]", name)]
)
def test_a_converted_capture_has_the_same_events(name):
    gctrail("convert", MLPD / name, "--to", "gct", "-o", "a.gct")
    assert gctrail("grep", "a.gct", "--format=csv").stdout == (
        gctrail("grep", MLPD / name, "--format=csv").stdout
    )
