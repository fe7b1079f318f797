"""Runs `gctrail export --table` on one file, and tells the copies of one recording apart."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from schemas import TABLES
from sources import Source, as_text, deployment_of

# This stands in for the name of a table, beside the reason why a file has no rows.
FAILURE = "failure"
# With the status 3 the trace is damaged, and its rows say so.
USABLE_STATUSES = (0, 3)


@dataclass(frozen=True)
class Exporter:
    source: Source
    gctrail: str
    timeout_seconds: float

    def lines(self, name: str) -> Iterator[tuple[str, str]]:
        """Yields each row of each table as (table, JSON), or else (FAILURE, reason).

        The tables wait on disk until all are written, so that no file counts in part."""
        with TemporaryDirectory(prefix="gctrail-") as folder:
            if reason := self.export(name, Path(folder)):
                yield FAILURE, reason
                return
            for table in TABLES:
                with Path(folder, table).open(encoding="utf-8") as rows:
                    for row in rows:
                        yield table, row

    def export(self, name: str, scratch: Path) -> str | None:
        """Returns what is wrong with the file, if anything. A missing gctrail is not the file's
        fault, so that raises an exception and fails the job."""
        try:
            trace = self.source.fetch(name, scratch)
        except OSError as error:
            return as_text(str(error))
        command = [self.gctrail, "export", str(trace), "--to", "jsonl"]
        if deployment := deployment_of(name):
            command.append(f"--deployment={as_text(deployment)}")
        for table in TABLES:
            try:
                done = subprocess.run(
                    [*command, "--table", table, "-o", str(scratch / table)],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=self.timeout_seconds,
                )
            except subprocess.TimeoutExpired:
                return f"the table {table} took more than {self.timeout_seconds:g} seconds"
            if done.returncode not in USABLE_STATUSES:
                message = done.stderr.decode(errors="replace").strip()
                message = message.removeprefix("gctrail: ").removeprefix(f"{trace}: ")
                return message or f"gctrail ended with the status {done.returncode}"
        return None


@dataclass(frozen=True)
class Stretch:
    """The part of a recording that one file holds."""

    name: str
    trace_id: str
    first_ns: int
    last_ns: int
    is_damaged: bool
    is_closed: bool

    @staticmethod
    def of(name: str, trace_row: str) -> "Stretch":
        row = json.loads(trace_row)
        first_ns = row["start_ns"] or 0
        last_ns = first_ns + (row["span_ns"] or 0)
        is_closed = bool(row["closed"])
        return Stretch(name, row["trace_id"], first_ns, last_ns, row["damaged"], is_closed)

    def overlaps(self, other: "Stretch") -> bool:
        return self.first_ns <= other.last_ns and other.first_ns <= self.last_ns


def find_copies(stretches: Iterable[Stretch]) -> dict[str, str]:
    """Maps each file that must be left out to the file that holds the same time of its recording.

    An undamaged file is preferred, and then the longest. Files with separate stretches all stay,
    as when a recording with a size limit is saved once an hour."""
    kept: dict[str, list[Stretch]] = defaultdict(list)
    copies = {}
    for stretch in sorted(
        stretches, key=lambda s: (s.is_damaged, s.first_ns - s.last_ns, not s.is_closed, s.name)
    ):
        if better := next(filter(stretch.overlaps, kept[stretch.trace_id]), None):
            copies[stretch.name] = better.name
        else:
            kept[stretch.trace_id].append(stretch)
    return copies
