"""Tests that `export --table` writes the commands' rows, under a schema that never changes."""

import csv
import gzip
import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from export_cases import AWKWARD, SCOPES
from fleet import COMMANDS, EARLIER_SITES, SCHEMAS, record_process, table_of
from harness import EXAMPLE, FIXTURES, ROOT, gctrail, query
from heap_model import listeners, recorded
from script import MS, Script, small_program

PYTHON_TYPES = {"STRING": str, "TIMESTAMP": str, "BIGINT": int, "DOUBLE": float, "BOOLEAN": bool}
KEPT_TRACES = [
    FIXTURES / "culprits" / "weak-table.gct.zst",
    FIXTURES / "release-0.1" / "mono-heap.gct.zst",
    FIXTURES / "gct" / "limited-killed.gct.zst",
    FIXTURES / "mlpd" / "v17.mlpd",
]


def csv_of(trace, table, *options):
    done = gctrail("export", trace, "--to", "csv", "--table", table, *options)
    return list(csv.reader(io.StringIO(done.stdout.decode())))


def assert_same_rows(trace, table, *options):
    """Returns the number of rows."""
    name, *default = COMMANDS[table]
    expected = query(name, trace, *([] if "--by" in options else default), *options, status=None)
    rows = table_of(trace, table, *options)
    assert len(rows) == len(expected["rows"])
    for row, original in zip(rows, expected["rows"]):
        assert {key: row[key] for key in original} == original
        assert list(row) == list(SCHEMAS[table])
        for key, kind in SCHEMAS[table].items():
            assert row[key] is None or type(row[key]) is PYTHON_TYPES.get(kind, list), key
        if table in ("allocations", "survivors"):
            assert row["estimated"] == expected["summary"]["estimated"]
    return len(rows)


def leaking(path="leaking.gct"):
    return recorded(*(listeners(200 * n) for n in range(1, 9)), path=path)


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("table", ["pauses", "allocations", "cpu"])
def test_the_rows_are_those_of_the_command(program, table, scope):
    assert assert_same_rows(program, table, *scope) > 0 or "--thread" in scope


@pytest.mark.parametrize("table", COMMANDS)
def test_other_traces_and_formats_have_the_same_schema(table):
    new = small_program(3).record()
    gctrail("convert", new, "--to", "sgen-v2", "-o", "old.bin")
    assert sum(assert_same_rows(trace, table) for trace in [*KEPT_TRACES, leaking(), "old.bin"]) > 0


@pytest.mark.parametrize(
    "table, groupings",
    [
        ("allocations", "type site line stack thread"),
        ("cpu", "method site line stack thread"),
        ("survivors", "type site line stack"),
    ],
)
def test_every_grouping_has_the_same_schema(program, table, groupings):
    trace = KEPT_TRACES[0] if table == "survivors" else program
    for by in groupings.split():
        assert assert_same_rows(trace, table, "--by", by) > 0
        assert table_of(trace, table.upper(), "--by", by.upper())[0]["grouped_by"] == by


@pytest.mark.parametrize("table", COMMANDS)
def test_csv_has_the_cells_of_the_commands_csv(program, table):
    trace = {"leaks": leaking(), "survivors": KEPT_TRACES[0]}.get(table, program)
    text = gctrail(*COMMANDS[table], trace, "--format", "csv").stdout.decode()
    expected = list(csv.DictReader(io.StringIO(text)))
    header, *rows = csv_of(trace, table)
    assert header == list(SCHEMAS[table]) and expected
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert [{key: row[key] for key in expected[0]} for row in rows] == expected


def test_a_table_without_rows_has_its_header():
    trace = Script("level=gc").record()
    for table in COMMANDS:
        assert csv_of(trace, table) == [list(SCHEMAS[table])] and table_of(trace, table) == []
    assert b"--cpu" in gctrail("export", trace, "--to", "csv", "--table", "cpu").stderr


def test_the_reference_gives_every_column_its_type():
    page = (ROOT / "docs" / "reference" / "exports.md").read_text()
    tables = page.partition("\n## Tables\n")[2].partition("\n## ")[0].split("\n### ")
    words = {"STRING": "Text", "BIGINT": "Integer", "DOUBLE": "Float", "BOOLEAN": "Boolean"}
    documented = {}
    for text in tables:
        rows = re.findall(r"^\| (`.*?`) \| (\w+)", text, re.M)
        documented[text.partition("\n")[0]] = {
            key: kind for keys, kind in rows for key in re.findall(r"`(\w+)`", keys)
        }
    for table, schema in SCHEMAS.items():
        expected = {
            key: "Time" if kind == "TIMESTAMP" else words.get(kind, "Array")
            for key, kind in schema.items()
        }
        columns = documented["Columns of every table"] | documented[f"The table {table}"]
        assert columns == expected


