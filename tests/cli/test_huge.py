"""Tests traces of over 4 GiB, with gctrail's address space limited to a tenth of that.

This takes minutes and 9 GB in TMPDIR, so it runs only with GCT_HUGE=1; add -s for the figures. Each
trace repeats a megabyte of padding, an allocation and a pause ROUNDS times, so that the last object
and the snapshots lie past 4 GiB."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, GCTRAIL, not_sanitized
from mlpd_model import Capture
from sgen_model import Entry, Variant

pytestmark = [
    pytest.mark.only_when("GCT_HUGE" in os.environ, reason="it takes minutes and 9 GB of disk"),
    not_sanitized,
]

ROUNDS = 4250
BALLAST_BYTES = 1_024_000
NODE, METHOD, CODE = 0x500, 0x900, 0x7000
LAST = 0x10000 + 32 * (ROUNDS - 1)


def write_gct(path):
    environment = {**os.environ, "GCTRAIL": f"output={path},level=objects"}
    subprocess.run([BUILD / "tests" / "huge-trace", str(ROUNDS)], env=environment, check=True)


def write_sgen(path):
    variant = Variant("v2", "packed64")
    entry = variant.encode_entry(Entry("card_scan", {"start": 8, "size": 8}))
    ballast = entry * (BALLAST_BYTES // len(entry))
    with open(path, "wb") as file:
        file.write(variant.header())
        for index, address in enumerate(range(0x10000, LAST + 1, 32)):
            entries = [
                Entry("alloc", {"obj": address, "vtable": NODE, "size": 32}),
                Entry("world_stopping", {"timestamp": 100 * index + 10}),
                Entry("world_restarted", {"timestamp": 100 * index + 20}),
            ]
            file.writelines([ballast, variant.encode(entries, header=False)])


def write_mlpd(path):
    capture = Capture().type(NODE, "Node").name_method(METHOD, "Tree:Build ()", CODE, 50).flush()
    with open(path, "wb") as file:
        file.write(capture.header())
        for address in range(0x10000, LAST + 1, 32):
            for _ in range(BALLAST_BYTES // 64_000):
                for _ in range(4):
                    capture.aot_id("x" * 16_000)
                capture.flush()
            capture.call("enter", METHOD).alloc(address, NODE, 32, [METHOD])
            capture.sample(capture.thread, CODE, [METHOD]).call("leave", METHOD)
            if LAST - address < 3 * 32:
                capture.shot([address], [(address, NODE, 32)])
            else:
                capture.stop(0).collect(0).restart(0)
            file.writelines(buffer.bytes() for buffer in capture.flush().written)
            capture.written = []


@pytest.fixture(
    scope="module", params=[write_gct, write_sgen, write_mlpd], ids=["gct", "sgen", "mlpd"]
)
def trace(request):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / request.param.__name__.removeprefix("write_")
        request.param(path)
        assert path.stat().st_size > 2**32 + 3 * BALLAST_BYTES
        yield path


def capped(trace, line):
    size = trace.stat().st_size
    words = [str(trace) if word == "TRACE" else word for word in line.split()]
    command = ["time", "-f", "%U %S %M", "prlimit", f"--as={size // 10}", GCTRAIL, *words]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    user, system, peak_kib = map(float, done.stderr.split()[-3:])
    print(f"\n{trace.name} of {size / 1e9:.2f} GB: {user + system:5.1f} s", end=" ")
    print(f"{peak_kib / 1024:4.0f} MiB  {line}", end=" ")
    return done.stdout


def column(answer, key):
    return [row[key] for row in answer["rows"]]


# Each command, and a test of its answer. SGen has no calls, samples or snapshots.
QUESTIONS = {
    "info TRACE": lambda a: {"event": "alloc", "count": ROUNDS} in a["rows"],
    f"grep TRACE {LAST:x} --event alloc": lambda a: column(a, "obj") == [hex(LAST)],
    "pauses TRACE": lambda a: a["summary"]["pauses"] == ROUNDS,
    "allocs TRACE": lambda a: column(a, "count") == [ROUNDS],
    f"life TRACE {LAST:x}": lambda a: a["summary"]["addresses"] == [hex(LAST)],
    "check TRACE": lambda a: a["rows"] == [] and not a["summary"]["damaged"],
    "report TRACE --html page": lambda a: "</html>" in Path("page").read_text(),
}
PROFILER_QUESTIONS = {
    "calls TRACE": lambda a: column(a, "calls") == [ROUNDS],
    "cpu TRACE": lambda a: column(a, "samples") == [ROUNDS],
    "heap TRACE": lambda a: column(a, "bytes") == [32],
    f"why TRACE {LAST:x}": lambda a: column(a, "path") == [["Node"]],
    "leaks TRACE": lambda a: a["rows"] == [] and not a["summary"]["damaged"],
    "diff TRACE": lambda a: not a["summary"]["damaged"],
}
TEXTS = {
    "report TRACE": lambda out: f"{ROUNDS:,}" in out,
    "mprof-report TRACE --reports=alloc": lambda out: f" {ROUNDS} " in out,
    "sgen-grep-binprot -i TRACE --pause-times": lambda out: out.count("\n") == ROUNDS,
    f"sgen-grep-binprot -i TRACE {LAST:x}": lambda out: hex(LAST) in out,
    "export TRACE --to jsonl --event alloc": lambda out: out.count("\n") == ROUNDS,
    "export TRACE --to csv --event alloc": lambda out: out.count("\n") == 1 + ROUNDS,
    "export TRACE --to folded": lambda out: out.endswith(f" {32 * ROUNDS}\n"),
    "export TRACE --to pprof": lambda out: out.startswith("\x1f"),
    "export TRACE --to perfetto": lambda out: len(out) > 10 * ROUNDS,
}


@pytest.mark.parametrize("line", QUESTIONS | PROFILER_QUESTIONS)
def test_analyses(trace, line):
    if trace.name == "sgen" and line in PROFILER_QUESTIONS:
        pytest.skip("SGen has no such events")
    answer = json.loads(capped(trace, line + " --format json"))
    assert (QUESTIONS | PROFILER_QUESTIONS)[line](answer)


@pytest.mark.parametrize("line", TEXTS)
def test_texts_and_exports(trace, line):
    assert TEXTS[line](capped(trace, line))


@pytest.mark.parametrize("to", ["gct", "sgen-v2"])
def test_conversions(trace, to):
    copy = trace.with_name("copy")
    capped(trace, f"convert TRACE --to {to} -o {copy}")
    answer = json.loads(capped(trace, f"pauses {copy} --format json"))
    copy.unlink()
    assert answer["summary"]["pauses"] == ROUNDS
