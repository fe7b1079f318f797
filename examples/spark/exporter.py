"""Runs `gctrail export --table` on an executor."""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from schemas import TABLES
from sources import Source, as_text, deployment_of

# This stands in for the name of a table, beside the reason why a file has no rows.
FAILURE = "failure"
# With the status 3 a trace is damaged, and its rows say so.
USABLE_STATUSES = (0, 3)


class BadTrace(Exception):
    """The fault lies with a file. Any other exception, as for a missing gctrail, fails the job."""


@dataclass(frozen=True)
class Exporter:
    source: Source
    gctrail: str
    timeout_seconds: float
    # A rotated recording goes by the name that its pieces have before their numbers.
    pieces: dict[str, list[str]] = field(default_factory=dict)

    def is_rotated(self, base: str) -> bool:
        """Files may also be numbered by process, so gctrail is asked about the first two."""
        with TemporaryDirectory(prefix="gctrail-") as folder:
            command = [self.gctrail, "info", folder, "--format", "json"]
            try:
                for name in self.pieces[base][:2]:
                    self.source.fetch(name, Path(folder, Path(name).name))
                done = subprocess.run(command, capture_output=True, timeout=self.timeout_seconds)
            except (OSError, subprocess.TimeoutExpired):
                return False  # the export of each file will report the cause
        if done.returncode not in USABLE_STATUSES:
            return False
        traces = [process["trace"] for process in json.loads(done.stdout)["summary"]["processes"]]
        return traces == [str(Path(folder, Path(base).name))]

    def lines(self, names: list[str]) -> Iterator[tuple[str, str, str]]:
        """Reads one file, or the copies of one recording together. Yields each row as (name, table,
        JSON), or else (name, FAILURE, reason) for each file.

        The tables wait on disk until all are written, so that no file counts in part."""
        with TemporaryDirectory(prefix="gctrail-") as folder:
            scratch = Path(folder)
            try:
                paths = [self.fetch(name, scratch / f"{n:06}") for n, name in enumerate(names)]
                for table in TABLES:
                    self.export(paths, deployment_of(names[0]), table, scratch / table)
            except BadTrace as error:
                yield from ((as_text(name), FAILURE, str(error)) for name in names)
                return
            for table in TABLES:
                name = as_text(names[0])
                with (scratch / table).open(encoding="utf-8") as lines:
                    for line in lines:
                        if table == "traces":
                            row = json.loads(line)
                            name = as_text(names[int(Path(row["trace"]).parent.name)])
                            line = json.dumps(row | {"trace": name})
                        yield name, table, line

    def fetch(self, name: str, folder: Path) -> str:
        folder.mkdir()
        try:
            for piece in self.pieces.get(name, [name]):
                self.source.fetch(piece, folder / Path(piece).name)
        except OSError as error:
            raise BadTrace(as_text(str(error))) from error
        return str(folder / Path(name).name)

    def export(self, paths: list[str], deployment: str | None, table: str, output: Path) -> None:
        command = [self.gctrail, "export", *paths, "--to", "jsonl", "--table", table]
        command += ["--jobs", "1", "-o", str(output)]
        if deployment:
            command.append(f"--deployment={as_text(deployment)}")
        seconds = self.timeout_seconds * len(paths)
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
            )
        except subprocess.TimeoutExpired as error:
            raise BadTrace(f"the table {table} took more than {seconds:g} seconds") from error
        if done.returncode not in USABLE_STATUSES:
            message = done.stderr.decode(errors="replace").strip()
            path = os.fsencode(paths[0]).decode(errors="replace")
            message = message.removeprefix("gctrail: ").removeprefix(f"{path}: ")
            raise BadTrace(message or f"gctrail ended with the status {done.returncode}")
