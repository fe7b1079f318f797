"""Which code gets the credit for an allocation, by site, line and stack, on scripted traces."""

import pytest

from harness import gctrail, query
from script import Script

PROGRAM, LIBRARY, WRAPPER, PLUMBING = 1, 2, 3, 4
NODE, TEXT = 0x100, 0x200


class Profile:
    """Scripts samples. A frame is a method's name, or that with a line and perhaps a role."""

    def __init__(self, folder="/src"):
        self.script = Script("level=sampled")
        self.script.emit("type_name", NODE, "Node").emit("type_name", TEXT, "System.String")
        self.folder = folder
        self.ids = {}
        self.stacks = 0

    def frame(self, frame):
        if frame not in self.ids:
            self.ids[frame] = number = 0x1000 + len(self.ids)
            if isinstance(frame, str):
                self.script.emit("method_name", number, frame)
            else:
                name, line, role = (*frame, 0)[:3]
                place = f"{self.folder}/shop.cs", line, line // 10 * 10
                self.script.emit("source_line", number, self.frame(name), *place, role)
        return self.ids[frame]

    def stack(self, *frames):
        caller = 0
        for frame in reversed(frames):
            method = self.frame(frame)
            self.stacks += 1
            self.script.emit("stack_frame", self.stacks, caller, method)
            caller = self.stacks
        return caller

    def allocate(self, size, *frames, vtable=NODE):
        self.script.emit("alloc_sample", 0x10000, vtable, 100, size, self.stack(*frames))
        return self

    def record(self, path="scripted.gct"):
        return self.script.record(path)


def rows(*arguments, keys):
    return [tuple(row[key] for key in keys.split()) for row in query(*arguments)["rows"]]


def site_of(*frames, options=()):
    trace = Profile().allocate(1000, *frames).record()
    return query("allocs", trace, "--by", "site", *options)["rows"][0]["site"]


def shop(folder="/src", shift=0, extra=0):
    main = ("P:Main ()", 30 + shift)
    profile = Profile(folder)
    profile.allocate(5000, ("P:Parse ()", 10 + shift), main)
    profile.allocate(2000 + extra, ("P:Parse ()", 11 + shift), ("P:Retry ()", 20 + shift), main)
    profile.allocate(1000, ("P:Parse ()", 11 + shift), main)
    return profile.allocate(400, "string:Concat (string,string)", main, vtable=TEXT)


def test_a_site_has_its_heaviest_line_and_lines_are_rows_of_their_own():
    trace = shop().record()
    assert rows("allocs", trace, "--by", "site", keys="bytes site file line") == [
        (8000, "P:Parse ()", "/src/shop.cs", 10),
        (400, "P:Main ()", "/src/shop.cs", 30),
    ]
    text = gctrail("allocs", trace, "--by", "site").stdout.decode()
    assert "P:Parse () at shop.cs:10 and 1 more line\n" in text
    assert rows("allocs", trace, "--by", "LINE", keys="bytes line") == [
        (5000, 10),
        (3000, 11),
        (400, 30),
    ]


def test_a_line_is_one_row_whatever_it_allocates():
    line = ("P:Main ()", 3)
    trace = Profile().allocate(300, line).allocate(900, line, vtable=TEXT).record()
    assert rows("allocs", trace, "--by", "line", keys="bytes type") == [(1200, "System.String")]
    assert len(rows("allocs", trace, "--by", "site", keys="type")) == 2


def test_stacks_that_differ_only_in_wrappers_or_ids_are_one_row():
    profile = shop().allocate(700, "(wrapper alloc) object:AllocSmall ()", ("P:Parse ()", 11),
                              ("P:Main ()", 30))
    assert rows("allocs", profile.record(), "--by", "stack", keys="bytes stack") == [
        (5000, ["P:Parse at shop.cs:10", "P:Main at shop.cs:30"]),
        (2000, ["P:Parse at shop.cs:11", "P:Retry at shop.cs:20", "P:Main at shop.cs:30"]),
        (1700, ["P:Parse at shop.cs:11", "P:Main at shop.cs:30"]),
        (400, ["string:Concat", "P:Main at shop.cs:30"]),
    ]


def test_lines_are_asked_of_a_trace_without_any():
    trace = Profile().allocate(1000, "P:Main ()").record()
    assert rows("allocs", trace, "--by", "line", keys="site file line") == [
        ("P:Main ()", None, None)
    ]
    assert b"no line numbers" in gctrail("allocs", trace, "--by", "line").stderr


def test_a_constructor_is_charged_with_its_body():
    assert site_of("System.List:Add ()", "Report:.ctor ()", "P:Main ()") == "Report:.ctor ()"


def test_a_stated_role_outweighs_the_name():
    assert site_of(("System.Mine:Make ()", 3, PROGRAM), "P:Main ()") == "System.Mine:Make ()"
    assert site_of(("Json:Parse ()", 0, LIBRARY), "P:Main ()") == "P:Main ()"
    assert site_of(("A:a ()", 1, WRAPPER), ("B:b ()", 2, LIBRARY), ("C:c ()", 3, LIBRARY)) == (
        "B:b ()"
    )


