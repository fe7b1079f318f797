"""Tests what a reader does with the page's tables and flame graphs, in real browsers: the address
that keeps their state, the keyboard, copying, and a narrow window."""

import json
from urllib.parse import urlencode

import pytest

import next_steps
from browser import CONTROL, DOWN, END, ENTER, ESCAPE, HOME, LEFT, RIGHT, SHIFT, TAB, UP
from harness import gctrail
from heap_model import Heap, Recording
from page_model import HOSTILE, full_program
from script import MS, Script

PAUSES = '[data-table="pauses.rows"]'
ALLOCATIONS = '[data-flame="allocations"]'
CPU = '[data-flame="cpu"]'

SELL = "Acme.Retail.Shop:Sell (Acme.Retail.Basket)"
RESERVATION = "Acme.Retail.Warehouse.Inventory.ReservationOfKind"
SHORT_SELL = "Shop:Sell (Basket)"

PASTE = """const [input, text] = arguments;
input.focus(), input.select(), document.execCommand("insertText", false, text)"""

# Lists what reaches beyond the window. The list of sections may scroll by itself.
FIND_OVERFLOW = """
const width = document.documentElement.clientWidth;
const isOutside = (element) => element.getBoundingClientRect().right > width;
const isCut = (element) => element.scrollWidth > element.clientWidth + 1;
const all = (selector) => [...document.querySelectorAll(selector)];
return [...all("td, th").filter(isOutside), ...all("html, .scroller, td").filter(isCut)].map(
  (element) => element.outerHTML.slice(0, 100));
"""


def top_of(page, selector):
    script = "return document.querySelector(arguments[0]).getBoundingClientRect().top"
    return page.run(script, selector)


def is_at_section(page, section):
    return 40 < top_of(page, f"#{section}") < 80


def value_of(page, selector):
    return page.run("return document.querySelector(arguments[0]).value", selector)


def current_box(page):
    """Returns the label of the box that a screen reader would take to have the focus."""
    return page.run(
        """const id = document.activeElement.getAttribute("aria-activedescendant");
        return document.getElementById(id)?.textContent"""
    )


def test_the_address_keeps_tables_and_flame_graphs(page):
    def look():
        return (
            page.table("pauses.rows"),
            page.texts(f"{PAUSES} [aria-sort]"),
            [value_of(page, f"{place} input") for place in (PAUSES, ALLOCATIONS)],
            [page.texts(f"{ALLOCATIONS} {part}") for part in (".box", ".above", ".match")],
            page.texts(f'{ALLOCATIONS} [aria-pressed="true"]'),
        )

    page.report(full_program().record())
    looks = [look()]
    for step in [
        lambda: page.click(f"{PAUSES} th button", "Start"),
        lambda: page.type(f"{PAUSES} input", ".0 MS"),
        lambda: page.click(f"{ALLOCATIONS} button", "Types first"),
        lambda: page.click(f"{ALLOCATIONS} .box", "P:Log ()"),
        lambda: page.type(f"{ALLOCATIONS} input", "p:main ("),
    ]:
        step()
        assert look() not in looks
        looks.append(look())
    boxes, above, matches = looks[-1][3]
    assert (above, boxes[2:], matches) == (["all", "Line"], ["P:Log ()", "P:Main ()"], boxes[3:])

    # Each step made one history entry, however many keys were typed.
    for earlier in reversed(looks[:-1]):
        page.back()
        assert look() == earlier
    for later in looks[1:]:
        page.forward()
        assert look() == later
    page.reload()
    assert look() == looks[-1]
    page.open("report.html", page.fragment())
    assert look() == looks[-1]


def test_links_to_sections_keep_the_state(page):
    page.report(full_program().record())
    page.type(f"{PAUSES} input", "major")
    for links, label, section in ("nav a", "CPU", "cpu"), (".findings a", "Leaks", "leaks"):
        page.click(links, label)
        assert is_at_section(page, section)
        assert page.fragment() == f"#{section}&pauses.rows.filter=major"
    assert page.find("nav a").get_attribute("href").endswith("#findings&pauses.rows.filter=major")
    page.back()
    assert page.fragment() == "#cpu&pauses.rows.filter=major"

    for fragment, rows in ("#heap", 10), ("#heap&pauses.rows.filter=major", 1):
        page.open("report.html", fragment)
        assert is_at_section(page, "heap") and len(page.table("pauses.rows")) == rows
    page.run("location.hash = 'cpu&pauses.rows.filter=minor'")
    page.wait_until("history.state")
    assert is_at_section(page, "cpu") and value_of(page, f"{PAUSES} input") == "minor"


