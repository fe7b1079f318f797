"""Drives headless Chromium, to test the HTML report in a real browser."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness import gctrail

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --window-size=1300,900""".split()

READ_TABLE = """
const host = document.querySelector(`[data-table="${arguments[0]}"]`);
const labels = [...host.querySelectorAll("th")].map((th) => th.textContent);
return [...host.querySelectorAll("tbody")].map(({ rows }) => ({
  ...Object.fromEntries([...rows[0].cells].map((td, i) => [labels[i], td.textContent])),
  ...(rows[1] && { note: rows[1].textContent }),
}));
"""


def start_chromium():
    webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("chromium and chromium-driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options)


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.address = None

    def open(self, path):
        self.address = Path(path).resolve().as_uri()
        self.requests()
        self.driver.get(self.address)
        return self

    def report(self, trace, *options, status=0):
        gctrail("report", trace, "--html", "report.html", *options, status=status)
        return self.open("report.html")

    def requests(self):
        """Returns the URLs that the browser has requested since the last call."""
        events = [
            json.loads(line["message"])["message"] for line in self.driver.get_log("performance")
        ]
        return [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]

    def assert_quiet(self):
        """Asserts that the console is empty and that only the page itself was requested."""
        messages, requests = self.driver.get_log("browser"), self.requests()
        assert not messages and requests == [self.address], (messages, requests)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        element = self.driver.find_element("css selector", selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def click(self, selector, label):
        """Clicks the first matching element whose text is `label`."""
        index = self.texts(selector).index(label)
        element = self.driver.find_elements("css selector", selector)[index]
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def type(self, selector, text):
        self.find(selector).send_keys("\ue009a\ue000\ue003", text)  # Ctrl+A, Backspace

    def mouse(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def table(self, name):
        """Returns the table's visible rows, as dictionaries keyed by column label."""
        return self.run(READ_TABLE, name)


@pytest.fixture(scope="session")
def chromium():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def page(chromium):
    page = Page(chromium)
    yield page
    page.assert_quiet()
