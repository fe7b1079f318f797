"""Tests `allocs`, `cpu` and `survivors` on several scripted traces at once."""

import itertools
import math
import random
from pathlib import Path

import pytest

from harness import FIXTURES, SEED, gctrail, not_sanitized, peak_bytes, query
from merged_profiles import VIEWS, assert_adds_up, name_of
from script import Script
from test_survivors import JUNK, KEPT, NURSERY, OLD, WEIGHT, Sampled, pause, with_objects

PROGRAM = 1


class Program:
    """Scripts allocations and CPU samples by name. Its ids depend on the seed."""

    def __init__(self, seed=0, settings="cpu=100", runtime="Mono 6.8"):
        self.script = Script(f"level=sampled,{settings}", runtime).pause(0, 0)
        self.ids = iter(random.Random(seed).sample(range(0x1000, 0x3000), 0x2000))
        self.known = {}

    def define(self, key, emit):
        if key not in self.known:
            self.known[key] = next(self.ids)
            emit(self.known[key])
        return self.known[key]

    def frame(self, frame):
        """A frame is an id, a name, or a name with its file, its line and its first line."""
        if isinstance(frame, int):
            return frame
        if isinstance(frame, str):
            return self.define(frame, lambda id: self.script.emit("method_name", id, frame))
        name, *place = frame

        def emit(id):
            self.script.emit("method_name", id, name).emit("source_line", id, id, *place, PROGRAM)

        return self.define(frame, emit)

    def stack(self, frames):
        if not frames:
            return 0
        caller, frame = self.stack(frames[1:]), self.frame(frames[0])
        return self.define(
            ("stack", *frames), lambda id: self.script.emit("stack_frame", id, caller, frame)
        )

    def allocate(self, count, type, *frames):
        """A type is a name or a vtable. If it is None, it is named after its site."""
        stack = self.stack(frames)
        if type is None:
            type = self.define(
                ("site", stack), lambda id: self.script.emit("site_type", id, stack, "atomic", 0)
            )
        elif isinstance(type, str):
            name = type
            type = self.define(("type", name), lambda id: self.script.emit("type_name", id, name))
        self.script.emit("alloc_sample", 0x10000, type, 64, count * WEIGHT, stack)
        return self

    def run(self, count, *frames):
        methods = [self.frame(frame) for frame in frames]
        for _ in range(count):
            self.script.emit("cpu_sample", [], methods)
        return self

    def work(self, count, *frames):
        return self.allocate(count, "T", *frames).run(count, *frames)

    def record(self, path):
        self.script.record(path)
        return path


def table(command, by, traces, *keys):
    rows = query(command, *traces, "--by", by)["rows"]
    for row in rows:
        row["amount"] = row["bytes"] // WEIGHT if command == "allocs" else row["samples"]
    return [tuple(row[key] for key in [*keys, "amount"]) for row in rows]


def notices(*arguments):
    return gctrail(*arguments).stderr.decode()


def random_trace(seed):
    chance = random.Random(seed)
    frames = [(f"P:F{i} ()", "/s/p.cs", 10 * i + j, 10 * i) for i in range(1, 5) for j in (1, 2)]
    program = Program(seed)
    for thread, name in enumerate(chance.sample(["Main", "Pool", "Pool", "Timer"], 3)):
        program.script.thread(thread).name_thread(name)
        for _ in range(12):
            stack = chance.choices([*frames, "System.String:Concat ()"], k=chance.randint(1, 4))
            program.allocate(chance.randint(1, 9), chance.choice("ABC"), *stack)
            program.run(chance.randint(1, 3), *stack)
    return program.record(f"{seed}.gct")


@pytest.mark.parametrize("command", ["allocs", "cpu"])
def test_every_view_adds_up_in_one_row_for_each_name(command):
    traces = [random_trace(SEED + i) for i in range(3)]
    for view in [view for view in VIEWS if view[0] == command]:
        rows = assert_adds_up(view, traces)["rows"]
        assert "--tree" in view or len({name_of(view, row) for row in rows}) == len(rows) > 2
        assert all(row.get("thread") is None for row in rows)


