/* The CPU samples of many traces, added up by name; see named_sums.h.
 *
 * Traces may be sampled at different rates. So each sum has both its samples and the CPU time that
 * they stand for, and shares and order go by the time. If any trace does not state its rate, they
 * can only go by the samples. */
#ifndef GCT_ANALYZE_MERGED_CPU_H
#define GCT_ANALYZE_MERGED_CPU_H

#include "analyze/merged/cpu_rows.h"
#include "analyze/profile/cpu_time.h"

typedef struct {
    struct gct_cpu_view view;
    struct gct_cpu_totals totals;
    gct_unsampled *unsampled;    /* by the threads' names */
    uint64_t shortest_period_ns; /* of the traces that state their rate, or 0 */
    uint64_t longest_period_ns;
    uint64_t traces_without_rate; /* of those in which the CPU was sampled */
    uint64_t sampled_traces;
    struct gct_cpu_rows rows; /* once it is finished */
    GPtrArray *without_data;  /* the processes whose traces do not have this at all */

    /* The rest is private. */
    bool by_process;
    gct_name_pool *pool;
    gct_named_sums parts;
    gct_named_sums thread_parts;
} gct_merged_cpu;

gct_merged_cpu *gct_merged_cpu_new(const struct gct_cpu_view *view, bool by_process);
void gct_merged_cpu_free(gct_merged_cpu *merged);

/* The result does not refer to the trace. */
gct_merged_cpu *gct_reduce_cpu(const struct gct_cpu_samples *samples,
                               const gct_unsampled *unsampled, const struct gct_cpu_view *view);
void gct_merged_cpu_add(gct_merged_cpu *merged, const gct_merged_cpu *added,
                        const struct gct_process *process);
void gct_merged_cpu_finish(gct_merged_cpu *merged);

#endif
