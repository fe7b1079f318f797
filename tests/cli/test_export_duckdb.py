"""Runs the queries of examples/spark in DuckDB, as its README says, and compares their answers with
the commands'."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from export_readers import consumer
from fleet import (
    COMMANDS,
    EARLIER,
    EXAMPLE,
    LATER,
    SCHEMAS,
    assert_grown_sites,
    assert_worst_pauses,
    readme_example,
    record_fleet,
    table_of,
)
from harness import BUILD, FIXTURES, gctrail, needs_consumer
from heap_model import listeners, recorded

pytestmark = needs_consumer

# DuckDB would otherwise download an extension that it lacks.
OFFLINE = "SET autoinstall_known_extensions = false;\n"


@pytest.fixture(autouse=True)
def in_a_copy_of_the_example(in_scratch_folder, tmp_path, monkeypatch):
    folder = Path(consumer("duckdb", "GCT_DUCKDB")).parent
    monkeypatch.setenv("PATH", f"{BUILD}:{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    Path(".duckdbrc").write_text(OFFLINE + ".mode jsonlines\n")
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)


def shell(commands):
    command = ["bash", "-e", "-o", "pipefail", "-c", commands]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout


def sql(text):
    command = ["duckdb", "-bail", "fleet.db"]
    done = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True)
    # DuckDB's shell prints a Boolean as a string, and a lone brace if there are no rows.
    lines = re.sub(rb':"(true|false)"', rb":\1", done.stdout).splitlines()
    return [json.loads(line) for line in lines if line.strip(b"{ ")]


def grown_sites(*deployments):
    earlier, later = (name.replace("'", "''") for name in deployments)
    view = f"CREATE OR REPLACE VIEW compared AS SELECT '{earlier}' AS earlier, '{later}' AS later;"
    return sql(view + Path("grown_sites.sql").read_text())


def test_the_queries_find_the_worst_pauses_and_a_planted_regression():
    fleet = record_fleet(Path("traces"))
    shutil.copy(fleet[LATER][0], Path("traces", LATER, "a copy.gct"))
    shell(readme_example("schemas.py"))
    assert_worst_pauses(sql(Path("worst_pauses.sql").read_text()), fleet[EARLIER] + fleet[LATER])
    assert_grown_sites(grown_sites(EARLIER, LATER), fleet)
    shrunk = {row["site"] for row in grown_sites(LATER, EARLIER)}
    assert shrunk == {"gone at page.c", "Cache:Fill (int)"}
    assert grown_sites("mistyped", LATER) == []

    commands = readme_example("CREATE OR REPLACE VIEW")
    commands = commands.replace("'v1'", f"'{EARLIER}'").replace("'v2'", "'v2 ''bêta'' [x]*'")
    assert b"render at page.c" in shell(commands)


def test_every_table_loads_with_its_types_and_keeps_its_values():
    leaking = recorded(*(listeners(200 * n) for n in range(1, 9)))
    scripted = record_fleet(Path("traces"))[LATER][2]
    traces = [leaking, scripted, FIXTURES / "culprits" / "weak-table.gct.zst"]
    shell("python3 schemas.py | duckdb fleet.db")
    for table in *COMMANDS, "traces":
        expected = [row for trace in traces for row in table_of(trace, table)]
        Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in expected))
        rows = sql(
            f"COPY {table} FROM 'rows.jsonl'; SELECT to_json(t) AS row, epoch_us(utc_time) AS us "
            f"FROM {table} t;"
        )
        assert len(rows) == len(expected) > 0
        for loaded, original in zip(rows, expected):
            assert loaded["us"] == original["unix_ns"] // 1000
            assert loaded["row"] | {"utc_time": None} == original | {"utc_time": None}


def test_csv_is_read_without_options():
    trace = record_fleet(Path("traces"))[LATER][2]
    for table in "pauses", "allocations":
        gctrail("export", trace, "--to", "csv", "--table", table, "-o", "rows.csv")
        rows, expected = sql("FROM 'rows.csv';"), table_of(trace, table)
        assert list(rows[0]) == list(SCHEMAS[table])
        for key in "host", "unix_ns", "site", "complete":
            assert [row[key] for row in rows] == [row[key] for row in expected]


def test_a_cut_file_with_the_id_of_a_whole_one_adds_nothing_to_a_rate():
    """The commands read both such files if they are captures of Mono's log profiler."""
    fleet = record_fleet(Path("traces"))
    shell(readme_example("schemas.py"))
    for table in "traces", "allocations":
        damaged = f"SELECT * REPLACE (true AS has_gaps) FROM {table} WHERE host = 'web-2'"
        sql(f"INSERT INTO {table} {damaged};")
    assert_grown_sites(grown_sites(EARLIER, LATER), fleet)
