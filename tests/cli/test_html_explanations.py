"""Tests that the page leads from a pause or a stretch to its culprit, and not to a bystander."""

from format_model import FIRST_CHUNK, HEADER_SIZE, walk
from harness import query
from page_model import Report
from script import MS, Script
from test_cpu_roles import APP, RECORDER, with_modules
from test_html_selection import assert_survivors_agree, in_one_browser
from test_survivors import BIG, JUNK, KEPT, SNAPSHOT, Sampled
from test_timeline import explained_program, point_at

LIST = '[data-table="pauses.rows"]'


def kept_then_junk():
    """A minor pause keeps 20 samples of Kept. Only Junk and Big come before the major one."""
    program = Sampled()
    program.collect(old=program.allocate(KEPT, 20), dead=program.allocate(JUNK, 50))
    program.collect(dead=program.allocate(BIG, 12))
    program.collect(full=True, dead=program.allocate(JUNK, 5))
    return program.record()


def visible(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.offsetParent)"
    return page.run(f"{script}.map((e) => e.textContent)", selector)


def test_a_minor_pause_names_its_survivors_and_a_major_one_looks_further_back(page):
    trace = kept_then_junk()
    first, second, major = query("pauses", trace)["rows"]
    page.report(trace)
    assert visible(page, ".selection-summary dd, .older-objects") == []

    page.open("report.html", f"#pause={first['entry']}")
    junk = "MiB of Junk from P:MakeJunk ()"
    kept = "about 1.25 MiB of Kept from P:MakeKept () (100.0%)"
    assert visible(page, ".selection-summary dd") == [f"about 3.13 {junk} (71.4%)", kept]
    page.click(".selection-summary a", "Survived most")
    assert page.fragment().startswith(f"#survivors&pause={first['entry']}&")
    page.click("#timeline button", "Next pause")
    assert page.state()["pause"] == str(second["entry"]) and not visible(page, ".older-objects")

    page.click("#timeline button", "Next pause")
    assert visible(page, ".selection-summary dd") == []
    assert len(visible(page, "#timeline .older-objects, #survivors .older-objects")) == 2
    page.click("#survivors button", "Select everything up to this pause")
    assert page.state()["until"] == str(major["start_ns"] + major["duration_ns"] - 1)
    assert visible(page, ".selection-summary dd") == [f"about 3.44 {junk} (63.2%)", kept]
    assert not visible(page, ".older-objects")
    assert visible(page, "#pauses .whole-run") == ["Covers the whole run, except the list"]


@in_one_browser
def test_lifetimes_sort_by_length(page):
    """As a text, the lower bound of Kept would come after the two upper bounds."""
    program = Sampled()
    program.collect(dead=program.allocate(JUNK, 80))
    program.collect(dead=program.allocate(BIG, 12))
    program.collect(full=True, old=program.allocate(KEPT, 24))
    page.report(program.record())
    for order in ["Junk", "Kept", "Big"], ["Big", "Kept", "Junk"]:
        page.click('[data-table="survivors.rows"] th button', "Median life")
        assert [row["Type"] for row in page.table("survivors.rows")] == order


def test_the_list_puts_the_programs_pauses_first_and_marks_the_selected_one(page):
    script = Script().pause(100 * MS, 5 * MS).pause(200 * MS, 9 * MS)
    script.pause(300 * MS, 40 * MS, generation=1).emit("pause_cause", SNAPSHOT, 0)
    page.report(script.pause(400 * MS, 7 * MS).record())
    durations = ["9.00 ms", "7.00 ms", "5.00 ms", "40.0 ms"]
    assert [row["Duration"] for row in page.table("pauses.rows")] == durations
    assert "without gctrail's own time" in page.text(f"{LIST} .hint")
    chosen = f'{LIST} [aria-current="true"] [data-label="Duration"]'
    page.click(f"{LIST} td", "7.00 ms")
    assert page.texts(chosen) == ["7.00 ms"]
    page.back()
    assert page.texts(chosen) == []
    page.open("report.html", f"#since={150 * MS}")
    assert [row["Duration"] for row in page.table("pauses.rows")] == durations[:2] + durations[3:]

    page.resize(420)
    top = "parseFloat(getComputedStyle(document.querySelector('.coverage')).top)"
    assert page.run(f"return document.querySelector('nav').offsetHeight - {top}") == 0


