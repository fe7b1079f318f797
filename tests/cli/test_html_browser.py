"""Tests the HTML report in real browsers. Any console message or request fails a test."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness import CORPUS, gctrail, needs_corpus
from heap_model import Recording, listeners
from mono import needs_mono, record
from page_model import HOSTILE, full_program
from script import MS, Script

PAUSES = '[data-lane="pauses"]'
ALLOCATIONS = '[data-flame="allocations"]'

# Counts the pixel columns near the top of the chart that have the colour of a major pause.
FIND_MAJOR_BARS = """
const canvas = document.querySelector('[data-lane="pauses"] canvas');
const copy = new OffscreenCanvas(canvas.width, 30).getContext("2d");
copy.drawImage(canvas, 0, 0);
const { data, width } = copy.getImageData(0, 0, canvas.width, 30);
const wanted = getComputedStyle(canvas).getPropertyValue("--old").trim();
const hex = (i) => "#" + [0, 1, 2].map((k) => data[i + k].toString(16).padStart(2, "0")).join("");
const columns = new Set();
for (let i = 0; i < data.length; i += 4) if (hex(i) === wanted) columns.add((i / 4) % width);
return columns.size;
"""


def view_ms(page):
    span = page.find(".range")
    return [float(span.get_attribute(f"data-{end}")) / MS for end in ("from", "to")]


def box_widths(page, flame):
    """Returns each box's width as a share of the whole flame graph."""
    script = """const boxes = [...document.querySelectorAll(arguments[0] + " .box")];
        const width = (box) => box.getBoundingClientRect().width;
        return boxes.map((box) => [box.textContent, width(box) / width(boxes[0])]);"""
    return {name: round(share, 2) for name, share in page.run(script, flame)}


@pytest.fixture
def server():
    """Returns the address of a local server, which refuses every request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_browser_tells_of_errors_and_requests(page, server):
    policy = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'">"""
    for markup, complaint in [
        ("<script>console.warn('a warning')</script>", "a warning"),
        ("<script>misspelt()</script>", "misspelt is not defined"),
        (f"<img src={server}fetched>", f"{server}fetched"),
        (f"{policy}<script src={server}blocked></script>", f"{server}blocked"),
    ]:
        Path("faulty.html").write_text(f"<!DOCTYPE html><meta charset=utf-8>{markup}")
        assert complaint in str(page.open("faulty.html").complaints())


def test_zooming_the_timeline(page):
    page.report(full_program().record())
    whole = view_ms(page)
    assert whole == [0, 5425] and page.text(f"{PAUSES} output") == "Highest in view: 250 ms"

    chart = page.find('[data-lane="heap"] .chart')
    drag = page.mouse().move_to_element_with_offset(chart, -320, 0).click_and_hold()
    drag.move_by_offset(100, 0).move_by_offset(190, 0).release().perform()
    start, end = view_ms(page)
    assert 800 < start < 1200 and 2220 < end < 3000
    assert page.text('[data-lane="heap"] output') == "Highest in view: 2.00 MiB"
    assert page.text(f"{PAUSES} output") in [f"Highest in view: {ms}.0 ms" for ms in (10, 11, 12)]
    ticks = [float(text[:-1]) for text in page.texts(f"{PAUSES} .dygraph-axis-label-x")]
    assert len(ticks) > 3 and start <= 1000 * ticks[0] < 1000 * ticks[-1] <= end

    drag = page.mouse().key_down("\ue008").click_and_hold(chart).move_by_offset(-200, 0)
    drag.release().key_up("\ue008").perform()
    assert view_ms(page)[0] > start + 200
    assert view_ms(page)[1] - view_ms(page)[0] == pytest.approx(end - start)
    page.mouse().double_click(chart).perform()
    assert view_ms(page) == whole

    wheel = "arguments[0].dispatchEvent(new WheelEvent('wheel', arguments[1]))"
    page.run(wheel, chart, {"deltaY": -100})
    assert view_ms(page) == whole
    page.run(wheel, chart, {"deltaY": -100, "ctrlKey": True, "clientX": 700})
    assert 0 < view_ms(page)[0] < view_ms(page)[1] < whole[1]

    for label, expected in [
        ("Longest pause", [2500, 4750]),
        ("Zoom in", [3062.5, 4187.5]),
        ("Earlier", [2500, 3625]),
        ("Reset zoom", whole),
        ("Zoom out", whole),
    ]:
        page.click("#timeline button", label)
        assert view_ms(page) == expected, label
    page.click('[data-table="pauses.rows"] button', "4.401000s")
    assert view_ms(page) == [4321, 4501]