def test_the_order_of_the_arguments_changes_nothing():
    traces = [Program(i).work(1, f"F{i}").work(1, "G").record(f"{i}.gct") for i in (1, 2, 3)]
    for view in ("allocs", "--by", "site,process"), ("cpu", "--tree"):
        runs = [gctrail(*view, *order) for order in itertools.permutations(traces)]
        assert len({(run.stdout, run.stderr) for run in runs}) == 1


def test_the_largest_line_and_type_come_from_the_merged_parts():
    def trace(path, own_line, own_type):
        program = Program(own_line)
        program.allocate(3, "T", ("P:F ()", "/p.cs", own_line, 1))
        program.allocate(2, "T", ("P:F ()", "/p.cs", 7, 1))
        program.run(3, ("P:F ()", "/p.cs", own_line, 1)).run(2, ("P:F ()", "/p.cs", 7, 1))
        program.allocate(30, own_type, "P:G ()").allocate(20, "Shared", "P:G ()")
        return program.record(path)

    traces = trace("a.gct", 5, "A"), trace("b.gct", 6, "B")
    assert ("P:F ()", 7, 10) in table("allocs", "site", traces, "site", "line")
    assert table("cpu", "site", traces, "site", "line") == [("P:F ()", 7, 10)]
    assert table("allocs", "line", traces, "type")[0] == ("Shared", 100)
    assert b"p.cs:7 and 2 more lines" in gctrail("allocs", *traces, "--by", "site").stdout


def native(path, *files):
    program = Program(len(path), runtime="libgc 8.2")
    for count, file in enumerate(files, 1):
        program.allocate(count, None, (f"grow at {Path(file).name}:3", file, 3, 1))
        program.run(count, ("grow", file, 3, 1))
    return program.record(path)


def test_files_are_shortened_for_all_traces_together():
    first, both = native("a.gct", "/x/a/util.c"), native("ab.gct", "/x/b/util.c", "/x/a/util.c")
    assert table("allocs", "type", [first], "type") == [("grow at util.c:3 (atomic)", 1)]
    assert table("allocs", "type", [first, both], "type") == [
        ("grow at a/util.c:3 (atomic)", 3),
        ("grow at b/util.c:3 (atomic)", 1),
    ]
    other = native("other.gct", "/x/b/util.c")
    assert table("allocs", "site", [first, other, both], "site", "file") == [
        ("grow at a/util.c:3", "/x/a/util.c", 3),
        ("grow at b/util.c:3", "/x/b/util.c", 2),
    ]
    assert table("cpu", "method", [first, both], "file") == [("/x/a/util.c", 3), ("/x/b/util.c", 1)]


def test_releases_in_different_folders_merge_and_namesakes_in_a_release_do_not():
    old = native("a.gct", "/r/41/db/util.c", "/r/41/web/util.c", "/r/41/src/app.c")
    new = native("ab.gct", "/r/42/db/util.c", "/r/42/new.c", "/r/42/src/app.c")
    merged = [("src/app.c", 6), ("db/util.c", 2), ("/r/41/web/util.c", 2), ("/r/42/new.c", 2)]
    for command, by in [*itertools.product(["allocs", "cpu"], ["site", "line"]), ("cpu", "method")]:
        assert sorted(table(command, by, [old, new], "file")) == sorted(merged), (command, by)
        apart = table(command, f"{by},process", [old, new], "trace", "file")
        assert {("a.gct", "/r/41/src/app.c", 3), ("ab.gct", "/r/42/src/app.c", 3)} < set(apart)
    assert table("allocs", "type", [old, new], "type")[:2] == [
        ("grow at app.c:3 (atomic)", 6),
        ("grow at db/util.c:3 (atomic)", 2),
    ]
    for command in "allocs", "cpu":
        assert table(command, "stack", [old, new], "stack")[0] == (["grow at app.c:3"], 6)


