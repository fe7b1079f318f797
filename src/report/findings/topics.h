/* The topics of the findings. Each has a file of its own, and may add any number of findings. */
#ifndef GCT_REPORT_FINDINGS_TOPICS_H
#define GCT_REPORT_FINDINGS_TOPICS_H

#include "analyze/replay/check/check.h"
#include "analyze/search/info.h"
#include "report/findings/finding.h"
#include "report/summary/summary.h"

#define GCT_MAX_LISTED 3U /* the most leaks, sites or failed checks that are named */
#define GCT_NOTABLE_SHARE 0.1

/* trace.c */
void gct_find_gaps(struct gct_finding_writer writer, const gct_info *info,
                   const struct gct_completeness *completeness);
void gct_find_no_gaps(struct gct_finding_writer writer, const gct_info *info);

/* checks.c */
void gct_find_failed_checks(struct gct_finding_writer writer, const gct_check *check);

/* leaks.c */
void gct_find_leaks(struct gct_finding_writer writer, const gct_snapshot_results *results);
void gct_find_largest_leak(struct gct_finding_writer writer, const gct_snapshot_results *results);
void gct_find_leak_verdict(struct gct_finding_writer writer, const gct_snapshot_results *results);

/* process.c */
void gct_find_process_problems(struct gct_finding_writer writer, const gct_summary *summary);

/* culprits.c */
void gct_find_pause_culprits(struct gct_finding_writer writer, const gct_summary *summary);

/* pauses.c */
void gct_find_pause_figures(struct gct_finding_writer writer, const gct_summary *summary);

/* allocations.c, cpu.c and heap.c */
void gct_find_allocators(struct gct_finding_writer writer, const gct_summary *summary);
void gct_find_busy_code(struct gct_finding_writer writer, const gct_profile *profile);
void gct_find_heap_contents(struct gct_finding_writer writer, const gct_snapshot_results *heap);

#endif
