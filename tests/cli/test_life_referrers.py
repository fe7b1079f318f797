"""Tests what `life` says still pointed at an object, and which it takes for a bare address."""

import csv
import io
import json
import os
import random
import re
import subprocess

import pytest

from harness import BUILD, CORPUS, SEED, gctrail, needs_corpus, not_sanitized, peak_bytes, query
from heap_answers import findings, life, scaled
from script import KINDS, Script

HOLDER, TARGET, OTHER, FAR = 0x10000, 0x20000, 0x30000, 0x40000
SLOT, ROOT, OUTSIDE = HOLDER + 8, 0x900, 0x7000
TRACED = "alloc copy free mark scan_root scan_begin scan_process_reference store"


class Heap(Script):
    """A heap without generations, which begins with a Box at HOLDER and a Leaf at TARGET."""

    def __init__(self, promises=TRACED, settings="order=exact", counts=False):
        super().__init__(settings)
        self.emit("collector_design", 1, 0, 0, 0, 0, int(counts)).emit("promise", promises)
        self.emit("type_name", 1, "Box").emit("type_name", 2, "Leaf")
        self.emit("alloc", HOLDER, 1, 32)
        self.born = self.log("alloc", TARGET, 2, 16)
        self.collections = 0

    def log(self, kind, *values):
        self.emit(kind, *values)
        return len(self.events) - 1

    def collect(self, *tracing, then=()):
        """Returns the entry at which tracing ends."""
        self.emit("collection_begin", self.collections, 0)
        for event in tracing:
            self.emit(*event)
        end = self.log("finish_gray_stack_end", 0)
        for event in then:
            self.emit(*event)
        self.emit("collection_end", self.collections, 0)
        self.collections += 1
        return end

    def lose_target(self, *tracing):
        """The holder survives, and the target does not."""
        return self.collect(("mark", HOLDER, 0, 0), *tracing, then=[("free", TARGET)])

    def ask(self):
        return life(self.record(), TARGET, self.born)["summary"]


def referrers(summary, *keys):
    return [tuple(row[key] for key in keys) for row in summary["referrers"]]


@pytest.mark.parametrize("promise, certainty", [("", "last known"), (" overwrite", "proven")])
def test_a_store_is_proof_only_if_every_write_is_logged(promise, certainty):
    heap = Heap(TRACED + promise)
    store = heap.log("store", HOLDER, SLOT, 0, TARGET)
    heap.lose_target()
    summary = heap.ask()
    assert summary["pointed_at_death"] == certainty
    assert referrers(summary, "kind", "slot", "holder", "holder_type", "holder_state") == [
        ("slot", hex(SLOT), hex(HOLDER), "Box", "alive")
    ]
    assert referrers(summary, "certainty", "entry", "event") == [(certainty, store, "store")]


def test_stores_of_unordered_threads_prove_nothing():
    heap = Heap(TRACED + " overwrite", "order=epoch")
    heap.emit("store", HOLDER, SLOT, 0, 0).say("flush").at(10).thread(1)
    heap.emit("store", HOLDER, SLOT, 0, TARGET).lose_target()
    assert heap.ask()["pointed_at_death"] == "last known"


@pytest.mark.parametrize("promise, verdict", [("", "unknown"), (" overwrite", "no slot")])
def test_an_overwritten_slot_is_not_listed(promise, verdict):
    heap = Heap(TRACED + promise)
    heap.emit("store", HOLDER, SLOT, 0, TARGET).emit("store", HOLDER, SLOT, 0, 0).lose_target()
    summary = heap.ask()
    assert (summary["pointed_at_death"], summary["referrers"]) == (verdict, [])


@pytest.mark.parametrize("complete, verdict", [(1, "nobody"), (0, "last known")])
def test_only_a_complete_walk_shows_that_nobody_did(complete, verdict):
    heap = Heap()
    heap.emit("store", HOLDER, SLOT, 0, TARGET).lose_target()
    heap.emit("walk_begin").emit("walk_reference", 0, ROOT, HOLDER, 0).emit("walk_end", complete)
    assert heap.ask()["pointed_at_death"] == verdict