def test_a_function_that_an_edit_has_moved_is_one_unless_its_file_has_two():
    old = Program(1).run(1, ("loop", "/41/a.scm", 12, 10)).record("old.gct")
    new = Program(2).run(2, ("loop", "/42/a.scm", 22, 20)).record("new.gct")
    second = Program(3).run(4, ("loop", "/42/a.scm", 52, 50)).record("second.gct")
    assert table("cpu", "method", [old, new], "file") == [("a.scm", 3)]
    assert table("cpu", "method", [new, second], "line") == [(50, 4), (20, 2)]


def test_an_offset_merges_only_within_one_build():
    def trace(count, build_id, *more):
        program = Program(count, runtime="libgc 8.2")
        program.script.emit("native_module", 0x400000, 0x1000, 0, "/bin/server", build_id)
        for frame in "[server+0x12]", *more:
            program.allocate(count, None, frame)
        return program.record(f"{count}.gct")

    traces = trace(1, "aa11" * 10), trace(2, "aa11" * 10), trace(4, "bb22" * 10, "[server+0x34]")
    assert table("allocs", "site", traces[:2], "site") == [("[server+0x12]", 3)]
    assert table("allocs", "site", traces, "site") == [
        ("[server+0x12 of build bb22bb22]", 4),
        ("[server+0x34]", 4),
        ("[server+0x12 of build aa11aa11]", 3),
    ]


def test_a_function_without_a_file_joins_another_only_if_there_is_one():
    bare = Program().run(5, "grow").record("bare.gct")
    first, other = native("a.gct", "/x/a/util.c"), native("other.gct", "/x/b/list.c")
    assert table("cpu", "method", [bare, first], "file") == [("/x/a/util.c", 6)]
    assert table("cpu", "method", [bare, first, other], "file")[0] == (None, 5)
    assert table("cpu", "process", [bare, first], "file")[0] == (None, 5)


LAMBDA = ("P:<Run>m__0 ()", "/p.cs", 12, 12)
RUN, OVERLOAD = ("P:Run (int)", "/p.cs", 11, 10), ("P:Run (string)", "/p.cs", 21, 20)


@pytest.mark.parametrize("command", ["allocs", "cpu"])
def test_a_lambda_has_one_name_whatever_each_trace_knows(command):
    alone = Program(1).work(1, LAMBDA).record("alone.gct")
    with_method = Program(2).work(2, LAMBDA, RUN).work(4, RUN).record("method.gct")
    overloaded = Program(3).work(8, LAMBDA).work(16, RUN).work(32, OVERLOAD).record("both.gct")
    assert table(command, "site", [alone], "site") == [("P:Run", 1)]
    assert table(command, "site", [alone, with_method], "site") == [("P:Run (int)", 7)]
    assert table(command, "site", [alone, with_method, overloaded], "site") == [
        ("P:Run (string)", 32),
        ("P:Run (int)", 20),
        ("P:Run", 11),
    ]


def test_a_lambda_is_known_as_one_even_where_it_looks_like_its_method():
    shared = Program(1).allocate(4, "T", RUN[0]).allocate(2, "T", LAMBDA[0]).record("a.gct")
    alone = Program(2).allocate(1, "T", LAMBDA[0]).record("b.gct")
    for by in "site", "line", "stack":
        assert table("allocs", by, [shared, alone], "site") == [("P:Run (int)", 7)]


def test_parting_a_lambda_adds_no_rounding():
    program = Program()
    for name in RUN[0], LAMBDA[0]:
        program.script.emit("alloc_sample", 0x10000, 1, 100, 150, program.stack([name]))
    trace = program.record("a.gct")
    assert [row["count"] for row in query("allocs", trace, "--by", "process,site")["rows"]] == [3]


