"""Tests that pages, exports and conversions overwrite no trace, and reveal no argument."""

import gzip
import lzma
import os
import struct
from pathlib import Path

import pytest

import format_model
from endings import compile_endings
from format_model import sealed
from harness import EXAMPLE, gctrail, query
from mlpd_tour import tour
from sgen_model import Entry, Variant

SECRET = "hunter2"
FORMATS = ["perfetto", "pprof", "folded", "jsonl", "csv"]
WRITERS = [["report", "--html"], *(["export", "--to", to, "-o"] for to in FORMATS)]


def record(*options):
    gctrail("record", *options, "--", EXAMPLE, "--threads", 1, "--steps", 2000)


def sgen(dialect, layout):
    variant = Variant(dialect, layout)
    pin = Entry("pin", {"obj": 0x7F0000001000, "vtable": 0x7F0000002000, "size": 32})
    return variant.header() + variant.encode_entry(pin) * 100


@pytest.mark.parametrize("writer", WRITERS[:2], ids=" ".join)
def test_no_trace_is_written_over(writer):
    record()
    native = Path("trace.gct").read_bytes()
    traces = [native, native[:500], tour(15).bytes(), sgen("v2", "packed64"), sgen("2014", "lp64")]
    for victim in [*traces, *map(gzip.compress, traces), lzma.compress(native)]:
        Path("victim").write_bytes(victim)
        (message,) = gctrail(*writer, "victim", "trace.gct", status=2).stderr.splitlines()
        assert b"cannot write victim" in message and b"a trace" in message
        assert Path("victim").read_bytes() == victim
    assert sorted(os.listdir()) == ["trace.gct", "victim"]


@pytest.mark.parametrize("writer", WRITERS, ids=" ".join)
def test_an_earlier_page_or_export_is_replaced(writer):
    record()
    Path("out").touch()
    for _ in range(2):
        gctrail(*writer, "out", "trace.gct")
    assert sorted(os.listdir()) == ["out", "trace.gct"]


def test_a_file_that_by_chance_begins_like_a_trace_is_replaced():
    record()
    pin = Entry("pin", {"obj": 0x44444444, "vtable": 0x48484848, "size": 0x01010101})
    Path("out").write_bytes(Variant("2014", "i386").encode([pin] * 5) + b"\xff\0" * 50)
    assert b"it is not a" not in gctrail("info", "out", status=None).stderr
    gctrail("report", "trace.gct", "--html", "out")


@pytest.mark.parametrize("to", ["gct", "sgen-v2"])
def test_convert_keeps_the_file_that_it_replaces(to):
    record()
    written = []
    for _ in range(3):
        gctrail("convert", "trace.gct", "--to", to, "-o", "out")
        written.append(os.stat("out").st_ino)
    assert sorted(os.listdir()) == ["out", "out.old", "trace.gct"]
    assert os.stat("out.old").st_ino == written[1]


def as_of_first_release(trace, command):
    """Returns an empty trace with this command and, like old traces, no property `program`."""
    text = f"version\t1\ncommand\t{command}\n".encode()
    checksum = format_model.checksum(text)
    header = struct.pack("<4sHHQI68xI", b"chnk", 16, 0, len(text), len(text), checksum)
    descriptions = 2 * (sealed(header) + text)
    preamble = trace[:32] + struct.pack("<Q316x", 720 + len(descriptions))
    return 2 * sealed(preamble) + descriptions


def shared_outputs(trace, *options):
    """Yields the page and each export for which the trace has data, decompressed."""
    for writer in WRITERS:
        if gctrail(*writer, "out", trace, *options, status=None).returncode == 0:
            output = Path("out").read_bytes()
            yield gzip.decompress(output) if "pprof" in writer else output


def check_sharing(trace, named):
    page, timeline, *others = shared_outputs(trace)
    assert others and not any(SECRET.encode() in output for output in [page, timeline, *others])
    assert named.encode() in page and named.encode() in timeline
    page, timeline, *_ = shared_outputs(trace, "--arguments")
    assert SECRET.encode() in page and SECRET.encode() in timeline


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    return compile_endings(tmp_path_factory.mktemp("endings"))


@pytest.mark.parametrize(
    "arguments, named",
    [
        ([SECRET], "./host"),
        ([f"{SECRET}.exe"], "./host"),
        (["--debug", "app.exe", SECRET], "./host app.exe"),
        (["-c", f'(login "{SECRET}") ; app.exe'], "./host"),
        (["--argstr", "password", SECRET, "my file.nix"], "./host my file.nix"),
        ([f"--password={SECRET}", "x" * 3000, "app.exe"], "./host app.exe"),
        ([f"{SECRET}.csv", "./script"], "./host ./script"),
    ],
)
def test_only_the_program_and_its_script_are_named(endings, arguments, named):
    for name in "app.exe", "my file.nix", f"{SECRET}.csv":
        Path(name).touch()
    Path("script").touch(0o755)
    os.symlink(endings, "host")
    gctrail("record", "--", "./host", *arguments, env={**os.environ, "PASSWORD": SECRET})
    check_sharing("trace.gct", named)
    assert query("report", "trace.gct", "--html", "out")["summary"]["command"] == named
    assert SECRET in query("info", "trace.gct")["summary"]["command"]
    gctrail("convert", "trace.gct", "--to", "gct", "-o", "converted")
    assert query("report", "converted", "--html", "out")["summary"]["command"] == named


@pytest.mark.parametrize(
    "command, named",
    [
        (f"mono --debug app.exe {SECRET}", "mono app.exe"),
        (f"mono --gc=sgen app.exe {SECRET}.dll", "mono app.exe"),
        (f"nix-instantiate --argstr password {SECRET}.nix f.nix", "nix-instantiate"),
        (f"prog {SECRET}", "prog"),
    ],
)
def test_a_trace_that_has_only_the_whole_command(endings, command, named):
    gctrail("record", "--", endings)
    Path("old.gct").write_bytes(as_of_first_release(Path("trace.gct").read_bytes(), command))
    assert query("info", "old.gct")["summary"]["command"] == command
    assert query("report", "old.gct", "--html", "out")["summary"]["command"] == named


def test_the_options_of_monos_log_profiler_are_left_out():
    Path("capture").write_bytes(tour(15).bytes().replace(b"log:model", f"|{SECRET} ".encode()))
    assert not any(SECRET.encode() in output for output in shared_outputs("capture"))
    assert SECRET.encode() in next(shared_outputs("capture", "--arguments"))
