"""Runs the programs under measurement."""

import os
import resource
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | int | Path]

ADAPTERS = Path("lib") / "gctrail"
OBJECTS = {"GCTRAIL": "level=objects"}


class BenchError(Exception):
    """A measurement could not be made, or would not mean what its row says."""


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "GCTRAIL"}


def unshare(*namespaces: str) -> list[str]:
    """Returns a command prefix that runs a program as root in new namespaces."""
    return ["unshare", *(["--map-root-user"] if os.geteuid() else []), *namespaces]


@dataclass(frozen=True)
class Harness:
    build: Path
    scratch: Path
    quick: bool

    def events(self, full: int) -> int:
        return full // 100 if self.quick else full

    def rounds(self, full: int) -> int:
        return 1 if self.quick else full

    def run(self, command: Command, env: Mapping[str, str] = {}, into: Path | None = None) -> str:
        """Returns what the command printed, unless that goes `into` a file."""
        words = [str(word) for word in command]
        with open(into or os.devnull, "wb") as file:
            done = subprocess.run(
                words,
                cwd=self.scratch,
                env={**environment(), **env},
                stdout=file if into else subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        if done.returncode != 0:
            raise BenchError(f"{shlex.join(words)}: exit {done.returncode}\n{done.stderr}")
        return done.stdout or ""

    def numbers(self, command: Command, env: Mapping[str, str] = {}) -> dict[str, int]:
        """Runs one of the C programs, which print lines of NAME NUMBER."""
        lines = self.run(command, env).splitlines()
        return {name: int(number) for name, number in map(str.split, lines)}

    def cpu_seconds(self, command: Command) -> float:
        """Returns the user and system time of the command and of the processes it waits for."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.run(command)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def peak_megabytes(self, command: Command, env: Mapping[str, str] = {}) -> float:
        """Returns the command's peak resident size. It runs under time(1), because the peak of a
        direct child would start from Python's."""
        report = self.scratch / "peak"
        self.run(["time", "--format=%M", "--output", report, *command], env, Path(os.devnull))
        return int(report.read_text()) * 1024 / 1e6

    def install(self, build: Path, name: str) -> Path:
        """Copies a build's program and adapters, and returns the program. Copies that are compared
        need names of one length, because the path is in the recorded program's environment and so
        moves its stack."""
        shutil.copytree(build / ADAPTERS, self.scratch / name / ADAPTERS, symlinks=True)
        return Path(shutil.copy(build / "gctrail", self.scratch / name))

    def driver(self, peer: str) -> Path:
        return self.build / "bench" / f"bench-{peer}"

    def count_trace(self, trace: Path) -> dict[str, int]:
        """Returns the count of each kind, mix_events and block_bytes. Fails if events were lost."""
        return self.numbers([self.driver("trace"), "count", trace])

    def check_and_remove_trace(
        self, trace: Path, required_events: Sequence[str], forbidden_events: Sequence[str] = ()
    ) -> None:
        """Checks that the trace has the required kinds of event and no forbidden one.

        Without this check, a recording that missed its events would look cheap. The trace is then
        removed."""
        kinds = set(self.count_trace(trace))
        if missing := set(required_events) - kinds:
            raise BenchError(f"a trace lacks {', '.join(missing)}")
        if unwanted := set(forbidden_events) & kinds:
            raise BenchError(f"a trace has {', '.join(unwanted)}")
        trace.unlink()

    def recorded_seconds(
        self, options: Sequence[str], required_events: Sequence[str], program: Command
    ) -> float:
        trace = self.scratch / "recorded.gct"
        record: Command = [self.build / "gctrail", "record", "-o", trace, *options, "--"]
        seconds = self.cpu_seconds([*record, *program])
        self.check_and_remove_trace(trace, required_events)
        return seconds
