"""Gives `check` and `life` random events under a random design and random promises.

Such a trace has no right answer. Each command must still give some answer, without a crash or a
sanitizer's report, and `check` must count as applied every rule that it finds broken."""

import random

import pytest

from harness import SEED, gctrail
from heap_answers import ask
from script import KINDS, Script

OBJECTS = [0x10000 + 32 * index for index in range(8)] + [0x20000, 0x20020, 0x30000]
PROMISES = """mark pin store overwrite scan_root scan_begin scan_process_reference ptr_update
    gray_enqueue gray_dequeue dislink_add dislink_update dislink_remove handle_freed
    finalizer_begin""".split()

# An event has the weight of its line.
EVENTS = {
    12: "alloc mark store scan_process_reference",
    5: "copy free scan_begin scan_root walk_reference collection_begin collection_end",
    2: """finish_gray_stack_end pin promote use ptr_update dislink_add dislink_update dislink_remove
        walk_begin walk_end step_begin step_end wbarrier ephemeron_ref handle_created handle_freed
        finalizer_queue finalizer_begin gray_enqueue gray_dequeue root_register""",
    0.5: """empty empty_space immortal resurrect root_unregister wbarrier_range global_remset
        pin_stage world_stopped world_restarting heap_space collection_abort snapshot_begin
        snapshot_root snapshot_object snapshot_reference snapshot_end""",
    0.1: "heap_destroy heap_space_removed cleanup",
}


def random_field(rng, kind, field_type, name):
    if field_type == "text":
        return rng.choice(["one", "other"])
    if name == "size":
        is_range = kind.startswith(("heap_space", "empty"))
        return rng.choice([32, 64, 0x10000, 0x30000] if is_range else [32] * 6 + [0, 8, 64])
    if name in ("ptr", "link", "source") or kind.startswith("root_") and name == "start":
        return rng.choice([rng.choice(OBJECTS) + 8] * 4 + [0x500, 0x508, 0])
    if field_type == "addr":
        return rng.choice(OBJECTS + [0])
    return rng.choice([0, 0, 1, 1, 2, 3]) if name != "index" else 0


def random_trace(rng):
    script = Script(f"order={rng.choice(['exact', 'epoch'])}")
    if rng.random() < 0.85:
        script.emit("collector_design", *(rng.randrange(limit) for limit in (3, 4, 3, 8, 2, 2)))
    promises = [word for word in PROMISES if rng.random() < 0.8]
    script.emit("promise", " ".join(["alloc copy free", *promises]))
    # Leaving kinds out changes what the trace is taken to show.
    weights = {
        kind: weight
        for weight, kinds in EVENTS.items()
        for kind in kinds.split()
        if kind == "alloc" or rng.random() < 0.8
    }
    has_threads = rng.random() < 0.3
    for kind in rng.choices(list(weights), list(weights.values()), k=3000):
        if has_threads and rng.random() < 0.1:
            script.thread(rng.randrange(3))
        script.emit(kind, *(random_field(rng, kind, *field) for field in KINDS[kind][1]))
    return script.record()


@pytest.mark.parametrize("run", range(25))
def test_every_trace_gets_an_answer(run):
    rng = random.Random(f"{SEED} {run}")
    trace = random_trace(rng)
    for scope in [], ["--since", rng.randrange(2500)]:
        answer = ask("check", trace, "--all", *scope, status=None)
        judged = {row["rule"] for row in answer["summary"]["coverage"] if row["judged"]}
        assert {row["rule"] for row in answer["rows"]} <= judged
    address = f"{rng.choice(OBJECTS):#x}"
    for place in address, f"{address}@{rng.randrange(3000)}":
        done = gctrail("life", trace, place, status=None)
        assert done.returncode in (0, 1)
        assert all(line.startswith(b"gctrail: ") for line in done.stderr.splitlines()), done.stderr
