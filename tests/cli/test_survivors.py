"""Tests `survivors` on scripted traces, whose every fate is known."""

import pytest

from harness import SEED, gctrail, query
from script import MS, Script
from toy_collector import DESIGNS, Toy

WEIGHT = 65536
KEPT, JUNK, BIG = 0x100, 0x200, 0x300
SNAPSHOT, LAST_CHECK = 4, 7
FIGURES = ("allocated", "survived", "promoted", "live")


def named(settings, runtime):
    script = Script(settings, runtime).name_thread("Main")
    for stack, (vtable, name) in enumerate([(KEPT, "Kept"), (JUNK, "Junk"), (BIG, "Big")], 1):
        script.emit("type_name", vtable, name)
        script.emit("method_name", 0x900 + stack, f"P:Make{name} ()")
        script.emit("stack_frame", stack, 0, 0x900 + stack)
    return script


class Sampled:
    """Logs what the recorder would for followed samples. Each step takes a millisecond."""

    def __init__(self, runtime="Mono 6.8", has_births=True, level="sampled"):
        self.script = named(f"level={level}", runtime)
        self.has_births = has_births
        self.time = self.clock = self.checks = 0
        self.samples, self.changed = [], {}

    def tick(self):
        self.time += MS
        return self.script.at(self.time)

    def allocate(self, vtable, count=1, size=64, offered=WEIGHT, is_announced=True, at=0x10000):
        for _ in range(count):
            self.tick()
            if is_announced:
                self.script.emit("alloc_sample", at, vtable, size, WEIGHT, vtable >> 8)
            if self.has_births:
                self.script.emit("sample_birth", self.clock, size, offered, offered)
            number = len(self.samples) + 1
            sample = [number, vtable, size, offered, vtable >> 8, self.clock, 0, 0]
            self.samples.append(sample)
            self.changed[number] = sample
            self.clock += offered
        return self.samples[-count:]

    def change(self, samples, field, value):
        for sample in samples:
            sample[field] = value
            self.changed[sample[0]] = sample

    def collect(self, full=False, dead=(), old=(), cause=None, weights={}, hides=0):
        self.checks += 1
        self.change(dead, 7, self.checks)
        self.change(old, 6, 1)
        for weight, samples in weights.items():
            self.change(samples, 3, weight)
        generation = int(full)
        self.tick().emit("world_stopping", generation).emit("collection_begin", 0, generation)
        self.script.emit("collection_end", 0, generation)
        for sample in list(self.changed.values())[hides:]:
            self.script.emit("followed_sample", *sample)
        proven = self.clock if full else 0
        changes, self.changed = len(self.changed), {}
        self.script.emit("sample_check", self.checks, self.clock, self.time, proven, changes)
        self.tick().emit("world_restarted", generation)
        if cause:
            self.script.emit("pause_cause", cause, 0)

    def record(self):
        return self.script.record()


def rows(trace, *options):
    return {row["type"]: row for row in query("survivors", trace, *options)["rows"]}


def figures(row, unit=WEIGHT, names=FIGURES):
    values = (row[f"{name}_bytes"] for name in names)
    return tuple(value and value / unit for value in values)


def notices(trace, *options):
    return gctrail("survivors", trace, *options).stderr.decode()


def churn(has_births=True):
    """Ten of 12 Kept are promoted, and four of those die. All 30 Junk die young."""
    program = Sampled(has_births=has_births)
    junk, kept = program.allocate(JUNK, 30), program.allocate(KEPT, 12)
    program.collect(dead=junk + kept[:2], old=kept[2:])
    program.collect()
    program.collect(full=True, dead=kept[2:6])
    return program


@pytest.mark.parametrize("has_births", [True, False])
def test_the_most_survived_come_first(has_births):
    result = query("survivors", churn(has_births).record())
    assert [(row["type"], row["site"], *figures(row)) for row in result["rows"]] == [
        ("Kept", "P:MakeKept ()", 12, 10, 10, 6),
        ("Junk", "P:MakeJunk ()", 30, 0, 0, 0),
    ]
    assert figures(result["summary"]) == (42, 10, 10, 6)
    assert (result["summary"]["source"], result["summary"]["collections"]) == ("samples", 3)


