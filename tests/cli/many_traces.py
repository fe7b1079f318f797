"""Makes small traces of each format, for the tests of commands that read many as one."""

from pathlib import Path

from harness import query
from script import MS, Script
from sgen_model import Entry, Variant

SGEN = Variant("v2", "packed64")
TICK_NS = 100


def with_pauses(path, *durations_ms, host="", script=None):
    """Records a trace with a pause every second."""
    script = script or Script()
    for second, duration in enumerate(durations_ms):
        script.pause(second * 1000 * MS, duration * MS)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    script.record(path, host=host)
    return Path(path)


def sgen_pauses(durations_ms, first_second=1):
    entries = []
    for second, duration in enumerate(durations_ms, first_second):
        start = second * 1000 * MS // TICK_NS
        end = start + duration * MS // TICK_NS
        entries += [
            Entry("world_stopping", {"timestamp": start, "thread": 0x7F0012345700}),
            Entry("world_stopped", {"timestamp": start}),
            Entry("collection_begin", {"index": second}),
            Entry("collection_end", {"index": second}),
            Entry("world_restarting", {"timestamp": end}),
            Entry("world_restarted", {"timestamp": end}),
        ]
    return entries


def sgen_file(path, durations_ms, first_second=1, header=True):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(SGEN.encode(sgen_pauses(durations_ms, first_second), header))
    return Path(path)


def milliseconds(*arguments, **options):
    """Returns the sorted durations of the pauses that `pauses` lists."""
    rows = query("pauses", *arguments, **options)["rows"]
    return sorted(row["duration_ns"] // MS for row in rows)