def test_the_walk_finds_a_slot_that_nothing_else_logged():
    heap = Heap("alloc copy free")
    heap.emit("free", TARGET).emit("walk_begin").emit("walk_reference", 0, ROOT, HOLDER, 0)
    seen = heap.log("walk_reference", HOLDER, SLOT, TARGET, 0)
    summary = heap.emit("walk_end", 1).ask()
    assert referrers(summary, "slot", "holder_state", "certainty", "entry") == [
        (hex(SLOT), "alive", "proven", seen)
    ]


def test_a_trace_without_references_says_so():
    trace = Heap("alloc copy free").emit("free", TARGET).record()
    assert life(trace, TARGET)["summary"]["pointed_at_death"] == "unknown"
    assert b"logs no references" in gctrail("life", trace, hex(TARGET)).stdout


def test_a_dead_holder_is_listed_but_not_suspected():
    heap = Heap(TRACED + " overwrite")
    heap.emit("store", HOLDER, SLOT, 0, TARGET).collect(then=[("free", TARGET)])
    summary = heap.ask()
    assert referrers(summary, "holder_state", "suspect") == [("dead", False)]
    assert summary["pointed_at_death"] == "no slot"


@pytest.mark.parametrize(
    "counts, state, verdict", [(False, "not freed", "unfreed holder"), (True, "alive", "proven")]
)
def test_without_marks_only_counting_shows_that_a_holder_lives(counts, state, verdict):
    heap = Heap("alloc copy free store overwrite", counts=counts)
    summary = heap.emit("store", HOLDER, SLOT, 0, TARGET).emit("free", TARGET).ask()
    assert referrers(summary, "holder_state") == [(state,)]
    assert summary["pointed_at_death"] == verdict


@pytest.mark.parametrize("slot, moved_slot", [(SLOT, FAR + 8), (OUTSIDE, OUTSIDE)])
def test_a_slot_is_followed_as_its_holder_moves(slot, moved_slot):
    heap = Heap().emit("store", HOLDER, slot, 0, TARGET)
    heap.collect(("copy", HOLDER, OTHER, 0, 0), ("mark", TARGET, 0, 0), then=[("free", HOLDER)])
    heap.collect(("copy", OTHER, FAR, 0, 0), then=[("free", OTHER), ("free", TARGET)])
    assert referrers(heap.ask(), "slot", "holder", "holder_state") == [
        (hex(moved_slot), hex(FAR), "alive")
    ]


@pytest.mark.parametrize("moves", [1, 2, 3, 4, 20])
@pytest.mark.parametrize("is_overwritten", [False, True])
def test_a_holder_that_moves_often_in_a_trace_without_a_design(moves, is_overwritten):
    script = Script().emit("promise", "alloc copy empty wbarrier").emit("alloc", TARGET, 2, 16)
    script.emit("alloc", FAR, 1, 32).emit("wbarrier", FAR + 8, TARGET, 2).emit("empty", TARGET, 16)
    for holder in range(FAR, FAR + moves * 4096, 4096):
        script.emit("copy", holder, holder + 4096, 1, 32).emit("empty", holder, 32)
    if is_overwritten:
        script.emit("wbarrier", FAR + moves * 4096 + 8, 0, 0)
    summary = life(script.emit("alloc", TARGET, 2, 16).record(), TARGET)["summary"]
    assert summary["chosen_by"] == ("last" if is_overwritten else "dangling")


def test_a_scan_of_the_holder_without_the_slot_weakens_the_evidence():
    heap = Heap().emit("store", HOLDER, SLOT, 0, TARGET)
    heap.lose_target(("scan_begin", HOLDER, 0, 0))
    last = heap.log("alloc", TARGET, 1, 16)
    summary = heap.ask()
    assert "either overwritten or skipped" in summary["referrers"][0]["what"]
    assert life(heap.path, TARGET)["summary"]["born"] == last


