"""Compiles and records a generated program, and compares what `leaks` says with the truth."""

import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import on_libgc, on_mono
from .model import Ending, Plan, Runtime

LANGUAGES = {Runtime.MONO: on_mono, Runtime.LIBGC: on_libgc}
STATUSES = {Ending.SIGTERM: -signal.SIGTERM, Ending.SIGKILL: -signal.SIGKILL}


class TrialError(Exception):
    """A program could not be compiled, recorded or analysed."""


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    verdict: str
    reason: str | None
    rows: list[dict[str, Any]]

    @property
    def is_right(self) -> bool:
        return self.verdict == ("leaking" if self.plan.leak else "clean")

    @property
    def is_first(self) -> bool:
        """Whether the first row has the leak's own type, and its function in the stack."""
        if not self.plan.leak or not self.rows:
            return False
        language, row = LANGUAGES[self.plan.runtime], self.rows[0]
        function = rf"\b{language.function_name(self.plan.leak)}\b"
        return bool(
            re.fullmatch(language.type_pattern(self.plan.leak), row["type"] or "")
            and any(re.search(function, frame) for frame in row["stack"])
        )

    @property
    def is_one_row(self) -> bool:
        return self.is_first and len(self.rows) == 1

    @property
    def has_holder(self) -> bool:
        if not self.plan.leak or not self.is_first:
            return False
        pattern = LANGUAGES[self.plan.runtime].holder_pattern(self.plan.leak)
        return bool(re.search(pattern, json.dumps(self.rows[0]["holders"])))

    def describe(self) -> str:
        """Says what the program does and what `leaks` made of it."""
        lines = [*self.plan.describe(), f"leaks: {self.verdict}. {self.reason or ''}"]
        for row in self.rows[:4]:
            stack = " <- ".join(row["stack"][:4])
            holders = f"; held by {row['holders']}" if row["holders"] else ""
            lines.append(f"{row['verdict']}: {row['type']}, +{row['growth']}; {stack}{holders}")
        return "\n    ".join(lines)


def output_of(command: list[str | Path], env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    if done.returncode != 0:
        raise TrialError(f"{command}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def build(plan: Plan, folder: Path) -> list[str | Path]:
    """Writes and compiles the program, and returns the command that runs it."""
    language = LANGUAGES[plan.runtime]
    path = folder / f"program-{plan.seed}{language.SUFFIX}"
    heading = "".join(f"// {line}\n" for line in plan.describe())
    path.write_text(heading + language.source(plan))
    # The tests of a sanitized build preload a library that is not meant for the compilers.
    output_of(language.compile_command(plan, path), {"PATH": os.environ["PATH"]})
    command: list[str | Path] = language.run_command(path)
    return command


def record(
    gctrail: Path, plan: Plan, program: list[str | Path], trace: Path, with_heap: bool
) -> None:
    # The plans' limits are too small for snapshots.
    options = ["--heap"] if with_heap else ["--limit", plan.limit] if plan.limit else []
    command: list[str | Path] = [gctrail, "record", "-o", trace, *options, "--", *program]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        output = ""
        for line in process.stdout:
            output += line
            if line == "waiting\n":
                process.terminate()
    if process.returncode != STATUSES.get(plan.ending, 0):
        raise TrialError(f"{command}: exit {process.returncode}\n{output}")


def judge(gctrail: Path, plan: Plan, trace: Path) -> Outcome:
    answer = json.loads(output_of([gctrail, "leaks", trace, "--format", "json"]))
    return Outcome(plan, answer["summary"]["verdict"], answer["summary"]["reason"], answer["rows"])


def run_trial(gctrail: Path, plan: Plan, folder: Path, with_heap: bool = False) -> Outcome:
    """Leaves the source, the program and its trace in `folder`, all named after the seed."""
    trace = folder / f"program-{plan.seed}.gct"
    record(gctrail, plan, build(plan, folder), trace, with_heap)
    return judge(gctrail, plan, trace)