def test_a_method_and_its_lambda_count_once_in_a_total_until_they_are_parted():
    nested = Program().run(2, LAMBDA, "P:Each ()", RUN).run(4, RUN).record("a.gct")
    alone = Program().run(1, LAMBDA).record("b.gct")
    overloaded = Program().run(8, LAMBDA).run(16, RUN).run(32, OVERLOAD).record("c.gct")
    keys = "method", "total_samples"
    assert ("P:Run (int)", 7, 7) in table("cpu", "method", [nested, alone], *keys)
    assert table("cpu", "method", [nested, overloaded], *keys)[1:3] == [
        ("P:Run (int)", 22, 20),
        ("P:Run", 10, 10),
    ]


@pytest.mark.parametrize("command", ["allocs", "cpu"])
def test_a_trace_without_lines_merges_by_site_and_is_not_given_any(command):
    traces = Program(1).work(1, RUN).record("a.gct"), Program(2).work(5, RUN[0]).record("b.gct")
    assert table(command, "site", traces, "site", "line") == [(RUN[0], 11, 6)]
    assert table(command, "line", traces, "line") == [(None, 5), (11, 1)]
    assert "rows of both kinds" in notices(command, *traces, "--by", "line")
    assert "both kinds" not in notices(command, *traces, "--by", "site")


def test_addresses_are_not_merged_by_coincidence():
    traces = [
        Program().allocate(count, 0x50).allocate(9, "T").run(count, 0x60, "Main").record(path)
        for count, path in [(1, "a.gct"), (2, "b.gct")]
    ]
    assert table("allocs", "type", traces, "type", "trace") == [
        ("T", None, 18),
        ("0x50", "b.gct", 2),
        ("0x50", "a.gct", 1),
    ]
    assert "only an address" in notices("allocs", *traces)
    for by in "site", "stack":
        assert table("cpu", by, traces, "method", "trace") == [
            ("0x60", "b.gct", 2),
            ("0x60", "a.gct", 1),
        ]
    rows = query("cpu", *traces, "--tree")["rows"]
    assert [(row["method"], row["total_samples"], row["trace"]) for row in rows] == [
        ("Main", 3, None),
        ("0x60", 2, "b.gct"),
        ("0x60", 1, "a.gct"),
    ]


def test_shares_and_order_go_by_time_if_the_rates_differ():
    slow = Program(settings="cpu=10").run(3, "Slow", "Main").record("slow.gct")
    fast = Program(settings="cpu=100").run(10, "Fast", "Main").record("fast.gct")
    for view in ("--by", "method"), ("--by", "site"), ("--by", "stack"), ("--tree",):
        result = query("cpu", slow, fast, *view)
        assert [
            (row["method"], row["samples"], row.get("share", row.get("total_share")))
            for row in result["rows"]
            if row["samples"]
        ] == [("Slow", 3, 0.75), ("Fast", 10, 0.25)]
    summary = result["summary"]
    assert summary["samples"] == 13
    assert summary["cpu_ns"] - summary["unsampled_ns"] == 400_000_000
    assert "go by time" in notices("cpu", slow, fast)


def test_an_unknown_rate_leaves_the_time_unknown():
    known = Program().run(3, "A").record("a.gct")
    unknown = Program(settings="").run(1, "B").record("b.gct")
    result = query("cpu", known, unknown)
    assert (result["summary"]["cpu_ns"], result["summary"]["unsampled_ns"]) == (None, None)
    assert [row["share"] for row in result["rows"]] == [0.75, 0.25]
    assert "does not state its sampling rate" in notices("cpu", known, unknown)


