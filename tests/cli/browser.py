"""Drives the HTML report in a real browser. A test that takes `page` runs in Chromium and Firefox.

Such a test should use only `Page` and plain WebDriver. In Firefox, a script that it runs sees the
document, but not the page's own constants and classes."""

from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from browser_drivers import Chromium, Firefox, leave_the_network
from harness import gctrail

WIDTH = 1300

# WebDriver's codes for keys.
BACKSPACE, TAB, ENTER, SHIFT, CONTROL, ESCAPE = "\ue003\ue004\ue007\ue008\ue009\ue00c"
END, HOME, LEFT, UP, RIGHT, DOWN = "\ue010\ue011\ue012\ue013\ue014\ue015"

AFTER_DRAWING = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"

GO_THROUGH_HISTORY = """
addEventListener("popstate", () => setTimeout(arguments[1]), { once: true });
history.go(arguments[0]);
"""

ADD_TEXT_AREA = """
const area = document.body.appendChild(document.createElement("textarea"));
area.style.cssText = "position: fixed; top: 0";
const focused = document.activeElement;
area.focus();
return [area, focused];
"""

READ_TABLE = """
const host = document.querySelector(`[data-table="${arguments[0]}"]`);
const labels = [...host.querySelectorAll("th")].map((th) => th.textContent);
return [...host.querySelectorAll("tbody")].map(({ rows }) => ({
  ...Object.fromEntries([...rows[0].cells].map((td, i) => [labels[i], td.textContent])),
  ...(rows[1] && { note: rows[1].textContent }),
}));
"""


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.driver = browser.driver
        self.addresses = {"about:blank"}
        self.is_dark = False

    def open(self, path, fragment=""):
        """Loads the file afresh, as from a link that someone has sent. `fragment` has its "#"."""
        address = Path(path).resolve().as_uri()
        if address in self.addresses:
            self.browser.load("about:blank")  # A browser would only move to the fragment.
        self.addresses.add(address)
        self.browser.load(address + fragment)
        return self

    def report(self, trace, *options, status=0):
        gctrail("report", trace, "--html", "report.html", *options, status=status)
        return self.open("report.html")

    def reload(self):
        self.driver.refresh()

    def back(self):
        """Goes back to an earlier state of the same page."""
        self.driver.execute_async_script(GO_THROUGH_HISTORY, -1)

    def forward(self):
        self.driver.execute_async_script(GO_THROUGH_HISTORY, 1)

    def fragment(self):
        return self.run("return location.hash")

    def state(self):
        """Returns the keys and values in the address, apart from the section."""
        return dict(parse_qsl(self.fragment()[1:]))

    def wait_until(self, condition):
        """Waits until the JavaScript expression holds, and the page has been drawn after that."""
        script = f"(function poll(done) {{ {condition} ? done() : setTimeout(poll, 5, done) }})"
        self.driver.execute_async_script(f"{script}(arguments[0])")
        self.driver.execute_async_script(AFTER_DRAWING)

    def resize(self, width):
        self.browser.set_width(width)
        self.wait_until(f"innerWidth === {width}")

    def dark(self, is_dark=True):
        scheme = "dark" if is_dark else "light"
        self.is_dark = is_dark
        self.browser.set_colour_scheme(scheme)
        self.wait_until(f"matchMedia('(prefers-color-scheme: {scheme})').matches")

    def complaints(self):
        """Returns the console's messages, and the requests for anything but the page itself, since
        the last call."""
        messages, requests = self.browser.take_logs()
        requests = [url for url in requests if not url.startswith("data:")]
        return messages + [url for url in requests if url.split("#")[0] not in self.addresses]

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
        """Replaces the text of an input."""
        self.run("arguments[0].focus(); arguments[0].select()", self.find(selector))
        self.press(BACKSPACE + text)

    def press(self, keys, holding=None):
        """Presses keys wherever the focus is."""
        actions = self.mouse()
        if holding:
            actions.key_down(holding).send_keys(keys).key_up(holding).perform()
        else:
            actions.send_keys(keys).perform()

    def clipboard(self):
        """Returns what a paste gives."""
        area, focused = self.run(ADD_TEXT_AREA)
        self.press("v", holding=CONTROL)
        script = "arguments[0].remove(); arguments[1].focus({preventScroll: true})"
        return self.run(f"{script}; return arguments[0].value", area, focused)

    def mouse(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def table(self, name):
        """Returns the table's visible rows, as dictionaries keyed by column label."""
        return self.run(READ_TABLE, name)


@pytest.fixture(scope="session", params=[Chromium, Firefox], ids=["chromium", "firefox"])
def browser(request):
    leave_the_network()
    browser = request.param()
    browser.set_width(WIDTH)
    browser.set_colour_scheme("light")
    yield browser
    browser.quit()


@pytest.fixture
def page(browser):
    page = Page(browser)
    yield page
    complaints = page.complaints()
    browser.load("about:blank")
    browser.set_width(WIDTH)
    if page.is_dark:
        page.dark(False)
    assert complaints == []