def test_a_flood_of_changes_reaches_the_address(page):
    """A browser complains, or throws, if a page writes its address too often."""
    page.report(full_program().record())
    flood = """for (let i = 1; i <= 1100; i++) {
        arguments[0].value = `x${i}`;
        arguments[0].dispatchEvent(new Event("input"));
    }"""
    page.run(flood, page.find(f"{PAUSES} input"))
    page.wait_until("location.hash === '#pauses.rows.filter=x1100'")
    page.back()
    assert page.state() == {}


def test_nonsense_in_the_address_is_ignored_and_stays_text(page):
    page.report(full_program().record())
    plain = page.text("main")
    keys = ["section", "pauses.rows.sort", "cpu.zoom", "cpu.inverted", "__proto__", "constructor"]
    keys += ["zoom", "since", "until", "pause"]
    for fragment in "%", "&&=&%E0%A4=%ff", "data", urlencode(dict.fromkeys(keys, HOSTILE)):
        assert page.open("report.html", f"#{fragment}").text("main") == plain, fragment

    page.open("report.html", "#" + urlencode({"heap.rows.filter": HOSTILE, "cpu.search": "(["}))
    assert value_of(page, '[data-table="heap.rows"] input') == HOSTILE
    assert page.find('[data-table="heap.rows"] input').is_displayed()
    assert page.table("heap.rows") == [] and page.text(f"{CPU} .found") == "No match"
    assert page.texts("img, [onerror]") == []


def test_resetting_the_zoom_scrolls_to_the_top(page):
    script = Script("level=sampled")
    for depth in range(1, 61):
        script.emit("method_name", depth, f"P:Level{depth} ()")
        script.emit("stack_frame", depth, depth - 1, depth)
    page.report(script.at(MS).emit("alloc_sample", 64, 1, 16, 1 << 16, 60).record())

    def scrolled():
        return page.run(f"return document.querySelector('{ALLOCATIONS} .flame').scrollTop")

    page.click(f"{ALLOCATIONS} .box", "P:Level50 ()")
    page.open("report.html", page.fragment())
    assert 50 * 20 - 520 < scrolled() <= 50 * 20
    page.click(f"{ALLOCATIONS} button", "Reset zoom")
    assert scrolled() == 0 and page.state() == {}


def test_itself_agrees_with_the_commands(page):
    script = full_program()
    for frames in [[1]] * 3 + [[2, 3, 1]] * 2:
        script.emit("cpu_sample", [], frames)
    page.report(trace := script.record())

    def figures(flame):
        script = "return [...document.querySelectorAll(arguments[0])].map((box) => box.ariaLabel)"
        return page.run(script, f"{flame} .box")

    rows = json.loads(gctrail("cpu", trace, "--format", "json").stdout)["rows"]
    own = [f"{r['method']}, itself {r['samples']} samples ({r['share']:.1%})" for r in rows]
    assert "P:Main (), 25 samples (100.0%), itself 3 samples (12.0%)" in figures(CPU)
    page.click(f"{CPU} button", "Running code first")
    assert [label for label in figures(CPU) if "itself" in label] == own and len(own) == 3
    assert "P:Log (), 2 samples (8.0%) spent in Shop:Sell ()" in figures(CPU)

    page.click(f"{ALLOCATIONS} button", "Types first")
    assert figures(ALLOCATIONS)[1:4] == [
        "Ticket, 3.75 MiB (75.0%)",
        "Shop:Sell (), 3.75 MiB (75.0%) of Ticket",
        "P:Main (), 3.75 MiB (75.0%) of Ticket",
    ]


def test_a_flame_graph_by_keyboard_and_copying_a_name(page):
    page.report(full_program(allocator=SELL).record())
    page.run("arguments[0].focus()", page.find(f'{ALLOCATIONS} [aria-pressed="false"]'))
    page.press(TAB)
    assert current_box(page) == "all"
    for keys, label in [
        (UP, "all"),
        (DOWN + DOWN, SHORT_SELL),
        (RIGHT + RIGHT, "P:Log ()"),
        (DOWN + LEFT, "Ticket"),
        (END, "Line"),
        (HOME + UP, SHORT_SELL),
    ]:
        page.press(keys)
        assert current_box(page) == label
    focused = page.find(f'{ALLOCATIONS} [aria-selected="true"]')
    assert focused.value_of_css_property("outline-width") == "2px"
    page.press("c", holding=CONTROL)
    assert page.clipboard() == SELL

    page.press(ENTER)
    assert page.texts(f"{ALLOCATIONS} .box") == ["all", "P:Main ()", SHORT_SELL, "Ticket"]
    page.press(DOWN + TAB)
    assert page.run("return document.activeElement.textContent") == "Copy"
    page.press(ENTER)
    assert page.clipboard() == "Ticket"
    page.press(TAB, holding=SHIFT)
    page.press(ESCAPE)
    assert current_box(page) == "all" and len(page.texts(f"{ALLOCATIONS} .box")) == 6

    page.click(f"{ALLOCATIONS} .box", SHORT_SELL)
    page.click(f"{ALLOCATIONS} button", "Copy")
    assert page.clipboard() == SELL
    page.type(f"{ALLOCATIONS} input", SHORT_SELL)
    assert page.texts(f"{ALLOCATIONS} .match") == [SHORT_SELL]


