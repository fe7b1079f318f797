-- The sites that allocate more in one deployment than in another, with the largest growth first.
-- The view `compared` names the two, in one row with the columns `earlier` and `later`.
--
-- A rate is in bytes for each second that a process was recorded, so deployments may differ in their
-- number of processes and in their length. More traffic raises all rates, but leaves the shares.
WITH usable AS (
    SELECT trace_id, deployment, start_ns, span_ns, allocated_bytes, deployment = later AS is_later
    FROM traces JOIN compared ON deployment IN (earlier, later)
    WHERE has_sites AND NOT has_gaps AND span_ns > 0
),
totals AS (
    SELECT is_later, sum(span_ns / 1e9) AS seconds, sum(CAST(allocated_bytes AS DOUBLE)) AS total
    FROM usable
    GROUP BY is_later
),
parts AS (
    SELECT
        is_later,
        -- An edit moves lines and a build moves folders, so "parse at v2/lexer.c:12" becomes
        -- "parse at lexer.c". Guile also names a procedure "lambda on line 12".
        regexp_replace(regexp_replace(regexp_replace(
            site, ':[0-9]+$', ''), ' at .*/', ' at '), ' on line [0-9]+', '') AS code,
        bytes / seconds AS rate,
        bytes / total AS share,
        -- A sample stands for 64 KiB.
        CASE WHEN estimated THEN 65536e0 * bytes / seconds / seconds ELSE 0e0 END AS variance
    FROM allocations
    JOIN usable USING (trace_id, deployment, start_ns, span_ns)
    JOIN totals USING (is_later)
    WHERE grouped_by = 'site' AND NOT has_gaps AND bytes > 0
),
sites AS (
    SELECT
        code,
        sum(CASE WHEN is_later THEN 0e0 ELSE rate END) AS earlier_rate,
        sum(CASE WHEN is_later THEN rate ELSE 0e0 END) AS later_rate,
        sum(CASE WHEN is_later THEN 0e0 ELSE share END) AS earlier_share,
        sum(CASE WHEN is_later THEN share ELSE 0e0 END) AS later_share,
        2 * sqrt(sum(variance)) AS error,
        bool_and(is_later) AS is_new
    FROM parts
    GROUP BY code
)
SELECT
    code AS site,
    CAST(round(later_rate - earlier_rate) AS BIGINT) AS growth_bytes_per_second,
    -- Sampling alone seldom makes a difference that is larger than this.
    CAST(round(error) AS BIGINT) AS error_bytes_per_second,
    CAST(round(earlier_rate) AS BIGINT) AS earlier_bytes_per_second,
    CAST(round(later_rate) AS BIGINT) AS later_bytes_per_second,
    round(earlier_share, 4) AS earlier_share,
    round(later_share, 4) AS later_share,
    is_new
FROM sites
WHERE round(later_rate - earlier_rate) > 0
    -- Without a usable trace of the earlier deployment, every site would look new.
    AND (SELECT count(*) FROM totals) = 2
ORDER BY growth_bytes_per_second DESC, site;
