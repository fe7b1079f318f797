/* Adds up CPU samples by function, by site, by line, by stack, by thread or as a call tree. */
#ifndef GCT_ANALYZE_PROFILE_CPU_SUMS_H
#define GCT_ANALYZE_PROFILE_CPU_SUMS_H

#include "analyze/profile/cpu_samples.h"

struct gct_process;

enum gct_cpu_by {
    GCT_CPU_BY_METHOD,
    GCT_CPU_BY_THREAD,
    GCT_CPU_BY_SITE,
    GCT_CPU_BY_LINE,
    GCT_CPU_BY_STACK
};

struct gct_cpu_view {
    enum gct_cpu_by by;
    bool as_tree;     /* only by method or by thread */
    double min_share; /* a branch of the tree with a smaller share of the samples is left out */
};

static inline bool gct_is_by_site_or_line(const struct gct_cpu_view *view)
{
    return view->by == GCT_CPU_BY_SITE || view->by == GCT_CPU_BY_LINE;
}

/* The samples of a function, of a node of the call tree, of a stack or of a thread. */
struct gct_cpu_sum {
    const char *name; /* of the function; NULL for a thread */
    /* A line of the function, for the sake of its file and its first line, or NULL. */
    const struct gct_location *location;
    uint64_t thread; /* 0 if the threads are taken together */
    const char *thread_name;
    uint64_t self;  /* the samples in the function itself */
    uint64_t total; /* the samples in the function or in anything that it called */
    double self_share;
    double total_share;
    uint32_t depth;                    /* in the call tree; 0 for an outermost frame */
    const struct gct_method *function; /* as gct_cpu_functions_of_frames gives it, or NULL */
    const struct gct_stack *stack;     /* only in the sum of a stack */
    const struct gct_process *process; /* only in a merged sum that is of one process */
};

/* Returns, for each frame by its index, one frame that stands for its whole function. The caller
 * frees the array. */
struct gct_method **gct_cpu_functions_of_frames(const struct gct_methods *frames);

/* Each of these returns a new array of struct gct_cpu_sum. Functions and stacks are sorted by their
 * self samples and threads by their total, highest first. The call tree is listed depth first, with
 * the heaviest branch first. */
GArray *gct_cpu_functions(const struct gct_cpu_samples *samples, bool by_thread);
GArray *gct_cpu_call_tree(const struct gct_cpu_samples *samples, bool by_thread);
GArray *gct_cpu_stacks(const struct gct_cpu_samples *samples);
GArray *gct_cpu_threads(const struct gct_cpu_samples *samples);

/* Returns a new array of the tree's weights, depth first and with the highest amount first. The
 * callers of each stack must have weights on the same thread. */
GPtrArray *gct_list_depth_first(gct_stack_tree *tree);

/* The samples whose site is in one function, or on one line. The recorder's work is not the
 * program's cost, so its frame is a site of its own. */
struct gct_cpu_site {
    const struct gct_method *line; /* of a function, the one with the most samples */
    uint64_t samples;
    uint64_t collector_samples; /* those of `samples` that are the collector's work */
    uint64_t jit_samples;
    unsigned lines; /* how many have samples */
    double share;
    const struct gct_process *process; /* as in struct gct_cpu_sum */
};

/* Returns what `count` samples with this stack add to their site. */
struct gct_cpu_site gct_cpu_site_of(const struct gct_cpu_samples *samples,
                                    const struct gct_stack *stack, uint64_t count);

/* Returns a number that the frames of one line share. */
static inline uint64_t gct_cpu_line_key(struct gct_method *const *functions,
                                        const struct gct_method *frame)
{
    return gct_pair_key(functions[frame->index]->index,
                        frame->location ? frame->location->line : 0);
}

/* Returns a new array of struct gct_cpu_site, with the most samples first. */
GArray *gct_cpu_sites(const struct gct_cpu_samples *samples, bool by_line);

/* Whether any line of the program's own code is known. */
bool gct_cpu_has_lines(const struct gct_cpu_samples *samples);

/* Returns a copy of the samples' tree, with stacks of at most GCT_MAX_EXPORTED_FRAMES frames. */
gct_stack_tree *gct_cpu_stacks_for_export(const struct gct_cpu_samples *samples);

#endif
