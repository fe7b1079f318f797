-- The pauses of each host, with the worst host first. The percentiles are by nearest rank over all
-- of a host's pauses, as in `gctrail pauses`. gctrail's own pauses and snapshots are left out.
WITH ranked AS (
    SELECT *,
        row_number() OVER (PARTITION BY host ORDER BY program_ns, trace_id, entry) AS place,
        count(*) OVER (PARTITION BY host) AS places
    FROM pauses
    WHERE NOT by_recorder
)
SELECT
    host,
    count(DISTINCT trace_id) AS processes,
    count(*) AS pauses,
    CAST(sum(program_ns) AS BIGINT) AS total_ns,
    min(CASE WHEN 100 * place >= 50 * places THEN program_ns END) AS p50_ns,
    min(CASE WHEN 100 * place >= 90 * places THEN program_ns END) AS p90_ns,
    min(CASE WHEN 100 * place >= 99 * places THEN program_ns END) AS p99_ns,
    max(program_ns) AS max_ns,
    -- These lead to the longest pause.
    max(CASE WHEN place = places THEN utc_time END) AS utc_time,
    max(CASE WHEN place = places THEN trace_id END) AS trace_id,
    max(CASE WHEN place = places THEN entry END) AS entry,
    max(CASE WHEN place = places THEN cause END) AS cause,
    max(CASE WHEN place = places THEN site END) AS site,
    bool_and(complete) AS complete
FROM ranked
GROUP BY host
ORDER BY max_ns DESC, host NULLS LAST;
