"""Tests snapshots of a Boehm heap: roots, ambiguous references, leaks and object lives."""

import subprocess

import pytest

from boehm import ADAPTERS, PROGRAMS, SOURCES, line_of, needs_boehm, record, set_environment
from boehm_programs import build_with_libgc
from harness import GCTRAIL, gctrail, not_sanitized, query
from recorded import shots_before_teardown

pytestmark = needs_boehm
SITE = f"open_session at holders.c:{line_of('holders.c', 'the leak')}"


class Run:
    def __init__(self, trace, options, *command):
        self.trace = trace
        done = gctrail("record", "-o", trace, *options.split(), "--", *command)
        printed = {k: int(v, 16) for k, v in map(str.split, done.stdout.decode().splitlines())}
        self.thread = printed.pop("thread")
        self.addresses = {name: hex(bits ^ (2**64 - 1)) for name, bits in printed.items()}

    def why(self, maker):
        answer = query("why", self.trace, maker, "--shot", shots_before_teardown(self.trace)[-1])
        (row,) = answer["rows"]
        assert row["example"] == self.addresses[maker]
        return {**answer["summary"], **row}

    def allocation_entry(self, maker):
        return query("grep", self.trace, "--type", maker, "--event", "alloc")["rows"][0]["entry"]

    def life(self, maker, entry=None):
        return query("life", self.trace, self.addresses[maker] + (f"@{entry}" if entry else ""))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("holders")
    with pytest.MonkeyPatch.context() as monkeypatch:
        set_environment(monkeypatch)
        monkeypatch.setenv("GC_MARKERS", "3")
        return {
            name: Run(folder / f"{name}.gct", options, PROGRAMS / "holders", name)
            for name, options in [
                ("interior", "--heap=major --level objects --stacks all"),
                ("exact", "--heap=major --level gc"),
            ]
        }


@pytest.fixture(params=["interior", "exact"])
def run(runs, request):
    return runs[request.param]


def assert_finds_the_leak(trace):
    (leak,) = query("leaks", trace)["rows"]
    assert (leak["site"], leak["root"], leak["count"]) == (SITE, "static sessions", 800)
    assert leak["growth"] == 200 * leak["count_growth"] and leak["count_growth"] >= 700
    (row,) = query("why", trace, SITE)["rows"]
    assert (row["root"], row["count"], row["bytes"]) == ("static sessions", 800, 160000)


def test_leaks_names_the_line_and_why_names_the_global(run):
    assert_finds_the_leak(run.trace)


def test_a_leak_has_its_callers(runs):
    (stack,) = query("leaks", runs["interior"].trace)["summary"]["stacks"]
    assert stack["stack"].startswith(f"{SITE} <- main at holders.c:")


@pytest.mark.parametrize("name", ["open_session", SITE.split()[-1], f"{SITE} (normal)", "OPEN_*"])
def test_a_type_goes_by_its_function_or_its_line(runs, name):
    assert query("why", runs["exact"].trace, name)["summary"]["count"] == 800


def test_roots_are_named(run):
    expected = {
        "make_tagged": "static tagged",
        "make_debugged": "static debugged",
        "make_uncollectable": "uncollectable",
        "make_behind_uncollectable": "uncollectable",
        "make_registered": "registered",
        "make_on_main_stack": "stack (main thread)",
        "make_on_other_stack": f"stack (thread {run.thread})",
        "make_behind_procedure": "mark procedure",
    }
    answers = {maker: run.why(maker) for maker in expected}
    assert {maker: answer["root"] for maker, answer in answers.items()} == expected
    assert not any(answer["doubtful_count"] for answer in answers.values())
    assert answers["make_debugged"]["bytes"] == 2100


def test_what_no_root_explains_is_counted(run):
    assert run.why("make_unexplained")["root"] is None
    assert query("heap", run.trace)["summary"]["unreached_bytes"] >= 1900


def test_interior_pointers_follow_the_setting_and_are_ambiguous(runs):
    answer = runs["interior"].why("make_inside")
    assert (answer["root"], answer["doubtful_bytes"]) == ("static inside (doubtful)", 1000)
    gctrail("why", runs["exact"].trace, "make_inside", status=1)


def test_what_only_a_typed_object_holds_is_shown_apart(run):
    answer = run.why("make_behind_typed")
    assert answer["root"] == "static typed" and "(typed) ~> make_behind_typed" in answer["route"]
    summary = query("heap", run.trace)["summary"]
    own = {r["type"].split()[0]: r["bytes"] for r in summary["doubtful"] if r["type"][0] != "["}
    assert own.pop("make_behind_typed") == 1300 and set(own) <= {"make_inside"}
    assert summary["doubtful_bytes"] == sum(row["bytes"] for row in summary["doubtful"])


def test_a_certain_path_beats_a_shorter_ambiguous_one(run):
    answer = run.why("make_held_twice")
    assert (answer["root"], answer["depth"], answer["doubtful_count"]) == ("static chain", 2, 0)
    assert run.why("make_chain")["retained"] == 32 + 1200
    assert run.why("make_atomic")["retained"] == 64


def test_snapshots_are_consistent(run):
    summary = query("heap", run.trace)["summary"]
    assert summary["complete"] and summary["shots"] >= 8
    assert summary["dangling"] == summary["duplicates"] == summary["bad_sizes"] == 0


def test_life_ends_where_a_snapshot_lacks_the_object(runs):
    run = runs["interior"]
    life = run.life("make_short_lived", run.allocation_entry("make_short_lived"))
    told = [row["event"] for row in life["rows"]]
    assert told[0] == "alloc" and told[-1] == "snapshot_end" and "snapshot_object" in told
    assert life["summary"]["fate"] == "freed"
    assert life["summary"]["gone_by"] == life["rows"][-1]["entry"]
    assert life["summary"]["stack"][0]["method"].startswith("make_short_lived at")


