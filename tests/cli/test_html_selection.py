"""Tests that a selection on the page has the figures of the commands that it offers for it."""

import random
import shlex
import subprocess
from collections import Counter

import pytest

import boehm
import mono
from boehm_programs import build_with_libgc
from browser_drivers import Chromium
from harness import CORPUS, EXAMPLE, SEED, gctrail, marked, needs_corpus, query
from page_model import Report
from script import MS, Script

PROGRAM = 1

# For the slower tests, which are about the data and not about the browser.
in_one_browser = pytest.mark.parametrize("browser", [Chromium], ids=["chromium"], indirect=True)

# Returns every row of a table. A cell's title has its exact number, or the path of its file.
READ_ALL_ROWS = """
const host = document.querySelector(`[data-table="${arguments[0]}"]`);
for (let more; (more = host.querySelector(".more button")); ) more.click();
return [...host.querySelectorAll("tbody")].map(({ rows }) => [...rows[0].cells].map((td) =>
  [td.dataset.label, / (bytes|ns)$/.test(td.title) ? td.title.split(" ")[0] : td.textContent]));
"""

# Returns the words for each box of a flame graph, in both directions.
READ_BOXES = """
const host = document.querySelector(`[data-flame="${arguments[0]}"]`);
const read = () => [...host.querySelectorAll(".box")].map((box) => `${box.id} ${box.title}`).sort();
const invert = host.querySelector("[aria-pressed]");
return [read(), (invert?.click(), read()), invert?.click()].slice(0, 2);
"""


def rows_on_page(page, table):
    """Returns dictionaries by label. The second column of one label gets a 2 after it."""
    rows = []
    for cells in page.run(READ_ALL_ROWS, table):
        rows.append({})
        for label, text in cells:
            rows[-1][label + "2" * (label in rows[-1])] = text
    return rows


def select(page, **state):
    fragment = "&".join(f"{key}={value}" for key, value in state.items())
    page.run(f"history.pushState({{}}, '', '#{fragment}'); dispatchEvent(new Event('popstate'))")


def offered_command(page, section):
    """Returns the arguments of the command that a section offers."""
    words = shlex.split(page.text(f"#{section} .equivalent .copyable code"))
    assert words[0] == "gctrail"
    return words[1:]


def number(value):
    return "–" if value is None else f"{value:,}"


def assert_rows(page, table, rows, **keys):
    """`keys` has the key in the command's rows for each label that is compared."""
    shown = rows_on_page(page, table)
    names = {key for key in keys.values() if any(isinstance(row[key], str) for row in rows)}
    shares = {key for key in keys.values() if key.endswith(("share", "rate"))}

    def is_same(text, key, value):
        if value is None or text == "–":
            return value is None and text == "–"
        if key in shares:
            return abs(float(text[:-1]) - 100 * value) < 0.0501
        # A site is followed by its line, and a type that is named after it is shortened.
        return value in text or text in value if key in names else text == number(value)

    def matches(row, wanted):
        return all(is_same(row.get(label, "–"), key, wanted[key]) for label, key in keys.items())

    label, key = next(iter(keys.items()))  # which decides the order
    assert [row.get(label, "–").replace("–", "0") for row in shown] == [
        number(row[key] or 0) for row in rows
    ]
    for wanted in rows:
        found = next((row for row in shown if matches(row, wanted)), None)
        assert found, (table, wanted, shown)
        shown.remove(found)


def has(page, selector):
    return page.run("return !!document.querySelector(arguments[0])", selector)


def has_table(page, table):
    return has(page, f'[data-table="{table}"] table')


def assert_allocations_agree(page):
    command = offered_command(page, "allocations")
    totals = dict(Bytes="bytes", Share="share", Objects="count", Type="type")
    assert_rows(page, "report.allocations", query(*command, "--by", "type")["rows"], **totals)
    if has_table(page, "report.allocation_sites"):
        rows = query(*command)["rows"]
        assert_rows(page, "report.allocation_sites", rows, **totals, Site="site")


def assert_cpu_agrees(page):
    command = offered_command(page, "cpu")
    answer = query(*command)
    totals = dict(Self="samples", Share="share", Total="total_samples", Share2="total_share")
    assert_rows(page, "report.cpu", answer["rows"], **totals, Method="method")
    if has_table(page, "report.cpu_roles") and answer["summary"]["samples"]:
        keys = {"Samples": "samples", "Share": "share", "CPU time": "cpu_ns", "Work of": "role"}
        assert_rows(page, "report.cpu_roles", answer["summary"]["roles"], **keys)
    if has_table(page, "report.cpu_lines"):
        rows = query(*command, "--by", "line")["rows"]
        rows = [{**row, "collector": row["collector_samples"] or None} for row in rows]
        keys = {"Samples": "samples", "Share": "share", "In collector": "collector"}
        assert_rows(page, "report.cpu_lines", rows, **keys, Site="method")


