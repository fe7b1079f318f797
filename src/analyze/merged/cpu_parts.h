/* Reduces the CPU samples of one trace to what a view needs, so that the total of many traces is no
 * larger than its table. The key of a part has:
 *
 *     by stack          the whole `stack`
 *     as a tree         the `stack` of functions
 *     by site or line   the line as its `site`, and a `stack` of only that line's function
 *     by method         a `stack` of one function. A method may later be parted from its generated
 *                       code, so the samples that have both are under a stack of those two
 *
 * A function is a frame without a line, with the file and the first line that the trace gives it.
 */
#ifndef GCT_ANALYZE_MERGED_CPU_PARTS_H
#define GCT_ANALYZE_MERGED_CPU_PARTS_H

#include "analyze/merged/named_sums.h"
#include "analyze/profile/cpu_sums.h"

struct gct_sampled_time {
    uint64_t samples;
    uint64_t time_ns; /* 0 if the rate is unknown */
};

struct gct_cpu_part {
    struct gct_sum_key key;
    struct gct_sampled_time self;  /* belongs to the innermost frame */
    struct gct_sampled_time total; /* belongs to each of the frames */
    uint64_t collector_samples;    /* see struct gct_cpu_site */
    uint64_t jit_samples;
};

extern const struct gct_sum_type gct_cpu_part_type;

/* Adds the parts of the rows to `parts`, and one for each thread to `threads`. */
void gct_find_cpu_parts(const struct gct_cpu_samples *samples, const struct gct_cpu_view *view,
                        gct_name_pool *pool, gct_named_sums *parts, gct_named_sums *threads);

#endif
