"""Runs the job and the queries of examples/spark, and compares their figures with the commands'."""

import contextlib
import gzip
import json
import os
import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from browser_drivers import leave_the_network
from cluster import REGION, make_witness, python, s3_server, submit
from fleet import (
    COMMANDS,
    EARLIER,
    EXAMPLE,
    LATER,
    SCHEMAS,
    assert_grown_sites,
    assert_worst_pauses,
    record_fleet,
    table_of,
)
from harness import FIXTURES, GCTRAIL, ROOT, SEED, gctrail, query
from many_traces import SGEN, sgen_pauses, with_pauses
from mono import compile_cs
from script import MS, Script

JOB = EXAMPLE / "to_parquet.py"
READ_PARQUET = """
import json, pathlib, sys, pyarrow.parquet
tables = {}
for folder in pathlib.Path(sys.argv[1]).iterdir():
    parts = [pyarrow.parquet.read_table(path.open("rb")) for path in folder.glob("*.parquet")]
    tables[folder.name] = [row for part in parts for row in part.to_pylist()]
json.dump(tables, sys.stdout, default=lambda time: time.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
"""
UPLOAD = """
import pathlib, sys, pyarrow.fs
root, endpoint, region = sys.argv[1:]
store = pyarrow.fs.S3FileSystem(
    endpoint_override=endpoint, region=region, allow_bucket_creation=True)
store.create_dir("fleet")
for path in pathlib.Path(root).rglob("*"):
    if path.is_file() and path.name.isprintable():
        key = f"fleet/all träces?/{path.relative_to(root)}"
        with store.open_output_stream(key, compression=None) as target:
            target.write(path.read_bytes())
"""
SAVER, SAVED_SECONDS = "saver", 24
BAD_NAME = os.fsdecode(b"v0/caf\xe9.txt")