def assert_survivors_agree(page):
    command = offered_command(page, "survivors")
    keys = dict(Survived="survived_bytes", Allocated="allocated_bytes", Live="live_bytes")
    keys.update(Promoted="promoted_bytes", Rate="survival_rate", Type="type")
    for table, by in ("survivors.rows", "type"), ("report.survivors", "site"):
        if not has_table(page, table):
            continue
        rows = query(*command, "--by", by)["rows"]
        assert_rows(page, table, rows, **keys, **({"Site": "site"} if by == "site" else {}))
        errors = [row.get("Error", "–") for row in rows_on_page(page, table)]
        errors = sorted(int(error.replace(",", "")) for error in errors if error not in "–0")
        # The page adds up variances that are rounded to whole numbers.
        wanted = sorted(filter(None, (row["survived_error_bytes"] for row in rows)))
        assert errors == pytest.approx(wanted, abs=1)


def assert_agrees(page):
    checks = {"allocations": assert_allocations_agree, "cpu": assert_cpu_agrees}
    checks["survivors"] = assert_survivors_agree
    sections = [section for section in checks if has(page, f"#{section} .equivalent code")]
    assert sections
    for section in sections:
        checks[section](page)


def assert_selections_agree(page, trace, *options, count=2):
    """Tries random stretches and pauses."""
    chance = random.Random(SEED)
    page.report(trace, *options)
    view = page.find(".range")
    start, end = (int(view.get_attribute(f"data-{side}")) for side in ("from", "to"))
    for _ in range(count):
        since, until = sorted(chance.randint(start, end) for _ in range(2))
        select(page, since=since, until=until)
        assert_agrees(page)
    pauses = query("pauses", trace, *options)["rows"]
    if pauses:
        select(page, pause=chance.choice(pauses)["entry"])
        assert "the stretch that led to the pause at" in "".join(page.texts(".coverage"))
        assert_agrees(page)


def define_code(script, chance):
    """Defines 60 stacks of 12 lines in 4 methods, with recursion. Returns the frames of each."""
    for method in range(1, 5):
        script.emit("method_name", method, f"Shop:Step{method} ()")
        script.emit("type_name", method, f"Type{method}")
    for line in range(10, 22):
        script.emit("source_line", line, line % 4 + 1, "/src/shop.cs", line, line % 4 + 1, PROGRAM)
    stacks = {0: []}
    for stack in range(1, 61):
        caller, line = chance.choice(list(stacks)), chance.randrange(10, 22)
        stacks[stack] = [line, *stacks[caller]]
        script.emit("stack_frame", stack, caller, line)
    return stacks


