"""Checks what `leaks` and the page say about programs whose leaks are known.

The verdict and the site must be right at the default level, and the holders with `--heap`. Sampling
is random, so each leak is large enough that no run misses it."""

import http.client
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

import boehm
import format_model
import mono
from boehm_programs import build_with_libgc
from harness import GCTRAIL, gctrail, not_sanitized, query
from page_model import Report
from script import MS, Script

KIB = 1 << 10
MIB = 1 << 20
STEADY_ROUND_BYTES = 64 * KIB

extended = pytest.mark.extended
plain_and_heap = pytest.mark.parametrize("options", ["", "--heap"], ids=["plain", "heap"])


def leaks(*options, trace="trace.gct"):
    return query("leaks", trace, "--top", "all", *options, status=None)


def printed(command="leaks", *options, trace="trace.gct"):
    done = gctrail(command, trace, *options, status=None)
    return (done.stdout + done.stderr).decode()


def gate(*options, trace="trace.gct"):
    return gctrail("leaks", trace, "--fail", *options, status=None).returncode


def events(kind, trace="trace.gct"):
    return query("grep", trace, "--event", kind, "--top", "all", status=None)["rows"]


def only_leak():
    answer = leaks()
    assert answer["summary"]["verdict"] == "leaking" and len(answer["rows"]) == 1, printed()
    return answer["rows"][0]


def assert_clean(*options, trace="trace.gct"):
    answer = leaks(*options, trace=trace)
    text = printed("leaks", *options, trace=trace)
    assert (answer["summary"]["verdict"], answer["rows"]) == ("clean", []), text


def assert_unknown(reason, trace="trace.gct"):
    summary = leaks(trace=trace)["summary"]
    assert summary["verdict"] == "unknown" and reason in summary["reason"], printed(trace=trace)
    assert gate(trace=trace) == 2


def assert_estimates_agree(is_counted):
    """Compares the estimates for 24 sites with the only snapshot. An error is a 95% interval, so a
    right estimator breaks either bound in about one run of a million."""
    types = query("heap", "trace.gct", "--top", "all")["rows"]
    exact = {row["type"]: row["bytes"] for row in types if is_counted(row["type"])}
    live = [row for row in leaks()["summary"]["live"] if is_counted(row["type"])]
    assert len(exact) == 24 and 20 <= len(live) == len({row["type"] for row in live})
    misses = [abs(row["bytes"] - exact[row["type"]]) / row["error"] for row in live]
    assert max(misses) < 3 and sum(miss > 1 for miss in misses) <= 8, misses
    # An error that is too wide would make any estimate agree.
    assert sum(row["error"] for row in live) < sum(exact.values())
    assert sum(row["bytes"] for row in live) == pytest.approx(sum(exact.values()), rel=0.35)


class SteadyLeak:
    """Tests for both runtimes. The fixture `steady` records the program, given the options of
    `record` and the program's arguments."""

    def assert_named(self):
        leak = only_leak()
        assert self.SITE in leak["site"], printed()
        return leak

    def test_after_sigkill(self, steady, monkeypatch):
        # A busy machine can delay concurrent marking so much that the last proof comes too early.
        monkeypatch.setenv("MONO_GC_PARAMS", "major=marksweep")
        steady("", 600, 64, "kill", status=-signal.SIGKILL)
        self.assert_named()
        assert not leaks()["summary"]["closed"] and gate() == 1

    @not_sanitized
    def test_after_running_out_of_memory(self, steady, monkeypatch):
        monkeypatch.setenv(*self.SMALL_HEAP)
        done = steady("", 10_000, 64, status=None)
        assert done.returncode != 0 and re.search(self.OUT_OF_MEMORY, done.stdout + done.stderr)
        assert self.assert_named()["growth"] > 8 * MIB

    def test_under_a_limit_when_the_births_are_gone(self, steady):
        """The file keeps less than a third of the births, but most of the leak is reported."""
        rounds, garbage_kib = 400, 8192
        steady("--limit 128K", rounds, garbage_kib)
        kept_bytes = sum(sample["weight"] for sample in events("alloc_sample"))
        assert kept_bytes < rounds * garbage_kib * KIB / 3
        assert self.assert_named()["growth"] > rounds * STEADY_ROUND_BYTES / 2

    def test_the_level_gc_shows_nothing(self, steady):
        steady("--level gc", 200, 64)
        assert_unknown("the level gc")

    def test_a_program_that_never_collects(self, steady, monkeypatch):
        monkeypatch.setenv(*self.LARGE_HEAP)
        steady("", 200, 64, "kill", status=-signal.SIGKILL)
        assert_unknown("never collected")