def test_a_row_without_survivors_still_has_an_error():
    assert rows(churn().record())["Junk"]["survived_error_bytes"] == pytest.approx(
        1.96**2 * WEIGHT, abs=1
    )


def test_every_grouping_has_its_keys():
    trace = churn().record()
    assert rows(trace, "--by", "type")["Kept"]["site"] is None
    assert rows(trace, "--by", "stack")["Kept"]["stack"] == ["P:MakeKept"]
    assert "no line numbers" in notices(trace, "--by", "line")
    gctrail("survivors", trace, "--by", "thread", status=2)


def test_the_living_are_censored_and_not_counted_as_dead():
    program = churn()
    program.collect(full=True)
    kept, junk = (rows(program.record())[name] for name in ("Kept", "Junk"))
    assert (junk["median_lifetime_collections"], junk["median_is_lower_bound"]) == (0, False)
    # The Junk are from 13 to 42 samples old when they are reclaimed.
    assert 27 * WEIGHT <= junk["median_lifetime_bytes"] <= 28 * WEIGHT
    assert (kept["median_lifetime_collections"], kept["median_is_lower_bound"]) == (2, False)
    assert kept["p90_lifetime_bytes"] is None  # twelve samples are too few

    program = Sampled()
    program.collect(old=program.allocate(KEPT, 20))
    program.collect(full=True)
    kept = rows(program.record())["Kept"]
    assert (kept["median_lifetime_collections"], kept["median_is_lower_bound"]) == (2, True)


def test_the_scope_picks_births_and_not_fates():
    program = churn()
    program.script.thread(1).name_thread("Other")
    late = program.allocate(KEPT, 3)
    program.collect(full=True, old=late)
    trace = program.record()
    assert figures(rows(trace, "--until", "34ms")["Kept"]) == (4, 2, 2, 0)
    assert figures(rows(trace, "--since", "35ms")["Kept"]) == (11, 11, 11, 9)
    assert figures(rows(trace, "--thread", "Other")["Kept"]) == (3, 3, 3, 3)


def test_samples_without_births_have_no_threads():
    trace = churn(has_births=False).record()
    assert rows(trace, "--thread", "Main") == {}
    assert "which thread" in notices(trace, "--thread", "Main")


def test_the_weights_are_those_of_allocs():
    program = Sampled()
    kept = program.allocate(KEPT, 2, offered=1000)
    kept += program.allocate(KEPT, 5, offered=300, is_announced=False)
    program.collect(full=True, old=kept)
    trace = program.record()
    assert figures(rows(trace)["Kept"]) == (2, 2, 2, 2)
    assert query("allocs", trace)["summary"]["bytes"] == 2 * WEIGHT


def test_what_no_collection_has_examined_has_no_fate():
    program = churn()
    program.allocate(BIG, 9)
    trace = program.record()
    assert figures(rows(trace)["Big"], names=(*FIGURES, "undecided")) == (9, None, None, None, 9)
    assert "no collection came to examine them" in notices(trace)


def test_a_minor_collection_proves_nothing_about_old_objects():
    program = Sampled()
    large, kept = program.allocate(BIG, 4, size=9000), program.allocate(KEPT, 5)
    program.collect(old=large + kept)
    trace = program.record()
    assert figures(rows(trace)["Big"]) == (4, None, None, None)
    assert figures(rows(trace)["Kept"], names=(*FIGURES, "unproven")) == (5, 5, 5, None, 5)
    assert "no full collection" in notices(trace)
    program.collect(full=True, dead=large[1:])
    assert figures(rows(program.record())["Big"]) == (4, 1, 0, 1)


def test_an_object_outside_the_young_spaces_is_born_old():
    program = Sampled(runtime="")
    program.script.emit("heap_space", 0x10000, 4096, 0, True, "nursery")
    young = program.allocate(KEPT, 2)
    program.script.emit("heap_space_removed", 0x10000, 4096)
    old = program.allocate(BIG, 3)
    program.collect(old=young + old)
    program.collect(full=True, dead=old[1:])
    found = rows(program.record())
    assert (figures(found["Kept"]), figures(found["Big"])) == ((2, 2, 2, 2), (3, 1, 0, 1))