def test_a_scan_without_a_holder_belongs_to_the_object_being_scanned():
    heap = Heap()
    heap.lose_target(("scan_begin", HOLDER, 0, 0), ("scan_process_reference", 0, OUTSIDE, TARGET))
    answer = life(heap.record(), TARGET)
    assert referrers(answer["summary"], "slot", "holder") == [(hex(OUTSIDE), hex(HOLDER))]
    assert answer["rows"][1]["what"] == f"reached through slot {OUTSIDE:#x} of Box {HOLDER:#x}"


def test_roots_handles_and_weak_links():
    heap = Heap(TRACED + " overwrite handle_freed dislink_remove")
    heap.emit("root_register", ROOT, 8, 0, 0, "globals").emit("store", 0, ROOT, 0, TARGET)
    heap.emit("handle_created", 1, 2, TARGET, 0).emit("handle_created", 2, 2, TARGET, 0)
    heap.emit("handle_freed", 2, 2, 0)
    heap.emit("dislink_add", 0xA0, TARGET, 0).emit("dislink_add", SLOT, TARGET, 0)
    heap.collect(
        ("scan_root", 0xB0, TARGET),
        ("mark", HOLDER, 0, 0),
        then=[("dislink_remove", 0xA0, 0), ("free", TARGET)],
    )
    assert referrers(heap.ask(), "kind", "slot", "certainty", "suspect") == [
        ("root", hex(ROOT), "proven", True),
        ("strong handle", "0x1", "proven", True),
        ("weak link", hex(SLOT), "proven", True),
        ("root", "0xb0", "last known", True),
        ("weak link", "0xa0", "proven", False),
    ]


def test_a_handle_and_a_scanned_root_follow_a_move_without_events():
    heap = Heap().emit("handle_created", 1, 2, TARGET, 0)
    heap.collect(("scan_root", ROOT, TARGET), ("copy", TARGET, FAR, 0, 0), then=[("free", TARGET)])
    heap.collect(then=[("free", FAR)])
    summary = heap.ask()
    assert referrers(summary, "when", "address", "kind") == [
        ("died", hex(FAR), "strong handle"),
        ("died", hex(FAR), "root"),
    ]
    assert "presumably given this address" in summary["referrers"][1]["what"]


@pytest.mark.parametrize("is_updated", [True, False])
def test_a_stale_address(is_updated):
    heap = Heap(TRACED + " ptr_update").emit("store", HOLDER, SLOT, 0, TARGET)
    updates = [("ptr_update", SLOT, TARGET, FAR, 0, 0)] * is_updated
    heap.lose_target(("copy", TARGET, FAR, 0, 0), *updates)
    last = heap.log("alloc", TARGET, 1, 16)
    summary = heap.ask()
    assert referrers(summary, "when", "slot", "suspect") == [("moved", hex(SLOT), not is_updated)]
    assert summary["pointed_at_move"] == ("unknown" if is_updated else "last known")
    assert life(heap.path, TARGET)["summary"]["born"] == (last if is_updated else heap.born)


def test_a_compaction_that_updates_slots_first_leaves_none_dangling():
    heap = Heap(TRACED + " ptr_update overwrite")
    slider = heap.log("alloc", OTHER, 2, 16)
    heap.emit("store", HOLDER, SLOT, 0, OTHER).collect(
        ("mark", HOLDER, 0, 0),
        ("mark", OTHER, 0, 0),
        then=[("ptr_update", SLOT, OTHER, TARGET, 0, 0), ("copy", OTHER, TARGET, 0, 0)],
    )
    assert heap.ask()["referrers"] == []
    summary = life(heap.path, TARGET)["summary"]
    assert (summary["born"], summary["chosen_by"]) == (slider, "last")


def reuse(heap, times=3):
    for _ in range(times):
        last = heap.log("alloc", TARGET, 2, 16)
        heap.emit("free", TARGET)
    return last