def test_a_row_names_its_process_and_its_time_of_day():
    trace = record_process(Path("a.gct"), "web-1", EARLIER_SITES, 10)
    event = json.loads(gctrail("export", trace, "--to", "jsonl").stdout.splitlines()[0])
    started_ns = event["unix_ns"] - event["time_ns"]
    assert started_ns == 10**9
    for table in "pauses", "allocations", "cpu", "traces":
        rows = table_of(trace, table, "--since", "200ms", "--until", "5s", "--deployment", "v 2")
        assert rows
        for row in rows:
            assert (row["deployment"], row["host"]) == ("v 2", "web-1")
            assert (row["pid"], row["trace_id"]) == (event["pid"], event["trace_id"])
            assert row["unix_ns"] == started_ns + row["start_ns"]
            assert row["utc_time"] == f"1970-01-01T00:00:01.{row['start_ns'] // 1000:06}Z"
            if table != "pauses":
                assert (row["start_ns"], row["span_ns"]) == (200 * MS, 800 * MS)
    assert {(row["samples"], row["cpu_ns"]) for row in table_of(trace, "cpu")} >= {(10, 100 * MS)}
    assert table_of(trace, "cpu", "--host", "other")[0]["host"] == "other"
    own = [row["duration_ns"] for row in table_of(trace, "pauses") if row["by_recorder"]]
    assert own == [30 * MS]


def test_what_a_trace_does_not_say_is_null(program):
    gctrail("convert", program, "--to", "sgen-v2", "-o", "old.bin")
    row = table_of("old.bin", "pauses")[0]
    assert [row[key] for key in ("host", "pid", "command", "unix_ns", "utc_time")] == [None] * 5
    assert {row["cpu_ns"] for row in table_of(program, "cpu")} == {None}


def test_the_rows_of_many_batches_stay_with_their_pauses():
    script = Script()
    for number in range(2500):
        script.pause(MS * number, 1000 + number)
    rows = table_of(script.record(), "pauses")
    assert [(row["unix_ns"], row["duration_ns"]) for row in rows] == [
        (10**9 + MS * number, 1000 + number) for number in range(2500)
    ]


def test_no_leak_differs_from_cannot_tell():
    steady = recorded(*(listeners(200) for _ in range(8)), path="steady.gct")
    blind = Script("level=gc").record()
    for trace, verdict, count in (steady, "clean", 0), (blind, "unknown", None):
        (row,) = table_of(trace, "traces")
        assert table_of(trace, "leaks") == []
        assert (row["verdict"], row["leaks"]) == (verdict, count)
        assert row["reason"] == query("leaks", trace, status=None)["summary"]["reason"]
    assert table_of(leaking(), "traces")[0]["leaks"] == 1
    assert [row["trace_verdict"] for row in table_of("leaking.gct", "leaks")] == ["leaking"]
    (row,) = table_of(blind, "traces")
    assert (row["pauses"], row["allocated_bytes"], row["samples"]) == (0, None, None)


def test_the_row_of_a_trace_has_the_commands_totals():
    trace = record_process(Path("a.gct"), "web-1", EARLIER_SITES, 5)
    (row,) = table_of(trace, "traces")
    assert list(row) == list(SCHEMAS["traces"]) and row["trace"] == str(trace)
    for command, keys in {
        "pauses": ["pauses", "program_pauses", "program_total_ns", "lost", "closed", "damaged"],
        "cpu": ["samples", "cpu_ns"],
        "info": ["format", "runtime", "host", "pid"],
    }.items():
        summary = query(command, trace)["summary"]
        assert [row[key] for key in keys] == [summary[key] for key in keys]
    assert (row["allocated_bytes"], row["estimated"], row["has_sites"]) == (95 << 16, True, True)


def completeness(trace, table, *options, **keywords):
    rows = table_of(trace, table, *options, **keywords)
    (flags,) = {(row["complete"], row["has_gaps"]) for row in rows}
    return flags


def test_a_row_says_whether_events_are_missing(program):
    lossy = record_process(Path("lossy.gct"), "", EARLIER_SITES, 9, lose=True)
    assert completeness(lossy, "pauses") == (True, False)
    assert completeness(lossy, "allocations") == completeness(lossy, "traces") == (False, True)
    assert completeness(lossy, "allocations", "--since", "500ms") == (True, False)

    script = small_program(2).level("gc").at(50 * MS).level("objects")
    assert completeness(script.record(), "allocations") == (False, True)

    limited = FIXTURES / "gct" / "limited.gct.zst"
    assert completeness(limited, "traces")[0] is False
    kept_ns = query("info", limited)["summary"]["duration_ns"]
    assert table_of(limited, "traces")[0]["span_ns"] == kept_ns

    Path("cut.gct").write_bytes(small_program(30).record().read_bytes()[:-300])
    assert completeness("cut.gct", "pauses", status=3) == (False, True)