def test_a_trace_without_the_data_is_named_and_is_no_zero():
    Script("level=gc").pause(0, 5).record("idle.gct")
    Script("level=gc").pause(0, 7).record("idle2.gct")
    busy = Program().work(1, "A").record("busy.gct")
    for command, key in ("allocs", "bytes"), ("cpu", "samples"), ("survivors", "live_bytes"):
        assert query(command, "idle.gct", "idle2.gct")["summary"][key] is None
    for command in "allocs", "cpu":
        assert query(command, "idle.gct", busy)["summary"]["traces_without_data"] == ["idle.gct"]
        assert "idle.gct: no " in notices(command, "idle.gct", busy)
    assert "no such data: idle.gct, idle2.gct" in notices("cpu", "idle2.gct", "idle.gct", busy)
    assert query("cpu", "idle.gct", busy)["summary"]["cpu_ns"] is not None


def test_a_sum_is_estimated_if_any_part_is():
    for path in "a.gct", "b.gct":
        Script().emit("type_name", 1, "T").emit("alloc", 0x1000, 1, 32).record(path)
    sampled = Program().work(1, "A").record("c.gct")
    assert not query("allocs", "a.gct", "b.gct")["summary"]["estimated"]
    summary = query("allocs", "a.gct", sampled)["summary"]
    assert (summary["estimated"], summary["bytes"]) == (True, WEIGHT + 32)


def test_formats_can_be_mixed():
    traces = [
        FIXTURES / "mlpd" / "v17.mlpd",
        FIXTURES / "mlpd" / "v11.mlpd",
        FIXTURES / "release-0.1" / "mono.gct.zst",
    ]
    for view in ("allocs", "--by", "site"), ("survivors", "--by", "type"), ("cpu", "--by", "site"):
        assert assert_adds_up(view, traces)["rows"]


@not_sanitized
def test_memory_does_not_grow_with_stacks_that_the_table_does_not_show():
    Path("all").mkdir()
    for seed in range(8):
        program, chance = Program(seed), random.Random(seed)
        for _ in range(1000):
            program.run(1, *chance.choices("ABCDEFGH", k=40))
        program.record(f"all/{seed}.gct")
    # The stacks of one trace take about 4 MB in the total.
    two = peak_bytes("cpu", "all/0.gct", "all/1.gct", "--jobs", "1")
    assert peak_bytes("cpu", "all", "--jobs", "1") < two + 6_000_000


# Survivors.


def kept(path, alive, dead=0, junk=10, full=True, has_generations=True, minors=0):
    """The dead Kept outlast `minors` collections and one more."""
    program = Sampled("Mono 6.8" if has_generations else "libgc 8.2")
    garbage, objects = program.allocate(JUNK, junk), program.allocate(KEPT, alive + dead)
    program.collect(dead=garbage, old=objects if has_generations else (), full=not has_generations)
    for _ in range(minors):
        program.collect()
    if full:
        program.collect(full=True, dead=objects[alive:])
    program.script.record(path)
    return path


def survivors(*arguments):
    return {row["type"]: row for row in query("survivors", *arguments)["rows"]}


def test_survivors_add_up_and_their_errors_add_in_quadrature():
    traces = kept("a.gct", 6, 4), kept("b.gct", 20, 1, junk=40)
    for view in [view for view in VIEWS if view[0] == "survivors"]:
        assert_adds_up(view, traces)
    first, second, both = (query("survivors", *some) for some in ([traces[0]], [traces[1]], traces))
    for pick in (lambda result: result["summary"]), (lambda result: result["rows"][0]):
        for key in [f"{name}_error_bytes" for name in ("allocated", "survived", "live")]:
            expected = math.hypot(pick(first)[key], pick(second)[key])
            assert pick(both)[key] == pytest.approx(expected, abs=2)
        assert not pick(both)["live_is_partial"]
    assert (both["summary"]["collections"], both["summary"]["source"]) == (4, "samples")


def moved(path, large_bytes):
    """One object is moved, and the fate of a large one goes unseen."""
    script = with_objects(1).emit("alloc", 0x5000000, KEPT, large_bytes)
    pause(script, 1, [(NURSERY, OLD)])
    return script.record(path)