def many_paths():
    """Scripts twelve types, each allocated at a site of its own and held by a path of its own."""
    script, heap = Recording("level=sampled"), Heap()
    for n in range(1, 13):
        name = f"{RESERVATION}{n:02}"
        array = heap.add("System.Object[]", 64, *heap.many(2, name, 1024 * n))
        heap.hold(heap.add("Acme.Shelf", items=array), name=f"Acme.Retail.Depot.Aisle{n:02}")
        script.emit("method_name", n, f"Acme.Retail.Warehouse.Inventory:Reserve{n:02} (string)")
        script.emit("source_line", 100 + n, n, f"/src/acme/stock/Inventory{n:02}.cs", 40, 38, 0)
        script.emit("stack_frame", n, 0, 100 + n)
        script.emit("alloc_sample", 64, script.vtable(name), 1024, n << 16, n)
    return script.snapshot(heap).record()


@pytest.mark.parametrize("width", [1300, 420])
def test_what_is_copied_from_a_table_matches_in_its_filter(page, width):
    page.resize(width)
    page.report(many_paths())
    for table, part in [
        ("why.rows", ".note"),
        ("why.rows", "tbody"),
        ("report.allocation_sites", '[data-label="Site"]'),
        ("report.allocation_sites", "tbody"),
    ]:
        host = f'[data-table="{table}"]'
        page.type(f"{host} input", "")
        first = page.table(table)[0]
        select = "document.activeElement.blur(); getSelection().selectAllChildren(arguments[0])"
        page.run(select, page.find(f"{host} {part}"))
        page.press("c", holding=CONTROL)
        page.find(f"{host} input").click()
        page.press("v", holding=CONTROL)
        assert page.table(table) == [first], value_of(page, f"{host} input")


def test_a_filter_takes_text_from_the_commands(page):
    page.report(trace := many_paths())
    why = gctrail("why", trace, f"{RESERVATION}12", "--format", "json")
    route = json.loads(why.stdout)["rows"][0]["route"]
    assert " -> " in route
    for table, text, count in [
        ("why.rows", route, 1),
        ("why.rows", f"  {route[:30]} {route[30:]}  ".upper(), 1),
        ("why.rows", route.replace("->", "<-"), 0),
        ("report.allocation_sites", "Inventory:Reserve03", 1),
        ("report.allocation_sites", "/src/acme/stock/Inventory03.cs:40", 1),
    ]:
        page.run(PASTE, page.find(f'[data-table="{table}"] input'), text)
        assert len(page.table(table)) == count, text


def test_nothing_needs_scrolling_sideways_in_a_narrow_window(page):
    long_type, long_site = "Ticket" * 20, f"Acme.{'Shop' * 30}:Sell ()"
    page.report(full_program(long_type, long_site, "Hub" * 30).record())
    assert page.run(FIND_OVERFLOW) == []
    for width in 800, 420:
        page.resize(width)
        assert page.run(FIND_OVERFLOW) == []
    page.reload()
    assert page.run(FIND_OVERFLOW) == []
    names = page.texts('[data-table="report.allocation_sites"] tbody:first-of-type .name')
    assert names == [long_type, long_site]
    page.resize(1300)
    assert page.texts('[data-table="report.allocation_sites"] .stacked') == []


def test_a_command_is_copied_with_the_keyboard(page):
    trace = full_program(leaked="Two  spaces & <b>`x`</b>").record()
    command = next_steps.of_page(trace).saying("Leak: ").command
    page.open("report.html")
    assert len(page.texts(".findings .copy")) == len(page.texts(".findings li"))
    page.run("document.querySelector('.findings .copy').focus()")
    page.press(ENTER)
    assert page.clipboard() == command


def test_a_finding_about_a_pause_leads_to_it(page):
    finding = next_steps.of_page(full_program().record()).saying("The longest pause")
    page.open("report.html", "#heap.rows.filter=Ticket")
    page.click(".findings a", "Show the pause")
    page.wait_until("location.hash.includes('pause=')")
    assert page.state()["pause"] == str(finding.pause_entry)
    assert page.state()["heap.rows.filter"] == "Ticket"