class TestSteadyLeakOnLibgc(SteadyLeak):
    pytestmark = [*boehm.needs_boehm, boehm.needs("cc")]
    SITE = "lose at leaking.c"
    SMALL_HEAP = "GC_MAXIMUM_HEAP_SIZE", str(32 * MIB)
    LARGE_HEAP = "GC_INITIAL_HEAP_SIZE", str(256 * MIB)
    OUT_OF_MEMORY = b"Out of Memory"

    @pytest.fixture
    def steady(self):
        program = build_with_libgc("leaking.c")
        return lambda options, *words, **run: boehm.record(options, program, *words, **run)

    def test_a_trace_that_ends_inside_its_first_table_is_not_clean(self, steady):
        steady("--limit 128K", 400, 6144, "healthy")
        assert_clean()
        table = events("sample_table")[0]
        assert query("info", "trace.gct")["summary"]["first_entry"] > 0 and table["samples"] > 0
        length = table["checks"] + table["samples"]
        for kept in 0, table["checks"], length - 1:
            assert gate("--until", table["entry"] + kept) == 2
        data = Path("trace.gct").read_bytes()
        for chunk in format_model.read("trace.gct").chunks:
            if chunk.event_count > 0 and chunk.first_entry <= table["entry"] + length:
                Path("cut.gct").write_bytes(data[: chunk.offset])
                done = gctrail("leaks", "cut.gct", "--fail", status=3)
                assert re.match(rb"Verdict +unknown", done.stdout)

    def test_estimates_agree_with_a_snapshot(self, steady):
        steady("--heap=exit", "sites")
        assert_estimates_agree(lambda name: name.startswith("fill_"))


class TestSteadyLeakOnMono(SteadyLeak):
    pytestmark = mono.needs_mono
    SITE = "Steady:Lose"
    # When the heap is full, Mono's concurrent collector may fail an unrelated assertion.
    SMALL_HEAP = "MONO_GC_PARAMS", "major=marksweep,max-heap-size=48m"
    LARGE_HEAP = "MONO_GC_PARAMS", "nursery-size=64m"
    OUT_OF_MEMORY = b"OutOfMemory|[Cc]ould not allocate"

    @pytest.fixture
    def steady(self, exe):
        program = exe("leak-cases"), "Steady"
        return lambda options, *words, **run: mono.record(options, *program, *words, **run)

    def test_estimates_agree_with_a_snapshot(self, exe):
        mono.record("--heap=exit", exe("leak-cases"), "ManySites")
        assert_estimates_agree(lambda name: name.startswith("ManySites.Kept<"))

    def test_sigkill_before_a_major_collection(self, steady):
        steady("", 100, 256, "kill", status=-signal.SIGKILL)
        assert {row["generation"] for row in events("collection_begin")} == {0}
        assert_unknown("no full collection")


