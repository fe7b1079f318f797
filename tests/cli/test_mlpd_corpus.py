"""Compares real captures of Mono's log profiler with what their programs are known to do."""

import csv
import re
from collections import Counter, defaultdict, deque
from functools import cached_property

import pytest

from harness import CORPUS, SANITIZERS, gctrail, needs_corpus
from mlpd_events import events_of, of_kind
from profile_answers import Answers

pytestmark = needs_corpus
MLPD = CORPUS / "mlpd"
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
SKIPPED = re.compile("v12|v16|v17-mono-6.8" if SANITIZERS else "$^")
CAPTURES = [name for name in REPORTS if not SKIPPED.match(name)]
# These kinds have few events, so one run of gctrail fetches them all.
FEW = ["type_name", "root_register", "counter_name", "counter_int", "counter_uint"]


class Shot:
    def __init__(self):
        self.objects, self.references, self.roots = {}, defaultdict(list), []

    def paths(self):
        """Returns the types on a shortest path from a root to each object."""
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


class Capture(Answers):
    """Adds the metrics of heap shots."""

    def __init__(self, name):
        super().__init__(MLPD / name, status=3 if "killed-zip" in name else 0)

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
            # The count must be at least what mprof-report could read.
            least = int(row["reference_prints"].replace("-", "1"))
            assert least <= got <= int(row["value"]), row
        elif metric.endswith("_approx"):
            assert got == pytest.approx(float(row["value"]), rel=1 / 3), row
        else:
            assert str(got) == row["value"], row


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture(name):
    capture = Capture(name)
    check_truths(capture, name)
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
