"""Measures `top` while it watches a program: its lag, its share of a core, and its memory."""

import json
import os
import pty
import re
import select
import subprocess
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import BenchError, Command, Harness, environment
from table import Row, verdict

SOURCES = Path(__file__).resolve().parent / "top"

MOST_LAG_SECONDS = 1.0
MOST_SHARE = 0.03
MOST_MEMORY_GROWTH = 1.1

LAG_ROUNDS = 15
SHARE_SECONDS = 20
MEMORY_SECONDS = 6
PATIENCE_SECONDS = 30


@contextmanager
def recording(
    harness: Harness, program: Command, options: Sequence[str] = ()
) -> Iterator[subprocess.Popen[bytes]]:
    """Records a program of bench/top, which runs until its input ends."""
    trace = harness.scratch / "watched.gct"
    command = [harness.build / "gctrail", "record", "-o", trace, *options, "--", *program]
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=harness.scratch,
        env={**environment(), "XDG_CACHE_HOME": str(harness.scratch)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        if not process.stdout or process.stdout.readline() != b"ready\n":
            raise BenchError(f"{program[0]} did not start")
        yield process
    trace.unlink()


@dataclass
class Top:
    pid: int
    output: int
    unread: bytes = b""

    def read(self, seconds: float) -> None:
        if select.select([self.output], [], [], max(seconds, 0))[0]:
            self.unread = (self.unread + os.read(self.output, 1 << 20))[-(1 << 20) :]

    def run_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.read(deadline - time.monotonic())

    def wait_for(self, text: bytes) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in self.unread:
            if time.monotonic() > deadline:
                raise BenchError(f"top has not shown {text.decode()}")
            self.read(1)

    def cpu_seconds(self) -> float:
        tasks = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    def allocated_per_second(self) -> float:
        summary = json.loads(self.unread.split(b"\n")[-2])["summary"]
        return float(summary["allocated_bytes"] / summary["time_ns"] * 1e9)


@contextmanager
def watching(harness: Harness, pid: int, on_screen: bool, *options: str) -> Iterator[Top]:
    ours, theirs = pty.openpty() if on_screen else os.pipe()
    if on_screen:
        termios.tcsetwinsize(theirs, (50, 160))
    command = [str(harness.build / "gctrail"), "top", str(pid), *options]
    with subprocess.Popen(
        command if on_screen else [*command, "--format", "json"],
        env={**environment(), "TERM": "xterm-256color"},
        stdin=theirs if on_screen else subprocess.DEVNULL,
        stdout=theirs,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield Top(process.pid, ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def output_name(on_screen: bool) -> str:
    return "on a terminal" if on_screen else "as JSON"


def lag_row(harness: Harness, on_screen: bool) -> Row:
    """Each line makes an idle program allocate an array of a new type, whose name is then awaited.

    The names share no letter, because a terminal is sent only the characters that change."""
    lags = []
    with recording(harness, ["mono", "signals.exe"]) as process:
        assert process.stdin
        with watching(harness, process.pid, on_screen, "--by", "type") as top:
            for number in range(harness.rounds(LAG_ROUNDS)):
                top.run_for(1 + number / LAG_ROUNDS)  # to meet the timers at every phase
                started = time.monotonic()
                process.stdin.write(b"\n")
                process.stdin.flush()
                top.wait_for(chr(ord("A") + number).encode() * 5)
                lags.append(time.monotonic() - started)
    return Row(
        f"Lag of `top` {output_name(on_screen)}, from an allocation in an idle program",
        f"at most {MOST_LAG_SECONDS:.0f} s",
        f"{median(lags):.2f} s, and {max(lags):.2f} s at worst",
        verdict(max(lags) <= MOST_LAG_SECONDS),
    )


def share_rows(harness: Harness, title: str, program: Command) -> Iterator[Row]:
    seconds = 1 if harness.quick else SHARE_SECONDS
    for on_screen in False, True:
        with recording(harness, program) as process:
            with watching(harness, process.pid, on_screen) as top:
                started = time.monotonic()
                top.run_for(seconds)
                share = top.cpu_seconds() / (time.monotonic() - started)
                if not on_screen:
                    top.wait_for(b"}\n{")
                    rate = top.allocated_per_second()
        yield Row(
            f"`top` {output_name(on_screen)}, while {title} allocates {rate / 1e9:.1f} GB/s",
            f"at most {MOST_SHARE:.0%} of a core",
            f"{share:.1%}",
            verdict(share <= MOST_SHARE),
        )


def memory_row(harness: Harness, options: Sequence[str]) -> Row:
    seconds = 0.2 if harness.quick else MEMORY_SECONDS
    with recording(harness, ["mono", "churn.exe"], options) as process:
        with watching(harness, process.pid, False) as top:
            top.run_for(seconds)
            short = top.peak_megabytes()
            top.run_for(9 * seconds)
            long = top.peak_megabytes()
    return Row(
        f"Memory of `top` after ten times the run, with {' '.join(options) or 'no limit'}",
        f"at most {MOST_MEMORY_GROWTH}x",
        f"{long:.1f} against {short:.1f} MB: {long / short:.2f}x",
        verdict(long <= MOST_MEMORY_GROWTH * short),
    )


def watching_programs(harness: Harness) -> Iterator[Row]:
    for name in "churn", "signals":
        harness.run(["mcs", "-debug", f"-out:{name}.exe", SOURCES / f"{name}.cs"])
    for on_screen in False, True:
        yield lag_row(harness, on_screen)
    yield from share_rows(harness, "Mono", ["mono", "churn.exe"])
    compile_churn = f'(compile-file "{SOURCES / "churn.scm"}")'
    harness.run(["guile", "-c", compile_churn], {"XDG_CACHE_HOME": str(harness.scratch)})
    yield from share_rows(harness, "Guile", ["guile", SOURCES / "churn.scm"])
    yield memory_row(harness, [])
    yield memory_row(harness, ["--limit", "4MiB"])
