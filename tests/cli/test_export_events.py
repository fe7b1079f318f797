"""Tests `export --to jsonl` and `--to csv`, and the behaviour that all exports share."""

import csv
import gzip
import io
import json
import os
import pty
import re
import resource
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from export_cases import AWKWARD, SCOPES
from export_readers import MLPD, SGEN, consumer, export, real
from harness import BUILD, EXAMPLE, ROOT, gctrail, peak_bytes, query
from harness import needs_consumer, needs_corpus, not_sanitized
from script import Script, small_program

TARGETS = ["perfetto", "pprof", "folded", "jsonl", "csv"]
ORIGIN = ["host", "pid", "trace_id", "unix_ns"]
PAGES = "".join((ROOT / "docs" / page).read_text() for page in ("export.md", "many-traces.md"))


def lines(trace, *options, **keywords):
    return [json.loads(line) for line in export(trace, "jsonl", *options, **keywords).splitlines()]


def table(data):
    reader = csv.DictReader(io.StringIO(data.decode()), restkey="extra")
    assert len(set(reader.fieldnames)) == len(reader.fieldnames)
    return list(reader)


def without(keys, rows):
    return [{key: row[key] for key in row if key not in keys} for row in rows]


def check_against_grep(trace, *options):
    rows, cells = lines(trace, *options), table(export(trace, "csv", *options))
    assert rows
    assert without(ORIGIN, rows) == without(["hit"], query("grep", trace, *options)["rows"])
    listed = table(gctrail("grep", trace, "--format=csv", *options).stdout)
    assert without(ORIGIN, cells) == without(["hit"], listed)
    for row, line in zip(rows, cells, strict=True):
        assert [str(row[key] or "") for key in ORIGIN] == [line[key] for key in ORIGIN]


@pytest.mark.parametrize("scope", [*SCOPES, ["--event", "alloc*,cpu-sample"]], ids=str)
def test_the_events_are_those_that_grep_lists(program, scope):
    check_against_grep(program, *scope)


@pytest.mark.parametrize("trace", real(SGEN / "mono-6.8-par.bin", MLPD / "threads.mlpd.zst"))
def test_the_events_of_monos_own_files_are_those_that_grep_lists(trace):
    check_against_grep(trace)


def awkward_values():
    script = Script().emit("type_name", 1, AWKWARD).emit("type_name", 2, "=cmd()")
    for shape, ratio, note in (1, 0.5, "one"), (2, float("inf"), b"\xff"), (1, -1.0, AWKWARD):
        script.emit("custom", 2**64 - 1, shape, ratio, -3, note).say("flush")
    return script.emit("type_name", 1, "Again").emit("alloc", 8, 1, 8).record()


def test_awkward_values():
    check_against_grep(awkward_values())


def test_each_line_says_where_it_is_from(program):
    info, rows = query("info", program)["summary"], lines(program)
    ((host, pid, trace_id, started_ns),) = {
        (row["host"], row["pid"], row["trace_id"], row["unix_ns"] - row["time_ns"]) for row in rows
    }
    assert (host, pid) == (info["host"], info["pid"]) and re.fullmatch("[0-9a-f]{16}", trace_id)
    assert started_ns // 10**9 == int(
        subprocess.check_output(["date", "+%s", "-d", info["started"]])
    )
    assert {row["host"] for row in lines(program, "--host", "wëb 1")} == {"wëb 1"}
    reference = (ROOT / "docs" / "reference" / "exports.md").read_text()
    schema = reference.partition("## jsonl and csv")[2].partition("###")[0]
    assert list(rows[0])[:10] == re.findall(r"^\| `(\w+)`", schema, re.M)


def id_of(trace, *options, **keywords):
    (trace_id,) = {row["trace_id"] for row in lines(trace, *options, **keywords)}
    return trace_id


def test_the_id_tells_traces_apart_and_not_copies():
    natives = [small_program().record(f"{n}.gct") for n in range(2)]
    sgens = [small_program(n).record(f"{n}.gct") for n in (2, 3)]
    for number, path in enumerate(sgens):
        gctrail("convert", path, "--to", "sgen-v2", "-o", f"{number}.bin")
    traces = [*natives, Path("0.bin"), Path("1.bin")]
    assert len(set(map(id_of, traces))) == len(traces)
    for trace in traces:
        gctrail("convert", trace, "--to", "gct", "-o", "copy.gct")
        piped = id_of("-", "--since", "5", input=gzip.compress(trace.read_bytes()))
        assert id_of(trace) == id_of("copy.gct") == piped
    assert [lines("0.bin")[0][key] for key in ("host", "pid", "unix_ns")] == [None] * 3


@not_sanitized
def test_a_declared_field_does_not_hide_the_traces_identity():
    Path("host.c").write_text(
        """#include <gctrail/record.h>
        int main(void) {
            struct gct_event_spec spec = {.name = "job", .fields = "pid:u64"};
            struct gct_config config = {.output = "t.gct", .events = &spec, .event_count = 1};
            if (!gct_start(&config))
                return 1;
            gct_emit(GCT_USER_EVENT(0), &(gct_value){.u = 7}, 1);
            gct_stop();
        }"""
    )
    library = BUILD / "lib" / "libgctrail.a"
    subprocess.run(["cc", "host.c", "-I", ROOT / "include", library, "-lzstd"], check=True)
    subprocess.run(["./a.out"], check=True)
    (row,), (cells,) = lines("t.gct"), table(export("t.gct", "csv"))
    assert (row["pid"], row["field.pid"]) == (query("info", "t.gct")["summary"]["pid"], 7)
    assert (cells["pid"], cells["field.pid"]) == (str(row["pid"]), "7")


