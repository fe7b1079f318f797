"""The columns of the tables that `gctrail export --table` writes, with Spark's types.

Run as a script, this prints the statements that create the same tables in DuckDB."""

PHASES = "ARRAY<STRUCT<name: STRING, duration_ns: BIGINT>>"
TEXTS = "ARRAY<STRING>"
NUMBERS = "ARRAY<BIGINT>"
DUCKDB_TYPES = {
    PHASES: "STRUCT(name TEXT, duration_ns BIGINT)[]",
    TEXTS: "TEXT[]",
    NUMBERS: "BIGINT[]",
}

Columns = dict[str, str]


def columns(sql_type: str, names: str) -> Columns:
    return dict.fromkeys(names.split(), sql_type)


def table(*parts: Columns) -> Columns:
    """Puts the columns that every table has around a table's own."""
    first = (
        columns("STRING", "deployment host"),
        columns("BIGINT", "pid"),
        columns("STRING", "command trace_id"),
        {"unix_ns": "BIGINT", "utc_time": "TIMESTAMP", "start_ns": "BIGINT"},
    )
    last = columns("BOOLEAN", "complete has_gaps")
    return {name: kind for part in (*first, *parts, last) for name, kind in part.items()}


SPAN = {"span_ns": "BIGINT"}
SITE = {"site": "STRING", "file": "STRING", "line": "BIGINT", "stack": TEXTS}
CODE = {**SITE, "callers": "STRING"}
THREAD = {"thread": "BIGINT", "thread_name": "STRING"}

TABLES = {
    "pauses": table(
        columns("BIGINT", "entry duration_ns program_ns"),
        columns("BOOLEAN", "by_recorder"),
        columns("BIGINT", "stop_ns recorder_wait_ns snapshot_ns late_reclaim_ns generation"),
        columns("STRING", "work cause"),
        SITE,
        {"phases": PHASES},
        {"heap_before_bytes": "BIGINT", "heap_before_is_estimated": "BOOLEAN"},
        {"heap_after_bytes": "BIGINT", "heap_after_is_estimated": "BOOLEAN"},
        {"survived_bytes": "BIGINT", "survived_is_estimated": "BOOLEAN"},
        {"survived_error_bytes": "BIGINT"},
        {"slowest_thread": "STRING", "slowest_thread_id": "BIGINT"},
    ),
    "allocations": table(
        SPAN,
        columns("STRING", "grouped_by type"),
        CODE,
        THREAD,
        {"bytes": "BIGINT", "count": "BIGINT", "share": "DOUBLE", "estimated": "BOOLEAN"},
    ),
    "cpu": table(
        SPAN,
        columns("STRING", "grouped_by method"),
        CODE,
        THREAD,
        {"cpu_ns": "BIGINT", "samples": "BIGINT", "share": "DOUBLE"},
        columns("BIGINT", "collector_samples jit_samples total_samples"),
        columns("DOUBLE", "total_share"),
    ),
    "survivors": table(
        SPAN,
        columns("STRING", "grouped_by type"),
        CODE,
        columns("BIGINT", "allocated_bytes allocated_error_bytes"),
        columns("BIGINT", "survived_bytes survived_error_bytes"),
        columns("DOUBLE", "survival_rate"),
        columns("BIGINT", "promoted_bytes promoted_error_bytes live_bytes live_error_bytes"),
        columns("BIGINT", "undecided_bytes unproven_bytes"),
        columns("BIGINT", "median_lifetime_bytes median_lifetime_collections median_lifetime_ns"),
        columns("BOOLEAN", "median_is_lower_bound"),
        columns("BIGINT", "p90_lifetime_bytes p90_lifetime_collections p90_lifetime_ns"),
        columns("BOOLEAN", "p90_is_lower_bound estimated"),
    ),
    "leaks": table(
        SPAN,
        {"trace_verdict": "STRING", "rank": "BIGINT"},
        columns("STRING", "verdict evidence type"),
        CODE,
        columns("BIGINT", "bytes growth bytes_per_second count count_growth median_age_ns"),
        columns(NUMBERS, "ages sizes"),
        columns("BIGINT", "retained doubtful_bytes"),
        columns("STRING", "root root_kind"),
        {"path": TEXTS, "route": "STRING", "holders": TEXTS, "estimated": "BOOLEAN"},
    ),
    "traces": table(
        SPAN,
        columns("STRING", "trace format runtime"),
        columns("BIGINT", "pauses program_pauses program_total_ns allocated_bytes"),
        columns("BOOLEAN", "estimated has_sites"),
        columns("BIGINT", "samples cpu_ns"),
        columns("STRING", "verdict reason"),
        columns("BIGINT", "leaks lost"),
        columns("BOOLEAN", "closed damaged"),
    ),
}


def spark_schema(name: str) -> str:
    return ", ".join(f"`{column}` {kind}" for column, kind in TABLES[name].items())


def duckdb_statement(name: str) -> str:
    lines = [f'"{column}" {DUCKDB_TYPES.get(kind, kind)}' for column, kind in TABLES[name].items()]
    return f"CREATE TABLE {name} ({', '.join(lines)});"


if __name__ == "__main__":
    print("\n".join(map(duckdb_statement, TABLES)))
