"""Starts headless Chromium and Firefox, and gives both the few abilities that WebDriver lacks.

Each class has a Selenium `driver`. Neither browser can look up a host or use a proxy, and where
the tests may make a network namespace, both run in one that has only the loopback device."""

import ctypes
import fcntl
import json
import os
import shutil
import socket
import struct
from urllib.parse import urlsplit

import pytest

from harness import BUILD

HEIGHT = 800

CHROMIUM_FLAGS = [
    *"--headless --disable-gpu --disable-quic --no-first-run --disable-sync".split(),
    *"--disable-background-networking --disable-component-update --no-proxy-server".split(),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1300,900",
]

FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "network.proxy.type": 0,
    "network.connectivity-service.enabled": False,
    "general.smoothScroll": False,
}

SET_COLOUR_SCHEME = """
Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", arguments[0])"""

END_OF_LOG = "end of the log"

CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1


def leave_the_network():
    """Chromium and its driver probe for a route to a public IPv6 address, and no flag stops that.
    The tests move with the browser, since they talk to it over the loopback device."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0:
        with socket.socket() as control:
            fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def import_webdriver():
    return pytest.importorskip("selenium.webdriver", reason="selenium is not installed")


class Chromium:
    def __init__(self):
        webdriver = import_webdriver()
        program, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not program or not driver:
            pytest.skip("chromium and chromium-driver are not installed")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in CHROMIUM_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.chrome.service.Service(driver)
        self.driver = webdriver.Chrome(service=service, options=options)

    def load(self, address):
        self.driver.get(address)

    def take_logs(self):
        """Returns the console's messages and the requested URLs since the last call."""
        lines = self.driver.get_log("performance")
        events = [json.loads(line["message"])["message"] for line in lines]
        return [line["message"] for line in self.driver.get_log("browser")], [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]

    def set_width(self, width):
        metrics = {"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def set_colour_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def quit(self):
        self.driver.quit()


class Firefox:
    """Uses WebDriver BiDi where Chromium has its own protocol."""

    def __init__(self):
        webdriver = import_webdriver()
        websocket = pytest.importorskip("websocket", reason="python3-websocket is not installed")
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        installed = BUILD / "geckodriver/bin/geckodriver"  # by `./dev test all`
        driver = shutil.which(os.environ.get("GCT_GECKODRIVER", installed))
        if not program or not driver:
            pytest.skip("firefox-esr and geckodriver are not installed")
        options = webdriver.FirefoxOptions()
        options.binary_location = program
        options.add_argument("--headless")
        options.set_capability("webSocketUrl", True)
        for name, value in FIREFOX_PREFERENCES.items():
            options.set_preference(name, value)
        service = webdriver.firefox.service.Service(driver, log_path=os.devnull)
        # The port that Selenium picks for BiDi can be taken by the time Firefox needs it.
        service.service_args = ["--allow-system-access", "--websocket-port", "0"]
        self.driver = webdriver.Firefox(service=service, options=options)
        url = self.driver.capabilities["webSocketUrl"]
        link = socket.create_connection((urlsplit(url).hostname, urlsplit(url).port), timeout=120)
        self.socket = websocket.create_connection(url, socket=link, suppress_origin=True)
        self.events = []
        self.context = self.driver.current_window_handle
        self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])

    def call(self, method, **parameters):
        """Sends a command, and keeps the events that arrive before its answer."""
        self.socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv()))["type"] == "event":
            self.events.append(message)
        assert message["type"] == "success", message

    def load(self, address):
        """WebDriver's own command does not wait for a file whose address has a fragment."""
        self.call("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def take_logs(self):
        """Returns the console's messages and the requested URLs since the last call. Firefox
        reports no requests for files."""
        # Firefox holds messages back for a while, but keeps their order.
        self.driver.execute_script("console.debug(arguments[0])", END_OF_LOG)
        while (event := json.loads(self.socket.recv()))["params"].get("text") != END_OF_LOG:
            self.events.append(event)
        events, self.events = [event["params"] for event in self.events], []
        return [event["text"] for event in events if "text" in event], [
            event["request"]["url"] for event in events if "request" in event
        ]

    def set_width(self, width):
        viewport = {"width": width, "height": HEIGHT}
        self.call("browsingContext.setViewport", context=self.context, viewport=viewport)

    def set_colour_scheme(self, scheme):
        # Only a script with system access can change a preference while Firefox runs.
        with self.driver.context("chrome"):
            self.driver.execute_script(SET_COLOUR_SCHEME, ["dark", "light"].index(scheme))

    def quit(self):
        self.socket.close()
        self.driver.quit()