def page_example(marker):
    (block,) = [text for text in re.findall(r"```\w*\n(.*?)```", PAGES, re.S) if marker in text]
    return block


def run_shell(script, *programs):
    path = ":".join([str(BUILD), *map(os.path.dirname, programs), os.environ["PATH"]])
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_consumer
def test_sqlite_runs_the_pages_example():
    sqlite = consumer("sqlite3")
    script = small_program(3).emit("type_name", 1, 'Pair<a,"b">').emit("alloc", 8, 1, 4000)
    rows = query("allocs", script.record("trace.gct"))["rows"]
    assert run_shell(page_example("sqlite3"), sqlite).splitlines() == [
        f"{row['type']}|{row['count']}|{row['bytes']}" for row in rows
    ]


@needs_corpus
@needs_consumer
def test_duckdb_reads_a_folder_as_one_table(program):
    duckdb = consumer("duckdb", "GCT_DUCKDB")
    os.mkdir("traces")
    for trace in program, awkward_values(), SGEN / "mono-6.8-par.bin", MLPD / "counters.mlpd":
        shutil.copy(trace, "traces")
    run_shell(page_example("for trace in"))

    def rows(sql):
        done = subprocess.run([duckdb, "-json", "-c", sql], capture_output=True, check=True)
        return json.loads(done.stdout)

    fleet = page_example("--table pauses").replace("duckdb -c", "duckdb -json -c")
    longest = query("pauses", "traces")["summary"]["program_max_ns"]
    assert json.loads(run_shell(fleet, duckdb))[0]["longest_ns"] == longest

    events = Counter()
    for path in Path("traces").iterdir():
        events.update({row["event"]: row["count"] for row in query("info", path)["rows"]})
    assert {row["event"]: row["events"] for row in rows(page_example("union_by_name"))} == events


@pytest.mark.parametrize("to", TARGETS)
def test_a_file_a_pipe_and_a_compressed_input_give_the_same(program, to):
    assert export(program, to.upper(), "-o", "the öutput") == b""
    piped = export("-", to, "-o", "-", input=gzip.compress(program.read_bytes()))
    assert piped == Path("the öutput").read_bytes() and os.listdir() == ["the öutput"]


@pytest.mark.parametrize("to", TARGETS)
def test_a_failed_write_leaves_nothing(program, to):
    Path("out").write_text("kept")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    done = gctrail("export", program, "--to", to, "-o", "out", status=2, preexec_fn=limit)
    assert b"too large" in done.stderr and Path("out").read_text() == "kept"
    assert os.listdir() == ["out"]
    with open("/dev/full", "w") as full:
        assert (
            b"cannot write" in gctrail("export", program, "--to", to, status=2, stdout=full).stderr
        )


@pytest.mark.parametrize("to", TARGETS)
def test_a_cut_trace_is_exported_as_far_as_it_goes(to):
    data = small_program(20).record().read_bytes()
    Path("cut.gct").write_bytes(data[: len(data) * 3 // 4])
    done = gctrail("export", "cut.gct", "--to", to, "-o", "out", status=3)
    assert b"damaged at offset" in done.stderr and os.path.getsize("out") > 20


@pytest.mark.parametrize(
    "options, cause",
    [
        ("", "--to takes"),
        ("--to xml", '"xml"'),
        ("--to pprof --profile memory", '"memory"'),
        ("--to csv --profile cpu", "--profile"),
        ("--to pprof --profile cpu --shot 0", "--shot"),
        ("--to pprof --shot last", '"last"'),
        ("--to folded --profile heap --thread T1", "--thread"),
        ("--to perfetto --event alloc", "--event"),
        ("--to jsonl --event move", '"move"'),
        ("--to jsonl --top 3", "--top"),
        ("--to jsonl -o trace.gct", "it is the input"),
        ("--to jsonl -o no/folder", "No such file"),
    ],
)
def test_a_mistake_is_named(program, options, cause):
    shutil.copy(program, "trace.gct")
    done = gctrail("export", "trace.gct", *options.split(), status=2)
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1 and cause.encode() in done.stderr
    assert Path("trace.gct").read_bytes() == program.read_bytes()


@pytest.mark.parametrize("to", ["perfetto", "pprof"])
def test_a_terminal_gets_no_binary(program, to):
    ours, theirs = pty.openpty()
    assert b"-o" in gctrail("export", program, "--to", to, status=2, stdout=theirs).stderr
    os.close(ours), os.close(theirs)


@not_sanitized
def test_memory_does_not_grow_with_the_trace():
    for name, steps in ("short", 5_000), ("long", 50_000):
        gctrail("record", "--level=objects", "-o", name, "--", EXAMPLE, "--steps", steps)
    events = query("info", "long")["summary"]["events"]
    assert events > 500_000
    for to in TARGETS:
        long, short = (peak_bytes("export", trace, "--to", to) for trace in ("long", "short"))
        assert long - short < 4 * events