def test_the_flame_graph_advises_what_makes_its_stacks_exact():
    (notice,) = Report(kept_then_junk()).parts["flames"]["notices"]
    assert "--stacks all" in notice


@in_one_browser
def test_an_estimate_is_called_one_and_a_size_holds_until_it_changes(page):
    trace = kept_then_junk()
    major = query("pauses", trace)["rows"][-1]
    assert major["heap_after_is_estimated"]
    page.report(trace).open("report.html", f"#pause={major['entry']}")
    assert "about 1.25 MiB after" in page.text(".explanation")
    assert "old garbage included (estimate)" in page.text('[data-lane="heap"]')

    page.report(explained_program(), "--since", "150ms")
    point_at(page, "resident", 900).perform()
    assert page.text('[data-lane="resident"] output').startswith("30.0 MiB at ")


@in_one_browser
def test_damage_does_not_pass_for_a_quiet_stretch(page):
    script = Script("level=sampled").emit("type_name", 1, "Node")
    for block in range(10):
        script.at(100 * block * MS).emit("alloc_sample", 64, 1, 8, 65536, 0)
        script.pause((100 * block + 10) * MS, MS).say("flush")
    trace = script.at(1000 * MS).emit("heap_size", 1 << 20).record()
    assert Report(trace).rows("timeline", "gaps") == []
    data = bytearray(trace.read_bytes())
    entry = query("pauses", trace)["rows"][5]["entry"]
    for chunk in walk(bytes(data), FIRST_CHUNK, len(data), [], []):
        if chunk.event_count and entry - 2 <= chunk.first_entry <= entry:
            data[chunk.offset + HEADER_SIZE] ^= 1
    trace.write_bytes(data)

    page.report(trace, status=3)
    for ms, is_in_gap in (250, False), (505, True), (750, False):
        point_at(page, "allocation", ms).perform()
        assert ("may be missing" in page.text('[data-lane="allocation"] output')) == is_in_gap
        page.open("report.html", f"#since={(ms - 20) * MS}&until={(ms + 20) * MS}")
        assert ("may be missing" in page.text("#allocations .coverage")) == is_in_gap
    assert len(visible(page, '[data-lane="pauses"] .gap')) == 1


@in_one_browser
def test_objects_that_no_collection_has_examined_are_not_called_dead(page):
    program = Sampled()
    program.collect(dead=program.allocate(JUNK, 20))
    program.allocate(KEPT, 20)
    program.collect(full=True, cause=SNAPSHOT)
    page.report(program.record()).open("report.html", f"#since={25 * MS}")
    assert "No collection of the program's own has examined" in page.text("#survivors .equivalent")


@in_one_browser
def test_a_selection_knows_without_a_full_collection_that_the_dead_are_not_live(page):
    program = Sampled()
    program.collect(dead=program.allocate(JUNK, 20), old=program.allocate(KEPT, 20))
    page.report(program.record()).open("report.html", f"#since={5 * MS}")
    assert [row.get("Live") for row in page.table("survivors.rows")] == ["–", "0 B"]
    assert_survivors_agree(page)


def test_dropped_events_leave_a_gap():
    script = Script("level=sampled").emit("heap_size", 1 << 20).at(300 * MS)
    script.emit("lost", 5, 400 * MS).pause(999 * MS, MS)
    assert Report(script.record()).rows("timeline", "gaps") == [{"first_bin": 300, "end_bin": 401}]


def test_a_few_samples_are_called_few_and_the_recorder_is_not_the_busiest_code():
    script = with_modules()
    for addresses in [APP], [RECORDER, APP], [RECORDER, APP]:
        script.emit("cpu_sample", addresses, [])
    (words,) = [words for _, words in Report(script.record()).findings if "busiest" in words]
    assert words.startswith("The busiest code is main, with 1 of the samples")
    assert words.endswith("it rests on only 3 samples.")
