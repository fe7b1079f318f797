"""Tests `heap` and `why` against a naive model, and on heaps with a known shape."""

import csv
import random
import re
from collections import Counter

import pytest

from harness import SEED, gctrail, query
from heap_model import GAP, Heap, Recording, by_type, listeners, recorded
from mlpd_model import Capture
from script import small_program


def random_heap(seed, size, unique_types):
    """The heap has cycles, many roots and unreachable parts, and a deep dominator tree."""
    choices = random.Random(f"{SEED} {seed}")
    heap = Heap()
    objects = [
        heap.add(f"T{i if unique_types else choices.randrange(6)}", 8 * choices.randint(1, 700))
        for i in range(size)
    ]
    for i, obj in enumerate(objects[1:], 1):
        if choices.random() < 0.97:
            heap.link(choices.choice(objects[max(i - choices.choice([1, 3, size]), 0) : i]), obj)
    for _ in range(int(size * choices.choice([0.1, 0.3, 0.6, 2]))):
        i = choices.randrange(size)
        near = objects[max(i - 8, 0) : i + 8]
        heap.link(objects[i], choices.choice(choices.choice([near, objects])))
    heap.hold(objects[0])
    for _ in range(choices.choice([1, 5, size // 4])):
        heap.hold(choices.choice(objects), choices.choice(["static", "stack", "weak handle"]))
    for _ in range(5):
        island = heap.many(2, f"Island{choices.random()}")
        heap.link(island[0], island[1])
        heap.link(island[1], island[0])
        heap.link(island[1], choices.choice(objects))
    for references in heap.references.values():
        choices.shuffle(references)
    return heap, choices.sample(list(heap.types), len(heap.types))


def objects_by_type(heap):
    objects = {}
    for obj, type_name in heap.types.items():
        objects.setdefault(type_name, []).append(obj)
    return objects


@pytest.mark.parametrize("seed", range(30))
def test_retained_sizes_equal_the_naive_model(seed):
    """When each object has its own type, the sizes by type check the whole dominator tree."""
    heap, order = random_heap(seed, 20 + 8 * seed, unique_types=seed % 3 > 0)
    answer = query("heap", Recording().snapshot(heap, order).record())
    dominated, types = heap.dominated(), objects_by_type(heap)
    assert by_type(answer, "count") == {name: len(objects) for name, objects in types.items()}
    assert by_type(answer, "bytes") == {name: heap.bytes_of(all) for name, all in types.items()}
    assert by_type(answer, "retained") == {
        name: heap.bytes_of(set().union(*(dominated.get(obj, ()) for obj in objects)))
        for name, objects in types.items()
    }
    summary = answer["summary"]
    assert summary["unreached_count"] == len(heap.types) - len(dominated) >= 10
    assert summary["unreached_bytes"] == heap.bytes_of(heap.types.keys() - dominated.keys())
    assert sum(row["count"] for row in summary["root_kinds"]) == len(dominated)
    assert {row["kind"]: row["roots"] for row in summary["root_kinds"]} == Counter(
        kind for kind, _, _ in heap.roots
    )

    below = set().union(*(objects - {obj} for obj, objects in dominated.items()))
    tops = sorted((heap.bytes_of(dominated[obj]) for obj in dominated.keys() - below), reverse=True)
    assert [row["retained"] for row in summary["dominators"]] == [
        size for size in tops[:10] if size >= summary["bytes"] // 1000
    ]
    for row in summary["dominators"]:
        assert row["count"] == len(dominated[int(row["address"], 16)])


def has_path(heap, path, goal):
    """Returns whether a chain of these types leads from a strong root to the object."""
    at = {obj for obj, depth in heap.depths().items() if depth == 1}
    for name, following in zip(path, path[1:] + [None]):
        if name == GAP:
            at = Heap.depths(held_by(heap, at)).keys()
        else:
            at = {obj for obj in at if heap.types[obj] == name}
        if following and name != GAP:
            targets = {target for obj in at for _, target in heap.references[obj]}
            at = targets | at if following == GAP else targets
    return goal in at


def held_by(heap, objects):
    other = Heap()
    other.references, other.roots = heap.references, [("static", None, obj) for obj in objects]
    return other


@pytest.mark.parametrize("seed", range(6))
def test_paths_are_real_and_shortest(seed):
    heap, order = random_heap(seed, 300, unique_types=False)
    trace = Recording().snapshot(heap, order).record()
    depths, dominated = heap.depths(), heap.dominated()
    rows = query("why", trace, "T?")["rows"]
    assert sum(row["count"] for row in rows) == 300
    assert max(row["depth"] or 0 for row in rows) == max(depths.values())
    for row in rows:
        example = int(row["example"], 16)
        assert (row["root"] is None) == (example not in depths)
        assert row["root"] is None or has_path(heap, row["path"], example), row
        if row["root"] and GAP not in row["path"]:
            assert len(row["path"]) == depths[example]
    for obj in random.Random(seed).sample(list(depths), 4):
        (row,) = query("why", trace, hex(obj + heap.sizes[obj] - 1))["rows"]
        assert (row["depth"], row["retained"]) == (depths[obj], heap.bytes_of(dominated[obj]))
        assert has_path(heap, row["path"], obj)


def test_paths_name_the_static_and_the_fields():
    trace = recorded(listeners(1284))
    (row,) = query("why", trace, "Ticket")["rows"]
    assert (row["count"], row["retained"], row["root"]) == (1284, 1284 * 1024, "static Hub.All")
    assert row["path"] == ["System.Collections.Generic.List<Ticket>", "Ticket[]", "Ticket"]
    text = gctrail("why", trace, "ticket").stdout.decode()
    assert "static Hub.All -> List<Ticket>.items -> Ticket[] -> Ticket x1284\n" in text
    (top,) = query("heap", trace)["summary"]["dominators"]
    assert (top["count"], top["core_type"]) == (1286, "Ticket[]")


def test_fields_set_paths_apart_and_a_static_wins_a_tie():
    heap = Heap()
    pair = heap.add("Pair", left=heap.add("Leaf", 8), right=heap.add("Leaf", 16))
    heap.hold(heap.hold(pair, "stack"), name="P.pair")
    assert [row["route"] for row in query("why", recorded(heap), "Leaf")["rows"]] == [
        "static P.pair -> Pair.right -> Leaf",
        "static P.pair -> Pair.left -> Leaf",
    ]


def test_names_end_with_their_type_and_their_range():
    heap = Heap()
    heap.hold(heap.add("Old", field=heap.add("Leaf")), name="Old.variable")
    recording = Recording().snapshot(heap)
    vtable, slot = recording.vtable("Old"), recording.slot("static", "Old.variable")
    recording.emit("type_name", vtable, "New").emit("root_unregister", slot).snapshot(heap)
    trace = recording.emit("root_register", slot, 8, 0, vtable, "").snapshot(heap).record()
    assert [query("why", trace, "Leaf", "--shot", i)["rows"][0]["route"] for i in range(3)] == [
        "static Old.variable -> Old.field -> Leaf",
        "unknown -> New -> Leaf",
        "static New -> New -> Leaf",
    ]


def test_lists_fold():
    heap = Heap()
    item = heap.add("Item")
    heap.hold(heap.chain(["Owner"] + ["Node"] * 500, item))
    heap.hold(heap.chain(["Key", "Value"] * 500))
    far = heap.add("Far")
    heap.hold(heap.chain([f"Step{i}" for i in range(200)], far))
    trace = recorded(heap)
    (nodes,) = query("why", trace, "Node")["rows"]
    assert (nodes["count"], nodes["depth"], nodes["retained"]) == (500, 501, 501 * 32)
    assert nodes["path"] == ["Owner", "Node", GAP, "Node"]
    for wanted in "Item", hex(item):
        (row,) = query("why", trace, wanted)["rows"]
        assert row["route"] == "static -> Owner.next -> Node -> ... -> Node.next -> Item"
    assert len(query("why", trace, "Value")["rows"]) == 2
    for wanted in "Far", hex(far):
        (row,) = query("why", trace, wanted)["rows"]
        assert row["depth"] == 201 and GAP in row["path"] and len(row["path"]) <= 60
    assert sum(step["count"] for step in query("why", trace, hex(far))["summary"]["steps"]) == 201


def test_weak_roots_hold_nothing():
    heap = Heap()
    kept = heap.hold(heap.add("Kept"), "weak handle")
    heap.hold(heap.chain(["Owner", "Middle"], kept))
    heap.hold(heap.add("Ghost", 32, kept), "weak handle")
    trace = recorded(heap)
    assert query("why", trace, "Kept")["rows"][0]["path"] == ["Owner", "Middle", "Kept"]
    assert by_type(query("heap", trace), "retained") == dict(Owner=96, Middle=64, Kept=32, Ghost=0)
    assert query("why", trace, "Ghost")["rows"][0]["root"] is None
    assert b"weak roots hold nothing" in gctrail("why", trace, "Ghost").stderr


def test_an_ephemerons_value_does_not_hold_its_key():
    heap = Heap()
    key = heap.add("Key")
    heap.hold(heap.add("Value", 32, key), "ephemeron")
    heap.hold(heap.chain(["Owner", "Middle", "Last"], key))
    trace = recorded(heap)
    assert query("why", trace, "Key")["rows"][0]["root_kind"] == "static"
    assert query("why", trace, "Value")["rows"][0]["root_kind"] == "ephemeron"
    retained = by_type(query("heap", trace), "retained")
    assert (retained["Owner"], retained["Value"]) == (128, 32)


@pytest.mark.parametrize("version", [11, 13, 14, 17])
def test_mlpd_shots_with_a_large_array(version):
    items = [0x20000 + 32 * i for i in range(300)]
    array = (0x10000, 0x500, 2432, [(32 + 8 * i, item) for i, item in enumerate(items)])
    capture = Capture(version).type(0x500, "Item[]").type(0x600, "Item")
    trace = capture.shot([0x10000], [array] + [(item, 0x600, 32) for item in items]).save()
    assert by_type(query("heap", trace), "retained") == {"Item[]": 2432 + 9600, "Item": 9600}


def test_why_accepts_types_patterns_and_addresses():
    heap = Heap()
    face = heap.hold(heap.add("Face"))
    heap.hold(heap.add("Ui.Widgets.Button"))
    trace = recorded(heap)
    for wanted, found in [
        ("Face", "Face"),
        ("face", "Face"),
        (f"{face:X}", "Face"),
        ("button", "Ui.Widgets.Button"),
        ("Ui.*", "Ui.Widgets.Button"),
    ]:
        assert list(by_type(query("why", trace, wanted), "count")) == [found]
    for wanted in "Nothing", hex(face + 32):
        assert wanted.encode() in gctrail("why", trace, wanted, status=1).stderr
    assert b"name a type" in gctrail("why", trace, status=2).stderr


def test_choosing_a_snapshot():
    trace = recorded(listeners(1), listeners(2), listeners(3))
    for options, count in ("", 3), ("--shot 0", 1), ("--until 2.5s", 2), ("--since 2s --shot 1", 2):
        assert by_type(query("heap", trace, *options.split()), "count")["Ticket"] == count
    for options, cause in [
        ("--shot 3", "the last is 2"),
        ("--shot -1", '"-1"'),
        ("--shot 0 --since 2s", "leave out snapshot 0"),
        ("--since 9s", "leave no snapshot"),
        ("--thread 1", "--thread cannot apply"),
    ]:
        assert cause in gctrail("heap", trace, *options.split(), status=2).stderr.decode()


@pytest.mark.parametrize("command", [["heap"], ["why", "Node"], ["leaks"], ["diff"]], ids=str)
def test_advice_without_snapshots(command):
    for trace, advice in [
        (small_program().record(), b"`record --heap`"),
        (Capture().collect(1).save(), b"`--profile=log:heapshot`"),
    ]:
        done = gctrail(command[0], trace, *command[1:], status=2)
        assert advice in done.stderr
        assert done.stdout == (b"Verdict  unknown\n" if command == ["leaks"] else b"")


def test_names_stay_text():
    name = '=cmd|"\x1b[31m\n</script>\u202e%s%n'
    heaps = [Heap() for _ in range(3)]
    for i, heap in enumerate(heaps):
        array = heap.add("A[]", 32, *heap.many(10 * i + 1, name, 1024))
        heap.hold(heap.add("Owner", **{name: array}), name=name)
    trace = recorded(*heaps)
    for command in ["heap"], ["why", "*script*"], ["leaks"], ["diff"]:
        words = [command[0], trace, *command[1:]]
        assert name in by_type(query(*words), "type")
        text = gctrail(*words).stdout.decode()
        assert "\\u001b[31m\\u000a" in text and not re.search("[\x1b\u202e]", text)
        cells = sum(csv.reader(gctrail(*words, "--format=csv").stdout.decode().splitlines()), [])
        assert any("cmd" in cell for cell in cells) and not any(c[:1] == "=" for c in cells)
