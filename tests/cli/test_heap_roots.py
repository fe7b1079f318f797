"""Tests weak tables, the names of threads' roots and the runtime's bookkeeping, on known heaps."""

import random
import subprocess
from pathlib import Path

import pytest

from harness import CORPUS, SEED, needs_corpus, query
from heap_model import Heap, Recording, by_type

STACK, TLS, POOL = 0x7000000, 0x8000000, 0x9000000


def routes(trace, name, *options):
    return [row["route"] for row in query("why", trace, name, *options)["rows"]]


def with_entries(heap, entries, lost=0):
    """Records the heap with the entries of weak tables, each a table, a key and a value."""
    recording = Recording().begin()
    for entry in entries[lost:]:
        recording.emit("snapshot_ephemeron", *entry)
    references = sum(map(len, heap.references.values())) + len(entries)
    recording.contents(heap).emit("snapshot_totals", len(heap.types), references, len(heap.roots))
    return recording.end().record()


@pytest.mark.parametrize("seed", range(SEED, SEED + 5))
def test_a_key_retains_its_values(seed):
    chance = random.Random(seed)
    heap = Heap()
    objects = [heap.add(f"T{number}", 8 * chance.randint(2, 99)) for number in range(40)]
    table = heap.hold(heap.add("Table"), name="Hub.Table")
    heap.hold(objects[0])
    entries = []
    pairs = [(chance.choice(objects[:at]), objects[at]) for at in range(1, len(objects))]
    for source, target in pairs + [chance.sample(objects, 2) for _ in range(8)]:
        if chance.random() < 0.5:
            heap.link(source, target)
        else:
            entries.append((table, source, target))
    chance.shuffle(entries)
    answer = query("heap", with_entries(heap, entries), "--top", "all")
    for _, key, value in entries:
        heap.link(key, value)
    expected = {heap.types[obj]: heap.bytes_of(held) for obj, held in heap.dominated().items()}
    assert answer["summary"]["complete"] and by_type(answer, "retained") == expected


def test_a_weak_table_is_named_after_its_holder():
    heap = Heap()
    key = heap.hold(heap.add("Key"), name="Hub.Key")
    tables = {name: heap.add("System.Entry[]") for name in ("Static", "Owned", "Local")}
    heap.hold(heap.add("System.Table", data=tables["Static"]), name="Hub.Table")
    heap.hold(heap.add("Owner", notes=heap.add("System.Table", data=tables["Owned"])))
    heap.hold(tables["Local"], "stack")
    trace = with_entries(heap, [(table, key, heap.add(name)) for name, table in tables.items()])
    assert [routes(trace, name) for name in tables] == [
        ["static Hub.Key -> Key.[value in weak table Hub.Table] -> Static"],
        ["static Hub.Key -> Key.[value in weak table Owner.notes] -> Owned"],
        ["static Hub.Key -> Key.[value in a weak table] -> Local"],
    ]


def test_a_lost_or_dangling_entry_is_noticed():
    heap = Heap()
    key = heap.hold(heap.add("Key"))
    entries = [(8, key, heap.add("Value")), (key, 16, key), (key, key, 24)]
    trace = with_entries(heap, entries)
    assert query("heap", trace)["summary"]["dangling"] == 2
    assert routes(trace, "Value") == ["static -> Key.[value in a weak table] -> Value"]
    assert not query("heap", with_entries(heap, entries, lost=1))["summary"]["complete"]


def snapshot_with_root(recording, slot, heap):
    recording.begin().emit("snapshot_root", slot, next(iter(heap.types)))
    return recording.contents(heap).end()


def test_a_reused_handle_stands_for_the_thread_that_has_it_now():
    heap = Heap()
    heap.add("Held")
    recording = Recording().emit("root_register", STACK, 4096, 1, 0xAB, "Some Stack")
    snapshot_with_root(recording, STACK, heap)
    for number in range(3):
        recording.thread(number + 1).emit("thread_register", 0xAB)
        snapshot_with_root(recording.thread(0), STACK, heap)
        if number < 2:
            recording.thread(number + 1).name_thread(f"worker {number}").thread(0)
    trace = recording.record()
    assert [routes(trace, "Held", "--shot", shot)[0] for shot in range(4)] == [
        "stack (Some Stack) -> Held",
        'stack (thread "worker 0") -> Held',
        'stack (thread "worker 1") -> Held',
        f"stack (thread {recording.tids[3]}) -> Held",
    ]


def test_a_reused_offset_has_the_name_of_its_time():
    heap = Heap()
    heap.add("Held")
    recording = Recording().emit("root_source", 9, "thread static", 0, 0, 0)
    recording.emit("root_register", TLS, 4096, 9, 0, "")
    for name in "Old.field", "New.field":
        snapshot_with_root(recording.emit("root_offset_name", 9, 72, name), TLS + 72, heap)
    trace = recording.record()
    assert [routes(trace, "Held", "--shot", shot)[0] for shot in range(2)] == [
        "thread static Old.field -> Held",
        "thread static New.field -> Held",
    ]


@pytest.mark.parametrize(
    "name, root",
    [("Domain String Pool Table", "static Hub.All"), ("Domain Structure", "domain")],
)
def test_the_programs_root_comes_before_the_runtimes_bookkeeping(name, root):
    heap = Heap()
    heap.hold(heap.chain(["Owner", "Middle"], heap.add("Text")), name="Hub.All")
    recording = Recording().emit("root_source", 9, "domain", 0, 0, 0)
    recording.runtime = "Mono 6.8"
    recording.emit("root_register", POOL, 4096, 9, 0, name)
    trace = snapshot_with_root(recording, POOL, heap).record()
    assert routes(trace, "Text")[0].startswith(root)


@needs_corpus
@pytest.mark.parametrize("folder", ["v16-mono-5.14.0", "v17-mono-6.8.0", "v17-mono-6.12.0"])
def test_the_log_profilers_stacks_name_their_threads(folder):
    packed = CORPUS / "mlpd" / folder / "leak.mlpd.zst"
    Path("leak.mlpd").write_bytes(subprocess.check_output(["zstd", "-dc", packed]))
    rows = query("why", "leak.mlpd", "*", "--shot", 0, "--top", "all")["rows"]
    stacks = {row["root"] for row in rows if row["root_kind"] == "stack"}
    assert "stack (main thread)" in stacks
    assert all(root.startswith(("stack (main thread", "stack (thread ")) for root in stacks)
