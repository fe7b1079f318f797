/* Divides the CPU time of the process among the program, the collector, the JIT compiler and the
 * recorder. It joins the samples with the time that has none:
 *
 *   - A thread that is known to be the collector's or the recorder's gives all its time to that.
 *   - The time that the sampler missed on another thread is divided as that thread's samples are.
 *   - The role of any other time without samples is unknown.
 *
 * The page does the same for a selection, so keep narrow_tables.js in step with this. */
#ifndef GCT_ANALYZE_PROFILE_CPU_TIME_H
#define GCT_ANALYZE_PROFILE_CPU_TIME_H

#include "analyze/profile/cpu_samples.h"
#include "analyze/profile/unsampled.h"

/* Each array is indexed by role, and GCT_ROLE_UNSTATED stands for the unknown. */
struct gct_cpu_time {
    uint64_t samples[GCT_ROLES];
    double shares[GCT_ROLES];
    uint64_t times_ns[GCT_ROLES]; /* all 0 if the sampling period is unknown */
    uint64_t total_ns;
    /* False if the samples state no roles and the trace has no pauses, so that it may simply lack
     * all signs of the collector. */
    bool is_divisible;
    /* This is also false if there are no samples, or if the role of most of the time is unknown. */
    bool has_collector_share;
};

struct gct_cpu_time gct_divide_cpu_time(const struct gct_cpu_samples *samples,
                                        const gct_unsampled *unsampled);

/* What is stated about all the samples of a trace, or of several. */
struct gct_cpu_totals {
    bool is_known;   /* the CPU was being sampled */
    bool knows_time; /* and at a known rate, in every such trace */
    uint64_t samples;
    uint64_t managed;
    uint64_t unresolved;
    uint64_t idle;
    struct gct_cpu_time time;
};

struct gct_cpu_totals gct_cpu_totals_of(const struct gct_cpu_samples *samples,
                                        const gct_unsampled *unsampled);

/* The role of all the time of a trace that is not divisible counts as unknown. */
void gct_add_cpu_totals(struct gct_cpu_totals *sum, const struct gct_cpu_totals *added);

/* Returns the role that a thread has by its name, or GCT_ROLE_UNSTATED. */
enum gct_role gct_role_of_thread(const struct gct_context *context, uint64_t thread);

#endif