def test_the_worst_of_many_pauses_is_drawn_and_described(page):
    script = Script("level=gc")
    for n in range(10_000):
        script.at(n * 10 * MS).emit("world_stopping", 0)
        script.at(n * 10 * MS + (3 if n == 5000 else 1) * MS).emit(
            "world_restarted", int(n == 5000)
        )
    page.report(script.record())
    assert 1 <= page.run(FIND_MAJOR_BARS) <= 3
    assert page.text('[data-lane="paused"] output').startswith("Highest in view: 10.")
    assert "1,808 shorter pauses have no bar" in page.text("#timeline .hint")
    page.mouse().move_to_element_with_offset(page.find(f"{PAUSES} .chart"), 35, 0).perform()
    assert page.text(f"{PAUSES} output").startswith("3.00 ms at 50.000000s")
    page.click("#timeline button", "Longest pause")
    assert page.run(FIND_MAJOR_BARS) > 100


def test_flame_graphs_search_zoom_and_invert(page):
    page.report(full_program().record())
    whole = {"all": 1, "P:Main ()": 1, "Shop:Sell ()": 0.75, "Ticket": 0.75}
    whole |= {"P:Log ()": 0.25, "Line": 0.25}
    assert box_widths(page, ALLOCATIONS) == whole
    for flame, wanted, boxes, found in [
        ("allocations", "sELL (", ["Shop:Sell ()"], "Matches: 3.75 MiB (75.0%)"),
        (
            "allocations",
            "P:",
            ["P:Main ()", "Shop:Sell ()", "P:Log ()"],
            "Matches: 5.00 MiB (100.0%)",
        ),
        ("allocations", ".*", [], "No match"),
        ("cpu", "log", ["P:Log ()"], "Matches: 15 samples (75.0%)"),
        ("retained", "slot", ["Slot[]"], "Matches: 50.1 KiB (92.5%)"),
    ]:
        page.type(f'[data-flame="{flame}"] input', wanted)
        assert page.texts(f'[data-flame="{flame}"] .match') == boxes
        assert page.text(f'[data-flame="{flame}"] .found') == found

    page.click(f"{ALLOCATIONS} .box", "P:Log ()")
    assert box_widths(page, ALLOCATIONS) == {"all": 1, "P:Main ()": 1, "P:Log ()": 1, "Line": 1}
    page.mouse().move_to_element(page.find(f"{ALLOCATIONS} .type")).perform()
    assert page.text(f"{ALLOCATIONS} .detail") == "Line 1.25 MiB (25.0%)"
    page.click(f"{ALLOCATIONS} button", "Reset zoom")
    assert box_widths(page, ALLOCATIONS) == whole
    page.click(f"{ALLOCATIONS} button", "Types first")
    assert page.texts(f"{ALLOCATIONS} .box")[:4] == ["all", "Ticket", "Shop:Sell ()", "P:Main ()"]


def test_tables_sort_filter_and_unfold(page):
    page.report(full_program().record())
    pauses, types = '[data-table="pauses.rows"]', '[data-table="heap.rows"]'

    def column(table, label):
        return [row[label] for row in page.table(table)]

    assert column("pauses.rows", "Duration")[:2] == ["250 ms", "24.0 ms"]
    page.click(f"{pauses} th button", "Duration")
    page.click(f"{pauses} th button", "Duration")
    assert column("pauses.rows", "Duration") == ["0 ns"] * 5 + [f"{n}.00 ms" for n in range(5, 10)]
    page.click(f"{pauses} button", "Show more")
    assert len(page.table("pauses.rows")) == 26
    page.type(f"{pauses} input", "MAJOR")
    assert column("pauses.rows", "Start") == ["3.500000s"]

    page.click(f"{types} th button", "Type")
    assert column("heap.rows", "Type") == ["List", "Settings", "Slot[]", "Ticket"]
    page.click(f"{types} th button", "Retained")
    assert column("heap.rows", "Type") == ["List", "Slot[]", "Ticket", "Settings"]
    assert page.table("why.rows")[0]["note"] == "static Hub.All → List.items → Slot[] → Ticket x50"


