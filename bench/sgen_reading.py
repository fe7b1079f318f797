"""Compares gctrail with Mono 6.12's sgen-grep-binprot at reading a gigabyte of real entries."""

import csv
import hashlib
import json
import os
import random
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import BenchError, Command, Harness
from pairing import interleave
from table import Row, ratio_row, verdict

ROOT = Path(__file__).resolve().parent.parent
HEAVY = Path(os.environ.get("GCT_SHARED", ROOT.parent / "shared")) / "corpus" / "heavy"
HEADER_BYTES = 21
TRACE_BYTES = 2**30
ROUND_ENTRIES = 4_600_000
MAX_MEGABYTES = 64
ROUNDS = 11
SLOW_ROUNDS = 3  # for the cases that take Mono's reader half a minute


def build_trace(path: Path, least_bytes: int) -> None:
    """Writes one header, then repeats the entries of the corpus's healthy traces."""
    traces = [
        subprocess.run(["zstd", "-dc", packed], check=True, stdout=subprocess.PIPE).stdout
        for packed in sorted(HEAVY.glob("ok-*.zst"))
    ]
    with path.open("wb") as file:
        file.write(traces[0][:HEADER_BYTES])
        while file.tell() < least_bytes:
            file.writelines(trace[HEADER_BYTES:] for trace in traces)
        os.fsync(file.fileno())


def object_addresses(harness: Harness, trace: Path, count: int) -> list[str]:
    """Picks random objects that were allocated during the first repetition of the traces."""
    grep: Command = [harness.build / "gctrail", "grep", trace, "--event", "alloc"]
    allocations = harness.run([*grep, "--until", ROUND_ENTRIES, "--format", "csv"]).splitlines()
    addresses = sorted({row["obj"] for row in csv.DictReader(allocations)})
    return random.Random(0).sample(addresses, count)


def wall_seconds(harness: Harness, command: Command) -> float:
    began = time.perf_counter()
    harness.run(command, into=Path(os.devnull))
    return time.perf_counter() - began


def digest(command: Command) -> bytes:
    total = hashlib.sha256()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        assert process.stdout
        while chunk := process.stdout.read(1 << 20):
            total.update(chunk)
    return total.digest()


def against_monos_reader(harness: Harness) -> Iterator[Row]:
    monos_reader = Path(os.environ.get("GCT_MONO_READER", "sgen-grep-binprot"))
    if not HEAVY.is_dir() or not monos_reader.exists():
        yield Row("Section `sgen`", "", "it needs the corpus and GCT_MONO_READER", "**skipped**")
        return
    raw = harness.scratch / "heavy.bin"
    native = harness.scratch / "heavy.gct"
    gctrail = harness.build / "gctrail"
    build_trace(raw, harness.events(TRACE_BYTES))
    harness.run([gctrail, "convert", raw, "--to", "gct", "-o", native])
    entries = json.loads(harness.run([gctrail, "info", native, "--format=json"]))["summary"][
        "events"
    ]
    addresses = object_addresses(harness, native, 100)

    def race(name: str, ours: Command, theirs: Command, rounds: int, faster: float) -> Row:
        contenders = {"ours": ours, "Mono's": theirs}
        seconds = interleave(
            name,
            harness.rounds(rounds),
            {who: partial(wall_seconds, harness, words) for who, words in contenders.items()},
        )
        return ratio_row(name, seconds["ours"], seconds["Mono's"], "s", 1 / faster)

    peak = 0.0
    for name, words, rounds, faster in [
        ("One address", addresses[:1], ROUNDS, 2.5),
        ("100 addresses", addresses, SLOW_ROUNDS, 20),
        ("`--pause-times`", ["--pause-times"], ROUNDS, 2),
        ("`--all`", ["--all"], SLOW_ROUNDS, 10),
    ]:
        ours: Command = [gctrail, "sgen-grep-binprot", "-i", raw, *words]
        theirs: Command = [monos_reader, "-i", raw, *words]
        if digest(ours) != digest(theirs):
            raise BenchError(f"{name}: the two readers print different text")
        peak = max(peak, harness.peak_megabytes(ours))
        yield race(f"{name}, against `sgen-grep-binprot`", ours, theirs, rounds, faster)

    near_end = entries - 1000
    pauses: Command = [gctrail, "pauses", native]
    since: Command = [gctrail, "grep", native, "--since", near_end]
    name = "`pauses` on the `.gct`, against `--pause-times` on the raw file"
    yield race(name, pauses, [monos_reader, "-i", raw, "--pause-times"], ROUNDS, 10)
    name = "`grep --since` near the end of the `.gct`, against `-s` on the raw file"
    yield race(name, since, [monos_reader, "-i", raw, "--all", "-s", near_end], ROUNDS, 10)
    peak = max(peak, harness.peak_megabytes(pauses), harness.peak_megabytes(since))
    target = f"at most {MAX_MEGABYTES} MB"
    yield Row("Peak memory of the above", target, f"{peak:.1f} MB", verdict(peak <= MAX_MEGABYTES))
    size = native.stat().st_size / entries
    yield Row(
        "The same trace as `.gct`", "at most 3.5 B per entry", f"{size:.2f} B", verdict(size <= 3.5)
    )
    raw.unlink()
    native.unlink()