def save_a_limited_recording(folder):
    """Leaves three saves, each of which overlaps the next."""
    chance = random.Random(SEED)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCRIPTED_HOST", SAVER)
        script = Script("level=objects,limit=256KiB")
        with script.running("live.gct"):
            for second in range(SAVED_SECONDS):
                script.pause(second * 1000 * MS, (second + 1) * MS)
                for _ in range(2400):
                    script.emit("alloc", chance.getrandbits(64), 0x100, 8)
                script.send()
                if second in (7, 15, 23):
                    gctrail("save", "live.gct", "-o", folder / f"{second}.gct")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Has scripted and real traces of every format, copies, and files that are of no use."""
    leave_the_network()
    home = tmp_path_factory.mktemp("spark")
    root = home / "the träces [1] {a,b} 'q' *"
    with contextlib.chdir(home):
        scripted = record_fleet(root)
    other = root / "v0"
    other.mkdir()
    shop = compile_cs(ROOT / "examples" / "shop.cs", home / "shop.exe", "-debug")
    gctrail("record", "--cpu", "--heap", "-o", other / "shop.gct", "--", "mono", shop)
    shutil.copy(FIXTURES / "mlpd" / "v17.mlpd", root)
    shutil.copy(FIXTURES / "culprits" / "weak-table.gct.zst", other)
    gctrail("convert", scripted[EARLIER][0], "--to", "sgen-v2", "-o", other / "sgen.bin")
    mlpd = (FIXTURES / "mlpd" / "v13-32.mlpd").read_bytes()
    (other / "cut.mlpd").write_bytes(mlpd[:-100])
    with contextlib.chdir(other):
        for number in 1, 2:
            with_pauses(f"numbered.{number}", number)
    used = [path for path in root.rglob("*") if path.is_file()]
    pauses = sgen_pauses([5, 6, 7])
    (other / "rotated.0").write_bytes(SGEN.encode(pauses[:8]))
    (other / "rotated.1").write_bytes(SGEN.encode(pauses[8:], header=False))
    used.append(other / "rotated")
    saves = other / "saves"
    saves.mkdir()
    with contextlib.chdir(home):
        save_a_limited_recording(saves)

    whole = scripted[LATER][0].read_bytes()
    (root / LATER / "z.gct.gz").write_bytes(gzip.compress(whole))
    (root / LATER / "a cut copy.gct").write_bytes(whole[:-300])
    (root / "v17 cut.mlpd").write_bytes((root / "v17.mlpd").read_bytes()[:-100])
    (other / "notes.txt").write_text("This is not a trace.\n")
    (other / "empty.gct").touch()
    (other / ".hidden").touch()
    (root / BAD_NAME).write_text("This is not one either.\n")
    os.mkfifo(other / "pipe")
    (other / "loop").symlink_to(root)
    return SimpleNamespace(home=home, root=root, scripted=scripted, used=used, saves=saves)


@pytest.fixture(scope="module")
def job(fleet):
    witness, executors = make_witness(fleet.home)
    output = fleet.home / "the öutput [2] 'q' %41 *"
    submit(fleet.home, JOB, fleet.root.name, output.name, "--gctrail", witness)
    tables = json.loads(python(fleet.home, READ_PARQUET, output))
    return SimpleNamespace(output=output, executors=executors, tables=tables)


def in_order(rows):
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))


def test_both_executors_ran_exports(job):
    assert len(list(job.executors.iterdir())) == 2


@pytest.mark.parametrize("table", COMMANDS)
def test_the_rows_are_those_of_the_commands(fleet, job, table):
    rows, count = [row for row in job.tables[table] if row["host"] != SAVER], 0
    assert list(rows[0]) == list(SCHEMAS[table])
    for trace in fleet.used:
        exported = table_of(trace, table, status=None)
        expected = query(*COMMANDS[table], trace, status=None)["rows"]
        if not expected:
            continue
        own = [row for row in rows if row["trace_id"] == exported[0]["trace_id"]]
        assert in_order({key: row[key] for key in expected[0]} for row in own) == in_order(expected)
        deployment = None if trace.parent == fleet.root else trace.relative_to(fleet.root).parts[0]
        assert in_order(own) == in_order(row | {"deployment": deployment} for row in exported)
        count += len(expected)
    assert len(rows) == count


def test_overlapping_saves_count_each_event_once(fleet, job):
    alone = [query("pauses", path)["summary"]["pauses"] for path in fleet.saves.iterdir()]
    assert max(alone) < SAVED_SECONDS < sum(alone)
    pauses = [row["duration_ns"] // MS for row in job.tables["pauses"] if row["host"] == SAVER]
    assert sorted(pauses) == list(range(1, SAVED_SECONDS + 1))
    allocated = sum(row["bytes"] for row in job.tables["allocations"] if row["host"] == SAVER)
    assert allocated == query("allocs", fleet.saves)["summary"]["bytes"]
    assert allocated == SAVED_SECONDS * 2400 * 8


def test_every_file_is_used_or_has_a_reason(fleet, job):
    traces = {row["trace"]: row for row in job.tables["traces"] if row["host"] != SAVER}
    assert sorted(traces) == sorted(str(path.relative_to(fleet.root)) for path in fleet.used)
    assert [name for name, row in traces.items() if row["damaged"]] == ["v0/cut.mlpd"]
    assert (traces["v0/shop.gct"]["verdict"], traces["v0/sgen.bin"]["verdict"]) == (
        "leaking",
        "unknown",
    )
    skipped = {row["trace"]: row for row in job.tables["skipped"]}
    bad = "v0/notes.txt", "v0/empty.gct", "v0/caf\\xe9.txt", "v0/pipe", "v0/loop"
    assert {name: row["is_copy"] for name, row in skipped.items()} == {
        f"{LATER}/z.gct.gz": True,
        f"{LATER}/a cut copy.gct": True,
        "v17 cut.mlpd": True,
        **dict.fromkeys(bad, False),
    }
    assert "empty" in skipped["v0/empty.gct"]["reason"]
    assert "it is not a .gct" in skipped["v0/notes.txt"]["reason"]


def test_the_queries_find_the_worst_pauses_and_a_planted_regression(fleet, job):
    queries = EXAMPLE / "worst_pauses.sql", EXAMPLE / "grown_sites.sql"
    arguments = job.output, *queries, "--compare", EARLIER, LATER
    done = submit(fleet.home, EXAMPLE / "query.py", *arguments)
    rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    assert_worst_pauses([row for row in rows if row.get("host", SAVER) != SAVER], fleet.used)
    assert_grown_sites([row for row in rows if "is_new" in row], fleet.scripted)


def test_a_bucket_gives_the_same_tables(fleet, job):
    with s3_server(fleet.home / "s3") as endpoint:
        python(fleet.home, UPLOAD, fleet.root, endpoint, REGION)
        options = "--endpoint", endpoint, "--region", REGION, "--gctrail", GCTRAIL
        submit(fleet.home, JOB, "s3://fleet/all träces?/", "from bucket", *options)
        done = submit(fleet.home, JOB, "s3://fleet/mistyped", "nothing", *options, status=2)
        assert "cannot list s3://fleet/mistyped" in done.stdout + done.stderr
    tables = json.loads(python(fleet.home, READ_PARQUET, fleet.home / "from bucket"))
    for table in SCHEMAS:
        assert in_order(tables[table]) == in_order(job.tables[table])
    assert len(tables["skipped"]) == 5
    assert all(row in job.tables["skipped"] for row in tables["skipped"])


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_an_earlier_output_stays(fleet, job, scheme):
    def contents():
        return {path: path.stat().st_mtime_ns for path in job.output.rglob("*")}

    before = contents()
    arguments = fleet.root / EARLIER, f"{scheme}{job.output}", "--gctrail", GCTRAIL
    done = submit(fleet.home, JOB, *arguments, status=2, master="local")
    assert "already exists" in done.stdout + done.stderr and contents() == before


def test_a_missing_gctrail_fails_the_job_and_is_not_blamed_on_the_files(fleet):
    arguments = fleet.root, "unused", "--gctrail", "no-gctrail"
    done = submit(fleet.home, JOB, *arguments, status=1, master="local")
    assert "No such file or directory: 'no-gctrail'" in done.stdout + done.stderr
    assert not Path(fleet.home, "unused").exists()
