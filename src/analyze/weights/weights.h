/* How much of something each stack accounts for: what pprof and flame graphs show. The totals, and
 * those of each innermost frame, are the ones that `allocs`, `heap`, `cpu` and `calls` give. */
#ifndef GCT_ANALYZE_WEIGHTS_WEIGHTS_H
#define GCT_ANALYZE_WEIGHTS_WEIGHTS_H

#include "analyze/profile/stacks.h"
#include "analyze/snapshot/graph.h"

/* An export has at most this many frames of a stack, so that a recursion cannot make it grow with
 * the square of the depth. The stacks of allocations are kept whole, since only then do they share
 * their callers in memory, and the exporter writes their innermost frames. */
#define GCT_MAX_WEIGHED_FRAMES 512U

enum gct_weighing {
    GCT_WEIGH_ALLOCS,     /* objects and bytes, by stack and then type */
    GCT_WEIGH_CPU,        /* samples, and their nanoseconds if the rate is known */
    GCT_WEIGH_CALLS,      /* calls, and nanoseconds in the method itself */
    GCT_WEIGH_HEAP,       /* live objects and bytes, by their path from a root */
    GCT_WEIGH_HEAP_SITES, /* the same, by the stack that allocated them and then type */
    GCT_WEIGHINGS
};

struct gct_weight {
    struct gct_stack *stack;
    uint64_t thread; /* 0 unless it is of the CPU or of calls */
    uint64_t count;
    uint64_t amount;
};

struct gct_weights {
    enum gct_weighing weighing;
    uint64_t period_ns; /* of the CPU samples; 0 if it is unknown */
    GPtrArray *all;     /* of struct gct_weight */
    GHashTable *by_key;
    struct gct_methods *frames;
    struct gct_stack_tree *stacks;
};
typedef struct gct_weights gct_weights;

static inline bool gct_has_amounts(const gct_weights *weights)
{
    return weights->weighing != GCT_WEIGH_CPU || weights->period_ns > 0;
}

/* Each adds its notices to `result`, which must be new. NULL if the trace has no such data; a
 * notice then says how to record it. */
gct_weights *gct_weigh_allocs(const struct gct_subject *subject, struct gct_result *result);
gct_weights *gct_weigh_cpu(const struct gct_subject *subject, struct gct_result *result);
gct_weights *gct_weigh_calls(const struct gct_subject *subject, struct gct_result *result);
gct_weights *gct_weigh_heap(const gct_snapshots *snapshots, gct_graph *graph,
                            struct gct_result *result);
gct_weights *gct_weigh_heap_sites(const gct_snapshots *snapshots, const gct_graph *graph,
                                  struct gct_result *result);

gct_weights *gct_weights_new(enum gct_weighing weighing, const gct_names *names);
void gct_weights_free(gct_weights *weights);

/* It begins at 0, and stays where it is. */
struct gct_weight *gct_weight_of(gct_weights *weights, struct gct_stack *stack, uint64_t thread);

/* At the most frames, a gap and the new frame take the place of the innermost two. */
struct gct_stack *gct_weights_push(gct_weights *weights, struct gct_stack *caller,
                                   struct gct_method *frame);

static inline struct gct_stack *gct_weights_push_name(gct_weights *weights,
                                                      struct gct_stack *caller, const char *name)
{
    return gct_weights_push(weights, caller, gct_method_named(weights->frames, name));
}

#endif