def test_life_sees_a_free(runs):
    run = runs["interior"]
    born = run.allocation_entry("make_freed")
    summary = run.life("make_freed", born)["summary"]
    assert summary["fate"] == "freed" and summary["born"] == born < summary["ended"]


def test_what_the_last_snapshot_has_is_alive(run):
    summary = run.life("make_registered")["summary"]
    assert (summary["fate"], summary["size"]) == ("alive", 1500)


def test_without_snapshots_a_fate_is_unknown():
    run = Run("trace.gct", "--level objects", PROGRAMS / "holders")
    assert run.life("make_registered")["summary"]["fate"] == "unknown"


def test_what_only_finalization_keeps_is_in_the_heap():
    run = Run("trace.gct", "--level objects --heap=major", PROGRAMS / "oddities")
    leak = query("leaks", run.trace)["rows"][0]
    assert leak["site"].startswith("make_cycle") and leak["root"] == "finalization"
    assert query("why", run.trace, "make_cycle")["summary"]["count"] == 800
    assert run.life("child")["summary"]["fate"] == "alive"
    summary = query("heap", run.trace)["summary"]
    assert summary["complete"] and summary["dangling"] == summary["duplicates"] == 0


def test_folded_functions_are_named_together():
    symbols = subprocess.check_output(["nm", PROGRAMS / "oddities"], text=True).splitlines()
    if len({line.split()[0] for line in symbols if " new_" in line}) > 1:
        pytest.skip("this compiler did not fold them")
    record("--level objects", PROGRAMS / "oddities")
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    assert [(r["site"], r["count"]) for r in rows if "new_" in r["site"]] == [
        ("new_pear or new_apple", 2)
    ]


def test_the_leak_is_in_the_exports_and_the_reports(runs):
    trace = runs["interior"].trace
    folded = gctrail("export", trace, "--to", "folded").stdout.decode().splitlines()
    assert sum(int(line.split()[-1]) for line in folded if SITE in line) == 160000
    listing = gctrail("mprof-report", "--reports=alloc", trace).stdout.decode()
    assert f"160000        800      200 {SITE}" in listing
    assert SITE in gctrail("report", trace).stdout.decode()
    gctrail("report", trace, "--html", "page.html")
    assert SITE in open("page.html").read()


def test_every_command_reads_the_trace(runs):
    trace = runs["interior"].trace
    for command in "info", "pauses", "report", "diff":
        assert gctrail(command, trace).stdout
    assert gctrail("check", trace, status=2).stdout
    gctrail("convert", trace, "--to", "gct", "-o", "copy.gct")
    assert_finds_the_leak("copy.gct")


@pytest.mark.parametrize("when, shots", [("exit", range(1, 2)), ("4gc", range(2, 4))])
def test_snapshots_come_when_asked_for(when, shots):
    record(f"--heap={when}", PROGRAMS / "holders")
    assert query("heap", "trace.gct")["summary"]["shots"] in shots
    assert query("why", "trace.gct", SITE)["summary"]["count"] >= 500


def test_periodic_snapshots_force_collections(monkeypatch):
    monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", "2000000000")
    record("--heap=20ms", PROGRAMS / "habits", "spin", status=3)
    assert query("heap", "trace.gct")["summary"]["shots"] >= 2


@not_sanitized
def test_a_stale_pointer_to_a_freed_slot_is_no_holder():
    record("--heap=major", build_with_libgc("stale_slot.c"))
    answer = query("why", "trace.gct", "make_item", "--shot", 0)["summary"]
    assert answer["count"] == 100
    assert [holder["cut"] for holder in answer["holders"]] == ["static items"]


@not_sanitized
def test_the_last_snapshot_waits_for_a_thread_that_has_switched_collections_off():
    record("--heap=exit", build_with_libgc("briefly_disabled.c"))
    assert query("why", "trace.gct", "main")["rows"][0]["root"] == "static kept"


def test_an_idle_program_serves_a_request():
    command = [GCTRAIL, "record", "--heap=request", "--", PROGRAMS / "habits", "idle"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() and process.stdout.readline() == b"waiting\n"
        gctrail("snapshot", query("info", "trace.gct")["summary"]["pid"])
        # While the program runs, gctrail looks names up in the program's files.
        rows = query("why", "trace.gct", "grow")["rows"]
        assert sum(row["count"] for row in rows if row["root"] == "stack (main thread)") >= 63
        assert process.communicate(b"\n")[0] == b"kept 63\n" and process.returncode == 3


@not_sanitized
def test_a_static_libgc_gets_advice_that_works():
    archive = subprocess.check_output(["cc", "-print-file-name=libgc.a"], text=True).strip()
    if archive == "libgc.a":
        pytest.skip("there is no static libgc")
    compile = ["cc", "-O2", "-g", "-D_GNU_SOURCE", "-c", SOURCES / "holders.c"]
    stubs = ADAPTERS / "libgctrail-boehm-link.a"
    for command in (
        compile,
        ["cc", "-s", "-o", "plain", "holders.o", archive],
        ["objcopy", f"--redefine-syms={ADAPTERS}/boehm-renames.txt", archive, "libgc.a"],
        ["cc", "-o", "linked", "holders.o", stubs, "libgc.a"],
    ):
        subprocess.run(command, check=True)
    message = record("", "./plain").stderr
    assert b"statically" in message and bytes(stubs) in message
    assert subprocess.run(["./linked"], capture_output=True).stderr == b""
    gctrail("info", "trace.gct", status=2)
    record("--level objects --heap=major", "./linked")
    assert query("allocs", "trace.gct")["rows"][0]["count"] == 800
    assert_finds_the_leak("trace.gct")