@pytest.mark.parametrize("pattern", ["Pool:Rent", "rent", "App.Pool:*", "shop.cs", "src/*.CS"])
def test_skip_frame_takes_a_function_or_a_file(pattern):
    frames = ("App.Pool:Rent (int)", 5), "P:Main ()"
    assert site_of(*frames, options=["--skip-frame", pattern]) == "P:Main ()"


def test_skip_frame_says_when_a_pattern_matches_nothing():
    done = gctrail("allocs", shop().record(), "--skip-frame", "Parse", "--skip-frame", "Pares")
    assert b'"Pares" matches no' in done.stderr and b'"Parse"' not in done.stderr


@pytest.mark.parametrize(
    "generated",
    [
        "App.P/<Run>c__async0:MoveNext ()",
        "App.P/<Run>c__Iterator1:MoveNext ()",
        "App.P:<Run>m__0 (int)",
        "App.P/<Run>c__AnonStorey0:<>m__0 ()",
        "App.P/<Run>c__async0/<Run>c__AnonStorey1:<>m__0 ()",
        "App.P/<Run>c__AnonStorey0/<Run>c__async1:MoveNext ()",
        "App.P/<Run>d__1`1<System.Collections.Generic.List`1<A/B>>:MoveNext ()",
        "App.P/<>c:<Run>b__1_0 (System.Func`1<int>)",
        "App.P/<>c__DisplayClass1_0:<Run>b__0 ()",
        "App.P/<>c/<<Run>b__1_0>d:MoveNext ()",
        "App.P:<Run>g__Local|1_0 ()",
    ],
)
def test_generated_code_appears_under_the_method_that_was_written(generated):
    profile = Profile().allocate(1000, generated).allocate(500, "App.P:Run (int)")
    assert rows("allocs", profile.record(), "--by", "site", keys="bytes site") == [
        (1500, "App.P:Run (int)")
    ]


def test_generated_code_does_not_guess_among_overloads():
    profile = Profile().allocate(1000, "P:<Run>m__0 ()")
    profile.allocate(500, "P:Run (int)").allocate(200, "P:Run ()")
    assert rows("allocs", profile.record(), "--by", "site", keys="site")[0] == ("P:Run",)


@pytest.mark.parametrize(
    "name", ["Box`1<P/Inner>:Put (int)", "P:Make<int> ()", "<>__AnonType0`1<int>:ToString ()"]
)
def test_other_names_with_angle_brackets_stay(name):
    assert site_of(name) == name


def test_the_plumbing_of_an_async_call_is_folded_away():
    builder = "System.Runtime.CompilerServices.AsyncTaskMethodBuilder"
    profile = Profile().allocate(
        1000,
        f"{builder}:get_Task ()",
        ("P/<Inner>c__async1:MoveNext ()", 8),
        f"{builder}:Start<P/<Inner>c__async1> (P/<Inner>c__async1&)",
        "P:Inner ()",
        ("P/<Outer>c__async0:MoveNext ()", 4),
        "System.Threading.ExecutionContext:RunInternal (object)",
        "System.Threading.ThreadPoolWorkQueue:Dispatch ()",
    )
    assert rows("allocs", profile.record(), "--by", "stack", keys="stack") == [
        (
            [
                "P:Inner at shop.cs:8",
                "P:Outer at shop.cs:4",
                "System.Threading.ThreadPoolWorkQueue:Dispatch",
            ],
        )
    ]


def test_a_generic_async_method_is_one_frame_and_its_overload_another():
    frames = "P/<Get>d__3`1<string>:MoveNext ()", "P:Get<string> (string)", "P:Get (int)"
    trace = Profile().allocate(1000, *frames, "P:Main ()").record()
    assert rows("allocs", trace, "--by", "stack", keys="stack") == [(["P:Get", "P:Get", "P:Main"],)]


def test_an_async_method_is_not_called_by_the_one_that_it_awaited():
    core = "System.Runtime.CompilerServices.AsyncMethodBuilderCore"
    profile = Profile().allocate(
        1000,
        "P/<Outer>c__async0:MoveNext ()",
        f"{core}/MoveNextRunner:InvokeMoveNext (object)",
        "System.Threading.Tasks.Task:FinishContinuations ()",
        "P/<Inner>c__async1:MoveNext ()",
    )
    assert rows("allocs", profile.record(), "--by", "stack", keys="stack") == [(["P:Outer"],)]


def test_a_stack_of_nothing_but_plumbing_keeps_a_site():
    assert site_of(("A:a ()", 1, PLUMBING), ("B:b ()", 2, PLUMBING)) == "B:b ()"


