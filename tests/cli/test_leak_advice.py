"""Tests how `leaks` and the page present a verdict, and that their advice suits the trace."""

import re

import pytest

from boehm import needs, needs_boehm, record
from boehm_programs import build_with_libgc
from harness import FIXTURES, gctrail, query
from heap_model import Heap, Recording, listeners, recorded
from page_model import Report
from script import MS, Script

MIB = 1 << 20
KEPT_ON_PURPOSE = "keeps on purpose until it exits"


def leaks(trace="trace.gct", *options):
    """Returns the text and the notices."""
    done = gctrail("leaks", trace, *options, status=None)
    return done.stdout.decode(), done.stderr.decode()


def reason(trace="trace.gct", *options):
    return query("leaks", trace, *options, status=None)["summary"]["reason"]


def headline(trace="trace.gct"):
    (row,) = [row for row in query("report", trace)["rows"] if row["topic"] == "Leaks"]
    return row


def tickets(*counts):
    return recorded(*map(listeners, counts))


def a_leak_and_a_suspect():
    """Tickets keep growing. The Buffers grew, but the program may have been idle since."""
    heaps = [listeners(10 * (i + 1)) for i in range(8)]
    for heap, count in zip(heaps, [5, 10, 15, 20, 25, 25, 25, 25]):
        heap.hold(heap.add("Pool", 32, *heap.many(count, "Buffer", MIB)), name="Hub.Pool")
    return recorded(*heaps)


def test_only_a_leak_comes_with_the_caveat():
    assert leaks(tickets(10, 20, 30, 40))[1].count(KEPT_ON_PURPOSE) == 1
    assert KEPT_ON_PURPOSE not in leaks(tickets(10, 50, 50, 50))[1]


def test_a_clean_verdict_says_why_growth_is_listed():
    text, _ = leaks(tickets(10, 50, 50, 50))
    assert "clean" in text and "does not count as a leak" in text and "Retains" not in text
    assert re.search(r"Alive at first +10\.1 KiB\nAlive at last +50\.1 KiB", text)


def test_every_row_has_its_evidence_and_is_counted():
    trace = a_leak_and_a_suspect()
    rows = query("leaks", trace)["rows"]
    assert {row["type"]: row["evidence"] for row in rows} == {
        "Ticket": "clear",
        "Buffer": "unclear",
    }
    text, _ = leaks(trace)
    assert "1, and 1 possible" in text and re.search(r"\d  clear .* Ticket", text)
    report = Report(trace)
    assert report.says("Leak: Ticket keeps growing") and report.says("Possible leak: Buffer")
    assert "Evidence" not in leaks(tickets(10, 20, 30, 40))[0]


def test_the_parts_are_shown_only_if_there_are_several():
    trace = tickets(10, 20, 30, 40)
    assert "consist of" not in leaks(trace)[0]
    assert [part["type"] for part in query("leaks", trace)["summary"]["parts"]] == ["Ticket"]
    heaps = [Heap() for _ in range(4)]
    for i, heap in enumerate(heaps, 1):
        users = [heap.add("User", 64, heap.add("Byte[]", 1024)) for _ in range(10 * i)]
        heap.hold(heap.add("User[]", 32, *users))
    assert "consist of" in leaks(recorded(*heaps))[0]


def test_a_stack_ends_with_the_programs_own_code():
    recording = Recording("stacks=all")
    methods = ["System.Threading.Thread:Start ()", "P:Work ()", "System.Lazy:Get ()", "P:New ()"]
    for frame, name in enumerate(methods, 1):
        recording.emit("method_name", frame, name).emit("stack_frame", frame, frame - 1, frame)
    vtable = recording.vtable("Ticket")
    for count in 10, 20, 30, 40:
        heap = listeners(count)
        for obj in list(heap.types)[count - 10 : count]:
            recording.emit("alloc", obj, vtable, 1024)
            recording.emit("alloc_sample", obj, vtable, 1024, 1024, len(methods))
        recording.snapshot(heap)
    (leak,) = query("leaks", recording.record())["rows"]
    assert leak["callers"] == "P:New <- System.Lazy:Get <- P:Work"
    assert leak["stack"][-1] == "System.Threading.Thread:Start"


def test_the_help_explains_the_columns():
    usage = gctrail("leaks", "--help").stdout.decode()
    for column in "Grew by", "Retains", "Born", "Trend", "Age", "Evidence":
        assert f"\n  {column} " in usage


@pytest.mark.parametrize("name", ["mono", "mono-heap"])
def test_a_trace_of_an_older_release_is_to_be_recorded_again(name):
    found = reason(FIXTURES / "release-0.1" / f"{name}.gct.zst")
    assert "older release" in found and "`" not in found


@pytest.mark.parametrize(
    "schedule, advice",
    [
        ("request", "`gctrail snapshot PID`"),
        ("exit", "`record --heap=auto`"),
        ("major", "`record --heap=auto`"),
        ("auto", "`--heap=SIZE`"),
        ("1s", "a shorter period"),
        ("1MiB", "a smaller size"),
    ],
)
def test_the_advice_on_snapshots_depends_on_the_schedule(schedule, advice):
    trace = Script(f"heap={schedule}").record()
    assert advice in gctrail("heap", trace, status=2).stderr.decode()
    assert "`record --heap`" not in leaks(trace)[1]


