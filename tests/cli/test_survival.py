"""Tests full disks, kills, concurrent processes and live readers, for each kind of host."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import EXAMPLE, GCTRAIL, gctrail, not_sanitized, query, wait_until
from mono import MODULE

SOAK_SECONDS = float(os.environ.get("GCT_SOAK_SECONDS", "2"))
RECORD = f"{shlex.quote(str(GCTRAIL))} record --level objects"

GUILE_GARBAGE = """
(define latest (make-vector 1024))
(do ((i (string->number (cadr (command-line))) (1- i))) ((zero? i))
  (vector-set! latest (random 1024) (make-vector (+ 40 (random 200)))))
(display (vector-length (vector-ref latest 0)))
"""


class Host:
    """Holds shell commands that allocate a little, a lot, and without end.

    The program's heap has reached its steady size after `warm_events` events."""

    def __init__(self, command, brief, busy, endless, warm_events=1_000_000):
        self.warm_events = warm_events
        self.brief, self.busy, self.endless = (
            shlex.join(map(str, [*command, size])) for size in (brief, busy, endless)
        )


@pytest.fixture(params=["library", "mono", pytest.param("guile", marks=not_sanitized)])
def host(request, exe):
    if request.param == "library":
        return Host([EXAMPLE, "--threads", 1, "--steps"], 2000, 200_000, 10**12, 30_000_000)
    if request.param == "guile":
        if not shutil.which("guile") or not list(MODULE.parent.glob("*boehm*")):
            pytest.skip("it needs Guile and the Boehm adapter")
        return Host(["guile", "-c", GUILE_GARBAGE], 3000, 600_000, 10**15)
    if not MODULE.exists() or not shutil.which("mcs"):
        pytest.skip("it needs the Mono module and mcs")
    request.getfixturevalue("mono_environment")
    return Host(["mono", exe("garbage")], 10**4, 4 * 10**6, 10**15, 15_000_000)