@pytest.mark.parametrize("offset", [0, 8])
def test_a_bare_address_leads_to_the_dangling_object(offset):
    heap = Heap()
    reuse(heap.emit("free", TARGET))
    victim = heap.log("alloc", TARGET, 2, 16)
    heap.emit("store", HOLDER, SLOT, 0, TARGET).lose_target()
    last = reuse(heap)
    trace, address = heap.record(), TARGET + offset
    summary = life(trace, address)["summary"]
    assert (summary["born"], summary["chosen_by"], summary["stale"]) == (victim, "dangling", True)
    assert len(summary["others"]) == 7
    text = gctrail("life", trace, hex(address)).stdout.decode()
    assert re.search(rf"Allocated +{victim}\n", text)
    assert f"because slot {SLOT:#x} of Box {HOLDER:#x} was last known to refer to it" in text
    assert f"ask for {address:#x}@{last}" in text
    assert life(trace, address, last)["summary"]["born"] == last


@pytest.mark.parametrize(
    "ending",
    [
        [("store", HOLDER, SLOT, 0, 0)],
        [("store", HOLDER, 0, TARGET, 0)],
        [("alloc", TARGET, 2, 16), ("store", HOLDER, SLOT, 0, TARGET)],
        [("free", HOLDER)],
        [("wbarrier_range", HOLDER, OTHER, 32)],
    ],
    ids=["null", "no slot", "next object", "holder freed", "range"],
)
def test_a_reference_that_has_ended_does_not_decide_the_choice(ending):
    heap = Heap()
    heap.emit("store", HOLDER, SLOT, 0, TARGET).lose_target()
    reuse(heap)
    for event in ending:
        heap.emit(*event)
    last = max(entry for entry, event in enumerate(heap.events) if event["event"] == "alloc")
    summary = life(heap.record(), TARGET)["summary"]
    assert (summary["born"], summary["chosen_by"]) == (last, "last")


def test_a_reused_address_in_a_heap_slot_is_proof_but_not_in_a_root():
    heap = Heap().emit("store", HOLDER, SLOT, 0, TARGET)
    heap.lose_target(("scan_root", ROOT, TARGET))
    heap.emit("alloc", TARGET, 1, 16).emit("collection_begin", 1, 0).emit("scan_root", ROOT, TARGET)
    seen = heap.emit("scan_begin", HOLDER, 0, 0).log("scan_process_reference", HOLDER, SLOT, TARGET)
    summary = life(heap.record(), TARGET)["summary"]
    assert summary["born"] == heap.born and summary["referrers"][0]["entry"] == seen
    assert referrers(summary, "kind", "certainty") == [("slot", "proven"), ("root", "last known")]


def test_a_store_of_the_next_object_that_is_logged_early_is_not_dangling():
    heap = Heap(settings="order=epoch")
    heap.lose_target()
    heap.emit("store", HOLDER, SLOT, 0, TARGET).say("flush").at(10).thread(1)
    last = heap.log("alloc", TARGET, 2, 16)
    assert heap.ask()["referrers"] == []
    assert life(heap.path, TARGET)["summary"]["born"] == last


def test_a_gap_ends_what_is_known_about_a_slot():
    heap = Heap(TRACED + " overwrite").emit("store", HOLDER, SLOT, 0, TARGET)
    heap.lose_target()
    heap.level("gc").level("objects")
    last = reuse(heap)
    assert life(heap.record(), TARGET)["summary"]["born"] == last


def test_csv_has_the_suspects_in_the_row_of_the_death():
    heap = Heap().emit("store", HOLDER, SLOT, 0, TARGET)
    death = heap.lose_target()
    text = gctrail("life", heap.record(), hex(TARGET), "--format", "csv").stdout.decode()
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["pointed_at_by"]]
    assert [(row["entry"], row["pointed_at_by"]) for row in rows] == [(str(death), hex(SLOT))]


@not_sanitized
def test_a_great_many_referrers_take_little_memory_and_are_admitted():
    heap = Heap(TRACED + " overwrite").emit("alloc", 1 << 32, 1, 1 << 20)
    for index in range(100_000):
        heap.emit("store", 1 << 32, (1 << 32) + 8 * index, 0, TARGET)
    trace = heap.emit("free", TARGET).emit("alloc", TARGET, 1, 16).record()
    answer = life(trace, TARGET)
    assert answer["summary"]["born"] == heap.born and "some are not listed" in answer["notices"]
    assert peak_bytes("life", trace, hex(TARGET)) < peak_bytes("info", trace) + (12 << 20)


