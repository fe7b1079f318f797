"""Tests the last snapshot of a libgc program, and that the program still ends as it would have."""

import fcntl
import os
import pty
import signal
import subprocess
import termios
from contextlib import contextmanager
from pathlib import Path

import pytest

from boehm import needs, needs_boehm, record
from boehm_programs import build_with_libgc
from harness import GCTRAIL, query, wait_until
from recorded import events

pytestmark = needs_boehm
ITEMS = 2000


class Run:
    def __init__(self, process, terminal):
        self.process = process
        self.terminal = terminal
        self.pid = query("info", "trace.gct")["summary"]["pid"]

    def send(self, how):
        """Returns the number of the signal."""
        if how == "terminal":
            os.write(self.terminal, b"\x03")
            return signal.SIGINT
        if how == "group":
            os.killpg(self.process.pid, signal.SIGTERM)
        else:
            os.kill(self.pid if how == "program" else self.process.pid, signal.SIGTERM)
        return signal.SIGTERM

    def await_sleep(self):
        stat = Path(f"/proc/{self.pid}/stat")
        wait_until(lambda: stat.read_text().rsplit(")", 1)[1].split()[0] == "S")

    def end(self):
        return self.process.wait(60), self.process.stdout.read()


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def running(*command, heap="exit"):
    master, terminal = pty.openpty()
    with subprocess.Popen(
        [GCTRAIL, "record", f"--heap={heap}", "--", *command],
        stdin=terminal,
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
        preexec_fn=take_terminal,
    ) as process:
        os.close(terminal)
        try:
            assert process.stdout.readline() == b"ready\n"
            yield Run(process, master)
        finally:
            process.kill()
            os.close(master)


def endings(*arguments, **options):
    return running(build_with_libgc("endings.c"), *arguments, **options)


def shots():
    return len(events("snapshot_end"))


def assert_one_snapshot_has_the_list():
    summary = query("why", "trace.gct", "make_item")["summary"]
    assert (shots(), summary["complete"], summary["count"]) == (1, True, ITEMS)


@pytest.mark.parametrize("how", ["terminal", "record", "group", "program"])
@pytest.mark.parametrize("way", ["sleep", "read", "allocate", "compute", "threads"])
def test_a_fatal_signal_gets_one_snapshot(way, how):
    with endings(way) as run:
        number = run.send(how)
        assert run.end() == (-number, b"")
    assert_one_snapshot_has_the_list()


@pytest.mark.parametrize("heap", ["auto", "major", "1h", "1GiB", "request"])
def test_every_schedule_but_request_has_a_last_snapshot(heap):
    with endings("sleep", heap=heap) as run:
        run.await_sleep()
        before = shots()
        run.send("terminal")
        assert run.end() == (-signal.SIGINT, b"")
    assert shots() == before + (heap != "request")
    record(f"--heap={heap}", build_with_libgc("endings.c"), "exit")
    order = [event["event"] for event in events("teardown", "snapshot_end")]
    assert order[-1] == ("teardown" if heap == "request" else "snapshot_end")


@pytest.mark.parametrize("habit, status", [("handle", 7), ("raise-again", -signal.SIGTERM)])
def test_the_programs_handler_runs_once_after_the_snapshot(habit, status):
    with endings("allocate", habit) as run:
        run.send("record")
        assert run.end() == (status, b"handled\n")
    assert_one_snapshot_has_the_list()


@pytest.mark.parametrize("how", ["terminal", "record"])
def test_an_idle_programs_handler_runs_once(how):
    with endings("sleep", "handle") as run:
        run.send(how)
        assert run.end() == (7, b"handled\n")


def test_an_ignored_signal_stays_ignored():
    with endings("read", "ignore") as run:
        run.send("program")
        run.send("record")
        os.write(run.terminal, b"\n")
        assert run.end() == (0, b"awake\n")
    assert_one_snapshot_has_the_list()


@pytest.mark.parametrize("arguments", [("sleep", "inspect"), ("fork",)], ids=" ".join)
def test_inspecting_the_action_or_forking_changes_nothing(arguments):
    with endings(*arguments) as run:
        run.send("terminal")
        assert run.end() == (-signal.SIGINT, b"")
    assert_one_snapshot_has_the_list()


@pytest.mark.parametrize("way", ["disabled", "coroutine", "lock"])
def test_a_program_that_cannot_collect_dies_without_a_snapshot(way):
    with endings(way) as run:
        run.await_sleep()
        run.send("terminal")
        assert run.end() == (-signal.SIGINT, b"")
    assert shots() == 0


def test_the_programs_own_signal_is_not_delayed():
    done = record("--heap=exit", build_with_libgc("endings.c"), "raise", status=-signal.SIGTERM)
    assert done.stdout == b"ready\n"


@needs("guile")
@pytest.mark.parametrize("wait", ["(sleep 100)", "(let loop () (make-vector 9) (loop))"])
def test_guile(wait):
    script = f'(define kept (make-vector 1000000)) (display "ready\n") (force-output) {wait}'
    with running("guile", "--no-auto-compile", "-c", script + '(display "awake")') as run:
        run.send("terminal")
        assert run.end() == (-signal.SIGINT, b"")
    assert shots() == 1 and query("heap", "trace.gct")["summary"]["bytes"] > 8000000
