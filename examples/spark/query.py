"""Runs .sql files in Spark on the tables that to_parquet.py wrote, and prints the rows as JSON."""

import argparse
import os
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession

from schemas import TABLES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", help="the output of to_parquet.py")
    parser.add_argument("queries", nargs="+", type=Path, help="files with one query each")
    parser.add_argument(
        "--compare", nargs=2, metavar=("EARLIER", "LATER"), help="the deployments to compare"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    queries = [path.read_text(encoding="utf-8") for path in arguments.queries]
    folder = arguments.tables
    if "://" not in folder:
        folder = f"file://{os.path.abspath(folder)}"
    # Spark takes a path that it reads for a pattern.
    folder = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", folder)
    builder = SparkSession.builder.config("spark.sql.session.timeZone", "UTC")
    with builder.appName("gctrail query").getOrCreate() as spark:
        for table in *TABLES, "skipped":
            spark.read.parquet(f"{folder}/{table}").createTempView(table)
        if arguments.compare:
            usable = "SELECT DISTINCT deployment FROM traces WHERE has_sites AND NOT has_gaps"
            known = {row.deployment for row in spark.sql(usable).collect()}
            for name in set(arguments.compare) - known:
                print(f"query: no trace of {name} has sites and is without gaps", file=sys.stderr)
                return 2
            compared = spark.createDataFrame([arguments.compare], "earlier STRING, later STRING")
            compared.createTempView("compared")
        spark.conf.set("spark.sql.jsonGenerator.ignoreNullFields", "false")
        for query in queries:
            for line in spark.sql(query).toJSON().toLocalIterator():
                print(line)
    return 0


if __name__ == "__main__":
    sys.exit(main())