def random_program(levels):
    """Scripts a second on two threads, which passes through the levels."""
    chance, script = random.Random(SEED), Script(f"level={levels[0]},cpu=100")
    stacks, level = define_code(script, chance), levels[0]
    for step in range(600):
        now = step * 5 * MS // 3
        script.at(now).thread(chance.randrange(2))
        if level != levels[step * len(levels) // 600]:
            script.level(level := levels[step * len(levels) // 600])
        stack, vtable, size = chance.randint(1, 60), chance.randint(1, 4), 24 * chance.randint(1, 9)
        if level != "gc":
            script.emit("alloc_sample", 64, vtable, size, size + 8 * chance.randrange(9999), stack)
        for _ in range(3 * (level == "objects")):
            script.emit("alloc", 64, chance.randint(1, 4), size)
        script.emit("cpu_sample", [], stacks[stack])
        if step % 7 == 0:
            script.emit("cpu_unsampled", chance.randrange(10 * MS), step % 2)
            script.emit("recorder_cpu", chance.randrange(MS))
        if step % 50 == 25:
            script.at(now + 1).emit("world_stopping", 0).emit("cpu_sample", [], stacks[stack])
            script.at(now + chance.randrange(2, MS)).emit("world_restarted", 0)
    return script


def test_random_selections(page):
    assert_selections_agree(page, random_program(["objects", "gc", "sampled", "objects"]).record())


@in_one_browser
def test_a_page_with_a_scope(page):
    script = random_program(["objects"])
    trace = script.record()
    assert_selections_agree(page, trace, "--thread", script.tids[1], "--until", "0.7s", count=1)
    page.report(trace, "--since", 1001, "--until", 3002)
    select(page, since=0)
    assert offered_command(page, "cpu")[-4:] == ["--since", "1001", "--until", "3002"]
    assert_agrees(page)


@pytest.mark.parametrize("level", ["sampled", "objects"])
def test_flame_graphs_are_those_of_a_page_for_the_same_bounds(page, level):
    trace = random_program([level]).record()
    page.report(trace)
    select(page, since=300 * MS, until=400 * MS - 1)
    assert offered_command(page, "cpu")[-4:] == ["--since", "0.3s", "--until", "0.399999999s"]
    narrowed = [page.run(READ_BOXES, key) for key in ("allocations", "cpu")]
    sites = [row["Site"] for row in rows_on_page(page, "report.allocation_sites")]
    page.report(trace, "--since", "0.3s", "--until", "0.399999999s")
    assert sites == [row["Site"] for row in rows_on_page(page, "report.allocation_sites")]
    for key, directions in zip(("allocations", "cpu"), narrowed):
        for boxes, wanted in zip(directions, page.run(READ_BOXES, key)):
            # Either of two lines with the same weight may be called the heaviest.
            assert [box.split("\n")[:2] for box in boxes] == [b.split("\n")[:2] for b in wanted]
            assert len(boxes) > 20


def test_each_section_says_what_it_covers(page):
    script = random_program(["sampled", "gc"])
    script.emit("method_enter", 1).at(1000 * MS).emit("method_leave", 1)
    page.report(script.pause(2000 * MS, MS).record())
    visible = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.offsetParent)"
    places = f"{visible}.map((e) => e.closest('[data-table], section').id || 'a table')"
    whole = rows_on_page(page, "report.allocations")
    assert page.run(places, ".coverage, .whole-run") == []

    select(page, since=100 * MS, until=200 * MS - 1)
    assert page.run(places, ".coverage") == ["a table", "allocations", "cpu"]
    assert {"findings", "pauses", "heap", "leaks"} <= set(page.run(places, ".whole-run"))
    assert page.texts("#cpu .whole-run") == ["Covers the whole run, not the selection"]
    assert "0.100s to 0.200s (100 ms)" in page.text("#allocations .coverage span")
    assert page.run(places, ".about-whole-run")[0] == "allocations"
    assert "as estimated from 60 samples" in page.text("#allocations .equivalent")
    rows = query(*offered_command(page, "pauses"))["rows"]
    rows.sort(key=lambda row: -row["duration_ns"])
    assert_rows(page, "pauses.rows", rows, Duration="duration_ns")

    select(page, since=1200 * MS, until=1500 * MS - 1)
    assert "no sampled allocations in this stretch. For 300 ms of it the level was gc" in page.text(
        "#allocations .equivalent"
    )
    assert "no samples in this stretch" in page.text("#cpu .equivalent")
    assert page.texts("#allocations .box, #allocations tbody, #cpu .box") == []

    page.click("#allocations .coverage button", "Show the whole run")
    assert page.run(places, ".coverage, .whole-run") == []
    assert rows_on_page(page, "report.allocations") == whole


@in_one_browser
def test_allocations_without_times_belong_to_the_pause_that_follows(page):
    script = Script().emit("type_name", 1, "Early").emit("type_name", 2, "Late")
    for n in range(1, 5):
        script.emit("alloc", 64 * n, 1 + n // 3, 100 * n).pause(10 * n * MS, MS)
    trace = script.record(as_sgen=True)
    assert_selections_agree(page, trace)
    select(page, pause=query("pauses", trace)["rows"][2]["entry"])
    assert [row["Bytes"] for row in rows_on_page(page, "report.allocations")] == ["300"]


def crowded_trace():
    """Three hours with 100,000 stacks and 10,000 pauses, and a small burst in the second hour."""
    chance, script = random.Random(SEED), Script("level=sampled")
    for n in range(1, 20001):
        script.emit("method_name", n, f"Company.Product.Module{n}.Class:Method{n} (int,string)")
        script.emit("type_name", n, f"Company.Product.Module{n}.Type")
    script.emit("method_name", 30000, "Rare:Burst ()").emit("type_name", 30000, "Rare")
    script.emit("stack_frame", 200000, 0, 30000)
    for n in range(1, 100001):
        method = chance.randint(1, 20000)
        script.at(n * 108 * MS).emit("stack_frame", n, n // 2, method)
        script.emit("alloc_sample", 64, chance.randint(1, 20000), 8, 65536, n)
        script.emit("cpu_sample", [], [method, chance.randint(1, 20000)])
        for _ in range(40 * (n == 50123)):
            script.emit("alloc_sample", 64, 30000, 8, 65536, 200000).emit("cpu_sample", [], [30000])
        if n % 10 == 0:
            script.at(n * 108 * MS + 1).emit("world_stopping", 0)
            script.at(n * 108 * MS + 1000 + n % 9973).emit("world_restarted", 0)
    return script.record()


@in_one_browser
def test_a_crowded_run_keeps_its_totals_and_its_bursts(page):
    trace = crowded_trace()
    html = trace.with_suffix(".html")
    gctrail("report", trace, "--html", html)
    assert html.stat().st_size < 5_000_000
    burst = 50123 * 108 * MS
    page.open(html, f"#since={burst}&until={burst + MS}")
    assert rows_on_page(page, "report.allocations")[0]["Bytes"] == number(40 * 65536)
    assert page.table("report.allocation_sites")[0]["Site"] == "Rare:Burst ()"
    assert page.table("report.cpu")[0]["Self"] == "40"
    assert {"Rare:Burst ()", "Rare"} <= set(page.texts('[data-flame="allocations"] .box'))

    select(page, since=1000_000 * MS, until=1200_000 * MS)
    wanted = query(*offered_command(page, "allocations"), "--by", "type")
    sizes = {row["type"]: row["bytes"] for row in wanted["rows"]}
    *rows, rest = rows_on_page(page, "report.allocations")
    assert rest["Type"] == "(left out)" and "no room" in "".join(page.texts(".left-out"))
    # Every sample has the same weight, so a lower bound has no more digits than the page shows.
    shown = Counter()
    for row in rows:
        size = row["Bytes"].replace(",", "")
        shown[row["Type"]] = int(size) if size.isdigit() else 1024 * int(float(size.split()[1]))
        assert shown[row["Type"]] == sizes[row["Type"]] or size.startswith("≥")
    assert not shown - Counter(sizes)
    assert shown.total() + int(rest["Bytes"].replace(",", "")) == wanted["summary"]["bytes"]

    select(page, pause=page.run("return document.querySelector('.to-pause').hash").split("=")[-1])
    assert "the stretch that led to the pause" in page.text("#cpu .coverage")
    select(page, pause=rows_on_page(page, "pauses.rows")[-1]["Entry"])
    assert "the stretch that led to the pause" in page.text("#cpu .coverage")
    select(page, pause=query("pauses", trace, "--since", "5000s")["rows"][9]["entry"])
    assert "cannot tell what led to this pause alone" in page.text("#cpu .coverage")


def test_functions_of_one_name_have_a_box_each():
    script = Script()
    for method, file, count in (1, "/src/a.cs", 3), (2, "/src/b.cs", 2):
        script.emit("method_name", method, "Helper ()")
        script.emit("source_line", method, method, file, 12, 10, PROGRAM)
        for _ in range(count):
            script.emit("cpu_sample", [], [method])
    trace = script.record()
    assert [row["samples"] for row in query("cpu", trace)["rows"]] == [3, 2]
    boxes = {(): 5, ("Helper () at a.cs:10",): 3, ("Helper () at b.cs:10",): 2}
    assert Report(trace).flame("cpu_inverted") == boxes


def assert_phases_are_told_apart(page, churn, keep):
    """The program asks for a collection after each of its three phases."""
    assert_selections_agree(page, "trace.gct", count=1)
    pauses = [row for row in query("pauses", "trace.gct")["rows"] if row["cause"] == "explicit"]
    ends = [0] + [row["start_ns"] + row["duration_ns"] for row in pauses[-3:]]
    for phase, site in enumerate([churn, keep]):
        select(page, since=ends[phase], until=ends[phase + 1] - 1)
        assert page.table("report.allocation_sites")[0]["Site"].startswith(site)
        assert [churn, keep][1 - phase] not in page.text("#allocations .flame")
    assert page.table("report.survivors")[0]["Site"].startswith(keep)
    assert keep in page.text("#survivors .flame")
    assert_agrees(page)
    select(page, pause=pauses[-1]["entry"])
    assert_agrees(page)
    assert keep not in page.text("#allocations .flame")


@marked(mono.needs_mono)
@in_one_browser
def test_a_mono_program(page, exe):
    mono.record("--cpu", exe("three-phases"))
    assert_phases_are_told_apart(page, "P:Churn", "P:Keep")


@marked(boehm.needs_boehm)
@in_one_browser
def test_a_libgc_program(page):
    boehm.record("--cpu", build_with_libgc("three_phases.c"))
    assert_phases_are_told_apart(page, "churn", "keep")


@in_one_browser
def test_survivors_without_sites_are_counted_and_not_estimated(page):
    environment = {"GCTRAIL": "level=objects,output=trace.gct"}
    subprocess.run([EXAMPLE, "--steps", "10000"], env=environment, check=True, capture_output=True)
    assert_selections_agree(page, "trace.gct", count=1)
    assert not has_table(page, "report.survivors")
    assert query(*offered_command(page, "survivors"))["summary"]["estimated"] is False


@needs_corpus
@pytest.mark.parametrize("name", ["alloc-calls.mlpd.zst", "sample.mlpd"])
@in_one_browser
def test_traces_of_the_log_profiler(page, name):
    assert_selections_agree(page, CORPUS / "mlpd" / "v13-mono-4.8.1" / name, count=1)
