/* Counts CPU samples by stack, thread and role. sample_frames.h says how a sample gets its stack
 * and its role, and cpu_sums.h adds the stacks up.
 *
 * Some profilers sample every thread, even while it sleeps, and do not say which samples those are;
 * see the trait `samples_idle_threads`. A sleeping thread is found at the same native instruction
 * in sample after sample, which hardly ever happens to running code. Such samples are called idle,
 * and are left out of every figure but `idle`. Whether an instruction is such a place is judged
 * from the whole run, so that the figures of adjoining scopes add up. */
#ifndef GCT_ANALYZE_PROFILE_CPU_SAMPLES_H
#define GCT_ANALYZE_PROFILE_CPU_SAMPLES_H

#include "analyze/profile/counts.h"
#include "analyze/profile/sample_frames.h"

struct gct_thread_samples {
    uint64_t thread;
    uint64_t by_role[GCT_ROLES];
};

struct gct_cpu_samples {
    /* These are valid after gct_cpu_samples_finish. */
    bool is_known;     /* false if the CPU was not being sampled */
    bool states_roles; /* the recorder could say whose work a sample shows */
    uint64_t count;
    uint64_t by_kind[GCT_CODE_KINDS]; /* of the code that was running */
    uint64_t idle;
    gct_keyed_array threads; /* of struct gct_thread_samples */
    /* A frame is a line of a function, where the line is known. A weight's count is the number of
     * samples, and its amount is their CPU time, or 0 if the sampling period is unknown. */
    gct_stack_tree *tree;
    const struct gct_context *context;

    /* The rest is private. */
    gct_sample_resolver *resolver; /* NULL until gct_cpu_samples_prepare */
    struct gct_counts unfiltered;  /* with the idle samples; by use, stack and thread */
    GHashTable *spots;
    gct_keyed_array last_spots; /* by thread */
};

void gct_cpu_samples_init(struct gct_cpu_samples *samples, const struct gct_context *context);
void gct_cpu_samples_clear(struct gct_cpu_samples *samples);

/* Returns the resolver, which belongs to `samples`, and must be fed and finished before the first
 * sample is added. The arguments are those of gct_sample_resolver_new. */
gct_sample_resolver *gct_cpu_samples_prepare(struct gct_cpu_samples *samples, bool is_raw,
                                             gct_filter *filter);

/* Returns the tally of the samples that are alike, which lasts as long as `samples`. */
const struct gct_count *gct_cpu_samples_add(struct gct_cpu_samples *samples,
                                            const struct gct_event *event);

/* Takes a sample from before or after the scope, which only helps to tell where threads sleep. */
void gct_cpu_samples_note(struct gct_cpu_samples *samples, const struct gct_event *event);
void gct_cpu_samples_finish(struct gct_cpu_samples *samples);

/* What the samples of one tally have in common. */
struct gct_tallied_sample {
    struct gct_stack *stack;
    uint64_t thread;
    enum gct_role role;
    bool is_idle; /* valid once the samples are finished */
};

struct gct_tallied_sample gct_tallied_sample(const struct gct_cpu_samples *samples,
                                             const struct gct_count *tally);

#endif