def shell(script, *before):
    done = subprocess.run([*before, "sh", "-c", script], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


def summary(trace="trace.gct"):
    return query("info", trace)["summary"]


def assert_stopped_for(cause, done, host):
    assert done.stdout == shell(host.busy).stdout
    (message,) = done.stderr.decode().splitlines()
    assert "recording stopped" in message and cause in message
    assert cause.encode() in gctrail("info", "trace.gct").stderr
    assert summary()["ending"] == "failed"
    assert query("allocs", "trace.gct")["summary"]["count"] > 1000


def test_the_disk_fills(host):
    private = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
    mount = "mkdir -p small && mount -t tmpfs -o size=5M none small"
    if subprocess.run([*private, "sh", "-c", mount], capture_output=True).returncode != 0:
        pytest.skip("a small filesystem cannot be mounted here")
    script = f"{mount} && {RECORD} -o small/trace.gct -- {host.busy} && cp -r small/. ."
    assert_stopped_for("No space left", shell(script, *private), host)
    assert sorted(os.listdir()) == ["small", "trace.gct"]


def test_the_file_reaches_its_limit(host):
    done = shell(f"{RECORD} -- prlimit --fsize={5 << 20} {host.busy}")
    assert_stopped_for("File too large", done, host)


@pytest.mark.parametrize("output", ["fifo", "/proc/trace.gct", "missing/trace.gct", "/dev/stdout"])
def test_an_output_that_cannot_be_written(host, output):
    """The output is set for the program alone, since `record` would refuse it first."""
    os.mkfifo("fifo")
    done = shell(
        f"{RECORD} -- sh -c {shlex.quote(f'GCTRAIL=output={output} {host.brief} 2> said')}"
    )
    assert done.stdout == shell(host.brief).stdout
    (message,) = Path("said").read_text().splitlines()
    assert message.startswith("gctrail: not recording") and output in message
    assert sorted(os.listdir()) == ["fifo", "said"]


def assert_own_whole_traces(count):
    summaries = [summary(trace) for trace in Path().glob("*.gct")]
    assert len({one["pid"] for one in summaries}) == len(summaries) == count
    assert all(one["closed"] and one["events"] > 1000 for one in summaries)


def test_four_children_with_the_same_settings(host):
    shell(f"{RECORD} -- sh -c {shlex.quote(f'{host.brief} & ' * 4 + 'wait')}")
    assert_own_whole_traces(4)


def so_far():
    return query("info", "trace.gct", status=None)["summary"]


@contextmanager
def endless(host, options=""):
    """Yields the recorded process's id once it is well under way, and kills it afterwards."""
    command = shlex.split(f"{RECORD} {options} -- {host.endless}")
    with subprocess.Popen(command, start_new_session=True) as record:
        victim = -record.pid
        try:
            deadline = time.monotonic() + 60
            while not Path("trace.gct").exists() or so_far().get("events", 0) <= 100_000:
                assert time.monotonic() < deadline and record.poll() is None
                time.sleep(0.02)
            victim = so_far()["pid"]
            yield victim
        finally:
            os.kill(victim, signal.SIGKILL)


def test_two_recorders_given_one_path(host):
    with endless(host, "--limit 4M") as first:
        shell(f"{RECORD} -- {host.brief}")
    assert (summary()["pid"], summary()["ending"]) == (first, "killed")
    Path("trace.gct").unlink()
    assert_own_whole_traces(1)


@not_sanitized  # A sanitizer keeps freed memory.
def test_a_long_run_under_a_limit_and_then_a_kill(host, monkeypatch):
    """Set GCT_SOAK_SECONDS=600 to run this as a long soak test."""
    # Mono's heap varies by four nursery sizes between major collections, or 16 MB by default.
    monkeypatch.setenv("MONO_GC_PARAMS", "nursery-size=256k")
    with endless(host, "--limit 2M") as pid:

        def disk_and_memory():
            """Returns both sizes, without the huge region that the example collector slowly
            fills."""
            smaps = Path(f"/proc/{pid}/smaps").read_text()
            mappings = re.findall(r"^Size: +(\d+) kB$.*?^Rss: +(\d+) kB$", smaps, re.M | re.S)
            resident = sum(int(rss) << 10 for size, rss in mappings if int(size) < 1 << 20)
            assert resident > 1 << 20
            return Path("trace.gct").stat().st_size, resident

        while so_far()["first_entry"] < host.warm_events:
            time.sleep(0.2)
        early = disk_and_memory()
        time.sleep(SOAK_SECONDS)
        late = disk_and_memory()
        seen = so_far()
    print(f"disk and memory: {early}, and after {SOAK_SECONDS} s {late}")
    # A thread that records for the first time adds its rings.
    assert late[0] <= early[0] + (2 << 20) and late[1] <= early[1] + (4 << 20)
    last = summary()
    assert (last["ending"], last["lost"], last["damaged"]) == ("killed", 0, False)
    assert last["first_entry"] >= seen["first_entry"]
    assert query("pauses", "trace.gct")["rows"][-1]["start_ns"] >= SOAK_SECONDS * 1e9
    types = [row["type"] for row in query("allocs", "trace.gct")["rows"]]
    assert types and not any(name.startswith("0x") for name in types)


def timed_pauses():
    """Leaves out what explains a pause. Later events can add to that, and a trace that has grown
    long no longer has its objects followed."""
    keys = "entry start_ns duration_ns stop_ns recorder_wait_ns snapshot_ns generation work".split()
    return [[row[key] for key in keys] for row in query("pauses", "trace.gct")["rows"]]


def test_a_trace_that_is_being_written_reads_as_a_prefix(host):
    with endless(host):
        live = [timed_pauses() for _ in range(5)]
        counted = summary()
    final = timed_pauses()
    assert all(rows == final[: len(rows)] for rows in live)
    assert counted["ending"] == "recording"
    again = query("grep", "trace.gct", "--since", counted["events"] - 1, "--top", 1)["rows"]
    assert again[0]["entry"] == counted["events"] - 1


def stalled_listing(trace):
    """Starts `grep`, and returns once it has opened the trace. It blocks on its unread output."""
    command = [GCTRAIL, "grep", trace, "--all", "--format", "csv"]
    reader = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    return reader, reader.stdout.read(1)


@contextmanager
def stopped(pid):
    """Keeps every thread of the process stopped, including the recorder's."""
    os.kill(pid, signal.SIGSTOP)
    threads = Path(f"/proc/{pid}/task")
    wait_until(lambda: all("(stopped)" in path.read_text() for path in threads.glob("*/status")))
    yield
    os.kill(pid, signal.SIGCONT)


def test_segments_that_are_reused_under_a_reader(host):
    with endless(host, "--limit 1M") as pid:
        while so_far()["first_entry"] == 0:
            time.sleep(0.02)
        # A running recorder could overtake `info` too, which would then count too few events.
        with stopped(pid):
            reader, start = stalled_listing("trace.gct")
            seen = summary()
        while so_far()["first_entry"] < seen["first_entry"] + 2 * seen["events"]:
            time.sleep(0.02)
        listing, said = reader.communicate()
    assert reader.returncode == 0, said
    entries = [int(line.split(b",")[0]) for line in (start + listing).splitlines()[1:]]
    assert entries == sorted(set(entries)) and len(entries) == seen["events"]


@pytest.mark.parametrize("kind", ["gct", "sgen-v2"])
def test_a_trace_that_shrinks_under_a_reader(kind):
    shell(f"{RECORD} -o whole.gct -- {shlex.quote(str(EXAMPLE))} --threads 1 --steps 6000")
    gctrail("convert", "whole.gct", "--to", kind, "-o", "trace")
    whole = gctrail("grep", "trace", "--all", "--format", "csv").stdout
    reader, start = stalled_listing("trace")
    os.truncate("trace", Path("trace").stat().st_size // 2)
    listing, said = reader.communicate()
    assert reader.returncode == 3 and b"offset" in said
    lines = (start + listing).splitlines()
    assert 1000 < len(lines) < whole.count(b"\n") and set(lines) <= set(whole.splitlines())
