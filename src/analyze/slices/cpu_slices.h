/* The CPU samples of each slice. Which samples are idle, and which frames are one function, is
 * known only at the end of the trace. So the samples are first listed, and added to the series
 * then. */
#ifndef GCT_ANALYZE_SLICES_CPU_SLICES_H
#define GCT_ANALYZE_SLICES_CPU_SLICES_H

#include "analyze/profile/cpu_sums.h"
#include "analyze/slices/sliced_sums.h"

/* The sums that a thread has in a slice. */
enum gct_thread_sum {
    GCT_SAMPLES_OF_PROGRAM,
    GCT_SAMPLES_OF_COLLECTOR,
    GCT_SAMPLES_OF_JIT,
    GCT_SAMPLES_OF_RECORDER,
    GCT_MISSED_NS,
    GCT_BLOCKED_NS,
    GCT_THREAD_SUMS
};

struct gct_cpu_slices {
    /* The owner of this struct frees these four. */
    gct_sliced_sums *stacks;    /* the samples, by the index of their stack */
    gct_sliced_sums *functions; /* self and total samples, by the place in gct_cpu_functions */
    gct_sliced_sums *lines;     /* all, the collector's and the JIT's, by that in gct_cpu_sites */
    gct_sliced_sums *threads;   /* by the place in `thread_ids` */
    /* Of uint64_t. The first stands for the recorder's own threads, whose time counts as blocked.
     */
    gct_keyed_array thread_ids;

    /* The rest is private. */
    GArray *batches;
    gct_keyed_array last_batches; /* by the address of a tally */
};

struct gct_cpu_slices gct_cpu_slices_new(size_t slice_count);
void gct_cpu_slices_clear(struct gct_cpu_slices *slices);

/* `tally` comes from gct_cpu_samples_add. */
void gct_cpu_slices_add_sample(struct gct_cpu_slices *slices, uint32_t slice,
                               const struct gct_count *tally);

/* Takes a `cpu_unsampled` or a `recorder_cpu` event. */
void gct_cpu_slices_add_unsampled(struct gct_cpu_slices *slices, uint32_t slice,
                                  const struct gct_event *event);

void gct_cpu_slices_finish(struct gct_cpu_slices *slices, const struct gct_cpu_samples *samples);

#endif