class TestOnMono:
    pytestmark = mono.needs_mono

    @pytest.fixture
    def record(self, exe):
        return lambda options, case, **run: mono.record(options, exe("leak-cases"), case, **run)

    @plain_and_heap
    @pytest.mark.parametrize(
        "case, name, site, holder",
        [
            ("CleanExit", "Session", "CleanExit:Run", "CleanExit.sessions"),
            ("IdleTail", "Session", "IdleTail:Run", "static IdleTail.sessions"),
            ("DoublingList", "System.Int64[]", "DoublingList:Run", "static DoublingList.latencies"),
            ("UnderNoise", "UnderNoise.Connection", "UnderNoise:Forgotten", "UnderNoise.open"),
            ("TwoHolders", "TwoHolders.User", "TwoHolders:Run", "static TwoHolders.by"),
            ("Logins", "Logins.Visitor", "Logins:Login", "static Logins.visitors"),
            ("Interning", "System.String", "Interning:Run", "String Pool"),
        ],
        ids=lambda value: value if value.isalpha() else "",
    )
    def test_a_leak_is_one_row(self, record, options, case, name, site, holder):
        record(options, case)
        leak = only_leak()
        assert leak["type"] == name and leak["site"].startswith(site), printed()
        assert site in leak["stack"] and leak["growth"] > 2 * MIB, printed()
        assert not options or holder in leak["route"], printed()
        assert gate() == 1

    @plain_and_heap
    @pytest.mark.parametrize("case", ["CacheAndTable", "FinalizedCache"])
    def test_a_bounded_cache_is_clean(self, record, options, case):
        record(options, case)
        assert_clean()
        assert gate() == 0

    def test_the_other_commands_see_the_leak_of_a_program_that_exits(self, record):
        record("--heap", "CleanExit")
        assert "CleanExit.sessions" in printed("why", "Session")
        gctrail("diff", "trace.gct", "--fail-above", "1M", status=1)

    def test_periodic_snapshots_of_an_idle_program_hide_nothing(self, record):
        record("--heap=100ms", "IdleTail")
        assert only_leak()["type"] == "Session"

    def test_two_holders_free_the_leak_only_together(self, record):
        record("--heap", "TwoHolders")
        holders = leaks()["summary"]["holders"]
        cuts = sorted(holder["cut"] for holder in holders)
        assert cuts == ["static TwoHolders.byId", "static TwoHolders.byName"]
        for holder in holders:
            assert holder["freed_bytes"] < MIB and holder["all_freed_bytes"] > 14 * MIB

    @plain_and_heap
    def test_the_page_tells_the_owners_site_from_that_of_its_buffers(self, record, options):
        record(options, "Logins")
        report = Report("trace.gct")
        (finding,) = [words for _, words in report.findings if "Logins.Visitor" in words]
        assert "Logins:Login" in finding, finding
        largest = report.rows("leaks", "parts")[0]
        assert (largest["type"], largest["site"]) == ("System.Byte[]", "Logins:ReadFile ()")

    @pytest.mark.parametrize("options", ["", pytest.param("--heap=500ms", marks=extended)])
    def test_a_blocked_finalizer(self, record, options):
        record(options, "BlockedFinalizer", status=-signal.SIGKILL)
        leak = only_leak()
        assert leak["type"] == "Resource" and leak["site"].startswith("BlockedFinalizer:Run")
        assert "the finalizer of BlockedFinalizer.Stuck is blocked" in printed()
        assert not options or leak["route"].startswith("finalizer queue")

    @not_sanitized
    def test_native_memory(self, record):
        record("", "NativeMemory")
        assert_unknown("the process keeps growing")
        for command in "leaks", "report":
            assert "keeps growing outside the managed heap" in printed(command)

    @plain_and_heap
    def test_since_skips_a_warm_up(self, record, options):
        record(options, "WarmUp")
        end = events("exception_throw")[-1]["entry"]
        assert gate("--until", end) == 1
        assert_clean("--since", end)


@plain_and_heap
@extended
class TestOnCrystal:
    pytestmark = [*boehm.needs_boehm, boehm.needs("crystal")]

    @pytest.fixture(scope="class")
    def program(self, tmp_path_factory):
        folder = tmp_path_factory.mktemp("crystal")
        build = ["crystal", "build", mono.WORKLOADS / "leaking-fibers.cr"]
        subprocess.run(["env", f"CRYSTAL_CACHE_DIR={folder}", *build], cwd=folder, check=True)
        return folder / "leaking-fibers"

    def test_fibers_do_not_split_a_leak(self, program, options):
        boehm.record(options, program)
        leak = only_leak()
        assert leak["site"] == "block in top level at leaking-fibers.cr:12", printed()
        assert not options or leak["root"] == "static KEPT", printed()


# For each method of the class Leaks: a pattern for its leak's type, and a part of its holder.
SERVICE_LEAKS = {
    "Subscribe": ("Subscriber", "static Leaks.Changed"),
    "Remember": ("Session", "static Leaks.sessions"),
    "Poll": ("Poller", "Timer"),
    "Attach": ("Key|Extra", "static Leaks.keys"),
    "Jot": ("Scratch", "Leaks.scratch"),
    "Export": ("Native", "handle"),
    "Measure": (r"System.Int64\[\]", "static Leaks.latencies"),
    "Audit": (r"System.Text.StringBuilder|System.Char\[\]", "static Leaks.audit"),
    "Journal": (r"System.Byte\[\]", "static Leaks.journal"),
    "Await": ("Waiter", "static Leaks.shutdown"),
}
REQUESTS = 20_000


