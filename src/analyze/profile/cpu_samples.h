/* Counts CPU samples by stack and thread, and sums them by function, by thread or as a call tree.
 *
 * Some profilers sample every thread, even while it sleeps, and do not say which samples those are;
 * see the trait `samples_idle_threads`. A sleeping thread is found at the same native instruction
 * in sample after sample, which hardly ever happens to running code. Such samples are called idle,
 * and are left out of every figure but `idle`. */
#ifndef GCT_ANALYZE_PROFILE_CPU_SAMPLES_H
#define GCT_ANALYZE_PROFILE_CPU_SAMPLES_H

#include "analyze/profile/code_map.h"
#include "analyze/profile/counts.h"
#include "analyze/profile/stack_tree.h"

struct gct_cpu_samples {
    /* These are valid after gct_cpu_samples_finish. */
    bool is_known; /* false if the CPU was not being sampled */
    uint64_t count;
    uint64_t by_kind[GCT_CODE_KINDS]; /* of the code that was running */
    uint64_t idle;
    /* The innermost frame of a stack is the code that was running. A weight's count is the number
     * of samples, and its amount is their CPU time, or 0 if the sampling period is unknown. */
    gct_stack_tree *tree;

    /* The rest is private. */
    const struct gct_traits *traits;
    struct gct_counts unfiltered; /* with the idle samples; by location, stack and thread */
    GHashTable *locations;
    gct_keyed_array last_locations; /* by thread */
};

void gct_cpu_samples_init(struct gct_cpu_samples *samples, const struct gct_context *context,
                          struct gct_methods *methods);
void gct_cpu_samples_add(struct gct_cpu_samples *samples, const gct_code_map *code_map,
                         const struct gct_event *event);
void gct_cpu_samples_finish(struct gct_cpu_samples *samples);
void gct_cpu_samples_clear(struct gct_cpu_samples *samples);

/* The samples of a function, of a node of the call tree, or of a thread. */
struct gct_cpu_sum {
    const char *name; /* of the function; NULL for a thread */
    uint64_t thread;  /* 0 if the threads are taken together */
    uint64_t self;    /* the samples in the function itself */
    uint64_t total;   /* the samples in the function or in anything that it called */
    uint32_t depth;   /* in the call tree; 0 for an outermost frame */
};

/* Each of these returns a new array of struct gct_cpu_sum. Functions are sorted by their self
 * samples and threads by their total, highest first. The call tree is listed depth first, with the
 * heaviest branch first. */
GArray *gct_cpu_functions(const struct gct_cpu_samples *samples, bool by_thread);
GArray *gct_cpu_call_tree(const struct gct_cpu_samples *samples, bool by_thread);
GArray *gct_cpu_threads(const struct gct_cpu_samples *samples);

/* Returns a copy of the samples' tree, with stacks of at most GCT_MAX_EXPORTED_FRAMES frames. */
gct_stack_tree *gct_cpu_stacks_for_export(const struct gct_cpu_samples *samples);

#endif
