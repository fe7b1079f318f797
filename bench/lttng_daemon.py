"""Runs a private LTTng session daemon.

LTTng communicates with traced programs through /run, /dev/shm and a TCP port. Our daemon has its
own mount and network namespaces, so it cannot interfere with a daemon that the machine runs."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import psutil  # type: ignore[import]

from harness import BenchError, Command, Harness, unshare

# The daemon gives its sockets to a group, and root is the only group in a user namespace.
START = """
mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /dev/shm &&
exec lttng-sessiond --no-kernel --group=root --quiet --sig-parent
"""
START_SECONDS = 30


@dataclass(frozen=True)
class Daemon:
    harness: Harness
    pid: int

    def inside(self, command: Command) -> Command:
        """Returns the command, wrapped so that it runs in this daemon's namespaces."""
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        enter = ["nsenter", f"--target={self.pid}", *user, "--mount", "--net"]
        settings = [f"LTTNG_HOME={self.harness.scratch}", "LTTNG_UST_ALLOW_BLOCKING=1"]
        return [*enter, "env", *settings, *command]

    def cpu_ns(self) -> float:
        """Returns the CPU time so far, including the consumer daemon, which writes the files."""
        daemon = psutil.Process(self.pid)
        times = [process.cpu_times() for process in [daemon, *daemon.children(recursive=True)]]
        return 1e9 * float(sum(time.user + time.system for time in times))

    def control(self, *arguments: str) -> str:
        return self.harness.run(self.inside(["lttng", "--no-sessiond", *arguments]))

    @contextmanager
    def recording(self, output: Path) -> Iterator[None]:
        """Runs a session in which a full buffer blocks the program, as it does with gctrail."""
        self.control("create", "bench", f"--output={output}")
        buffers = ["--subbuf-size=1M", "--num-subbuf=8", "--blocking-timeout=inf"]
        self.control("enable-channel", "--userspace", *buffers, "events")
        self.control("enable-event", "--userspace", "--channel=events", "bench:*")
        self.control("start")
        yield
        self.control("stop")
        listing = ElementTree.fromstring(self.control("--mi=xml", "list", "bench"))
        discarded = listing.findtext(".//{*}discarded_events")
        if discarded != "0":
            raise BenchError(f"LTTng discarded {discarded} events")
        self.control("destroy")


@contextmanager
def private_daemon(harness: Harness) -> Iterator[Daemon]:
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    process = subprocess.Popen(
        [*unshare("--mount", "--net"), "sh", "-c", START],
        env={**os.environ, "LTTNG_HOME": str(harness.scratch)},
    )
    try:
        if not signal.sigtimedwait([signal.SIGUSR1], START_SECONDS):
            raise BenchError("LTTng's session daemon did not start")
        yield Daemon(harness, process.pid)
    finally:
        process.terminate()
        process.wait()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