@pytest.mark.parametrize(
    "size, address, promoted", [(WEIGHT, 0x90000, 0), (WEIGHT, 0x10000, 3), (64, 0x90000, 3)]
)
def test_without_spaces_only_large_objects_that_lie_apart_are_born_old(size, address, promoted):
    program = Sampled(runtime="toy")
    junk, big = program.allocate(JUNK, 10), program.allocate(BIG, 3, size, at=address)
    program.collect(dead=junk, old=big)
    program.collect(full=True, dead=big)
    trace = program.record()
    assert figures(rows(trace)["Big"]) == (3, promoted, promoted, 0)
    assert "does not say which objects are born old" in notices(trace)
    assert ("are taken to be" in notices(trace)) == (promoted == 0)


def test_nothing_is_promoted_without_generations():
    program = Sampled(runtime="libgc 8.2")
    program.collect(full=True, dead=program.allocate(KEPT, 5, size=9000)[:2])
    assert figures(rows(program.record())["Kept"]) == (5, 3, None, 3)


@pytest.mark.parametrize("cause", [SNAPSHOT, LAST_CHECK])
def test_the_recorders_last_collection_makes_no_survivors(cause):
    program = churn()
    junk = program.allocate(JUNK, 5)
    program.collect(full=True, dead=junk[:3], old=junk[3:], cause=cause)
    row = rows(program.record())["Junk"]
    assert figures(row, names=(*FIGURES, "undecided")) == (35, 0, 0, 2, 2)


def test_the_recorders_collection_alone_shows_only_what_is_live():
    program = Sampled()
    kept = program.allocate(KEPT, 5)
    program.collect(full=True, dead=kept[:1], old=kept[1:], cause=LAST_CHECK)
    trace = program.record()
    assert figures(rows(trace)["Kept"]) == (5, None, None, 4)
    assert "no collection that the program caused" in notices(trace)


def test_a_death_in_the_teardown_is_no_evidence():
    program = churn()
    program.script.emit("teardown")
    program.collect(full=True, dead=program.samples[-6:], cause=LAST_CHECK)
    assert figures(rows(program.record())["Kept"]) == (12, 10, 10, 6)


def test_a_last_look_in_the_teardown_proves_only_what_is_alive():
    program = Sampled()
    kept, held_by_main = program.allocate(KEPT, 6), program.allocate(JUNK, 6)
    program.collect(old=kept + held_by_main)
    program.script.emit("teardown")
    program.collect(full=True, dead=kept[:4] + held_by_main, cause=LAST_CHECK)
    found = rows(program.record())
    assert figures(found["Kept"], names=("live", "unproven")) == (2, 4)
    assert figures(found["Junk"], names=("live", "unproven")) == (None, 6)


def test_thinning_changes_only_what_is_live():
    program = Sampled()
    kept = program.allocate(KEPT, 8)
    program.collect(old=kept, weights={0: kept[:4], 2 * WEIGHT: kept[4:]})
    program.collect(full=True, dead=kept[7:])
    row = rows(program.record())["Kept"]
    assert figures(row, names=(*FIGURES, "undecided", "unproven")) == (8, 8, 8, 6, 0, 0)
    assert row["live_error_bytes"] > 1.96**2 * 2 * WEIGHT


def test_a_missing_change_leaves_no_sample_proven():
    program = churn()
    program.collect(full=True, dead=program.samples[-1:], hides=1)
    row = rows(program.record())["Kept"]
    assert figures(row, names=("survived", "live", "unproven")) == (10, None, 6)


def test_dropped_changes_are_not_put_down_to_a_lack_of_full_collections():
    program = churn()
    program.collect(full=True, dead=program.allocate(JUNK, 2), hides=1)
    program.collect(full=True, dead=program.allocate(JUNK, 5))
    trace = program.record()
    assert figures(rows(trace)["Kept"]) == (12, 10, 10, None)
    assert rows(trace)["Junk"]["undecided_bytes"] == 2 * WEIGHT
    assert "is missing from the trace" in notices(trace) and "--heap" not in notices(trace)