def assert_service_leaks(methods, has_holders):
    """Asserts that each of these leaks is one row, and that there is no other."""
    answer = leaks()
    rows = {row["site"].split(" ")[0].removeprefix("Leaks:"): row for row in answer["rows"]}
    assert answer["summary"]["verdict"] == "leaking", printed()
    assert sorted(rows) == sorted(methods) and len(answer["rows"]) == len(rows), printed()
    for method, row in rows.items():
        name, holder = SERVICE_LEAKS[method]
        assert re.fullmatch(name, row["type"]), printed()
        assert not has_holders or any(holder in route for route in row["holders"]), printed()


@plain_and_heap
class TestService:
    pytestmark = mono.needs_mono

    def test_no_leak(self, exe, options):
        mono.record(options, exe("leaky-service"), "none", REQUESTS)
        assert_clean()

    def test_all_leaks_at_once(self, exe, options):
        mono.record(options, exe("leaky-service"), ",".join(SERVICE_LEAKS), REQUESTS)
        assert_service_leaks(SERVICE_LEAKS, has_holders=bool(options))

    @extended
    @pytest.mark.parametrize("method", SERVICE_LEAKS)
    def test_one_leak(self, exe, options, method):
        mono.record(options, exe("leaky-service"), method, REQUESTS)
        assert_service_leaks([method], has_holders=bool(options))

    @extended
    def test_connections_that_wait_for_a_timeout_are_no_leak(self, exe, options):
        """HttpListener holds each connection for 15 s, so connections pile up in a short run."""
        requests = 3000
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        service = "mono", exe("leaky-service"), "none", str(requests), str(port)
        command = [GCTRAIL, "record", *options.split(), "--", *service]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
            try:
                assert recorder.stdout.readline() == b"listening\n"
                for _ in range(requests):
                    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=100)
                    connection.request("GET", "/")
                    connection.getresponse().read()
                    connection.close()
                assert recorder.wait(100) == 0
            finally:
                recorder.terminate()
        assert_clean()


CHECKS = 40


def healthy_script(settings="", checks=CHECKS, damage=None, damaged_check=None):
    """Scripts a program whose samples all die at the second check after their birth. `damage`
    names the kind of event of which the check `damaged_check` loses one."""
    script = Script(settings).emit("type_name", 0x100, "Node")
    per_check, weight = 16, 64 * KIB
    for index in range(1, checks + 1):
        newest = index * per_check
        changes = [
            ("followed_sample", number, 0x100, 32, weight, 0, (number - 1) * weight, 0, died)
            for number in range(max(newest - 2 * per_check, 0) + 1, newest + 1)
            for died in [index if number <= newest - per_check else 0]
        ]
        clock, time_ns = newest * weight, index * 10 * MS
        script.at(time_ns)
        to_lose = damage if index == damaged_check else None
        for kind, *fields in *changes, ("sample_check", index, clock, time_ns, clock, len(changes)):
            if kind == to_lose:
                script.lose_event(kind)
                to_lose = None
            else:
                script.emit(kind, *fields)
        script.say("flush")
    return script


def test_the_undamaged_script_is_clean():
    assert_clean(trace=healthy_script().record())


@pytest.mark.parametrize("check", [1, CHECKS // 2, CHECKS])
@pytest.mark.parametrize("kind", ["followed_sample", "sample_check"])
def test_a_check_that_has_lost_an_event_is_never_clean(kind, check):
    trace = healthy_script(damage=kind, damaged_check=check).record()
    assert_unknown("lacks events", trace)


@pytest.mark.parametrize("has_table", [False, True], ids=["no table", "a cut table"])
def test_checks_without_their_start_are_never_clean(has_table):
    """The limit removes the first checks, and no whole table restates what they had found."""
    script = healthy_script("limit=128K", checks=2000)
    if has_table:
        script.emit("sample_table", 2000, 1, 16)
    trace = script.record()
    assert query("info", trace)["summary"]["first_entry"] > 0
    assert len(events("sample_check", trace)) > CHECKS
    assert_unknown("lacks events", trace)


class TestContainersOnLibgc:
    pytestmark = [*boehm.needs_boehm, boehm.needs("c++")]

    def test_an_object_and_its_container_are_one_leak_at_the_programs_line(self):
        program = build_with_libgc("lost_documents.cpp", "-O0", "-lgccpp", compiler="c++")
        boehm.record("", program)
        (row,) = query("leaks", "trace.gct")["rows"]
        source = Path(row["file"])
        assert source.name == "lost_documents.cpp"
        assert "// the leak" in source.read_text().splitlines()[row["line"] - 1]