def test_a_type_that_stands_for_a_stack_is_named_after_its_site():
    script = Script("level=objects")
    names = ["xmalloc at util.c:3", "pool_get at pool.c:9", "parse at reader.c:20"]
    for number, name in enumerate(reversed(names), 1):
        script.emit("method_name", number, name).emit("stack_frame", number, number - 1, number)
    script.emit("source_line", 3, 3, "/src/util.c", 3, 1, WRAPPER)
    script.emit("site_type", 7, 3, "atomic", 0).emit("alloc", 0x1000, 7, 48)
    trace = script.record()
    keys = "type site line bytes"
    assert rows("allocs", trace, "--by", "line", keys=keys) == [
        ("pool_get at pool.c:9 (atomic)", "pool_get at pool.c:9", 9, 48)
    ]
    assert rows("allocs", trace, "--skip-frame", "pool_*", keys="type") == [
        ("parse at reader.c:20 (atomic)",)
    ]


def test_diff_matches_code_that_has_moved_between_builds():
    traces = shop().record("a.gct"), shop("/elsewhere", shift=100, extra=3000).record("b.gct")
    assert rows("diff", *traces, keys="change type site") == [(3000, "Node", "P:Parse ()")]
    assert rows("diff", *traces, "--by", "site", keys="before after site type") == [
        (8000, 11000, "P:Parse ()", "Node")
    ]
    assert rows("diff", *traces, "--by", "stack", keys="change stack") == [
        (3000, ["P:Parse", "P:Retry", "P:Main"])
    ]


def test_diff_by_line_follows_a_function_that_has_moved():
    traces = shop().record("a.gct"), shop("/elsewhere", shift=100, extra=3000).record("b.gct")
    assert rows("diff", *traces, "--by", "line", keys="change file line") == [
        (3000, "/elsewhere/shop.cs", 111)
    ]


def test_diff_skips_frames_on_both_sides():
    traces = shop().record("a.gct"), shop(extra=3000).record("b.gct")
    assert rows("diff", *traces, "--by", "site", "--skip-frame", "Parse", keys="change site") == [
        (3000, "P:Retry ()")
    ]


def test_a_stack_on_one_line_keeps_both_ends_of_a_long_way_through_a_library():
    library = [f"System.Json:Step{depth} ()" for depth in range(40)]
    trace = Profile().allocate(1000, *library, "P:Load ()", "P:Main ()").record()
    (row,) = query("allocs", trace, "--by", "stack")["rows"]
    assert row["callers"] == "System.Json:Step0 <- ... <- System.Json:Step39 <- P:Load <- P:Main"
    assert len(row["stack"]) == 42


def namesakes(path, shift=0, extra=0):
    """Two files of one name, each with a function `build` whose line allocates two kinds."""
    script = Script("level=objects")
    for number, (folder, size) in enumerate([("web", 800), ("db", 200 + extra)], 1):
        script.emit("method_name", number, f"build at default.nix:{3 + shift}")
        file = f"/src/{folder}/default.nix"
        script.emit("source_line", number, number, file, 3 + shift, 2 + shift, PROGRAM)
        script.emit("stack_frame", number, 0, number)
        for vtable, kind, part in (2 * number, "list", size), (2 * number + 1, "string", 8):
            script.emit("site_type", vtable, number, kind, 0).emit("alloc", 0x1000, vtable, part)
    return script.record(path)


def test_files_of_one_name_are_told_apart():
    trace = namesakes("a.gct")
    assert rows("allocs", trace, "--by", "site", keys="bytes site") == [
        (808, "build at web/default.nix:3"),
        (208, "build at db/default.nix:3"),
    ]
    assert b"more line" not in gctrail("allocs", trace, "--by", "site").stdout
    assert len(query("grep", trace, "--event", "alloc", "--type", "default.nix:3")["rows"]) == 4


def test_diff_matches_types_that_are_named_after_lines_that_have_moved():
    traces = namesakes("a.gct"), namesakes("b.gct", shift=2, extra=100)
    assert rows("diff", *traces, keys="change type") == [(100, "build at db/default.nix:5 (list)")]
    assert rows("diff", *traces, "--by", "site", keys="change site") == [
        (100, "build in db/default.nix")
    ]


def test_diff_keeps_the_lines_of_a_method_and_of_its_lambda_apart():
    def build(path, shift, extra):
        profile = Profile().allocate(1000, ("P:Run ()", 12 + shift))
        return profile.allocate(500 + extra, ("P:<Run>m__0 ()", 22 + shift)).record(path)

    for shift in 0, 100:
        traces = build(f"a{shift}.gct", 0, 0), build(f"b{shift}.gct", shift, 300)
        assert rows("diff", *traces, "--by", "line", keys="before after line") == [
            (500, 800, 22 + shift)
        ]


def test_a_file_name_may_have_the_word_at():
    script = Script("level=sampled").emit("method_name", 1, "parse at look at me.scm:4")
    script.emit("source_line", 1, 1, "/src/look at me.scm", 4, 1, PROGRAM)
    script.emit("stack_frame", 1, 0, 1).emit("alloc_sample", 0x1000, NODE, 16, 1000, 1)
    assert rows("allocs", script.record(), "--by", "site", keys="site") == [
        ("parse at look at me.scm:4",)
    ]
