/* Turns the CPU samples of a profile into facts, tables and notices. */
#ifndef GCT_REPORT_CPU_H
#define GCT_REPORT_CPU_H

#include "analyze/merged/cpu.h"
#include "analyze/profile/profile.h"
#include "report/cpu_tables.h"

/* Adds everything that the `cpu` command shows. */
void gct_report_cpu(const struct gct_context *context, const gct_profile *profile,
                    const struct gct_cpu_view *view, struct gct_result *result);

/* The same for many traces, but without the notices about each. */
void gct_report_merged_cpu(const gct_merged_cpu *merged, const GPtrArray *processes,
                           struct gct_result *result);

/* The rest of this file gives other reports the parts that they share with `cpu`. */

/* Adds the table of roles. If the CPU was sampled, it also adds the fact `gc_cpu_share`, and
 * notices about what the trace cannot tell apart. */
void gct_report_cpu_roles(const struct gct_cpu_samples *samples, const struct gct_cpu_time *time,
                          struct gct_column name, struct gct_result *result);

struct gct_cell gct_cpu_share(const struct gct_cpu_samples *samples, uint64_t count);

/* Adds the notices that the `cpu` command gives, without its facts and tables. */
void gct_add_cpu_notices(const struct gct_context *context, const gct_profile *profile,
                         struct gct_result *result);

/* Adds the fact `unsampled_ns` and the table `unsampled`. It adds notices if the unsampled time is
 * significant compared with the time that `sample_count` samples stand for. */
void gct_report_unsampled(const struct gct_context *context, const gct_unsampled *unsampled,
                          uint64_t sample_count, struct gct_result *result);

#endif