def test_a_damaged_file_has_the_live_bytes_of_its_last_whole_check():
    program = churn()
    program.collect(full=True, dead=program.allocate(JUNK, 2), hides=2)
    trace = program.record()
    trace.write_bytes(trace.read_bytes() + b"damage")
    answer = query("survivors", trace, status=3)
    assert answer["summary"]["collections"] == 3
    kept, junk = answer["rows"]
    assert figures(kept) == (12, 10, 10, 6)
    assert junk["undecided_bytes"] == 2 * WEIGHT


def test_checks_whose_samples_are_all_lost_to_damage_give_no_figures():
    script = Script("level=sampled", "Mono 6.8").pause(MS, MS)
    trace = script.emit("sample_check", 1, WEIGHT, MS, WEIGHT, 1).record()
    trace.write_bytes(trace.read_bytes() + b"damage")
    summary = query("survivors", trace, status=3)["summary"]
    assert summary["allocated_bytes"] is None and summary["source"] is None


def test_the_level_gc_gives_advice_and_no_figures():
    trace = Script("level=gc", "Mono 6.8").emit("teardown").pause(MS, MS).record()
    result = query("survivors", trace)
    assert (result["rows"], figures(result["summary"])) == ([], (None,) * 4)
    assert "the default level of `record`" in notices(trace)


# Traces that have only allocations and moves.

NURSERY, OLD = 0x100000, 0x900000


def pause(script, generation, moves=(), snapshot=()):
    script.emit("world_stopping", generation).emit("world_stopped", generation)
    script.emit("collection_begin", 0, generation).emit("collection_end", 0, generation)
    for source, target in moves:
        script.emit("copy", source, target, 0, 0)
    if snapshot:
        script.emit("snapshot_begin")
        for listed in snapshot:
            script.emit("snapshot_object", *listed)
        script.emit("snapshot_end")
    script.emit("world_restarting", generation).emit("world_restarted", generation)


def with_objects(count):
    script = named("level=objects", "Mono 6.8")
    for index in range(count):
        script.emit("alloc", NURSERY + 32 * index, KEPT, 32)
    return script


def test_moves_show_survivors_but_not_what_is_live():
    script = with_objects(10).emit("alloc", 0x5000000, BIG, 9600)
    pause(script, 0, [(NURSERY, OLD), (NURSERY + 64, OLD + 32)])
    pause(script, 1, [(NURSERY + 32, OLD + 64)])  # it was pinned the first time
    script.emit("alloc", 0x5000000, BIG, 9600)
    found = rows(script.record(), "--by", "type")
    assert figures(found["Kept"], 32) == (10, 3, 3, None)
    assert found["Kept"]["survived_error_bytes"] == 0
    assert figures(found["Big"], 9600) == (2, None, None, None)


def test_large_objects_that_may_have_survived_count_as_the_error():
    script = with_objects(1).emit("alloc", 0x5000000, KEPT, 9600)
    pause(script, 1, [(NURSERY, OLD)])
    row = rows(script.record(), "--by", "type")["Kept"]
    assert (row["survived_bytes"], row["survived_error_bytes"]) == (32, 9600)


def test_samples_stand_in_for_the_large_objects_that_moves_miss():
    program = Sampled(level="objects")
    program.script.emit("alloc", NURSERY, KEPT, 32)
    for index in range(3):
        program.script.emit("alloc", 0x5000000 + index * WEIGHT, BIG, WEIGHT)
    large = program.allocate(BIG, 3, size=WEIGHT)
    pause(program.script, 0, [(NURSERY, OLD)])
    program.collect(full=True, dead=large[:1], old=large[1:])
    found = rows(program.record(), "--by", "type")
    assert figures(found["Big"], names=(*FIGURES, "undecided")) == (3, 2, 0, 2, 0)
    assert found["Big"]["survived_error_bytes"] > found["Kept"]["survived_error_bytes"] == 0


