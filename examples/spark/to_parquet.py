"""A Spark job that turns a folder or a bucket of traces into Parquet tables.

The executors run gctrail and keep its rows on their disks. The driver holds only the names of the
files, and one row for each."""

import argparse
import json
import os
import sys
from collections import defaultdict
from dataclasses import replace

from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import exporter
import schemas
import sources
from exporter import FAILURE, Exporter
from sources import as_text

FILES_PER_TASK = 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", help="a folder or s3://BUCKET/PREFIX of deployment folders")
    parser.add_argument("output", help="a new folder, which gets a folder for each table")
    parser.add_argument("--gctrail", default="gctrail", help="the program on the executors")
    parser.add_argument("--timeout", type=float, default=3600, help="seconds for one export")
    parser.add_argument("--endpoint", help="the URL of a store that is compatible with S3")
    parser.add_argument("--region", help="the region of the bucket")
    return parser.parse_args()


def find_rotated(spark: SparkSession, runner: Exporter, names: list[str]) -> dict[str, list[str]]:
    """Returns the pieces of each rotated recording. A pause may span two of them."""
    numbered = sources.numbered_files(names)
    if not numbered:
        return {}
    bases = spark.sparkContext.parallelize(list(numbered))
    rotated = bases.filter(replace(runner, pieces=numbered).is_rotated).collect()
    return {base: numbered[base] for base in rotated}


def export_lines(spark: SparkSession, runner: Exporter, groups: list[list[str]]) -> DataFrame:
    """Returns the rows of all tables as JSON, so that a file is not fetched for each table."""
    context = spark.sparkContext
    tasks = min(len(groups), max(2 * context.defaultParallelism, len(groups) // FILES_PER_TASK))
    lines = context.parallelize(groups, tasks).flatMap(runner.lines)
    frame = spark.createDataFrame(lines, "name STRING, kind STRING, line STRING")
    return frame.persist(StorageLevel.DISK_ONLY)


def find_copies(lines: DataFrame, names: list[str]) -> list[list[str]]:
    """Returns the groups of files that may be of one recording."""
    traces = lines.where(lines.kind == "traces")
    rows = {row.name: json.loads(row.line) for row in traces.collect()}
    keys: dict[str, object] = {}
    recordings = defaultdict(list)
    for name in names:
        if row := rows.get(as_text(name)):
            # The id of an MLPD file comes from its events, so a cut copy may have another.
            start = row["deployment"], row["pid"], row["unix_ns"]
            key = start if row["pid"] and not row["host"] else row["trace_id"]
            recordings[keys.setdefault(row["trace_id"], key)].append(name)
    return [group for group in recordings.values() if len(group) > 1]


def export_each_recording_once(
    spark: SparkSession, runner: Exporter, names: list[str]
) -> DataFrame:
    """Only its contents show that a file is a copy, so each is first read alone. The copies of a
    recording are then read again together, and gctrail takes each event from one of them."""
    lines = export_lines(spark, runner, [[name] for name in names])
    if not (groups := find_copies(lines, names)):
        return lines
    copies = spark.createDataFrame([[as_text(n)] for group in groups for n in group], "name STRING")
    others = lines.join(sql.broadcast(copies), "name", "left_anti")
    return others.unionByName(export_lines(spark, runner, groups))


def find_skipped(lines: DataFrame, names: list[str]) -> list[tuple[str, str, bool]]:
    """Returns the rows of the table `skipped`."""
    rows = lines.where(lines.kind.isin(FAILURE, "traces")).collect()
    unseen = sorted(set(map(as_text, names)) - {row.name for row in rows})
    failures = [(row.name, row.line, False) for row in rows if row.kind == FAILURE]
    return failures + [(name, "another file holds the same events", True) for name in unseen]


def write_tables(spark: SparkSession, runner: Exporter, names: list[str], output: str) -> int:
    """Returns how many files were used."""
    for module in exporter, schemas, sources:
        spark.sparkContext.addPyFile(str(module.__file__))
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    # The default, Snappy, fails to load on a machine that has both glibc and musl.
    spark.conf.set("spark.sql.parquet.compression.codec", "zstd")
    rotated = find_rotated(spark, runner, names)
    pieces = {piece for group in rotated.values() for piece in group}
    traces = sorted((set(names) - pieces) | set(rotated))
    lines = export_each_recording_once(spark, replace(runner, pieces=rotated), traces)
    skipped_rows = find_skipped(lines, traces)
    skipped = spark.createDataFrame(skipped_rows, "trace STRING, reason STRING, is_copy BOOLEAN")
    skipped.coalesce(1).write.parquet(f"{output}/skipped", mode="errorifexists")
    # The table `traces` comes last, so its file _SUCCESS shows that the whole job has finished.
    for table in schemas.TABLES:
        row = sql.from_json("line", schemas.spark_schema(table), {"mode": "FAILFAST"})
        rows = lines.where(lines.kind == table).select(row.alias("row")).select("row.*")
        rows.write.parquet(f"{output}/{table}", mode="errorifexists")
    return len(names) - sum(len(rotated.get(name, [name])) for name, _, _ in skipped_rows)


def fail(message: str) -> int:
    print(f"to_parquet: {message}", file=sys.stderr)
    return 2


def main() -> int:
    arguments = parse_arguments()
    output = arguments.output
    taken = f"{output} already exists; remove it, or name a new folder"
    if "://" not in output:
        if os.path.exists(output) and not (os.path.isdir(output) and not os.listdir(output)):
            return fail(taken)
        output = f"file://{os.path.abspath(output)}"
    try:
        source = sources.open_source(arguments.traces, arguments.endpoint, arguments.region)
        names = sources.visible_names(source)
    except OSError as error:
        return fail(f"cannot list {arguments.traces}: {error}")
    if not names:
        return fail(f"{arguments.traces} has no files")
    gctrail = arguments.gctrail
    runner = Exporter(
        source, os.path.abspath(gctrail) if "/" in gctrail else gctrail, arguments.timeout
    )
    with SparkSession.builder.appName("gctrail to Parquet").getOrCreate() as spark:
        try:
            used = write_tables(spark, runner, names, output)
        except AnalysisException as error:
            if "PATH_ALREADY_EXISTS" not in str(error):
                raise
            return fail(taken)
    if used == 0:
        return fail("no file was usable; the table `skipped` says why")
    print(f"Exported {used} of {len(names)} files. The table `skipped` lists any others.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
