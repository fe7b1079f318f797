"""Measures commands in alternating time slices, for ratios that lie within a few percent of 1.

A shared machine's speed changes within a second, so two identical runs differ by a tenth. Here all
contenders start together, and each runs for a short slice while the others are stopped. They then
see the same changes of speed, and identical runs differ by a hundredth."""

import os
import select
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import BenchError, Command, Harness, environment
from pairing import Samples, take_rounds

# A slice is long enough that refilling the caches costs little.
SLICE_SECONDS = 0.025


@dataclass(frozen=True)
class Contender:
    program: Command
    record_options: Sequence[str] | None = None
    # The kinds of event that the trace must have for the measurement to count.
    required_events: Sequence[str] = ()
    forbidden_events: Sequence[str] = ()
    # The program that records, if it is not the build's own.
    gctrail: Path | None = None


def at_level(level: str, program: Command) -> Contender:
    required_event = {"gc": "collection_end", "sampled": "alloc_sample", "objects": "alloc"}[level]
    return Contender(program, ["--level", level], [required_event])


class Run:
    """A command in a process group of its own, which is stopped between its slices."""

    def __init__(self, harness: Harness, command: Command, cleanup: ExitStack) -> None:
        self.words = [str(word) for word in command]
        self.errors = cleanup.enter_context(tempfile.TemporaryFile("w+"))
        self.process = subprocess.Popen(
            self.words,
            cwd=harness.scratch,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self.errors,
            process_group=0,
        )
        os.killpg(self.process.pid, signal.SIGSTOP)
        self.ended = os.pidfd_open(self.process.pid)
        cleanup.callback(self.close)

    def close(self) -> None:
        os.close(self.ended)
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def take_slice(self) -> float | None:
        """Runs the command for one slice. Returns None if it is still running, and otherwise its
        user and system time, including the processes that it waited for."""
        os.killpg(self.process.pid, signal.SIGCONT)
        if not select.select([self.ended], [], [], SLICE_SECONDS)[0]:
            os.killpg(self.process.pid, signal.SIGSTOP)
            return None
        _, status, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        if self.process.returncode != 0:
            self.errors.seek(0)
            ending = f"exit {self.process.returncode}\n{self.errors.read()}"
            raise BenchError(f"{shlex.join(self.words)}: {ending}")
        return float(usage.ru_utime + usage.ru_stime)


def cpu_seconds_in_slices(harness: Harness, commands: Mapping[str, Command]) -> dict[str, float]:
    seconds: dict[str, float] = {}
    with ExitStack() as cleanup:
        runs = {name: Run(harness, command, cleanup) for name, command in commands.items()}
        while len(seconds) < len(runs):
            for name, run in runs.items():
                if name not in seconds and (total := run.take_slice()) is not None:
                    seconds[name] = total
    return seconds


def side_by_side(
    harness: Harness, title: str, rounds: int, contenders: Mapping[str, Contender]
) -> Samples:
    traces = {name: harness.scratch / f"sliced-{i}.gct" for i, name in enumerate(contenders)}

    def command(name: str) -> Command:
        program, options = contenders[name].program, contenders[name].record_options
        gctrail = contenders[name].gctrail or harness.build / "gctrail"
        record: Command = [gctrail, "record", "-o", traces[name]]
        return program if options is None else [*record, *options, "--", *program]

    def one_round(order: Sequence[str]) -> dict[str, float]:
        seconds = cpu_seconds_in_slices(harness, {name: command(name) for name in order})
        for name, contender in contenders.items():
            if contender.record_options is not None:
                harness.check_and_remove_trace(
                    traces[name], contender.required_events, contender.forbidden_events
                )
        return seconds

    return take_rounds(title, harness.rounds(rounds), list(contenders), one_round)