@pytest.mark.parametrize("fault", ["lost-slot", "no-update", "skip-mark", "free-marked"])
def test_the_victim_of_a_fault_in_the_example(fault):
    words = "record", "--level", "objects", "--", BUILD / "faulty-collector", "--threads", 1
    env = {**os.environ, "FAULT": f"{fault}:1", "ASAN_OPTIONS": "handle_segv=0"}
    done = gctrail(*words, "--steps", 30000, status=None, env=env)
    victim = int(re.search(r"strikes (\w+)", done.stderr.decode())[1], 16)
    exact = life("trace.gct", victim, findings("trace.gct")[0]["entry"])["summary"]
    bare = life("trace.gct", victim)["summary"]
    assert (bare["born"], bare["chosen_by"]) == (exact["born"], "dangling")
    assert referrers(bare, "holder_state", "suspect")[0] == ("alive", True)


@needs_corpus
@pytest.mark.parametrize(
    "name, address, born, holder",
    [
        ("lua-incremental-1b0f943d", 0x559A94E9EA20, 16122, "0x559a94e9e170"),
        ("whippet-gen-pcc-survivor-edge", 0x7F16EBF30260, 42065, "0x7f16e3fe00e0"),
        ("whippet-semi-untraced-field", 0x7F17D06E7C20, 10914, "0x7f17d07a5740"),
    ],
)
def test_real_bugs_from_the_bare_address(name, address, born, holder):
    summary = life(CORPUS / "collectors" / f"{name}.gct", address)["summary"]
    assert summary["born"] == born
    assert referrers(summary, "holder", "holder_state", "suspect")[0] == (holder, "alive", True)


COLLECTORS = "dijkstra steele snapshot concurrent sticky promoting cheney sliding counting".split()


def record_seeded(*words):
    """Runs one of tests/collectors, and returns what its own audit has found."""
    env = {**os.environ, "GCTRAIL": "output=seeded.gct,level=objects"}
    command = [BUILD / "tests" / "seeded-collectors", *map(str, words)]
    return json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("collector", COLLECTORS)
def test_a_healthy_collector_leaves_no_proven_referrer(collector):
    record_seeded(collector, 1, 6, "walk")
    births = query("grep", "seeded.gct", "--event", "alloc")["rows"]
    for birth in random.Random(1).sample(births, 8):
        summary = life("seeded.gct", int(birth["obj"], 16))["summary"]
        assert summary["chosen_by"] == "last"
        assert "proven" not in (summary["pointed_at_move"], summary["pointed_at_death"])


def test_any_sequence_of_events_gives_an_answer():
    rng = random.Random(SEED)
    places = [0, HOLDER, SLOT, HOLDER + 16, HOLDER + 32, TARGET, TARGET, TARGET + 16, ROOT]
    kinds = """alloc alloc copy copy free empty empty_space mark store store wbarrier wbarrier_range
        scan_begin scan_process_reference scan_root pin_stage ptr_update dislink_add dislink_update
        dislink_remove handle_created handle_freed root_register root_unregister walk_begin
        walk_reference walk_end collection_begin finish_gray_stack_end collection_end use immortal
        collection_abort snapshot_object snapshot_reference snapshot_end cleanup""".split()
    for _ in range(scaled(24)):
        script = Script(rng.choice(["order=exact", "order=epoch"]))
        if rng.random() < 0.5:
            script.emit("collector_design", 1, rng.randrange(4), rng.randrange(3), 0, 0, 0)
        script.emit("promise", TRACED + rng.choice(["", " overwrite ptr_update dislink_remove"]))
        script.emit("alloc", TARGET, 1, 16)
        for kind in rng.choices(kinds, k=400):
            choices = {"addr": places, "text": ["name"], "u64": [0, 16, 32]}
            script.thread(rng.randrange(2))
            script.emit(kind, *(rng.choice(choices.get(of, [0, 1])) for of, _ in KINDS[kind][1]))
        summary = life(script.record(), TARGET)["summary"]
        assert all(row["address"] in summary["addresses"] for row in summary["referrers"])
