"""The view of `gctrail top` in tmux, on real Mono and Guile services that leak slowly."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import guile
from boehm import needs, needs_boehm
from harness import GCTRAIL, gctrail, marked, query, wait_until
from mono import WORKLOADS, compile_cs, needs_mono
from tmux import Terminal, needs_tmux, selected_row, table_rows

pytestmark = needs_tmux

TRACE = "the trace.gct"


@contextlib.contextmanager
def watching(*command):
    """Gives the terminal, in which `top` was given the process id of `record`, and that process."""
    arguments = [GCTRAIL, "record", "--heap=request", "-o", TRACE, "--", *command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, **pipes) as service, Terminal(120, 30) as terminal:
        work(service)
        yield terminal.top(service.pid, "--interval", "20ms"), service


def work(service):
    print(50, file=service.stdin, flush=True)
    assert service.stdout.readline() == "done\n"


def first_row(screen):
    return "".join(table_rows(screen)[:1])


def work_until_leak_is_first(view, service, site):
    is_leak = re.compile(rf"> +\+[\d.]+ \w+\?? .*{site}").match

    def shows_leak(screen):
        work(service)
        return "RECORDING" in screen and is_leak(first_row(screen))

    return view.wait_until(shows_leak)


def printed(command, *labels):
    """Returns figures of a command's summary, as its text has them."""
    text = gctrail(command, TRACE).stdout.decode()
    return [re.search(rf"^{label}  +(.+)$", text, re.M)[1] for label in labels]


def assert_final_figures(view, service):
    service.stdin.close()
    assert service.wait(100) == 0
    screen = view.wait_for("ENDED", "These are the final figures", "q Quit")
    assert "allocated {},".format(*printed("allocs", "Bytes")) in screen
    pauses = printed("pauses", "Pauses", "Paused for", "Longest")
    assert "Pauses {}, total {}, longest {} ".format(*pauses) in screen
    objects = query("allocs", TRACE, "--by", "site")["summary"]["count"]
    view.press("i", "End").wait_until(re.compile(f"Objects +{objects:,}\n").search)
    view.press("q").wait_until_restored()
    assert view.exit_status() == 0


def is_stopped(pid):
    # A thread may end while the others are being stopped.
    with contextlib.suppress(OSError):
        return all(") T " in stat.read_text() for stat in Path(f"/proc/{pid}/task").glob("*/stat"))


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_until(lambda: is_stopped(pid))
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@marked(needs_mono)
def test_mono():
    compile_cs(WORKLOADS / "service.cs", "service.exe", "-debug")
    with watching("mono", "service.exe", "0") as (view, service):
        screen = work_until_leak_is_first(view, service, r"Service:Leak \(\) +service\.cs:\d+")
        with stopped(int(re.search(r"pid (\d+)", screen)[1])):
            # The view answers keys while the stopped program keeps the snapshot waiting.
            view.press("s", "a").wait_for("Taking a snapshot", "Allocated▼")
            view.wait_until(lambda screen: "Service:Churn" in first_row(screen))
        view.wait_for("Snapshot taken. To see it: gctrail heap '", f"/{TRACE}'")
        assert "Leaked" in {row["type"] for row in query("heap", TRACE)["rows"]}
        view.press("Home").wait_until(lambda screen: "Service:Churn" in selected_row(screen))
        stack = r"1  Service:Churn \(\) +\S*/service\.cs:\d+\n +2  Service:Main "
        view.press("Enter").wait_until(re.compile(stack).search)
        assert_final_figures(view.press("Escape"), service)


@pytest.mark.extended
@marked([*needs_mono, needs("mono-boehm")])
def test_it_says_why_mono_boehm_gives_no_snapshot(exe):
    with watching("mono-boehm", exe("service"), "0") as (view, _):
        view.wait_for("Service:Churn", "allocation")
        view.press("s").wait_for("mono-boehm, which cannot take one", "`mono-sgen`")


@marked([*needs_boehm, needs("guile"), pytest.mark.usefixtures("guile_environment")])
def test_guile():
    with watching(*guile.script("service.scm", 0)) as (view, service):
        [line] = guile.lines_with("service.scm", "(set! leaked")
        work_until_leak_is_first(view, service, rf"leak! +service\.scm:{line}")
        view.press("s").wait_for("Snapshot taken")
        assert query("heap", TRACE)["rows"]
        assert_final_figures(view, service)