@pytest.mark.parametrize(
    "settings, advice",
    [
        ("level=gc", "the default level"),
        ("level=sampled", "`--level objects --stacks all` added"),
        ("level=objects", "`--stacks all` added"),
        ("level=sampled,stacks=all", "`--level objects` added"),
    ],
)
def test_the_advice_on_stacks_names_only_what_was_missing(settings, advice):
    recording = Recording(settings)
    for count in 10, 20, 30, 40:
        recording.snapshot(listeners(count))
    _, notices = leaks(recording.record())
    assert advice in notices and "--heap" not in notices


def test_an_empty_scope_names_only_the_options_that_were_given():
    trace = tickets(10, 20, 30, 40)
    (notice,) = leaks(trace, "--since", "100s")[1].splitlines()
    assert "--since leaves too little" in notice
    assert "--since and --until leave too little" in reason(trace, "--since=1500ms", "--until=3.5s")
    assert b": --since leaves no event" in gctrail("pauses", trace, "--since", "100s").stderr


def test_growth_outside_the_heap_is_told_once():
    script = Script().emit("heap_size", 4 * MIB)
    for second in range(100):
        size = (20 + second) * MIB
        script.at(second * 1000 * MS).emit("resident_size", size, size)
    trace = script.record()
    assert "process keeps growing" in reason(trace)
    assert leaks(trace)[1].count("process keeps growing") == 1
    assert Report(trace).says("process keeps growing") == "warning"


def test_report_points_to_leaks_if_there_are_snapshots():
    assert "`gctrail leaks`" in headline(tickets(10, 20, 30, 40))["detail"]


def test_the_page_shows_the_evidence_and_no_table_that_repeats_the_rows(page):
    page.report(a_leak_and_a_suspect())
    assert {row["Evidence"] for row in page.table("leaks.rows")} == {"clear", "unclear"}
    assert page.table("leaks.holders") == page.table("leaks.parts") == []
    assert "" not in page.texts("#leaks h3")
    assert "Born" not in page.texts("#leaks th") and "Trend" in page.texts("#leaks th")


def test_the_page_gives_the_reason_beside_the_verdict(page):
    page.report(tickets(500, 1000, 1500, 2000, 2000, 2000, 2000))
    assert page.text("#leaks .reason").startswith("Memory has grown")
    assert page.text("#leaks").count("Memory has grown") == 1


class TestLibgc:
    pytestmark = [*needs_boehm, needs("cc")]

    @pytest.fixture
    def run(self):
        program = build_with_libgc("piling.c", "-O1", "-g")
        return lambda options, requests=20_000: record(options, program, requests)

    def test_a_row_has_its_holder_and_its_stack(self, run):
        run("--heap")
        text, _ = leaks()
        assert re.search(r"held by: static kept -> .*\n +made in: new_node .* <- main ", text, re.S)
        assert "Site" not in text and "__libc_start" not in text and "consist of" not in text
        others = text.partition("Where they were allocated")[2]
        assert "log_in" in others and "subscribe" in others

    def test_the_page_has_both_too(self, run, page):
        run("--heap")
        page.report("trace.gct")
        holder, stack = page.texts('[data-table="leaks.rows"] .note')
        assert holder.startswith("held by: static kept → ") and " ← main" in stack
        assert "Born" in page.texts("#leaks th") and "Trend" not in page.texts("#leaks th")

    def test_report_gives_the_verdict_of_a_plain_trace(self, run):
        run("")
        (leak,) = query("leaks", "trace.gct")["rows"]
        row = headline()
        assert row["amount"] == leak["growth"]
        assert row["detail"].startswith(f"leaking: {leak['type']}")

    def test_clean_says_what_the_samples_may_have_missed(self):
        program = build_with_libgc("piling.c", "-O1", "-DKEEPS=0")
        record("", program, 20_000)
        text, notices = leaks()
        assert "clean" in text
        assert re.fullmatch(r"clean, but .* less than about 2\.00 MiB", headline()["detail"])
        (notice,) = notices.splitlines()
        assert re.search(r"less than about 2\.00 MiB.* use `record --heap`", notice)
        assert "may miss" not in leaks(tickets(10, 10, 10))[1]

    def test_the_level_gc(self, run):
        run("--level gc")
        assert re.fullmatch("the level gc .* use the default level of `record`", reason())
        run("--level gc --heap")
        assert "use the default level of `record`" in leaks()[1]

    def test_a_program_that_never_collects_gets_advice_that_works(self, run, monkeypatch):
        monkeypatch.setenv("GC_INITIAL_HEAP_SIZE", "256M")
        run("", 10_000)
        assert re.search("never collected.* use `record --heap`", reason())
        assert "longer" not in reason()
        run("--heap", 10_000)
        assert query("leaks", "trace.gct")["summary"]["verdict"] == "leaking"

    @pytest.mark.parametrize("options", ["", "--heap"])
    def test_a_tiny_program_needs_a_longer_run_and_no_option(self, run, options):
        run(options, 10)
        assert reason().endswith("Record a longer run")
        assert "Allocated" not in leaks()[0]

    @pytest.mark.parametrize(
        "options, advice",
        [
            ("", "use `record --heap`"),
            ("--heap=request", "use `gctrail snapshot PID`"),
        ],
    )
    def test_why_a_leak_has_no_holder(self, run, options, advice):
        run(options)
        text, notices = leaks()
        assert "leaking" in text and "held by" not in text and advice in notices

    def test_snapshots_that_the_limit_has_cut(self, run):
        run("--heap=exit --limit 128K", 100_000)
        _, notices = leaks()
        assert "a larger `record --limit`" in notices
        assert "gctrail snapshot" not in notices and "--heap" not in notices