def test_bounds_add_linearly_and_on_top_of_the_errors_of_sampling():
    exact, sampled = [moved("a.gct", 9000), moved("b.gct", 12000)], kept("c.gct", 6)
    both, alone, mixed = (
        survivors(*traces, "--by", "type")["Kept"]["survived_error_bytes"]
        for traces in (exact, [sampled], [*exact, sampled])
    )
    assert (both, mixed) == (21000, alone + 21000)
    summary = query("survivors", *exact, sampled)["summary"]
    assert (summary["source"], summary["estimated"]) == ("mixed", True)


def test_a_sampled_trace_may_have_missed_the_objects_of_an_exact_row():
    program = Sampled()
    program.collect(dead=program.allocate(JUNK, 10))
    traces = moved("a.gct", 9000), program.record()
    errors = [
        survivors(*traces, "--by", by)["Kept"]["allocated_error_bytes"]
        for by in ("type", "type,process")
    ]
    assert errors == [pytest.approx(1.96**2 * WEIGHT, abs=1), 0]


def test_the_rate_of_survival_is_that_of_the_sums():
    program = Sampled()
    program.collect(dead=program.allocate(KEPT, 30))
    program.script.record("dying.gct")
    assert survivors("dying.gct", kept("b.gct", 10))["Kept"]["survival_rate"] == 0.25


def test_lifetimes_come_from_the_merged_distribution():
    short, long = kept("short.gct", 0, 30), kept("long.gct", 0, 10, minors=8)
    row = survivors(short, long)["Kept"]
    assert (row["median_lifetime_collections"], row["p90_lifetime_collections"]) == (1, 9)
    # The living leave after two collections, so the ten that die later stand for them too.
    row = survivors(kept("living.gct", 60), short, long)["Kept"]
    assert row["median_lifetime_collections"] == 9
    row = survivors("living.gct", short)["Kept"]
    assert (row["median_lifetime_collections"], row["median_is_lower_bound"]) == (2, True)


def test_a_figure_that_some_traces_lack_is_marked_as_partial():
    whole, unproven = kept("a.gct", 6), kept("b.gct", 20, full=False)
    flat = kept("c.gct", 3, has_generations=False)
    row = survivors(whole, unproven)["Kept"]
    assert (row["live_bytes"], row["unproven_bytes"]) == (6 * WEIGHT, 20 * WEIGHT)
    assert (row["live_is_partial"], row["promoted_is_partial"]) == (True, False)
    row = survivors(whole, flat)["Kept"]
    assert (row["promoted_bytes"], row["live_bytes"]) == (6 * WEIGHT, 9 * WEIGHT)
    assert (row["live_is_partial"], row["promoted_is_partial"]) == (False, True)
    done = gctrail("survivors", whole, unproven)
    assert b"Live (partial)" in done.stdout and b"marked as partial" in done.stderr
    none_left = query("survivors", kept("d.gct", 0, 5), unproven)
    assert none_left["summary"]["live_bytes"] is none_left["rows"][0]["live_bytes"] is None


def test_the_survivors_of_a_lambda_can_be_parted_from_those_of_its_method():
    def trace(path, *names):
        program = Sampled()
        for stack, name in enumerate(names, 11):
            program.script.emit("method_name", stack, name).emit("stack_frame", stack, 0, stack)
        program.script.emit("type_name", 11 << 8, "T").emit("type_name", 12 << 8, "T")
        program.collect(old=program.allocate(11 << 8, 3), dead=program.allocate(12 << 8, 5))
        program.script.record(path)
        return path

    traces = trace("a.gct", LAMBDA[0], RUN[0]), trace("b.gct", LAMBDA[0], RUN[0], OVERLOAD[0])
    assert len(query("survivors", traces[0])["rows"]) == 1
    assert [
        (row["site"], row["allocated_bytes"] / WEIGHT, row["survived_bytes"] / WEIGHT)
        for row in query("survivors", *traces)["rows"]
    ] == [("P:Run", 6, 6), ("P:Run (int)", 10, 0)]