def test_numbers_are_worded_as_in_the_text(page):
    script = Script("level=sampled")
    sizes = [1, 999, 1023, 1024, 10234, 10236, 102348, 102350, 1048063, 1048064, 5 << 40]
    for n, size in enumerate(sizes, 1):
        script.emit("alloc_sample", 64, n, 1, size, 0).pause(
            n * 10**10 + size % 10**9, size % 10**9
        )
    page.report(trace := script.record())
    for table, command in ("report.allocations", "allocs"), ("pauses.rows", "pauses"):
        page.click(f'[data-table="{table}"] button', "Show more")
        lines = gctrail(command, trace).stdout.decode().splitlines()
        printed = [re.split(r"\s{2,}", line.strip()) for line in lines]
        for row in page.table(table):
            assert sorted(row.values()) in map(sorted, printed)


def test_a_hostile_name_stays_text_everywhere(page):
    page.report(full_program(HOSTILE, HOSTILE, HOSTILE).record(HOSTILE.replace("/", "")))
    for flame in "allocations", "cpu", "retained":
        page.type(f'[data-flame="{flame}"] input', HOSTILE[:14])
        page.mouse().click(page.find(f'[data-flame="{flame}"] .match')).perform()
        page.mouse().move_to_element(page.find(f'[data-flame="{flame}"] .match')).perform()
        assert HOSTILE in page.text(f'[data-flame="{flame}"] .detail code')
    for section in "findings", "allocations", "cpu", "heap", "paths", "leaks", "runtime", "trace":
        assert HOSTILE in page.text(f"#{section}"), section
    assert page.driver.title.startswith(HOSTILE.replace("/", ""))
    assert page.texts("img, [onerror]") == [] and len(page.texts("script")) == 2


def test_sections_without_data_say_how_to_record_it(page):
    page.report(Script().record())
    for section, option in [
        ("timeline", "gctrail record"),
        ("pauses", "world_stopping"),
        ("allocations", "--level objects"),
        ("cpu", "--cpu"),
        ("heap", "--heap"),
        ("paths", "--heap"),
        ("leaks", "--heap"),
        ("checks", "--order exact"),
    ]:
        assert page.find(f"#{section} .advice").is_displayed()
        assert option in page.text(f"#{section} .advice")
    assert "dygraphs is MIT-licenced" in page.text("footer pre")


def test_it_follows_the_window_and_the_colour_scheme(page):
    page.report(full_program().record())
    page.click("#timeline button", "Longest pause")
    wide = page.run(FIND_MAJOR_BARS)
    page.resize(380)
    page.dark()
    assert 10 < page.run(FIND_MAJOR_BARS) < wide / 3 and view_ms(page) == [2500, 4750]
    assert page.run("return document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize(
    "script, words",
    [
        (Recording().begin().contents(listeners(9)).say("kill"), "No snapshot is whole"),
        (Script().at(5).emit("heap_size", 2**64 - 1).pause(7, 0), "longest pause took 0 ns"),
        (
            Script().emit("alloc", 8, 1, 2**63).emit("alloc", 8, 2, 2**63).pause(MS, 2**62),
            "top type",
        ),
    ],
    ids=["killed", "instant", "huge"],
)
def test_odd_traces(page, script, words):
    page.report(script.record())
    assert words in page.text("#findings")
    assert not re.search("NaN|undefined|Infinity", page.text("main"))


@needs_corpus
@pytest.mark.parametrize(
    "name, status, selector, words",
    [
        ("mlpd/v17-mono-6.8.0/leak-alloc.mlpd.zst", 0, "#leaks", "Action[] → Action → Ticket"),
        ("mlpd/v17-mono-6.8.0/killed-zip.mlpd", 3, "#findings", "damaged at offset"),
        ("mlpd/v17-mono-6.8.0/counters.mlpd", 0, "#runtime", "Working Set"),
        ("sgen/real/mono-6.8-conc.bin", 0, "#pauses", "concurrent"),
        ("heavy/bad-skip-pin.binprot.zst", 0, "#checks", "instead of being pinned"),
    ],
)
def test_real_traces(page, name, status, selector, words):
    page.report(CORPUS / name, status=status)
    assert words in page.text(selector)
    assert not re.search("NaN|undefined|Infinity", page.text("main"))


class TestMono:
    pytestmark = needs_mono

    def test_a_recorded_leak(self, page, exe):
        record("--heap=major --cpu --level objects --stacks all", exe("mlpd-leak"))
        page.report("trace.gct")
        leak = page.texts(".findings p")[0]
        assert re.search(r"Leak: Ticket .* static Hub\.Instance.* in P:Leak", leak)
        assert box_widths(page, '[data-flame="retained"]')["static Hub.Instance"] > 0.7
