"""Tests the page's timeline and its charts of leaks: their figures, and then their gestures."""

import re

import pytest

from boehm import needs, needs_boehm, record
from boehm_programs import build_with_libgc
from browser import ENTER, ESCAPE, LEFT, RIGHT
from harness import CORPUS, needs_corpus, query
from heap_model import Recording, listeners, recorded
from page_model import Report, full_program
from script import MS, Script, small_program

MIB = 1 << 20
FOR_ALLOCATION, FOR_SNAPSHOT = 1, 4
PAUSES = '[data-lane="pauses"]'


def readings(report, gauge):
    rows = report.rows("timeline", f"{gauge}_sizes")
    return [(row["time_ns"] // MS, row["bytes"] / MIB) for row in rows]


def explained_program():
    """In a second: a minor pause at 200 ms, a major one at 500 ms, and gctrail's own at 800 ms."""
    script = Script("level=sampled").emit("heap_size", 16 * MIB).emit("phase_name", 1, "trace")
    script.emit("method_name", 1, "P:Tidy ()").emit("stack_frame", 1, 0, 1)
    script.at(100 * MS).emit("resident_size", 30 * MIB, 30 * MIB)
    script.pause(200 * MS, 10 * MS).emit("pause_sizes", 9 * MIB, 6 * MIB, MIB)
    script.pause(500 * MS, 20 * MS, generation=1, stop_ns=MS)
    script.emit("pause_cause", FOR_ALLOCATION, 1).emit("pause_sizes", 8 * MIB, 3 * MIB, 3 * MIB)
    script.emit("pause_phase", 1, 15 * MS).emit("slowest_thread", 7, "disk")
    script.pause(800 * MS, 40 * MS, generation=1).emit("pause_cause", FOR_SNAPSHOT, 0)
    return script.at(1000 * MS).emit("resident_size", 50 * MIB, 50 * MIB).record()


def test_what_a_minor_collection_leaves_is_not_called_alive():
    report = Report(explained_program())
    assert readings(report, "used") == [(210, 6), (520, 3)]
    assert readings(report, "surviving") == [(520, 3)]
    assert readings(report, "resident") == [(100, 30), (1000, 50)]
    assert not report.facts("timeline")["used_is_estimated"]
    assert sum(report.column("timeline", "bins", "paused_ns")) == 30 * MS


def test_only_a_full_check_of_the_samples_gives_live_bytes():
    script = Script("level=sampled")

    def check(index, is_full, *changes):
        script.pause(100 * index * MS, MS, generation=int(is_full))
        for sample, died in changes:
            script.emit("followed_sample", sample, 1, 16, MIB, 0, sample * MIB - 1, 1, died)
        clock = 10 * index * MIB
        script.emit("sample_check", index, clock, 100 * index * MS, clock * is_full, len(changes))

    check(1, False, (1, 0), (2, 0), (3, 1))
    check(2, False, (11, 0))
    check(3, True, (1, 3), (2, 3))
    report = Report(script.record())
    assert readings(report, "used") == [(101, 2), (201, 3), (301, 1)]
    assert readings(report, "estimated_live") == [(301, 1)]
    assert report.facts("timeline")["used_is_estimated"]


@needs_corpus
def test_the_resident_size_of_a_capture_is_its_working_set():
    trace = CORPUS / "mlpd/v17-mono-6.8.0/counters.mlpd"
    peak = query("report", trace)["summary"]["peak_rss_bytes"]
    assert max(Report(trace).column("timeline", "resident_sizes", "bytes")) == peak


def test_the_chart_of_a_leak_in_snapshots():
    report = Report(trace := recorded(*map(listeners, [10, 20, 30, 40])))
    (chart,), (leak,) = report.rows("timeline", "leaks"), query("leaks", trace)["rows"]
    assert chart["sizes"] == leak["sizes"] == [n * 1024 for n in (10, 20, 30, 40)]
    assert chart["times_ns"] == report.column("timeline", "live_sizes", "time_ns")
    assert chart["ages"] == [] and "ages are unknown" in chart["about_ages"]


class TestLibgc:
    pytestmark = [*needs_boehm, needs("cc")]

    @pytest.mark.parametrize(
        "options, words",
        [("", "after full collections"), ("--heap=exit", "piled up"), ("--heap=16MiB", "snapshot")],
    )
    def test_the_charts_of_a_leak_agree_with_the_command(self, options, words):
        record(options, build_with_libgc("piling.c", "-O1", "-g"), 10_000)
        (chart,) = Report("trace.gct").rows("timeline", "leaks")
        (leak,) = query("leaks", "trace.gct")["rows"]
        assert words in chart["about_sizes"] and chart["growth"] == leak["growth"]
        assert chart["ages"] == leak["ages"] and len(chart["periods_ns"]) == 11
        assert chart["sizes"][-1] == (sum(leak["ages"]) if words == "piled up" else leak["bytes"])
        assert chart["times_ns"] == sorted(chart["times_ns"])
        assert chart["sizes"][0] < chart["sizes"][-1] / 2


def view_ms(page):
    span = page.find(".range")
    return [float(span.get_attribute(f"data-{end}")) / MS for end in ("from", "to")]


def point_at(page, lane, ms, actions=None):
    """Moves the pointer to a moment in a lane."""
    start, end = view_ms(page)
    plot = page.find(f'[data-lane="{lane}"] .plot')
    offset = round(((ms - start) / (end - start) - 0.5) * plot.size["width"])
    return (actions or page.mouse()).move_to_element_with_offset(plot, offset, 0)


def highlighted_ms(page):
    start, end = view_ms(page)
    script = f"""const mark = document.querySelector('{PAUSES} .selection');
        const [box, plot] = [mark, mark.parentNode].map((e) => e.getBoundingClientRect());
        return mark.hidden ? [] : [box.left, box.right].map((x) => (x - plot.left) / plot.width);"""
    return [start + share * (end - start) for share in page.run(script)]


def selection_ms(page):
    return [int(page.state()[key]) / MS for key in ("since", "until")]


def test_a_drag_zooms_and_selects_and_the_address_keeps_both(page):
    page.report(full_program().record())
    whole, entries = view_ms(page), page.run("return history.length")
    drag = point_at(page, "heap", 2100).click_and_hold()
    point_at(page, "heap", 3300, point_at(page, "heap", 2500, drag)).release().perform()
    view, state = view_ms(page), page.state()
    assert view == pytest.approx([2052, 3348], abs=10) and set(state) == {"zoom", "since", "until"}
    assert selection_ms(page) == pytest.approx([2100, 3300], abs=30)
    assert highlighted_ms(page) == pytest.approx(selection_ms(page), abs=5)

    wheel = "arguments[0].dispatchEvent(new WheelEvent('wheel', arguments[1]))"
    for _ in range(5):
        page.run(wheel, page.find(f"{PAUSES} .chart"), {"deltaY": -9, "ctrlKey": True})
    assert view_ms(page) != view and page.run("return history.length") <= entries + 2
    page.back()
    page.reload()
    assert (view_ms(page), page.state()) == (view, state) and highlighted_ms(page)
    page.click("#timeline button", "Clear selection")
    assert view_ms(page) == view and highlighted_ms(page) == [] and set(page.state()) == {"zoom"}

    for zoom in "NaN-2", "9999999999999-99999999999999":
        page.open("report.html", f"#zoom={zoom}&pause=constructor&since=x")
        assert view_ms(page) == whole and highlighted_ms(page) == []
        assert page.text(".explanation") == ""


def test_a_pause_is_explained_and_selected(page):
    page.report(trace := explained_program())
    minor, major, own = [str(row["entry"]) for row in query("pauses", trace)["rows"]]
    point_at(page, "pauses", 510).perform()
    explanation = page.text(".explanation")
    for words in "allocation", "P:Tidy ()", "8.00 MiB before, 3.00 MiB after", "disk":
        assert words in explanation
    assert "trace 15.0 ms" in explanation and page.state() == {}
    point_at(page, "pauses", 510).click().perform()
    point_at(page, "pauses", 820).perform()
    assert "gctrail's own timeall of it" in page.text(".explanation")
    point_at(page, "heap", 210).perform()
    assert page.text('[data-lane="heap"] output') == "16.0 MiB, 6.00 MiB left at 0.210000s"
    assert page.text(".explanation").startswith("Selected pause20.0 ms at 0.500000s")
    assert page.state()["pause"] == major and view_ms(page) == [0, 1000]
    since, until = selection_ms(page)
    assert 210 <= since <= 500 and until == pytest.approx(520, abs=0.01)

    page.run("document.querySelector('.stack').focus()")
    for key, pause in (LEFT, minor), (LEFT, minor), (RIGHT + RIGHT, own):
        page.press(key)
        assert page.state()["pause"] == pause
    page.press("+" + ENTER)
    assert view_ms(page) == [250, 750] and "pause" not in page.state()
    assert selection_ms(page) == pytest.approx([250, 750], abs=10)
    page.press(ESCAPE)
    assert page.state() == {}

    page.click("#timeline button", "Longest pause")
    assert page.state()["pause"] == major
    page.click('[data-table="pauses.rows"] td', "minor")
    state = page.state()
    assert state["pause"] == minor and view_ms(page) == [160, 250]
    page.open("report.html", f"#pause={minor}")
    assert page.state() == state


def test_hovering_reports_nothing_that_is_out_of_view(page):
    Report(explained_program())
    page.open("report.html", f"#zoom={211 * MS}-{499 * MS}")
    for ms in 212, 350, 498:
        point_at(page, "pauses", ms).perform()
        assert page.text(f"{PAUSES} output") == "Nothing in view"
        assert page.text(".explanation") == ""
    point_at(page, "heap", 212).perform()
    assert re.fullmatch(r"16\.0 MiB at 0\.21\d+s", page.text('[data-lane="heap"] output'))


def test_a_finger_selects(page):
    from selenium.webdriver.common.actions.action_builder import ActionBuilder
    from selenium.webdriver.common.actions.pointer_input import PointerInput

    page.report(explained_program())
    page.resize(420)
    finger = page.mouse()
    finger.w3c_actions = ActionBuilder(page.driver, PointerInput("touch", "finger"), duration=0)
    point_at(page, "heap", 300, finger).click_and_hold()
    point_at(page, "heap", 700, point_at(page, "heap", 500, finger)).release().perform()
    page.wait_until("location.hash.includes('since')")
    assert selection_ms(page) == pytest.approx([300, 700], abs=15)
    assert page.run("return document.documentElement.scrollWidth") <= 420


def test_the_header_names_the_bounds_and_a_leak_has_its_charts(page):
    page.report(full_program().record(), "--since", "1.5s", "--until", "9000")
    assert page.text("#bounds code") == "--since 1500ms --until 9000"
    assert page.text('[data-chart="growth"] output') == "From 20.0 KiB to 50.0 KiB"
    assert "ages are unknown" in page.text('[data-chart="ages"]')


def test_no_section_of_a_cut_trace_vanishes(page):
    trace = small_program(blocks=20).record()
    trace.write_bytes(trace.read_bytes()[:-300])
    page.report(trace, status=3)
    assert page.texts("section[hidden]") == [] and page.texts("#bounds[hidden]") == [""]
    assert "readable part" in page.text("#runtime .advice")

    script = Recording().begin().emit("snapshot_object", 64, 1, 32)
    page.report(script.emit("type_name", 1, "Kept").say("kill").record())
    for section in "heap", "paths":
        assert "may well be held by a root" in page.text(f"#{section} .advice")
