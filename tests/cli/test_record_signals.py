"""Tests that `gctrail record` behaves like the program itself to its parent and its terminal."""

import fcntl
import os
import pty
import resource
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import GCTRAIL, gctrail

# Prints each signal as it comes. SIGRTMAX is delivered after all others that are pending.
LISTENER = """
import os, signal
wanted = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1,
          signal.SIGWINCH, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print(os.getpid(), flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGRTMAX:
    print(int(number), flush=True)
raise SystemExit(42)
"""


def next_number(process):
    assert select.select([process.stdout], [], [], 60)[0]
    return int(process.stdout.readline())


@contextmanager
def listener(**options):
    process = subprocess.Popen(
        [GCTRAIL, "record", "--", sys.executable, "-S", "-c", LISTENER],
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
        **options,
    )
    with process:
        try:
            process.program_pid = next_number(process)
            yield process
        finally:
            process.kill()


def check_no_more_signals(process):
    process.send_signal(signal.SIGRTMAX)
    assert process.wait(60) == 42
    assert process.stdout.read() == b""


@pytest.mark.parametrize("status", [0, 1, 2, 3, 127, 255])
def test_exit_status(status):
    gctrail("record", "--", "sh", "-c", f"exit {status}", status=status)


@pytest.mark.parametrize("name", ["KILL", "TERM", "INT", "SEGV", "ABRT", "PIPE"])
def test_death_by_signal(name):
    number = signal.Signals["SIG" + name]

    def prepare():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    gctrail("record", "--", "sh", "-c", f"kill -{name} $$", status=-number, preexec_fn=prepare)


@pytest.mark.parametrize(
    "program, status",
    [("no-such-program", 127), ("./missing", 127), ("", 127), ("./plain", 126), ("./folder", 126)],
)
def test_a_program_that_cannot_run(program, status, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    Path("plain").touch()
    os.mkdir("folder")
    message = gctrail("record", "--", program, status=status).stderr
    assert message.count(b"\n") == 1 and f"cannot run {program}:".encode() in message


def test_signals_are_passed_on_once():
    with listener() as process:
        for number in (
            signal.SIGHUP,
            signal.SIGINT,
            signal.SIGQUIT,
            signal.SIGTERM,
            signal.SIGUSR1,
            signal.SIGWINCH,
            signal.SIGRTMIN,
        ):
            process.send_signal(number)
            assert next_number(process) == number
        check_no_more_signals(process)


def test_the_program_does_not_outlive_a_kill():
    with listener() as process:
        process.kill()
        assert select.select([process.stdout], [], [], 60)[0] and process.stdout.read() == b""


def test_a_terminals_signals_arrive_once():
    master, terminal = pty.openpty()
    with listener(
        stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    ) as process:
        os.close(terminal)
        for key, number in (b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT):
            # Stop `record`, so that a wrongly forwarded signal cannot merge with the terminal's.
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED)
            os.write(master, key)
            assert next_number(process) == number
            process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGTERM)
        assert next_number(process) == signal.SIGTERM
        os.close(master)
        assert next_number(process) == signal.SIGHUP
        check_no_more_signals(process)


def test_ignored_and_blocked_signals_are_inherited():
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

    program = ["grep", "^Sig[IB]", "/proc/self/status"]
    expected = subprocess.check_output(program, preexec_fn=prepare)
    assert gctrail("record", "--", *program, preexec_fn=prepare).stdout == expected


def test_the_program_gets_no_extra_descriptors():
    program = ["ls", "/proc/self/fd"]
    assert gctrail("record", "--", *program).stdout == subprocess.check_output(program)
