"""Tests the findings' buttons and links in real browsers."""

import next_steps
from browser import ENTER
from page_model import full_program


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