def test_a_pause_says_whether_moves_or_samples_gave_its_survivors():
    program = Sampled(level="objects")
    program.script.emit("alloc", 0x5000000, BIG, WEIGHT)
    program.collect(full=True, old=program.allocate(BIG, size=WEIGHT))
    program.script.emit("alloc", NURSERY, KEPT, 32)
    pause(program.script, 0, [(NURSERY, OLD)])
    program.collect(full=True)
    pauses = sorted(query("pauses", program.record())["rows"], key=lambda row: row["entry"])
    assert [row["survived_bytes"] for row in pauses] == [WEIGHT, 32, WEIGHT]
    assert pauses[0]["survived_error_bytes"] > WEIGHT
    assert pauses[1]["survived_error_bytes"] is None


def test_a_move_within_the_nursery_is_no_promotion():
    script = with_objects(10)
    pause(script, 0, [(NURSERY, NURSERY + 32), (NURSERY + 288, OLD)])
    assert figures(rows(script.record(), "--by", "type")["Kept"], 32) == (10, 2, 1, None)


def test_a_snapshot_shows_the_pinned_the_large_and_the_dead():
    script = with_objects(10)
    script.emit("alloc", 0x5000000, BIG, 9600).emit("alloc", 0x6000000, BIG, 9600)
    pause(script, 0, [(NURSERY, OLD), (NURSERY + 64, OLD + 32)])
    listed = [(OLD, KEPT, 32), (NURSERY + 96, KEPT, 32), (0x5000000, BIG, 9600)]
    pause(script, 1, snapshot=listed)
    found = rows(script.record(), "--by", "type")
    assert figures(found["Kept"], 32) == (10, 3, 2, 2)
    assert figures(found["Big"], 9600) == (2, 1, 0, 1)


# Collectors that log every step.


class Truthful(Toy):
    """Remembers what each collection kept."""

    def __init__(self, *arguments):
        self.survived, self.born_in, self.born_black, self.proven = set(), {}, set(), set()
        super().__init__(*arguments)

    def allocate(self):
        thing = super().allocate()
        self.born_in[thing] = thing.generation
        if self.marked is not None and thing.generation == self.oldest:
            self.born_black.add(thing)
        return thing

    def reclaim(self, generation, survivors):
        self.survived |= survivors.keys() - self.born_black
        if generation == self.oldest:
            self.proven = survivors.keys() - self.born_black
            self.born_black = set()
        super().reclaim(generation, survivors)


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_steps_of_a_collector_give_the_exact_fates(design, order):
    toy = Truthful(design, SEED)
    summary = query("survivors", toy.record(order))["summary"]
    promoted = [thing for thing in toy.objects if toy.born_in[thing] == 0 < thing.generation]
    assert summary["source"] == "collector steps"
    assert summary["allocated_bytes"] == sum(thing.size for thing in toy.objects)
    assert summary["survived_bytes"] == sum(thing.size for thing in toy.survived)
    assert summary["promoted_bytes"] == (sum(t.size for t in promoted) if toy.oldest else None)
    if not toy.oldest:
        assert summary["live_bytes"] == sum(thing.size for thing in toy.proven)


def test_freeing_everything_at_exit_kills_nothing():
    script = named("level=objects", "").emit("heap_space", OLD, 4096, 0, False, "heap")
    script.emit("promise", "alloc copy empty pin mark")
    script.emit("alloc", OLD, KEPT, 32).emit("alloc", OLD + 32, KEPT, 32)
    script.emit("collection_begin", 0, 0).emit("mark", OLD, KEPT, 32).emit("collection_end", 0, 0)
    script.emit("empty", OLD, 4096)
    assert figures(rows(script.record())["Kept"], 32) == (2, 1, None, 1)
    script.emit("alloc", OLD, JUNK, 32)
    assert figures(rows(script.record())["Kept"], 32) == (2, 1, None, 0)


def test_a_large_object_that_sgen_logs_twice_counts_once():
    script = Script("level=objects").emit("alloc", NURSERY, KEPT, 32)
    for index in range(2):
        script.emit("alloc", OLD, BIG, 9600).emit("alloc", OLD, BIG, 9600)
        script.emit("collection_begin", index, 1).emit("collection_end", index, 1)
        script.emit("empty", OLD, 9600)
    assert query("allocs", script.record("trace.sgen", as_sgen=True))["summary"]["bytes"] == 19232