def test_a_number_that_no_database_can_hold_is_null():
    script = Script().pause(MS, MS).emit("pause_sizes", 2**63, 2**63 - 1, 5)
    (row,) = table_of(script.record(), "pauses")
    assert (row["heap_before_bytes"], row["heap_after_bytes"]) == (None, 2**63 - 1)


def test_names_stay_text():
    script = Script().emit("type_name", 0x100, "=cmd()" + AWKWARD).emit("alloc", 0x1000, 0x100, 8)
    header, row = csv_of(script.record(), "allocations", "--deployment", "@x")
    row = dict(zip(header, row, strict=True))
    assert row["type"] == "'=cmd()a;b\\u000a\"c\", =1 \\u001b[2J é" and row["deployment"] == "'@x"
    assert table_of(script.path, "allocations")[0]["type"] == "=cmd()" + AWKWARD


def test_arguments_are_left_out_unless_asked_for():
    gctrail("record", "--level", "gc", "--", EXAMPLE, "--threads", "1")
    for table in "pauses", "traces":
        assert table_of("trace.gct", table)[0]["command"] == str(EXAMPLE)
        assert table_of("trace.gct", table, "--arguments")[0]["command"].endswith(" --threads 1")


@pytest.mark.parametrize("to", ["jsonl", "csv"])
def test_a_file_a_pipe_and_a_compressed_input_give_the_same(program, to):
    options = "--to", to, "--table", "allocations"
    assert gctrail("export", program, *options, "-o", "the öutput").stdout == b""
    piped = gctrail("export", "-", *options, input=gzip.compress(program.read_bytes()))
    assert piped.stdout == Path("the öutput").read_bytes() != b""
    shutil.copy(program, "other.gct")
    refused = gctrail("export", program, *options, "-o", "other.gct", status=2)
    assert b"it is a trace" in refused.stderr
    with open("/dev/full", "wb") as full:
        gctrail("export", program, *options, stdout=full, status=2)


@pytest.mark.parametrize(
    "options, message",
    [
        ("--table pauses", "--table needs --to jsonl or --to csv"),
        ("--table pauses --to pprof", "--table is only for jsonl and csv"),
        ("--table pauses --to perfetto", "--table is only for jsonl and csv"),
        ("--table heap --to csv", "allocations"),
        ("--table pauses --to csv --event alloc", "--event cannot go with --table"),
        ("--table pauses --to csv --by site", "--by is only for the tables"),
        ("--table survivors --to csv --by thread", "stack"),
        ("--table cpu --to csv --survivors", "only for the table pauses"),
        ("--table cpu --to csv --profile cpu", "only for pprof and folded"),
        ("--table leaks --to csv --thread T1", "--thread cannot apply"),
        ("--to csv --by site", "only for --table"),
        ("--to csv --deployment v1", "only for --table"),
    ],
)
def test_options_that_do_not_fit_are_refused(program, options, message):
    done = gctrail("export", program, *options.split(), status=2)
    assert message in done.stderr.decode() and done.stdout == b""


def in_order(rows):
    return sorted(rows, key=json.dumps)


@pytest.mark.parametrize("table", SCHEMAS)
def test_a_folder_has_the_rows_of_each_recording_once(table):
    first = record_process(Path("all/a.gct"), "web-1", EARLIER_SITES, 3)
    traces = [first, leaking("all/b.gct"), *(shutil.copy(path, "all") for path in KEPT_TRACES)]
    expected = in_order(row for trace in traces for row in table_of(os.path.relpath(trace), table))
    Path("all/z.gct.gz").write_bytes(gzip.compress(first.read_bytes()))
    assert in_order(table_of("all", table)) == expected != []
    assert table_of("all", table, "--jobs", "1") == table_of("all", table, "--jobs", "3")
    header, *rows = csv_of("all", table)
    assert header == list(SCHEMAS[table]) and len(rows) == len(expected)


def test_a_bad_file_among_many_is_named(program):
    Path("bad.gct").write_text("This is not a trace.")
    options = "--to", "jsonl", "--table", "pauses", "-o", "rows"
    assert b"bad.gct" in gctrail("export", "bad.gct", "missing", *options, status=2).stderr
    assert os.listdir() == ["bad.gct"]
    assert b"bad.gct" in gctrail("export", "bad.gct", program, *options, status=3).stderr
    assert list(map(json.loads, open("rows"))) == table_of(program, "pauses")
    done = gctrail("export", program, program, "--to", "jsonl", status=2)
    assert b"only --table takes" in done.stderr


def test_many_traces_fail_whole_without_room_for_their_rows(program, monkeypatch):
    other = small_program().record()
    monkeypatch.setenv("TMPDIR", "missing")
    options = "--to", "csv", "--table", "pauses"
    for output in "-", "rows":
        done = gctrail("export", program, other, *options, "-o", output, status=2)
        assert b"TMPDIR" in done.stderr and done.stdout == b"" and os.listdir() == [other.name]
