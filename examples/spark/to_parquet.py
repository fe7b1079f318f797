"""A Spark job that turns a folder or a bucket of traces into Parquet tables.

The executors run gctrail and keep its rows on their disks. The driver holds only the names of the
files, and one row for each."""

import argparse
import os
import sys
from collections.abc import Iterator

from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import exporter
import schemas
import sources
from exporter import FAILURE, Exporter, Stretch, find_copies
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


def export_lines(spark: SparkSession, runner: Exporter, names: list[str]) -> DataFrame:
    """Returns the rows of all tables as JSON, so that each file is fetched only once."""

    def lines_of(name: str) -> Iterator[tuple[str, str, str]]:
        text = as_text(name)
        return ((text, table, line) for table, line in runner.lines(name))

    context = spark.sparkContext
    for module in exporter, schemas, sources:
        context.addPyFile(str(module.__file__))
    tasks = min(len(names), max(2 * context.defaultParallelism, len(names) // FILES_PER_TASK))
    lines = context.parallelize(names, tasks).flatMap(lines_of)
    frame = spark.createDataFrame(lines, "name STRING, kind STRING, line STRING")
    return frame.persist(StorageLevel.DISK_ONLY)


def find_skipped(lines: DataFrame) -> list[tuple[str, str, str | None]]:
    """Returns the rows of the table `skipped`."""
    rows = lines.where(lines.kind.isin(FAILURE, "traces")).collect()
    copies = find_copies(Stretch.of(row.name, row.line) for row in rows if row.kind == "traces")
    skipped = [(row.name, row.line, None) for row in rows if row.kind == FAILURE]
    return skipped + [(name, "it overlaps another copy", kept) for name, kept in copies.items()]


def parse_table(lines: DataFrame, table: str) -> DataFrame:
    row = sql.from_json("line", schemas.spark_schema(table), {"mode": "FAILFAST"})
    rows = lines.where(lines.kind == table).select("name", row.alias("row")).select("name", "row.*")
    if table == "traces":
        # The path that gctrail saw may be that of a download.
        rows = rows.withColumn("trace", rows.name)
    return rows.drop("name")


def write_tables(spark: SparkSession, runner: Exporter, names: list[str], output: str) -> int:
    """Returns how many files were used."""
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    # The default, Snappy, fails to load on a machine that has both glibc and musl.
    spark.conf.set("spark.sql.parquet.compression.codec", "zstd")
    lines = export_lines(spark, runner, names)
    skipped_rows = find_skipped(lines)
    skipped = spark.createDataFrame(skipped_rows, "trace STRING, reason STRING, copy_of STRING")
    skipped.coalesce(1).write.parquet(f"{output}/skipped", mode="errorifexists")
    kept = lines.join(sql.broadcast(skipped), lines.name == skipped.trace, "left_anti")
    # The table `traces` comes last, so its file _SUCCESS shows that the whole job has finished.
    for table in schemas.TABLES:
        parse_table(kept, table).write.parquet(f"{output}/{table}", mode="errorifexists")
    return len(names) - len(skipped_rows)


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
