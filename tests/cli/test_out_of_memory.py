"""Tests that a command which runs out of memory says so, exits with 2 and leaves no file.

A command that does not run out must give the same result as with plenty of memory."""

import gzip
import itertools
import os
import resource
import subprocess
from functools import cache
from pathlib import Path

import pytest

from boehm import ADAPTERS, PROGRAMS, needs_boehm
from harness import FIXTURES, GCTRAIL, gctrail, not_sanitized, query
from script import small_program
from shapes import HEAP, IDENTITY, compiled, shaped

pytestmark = not_sanitized

KIB = 1024
COMMANDS = [
    "info TRACE",
    "pauses TRACE",
    "allocs TRACE --by site --format json",
    "calls TRACE --format csv",
    "cpu TRACE --tree",
    "heap TRACE",
    "why TRACE Type0",
    "leaks TRACE",
    "diff TRACE TRACE --fail-above 5%",
    f"grep TRACE {HEAP:#x} --format json",
    f"life TRACE {HEAP:#x}",
    "check TRACE",
    "report TRACE --format json",
    "report TRACE --html out",
    *(f"export TRACE --to {to} -o out" for to in ["perfetto", "pprof", "folded", "jsonl", "csv"]),
    "convert TRACE --to gct -o out.gct",
    "convert TRACE --to sgen-v2 -o out",
    "mprof-report --out=out TRACE",
    "sgen-grep-binprot --all -i SGEN",
    "allocs KILLED",
    "allocs GZIP",
    "allocs ZSTD",
    "report MLPD",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Makes the traces that COMMANDS names, outside the folder in which a command runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("inputs"))
        trace = shaped("everything", 1500, 32, IDENTITY)
        subprocess.run([GCTRAIL, "convert", trace, "--to=sgen-v2", "-o", "sgen"], check=True)
        subprocess.run(["zstd", "-q", trace, "-o", "zstd"], check=True)
        Path("gzip").write_bytes(gzip.compress(trace.read_bytes()))
        killed = small_program().emit("alloc", HEAP, 0x100, 4096).say("kill").record()
        paths = {"TRACE": trace, "KILLED": killed, "MLPD": sorted(FIXTURES.glob("**/*.mlpd*"))[0]}
        return paths | {name: Path(name.lower()).resolve() for name in ["SGEN", "GZIP", "ZSTD"]}


def run(words, limit=resource.RLIM_INFINITY, **variables):
    """Runs gctrail, and returns the process and the files that it wrote. Removes those files."""
    done = subprocess.run(
        [GCTRAIL, *words],
        capture_output=True,
        timeout=60,
        env={**os.environ, **variables},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY)),
    )
    files = {path.name: path.read_bytes() for path in Path().iterdir()}
    for name in files:
        os.remove(name)
    return done, files


@cache
def least_limit():
    """Returns the smallest limit under which the dynamic linker can start gctrail."""
    limits = itertools.count(2048 * KIB, 128 * KIB)
    return next(limit for limit in limits if run(["--version"], limit)[0].returncode in (0, 2))


def assert_out_of_memory(done, files):
    assert (done.returncode, files) == (2, {}), done.stderr
    assert done.stderr.splitlines()[-1].startswith(b"gctrail: out of memory")
    assert all(line.startswith(b"gctrail: ") for line in done.stderr.splitlines())


def outcome(done, files):
    """Returns a comparable result. A .gct file has a random id, so its events are compared."""
    if "out.gct" in files:
        files = {**files, "out.gct": gctrail("grep", "-", input=files["out.gct"]).stdout}
    return done.returncode, done.stdout, done.stderr, files


def rising_limits():
    limit = least_limit() + 16 * KIB
    while limit < 1 << 30:
        yield limit
        limit += max(128 * KIB, (limit - least_limit()) // 8)
    pytest.fail("no limit was enough")


def sweep(words):
    """Raises the limit until the command gives its whole result, which is returned."""
    whole = outcome(*run(words))
    for failures, limit in enumerate(rising_limits()):
        result = run(words, limit)
        if outcome(*result) == whole:
            assert failures > 1
            return result[0]
        assert_out_of_memory(*result)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_limit_on_the_address_space(inputs, command):
    assert sweep([inputs.get(word, word) for word in command.split()]).returncode == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_one_allocation_that_fails(inputs, command):
    words = [inputs.get(word, word) for word in command.split()]
    library = compiled("failing_malloc.c", "-shared", "-fPIC")
    count = int(run(words, LD_PRELOAD=library)[0].stderr.split()[-1])
    for number in {*range(1, count, count // 8), count}:
        assert_out_of_memory(*run(words, LD_PRELOAD=library, FAIL_AT=str(number)))


def test_an_earlier_file_stays_when_its_replacement_fails(inputs):
    words = ["report", inputs["TRACE"], "--html", "out"]
    library = compiled("failing_malloc.c", "-shared", "-fPIC")
    count = int(run(words, LD_PRELOAD=library)[0].stderr.split()[-1])
    Path("out").write_text("earlier")
    done, files = run(words, LD_PRELOAD=library, FAIL_AT=str(count * 3 // 4))
    assert (done.returncode, files) == (2, {"out": b"earlier"})


def test_snapshot():
    assert b"snapshots" in sweep(["snapshot", str(os.getpid())]).stderr


class TestNativeNames:
    """Tests that no native name is dropped, as libdw and the demangler would do silently."""

    pytestmark = needs_boehm

    @staticmethod
    def sites(trace):
        return sorted(row["type"] for row in query("allocs", trace, "--top", "all")["rows"])

    def test_names_that_a_command_looks_up(self, tmp_path_factory):
        trace = tmp_path_factory.mktemp("unnamed") / "trace.gct"
        variables = {
            # LD_PRELOAD cannot hold a path with a space.
            "LD_LIBRARY_PATH": ADAPTERS,
            "LD_PRELOAD": "libgctrail-boehm.so",
            "GCTRAIL": f"output={trace},level=objects",
        }
        subprocess.run([PROGRAMS / "shapes"], env={**os.environ, **variables}, check=True)
        assert b"shapes.cpp:" in sweep(["allocs", trace]).stdout

    def test_record_keeps_the_trace_if_it_cannot_add_names(self):
        program = "sh", "-c", 'ulimit -S -v unlimited; "$0"; exit 5', PROGRAMS / "shapes"
        words = ["record", "--level", "objects", "--", *program]
        Path("trace.gct").write_bytes(run(words)[1]["trace.gct"])
        sites, refusals = self.sites("trace.gct"), 0
        os.remove("trace.gct")
        for limit in rising_limits():
            done, files = run(words, limit)
            if not files:
                assert_out_of_memory(done, files)
                continue
            assert (done.returncode, list(files)) == (5, ["trace.gct"])
            Path("trace.gct").write_bytes(files["trace.gct"])
            assert self.sites("trace.gct") == sites
            has_names = query("grep", "trace.gct", "--event", "method_name", status=None)["rows"]
            os.remove("trace.gct")
            if has_names:
                break
            assert b"Cannot allocate memory" in done.stderr
            refusals += 1
        assert refusals > 0
