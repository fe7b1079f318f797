/* Works out how much of each pause the objects that survived it can explain.
 *
 * That objects survived a long pause does not show that they made it long. So a pause's time is
 * put down to its survivors only as far as it passes four tests:
 *
 *   1. Phases. Only the time in phases that copy or mark objects counts.
 *   2. Weak tables. The time that a table of the known size must have taken does not count.
 *   3. Contrast. If a pause nearby had far fewer survivors, its time is taken as work that every
 *      collection does, and does not count. For a full collection, that is the time which the
 *      survivors of the minor ones nearby leave unexplained, apart from their remembered set.
 *      Without minor ones, it is the time of the first full ones, while the heap was nearly empty.
 *   4. Plausibility. If what remains is more than copying or marking that many objects can take,
 *      only the usual cost of doing so counts. The same holds beside a weak table that rivals
 *      that cost, since the trace does not show how the two divide the time. */
#ifndef GCT_ANALYZE_CULPRITS_COSTS_H
#define GCT_ANALYZE_CULPRITS_COSTS_H

#include "analyze/culprits/weak_tables.h"
#include "analyze/pauses/pauses.h"
#include "analyze/profile/allocations.h"
#include "analyze/survivors/survivors.h"

/* The results of other analyses of one scope, from which culprits are found. */
struct gct_pause_evidence {
    const struct gct_context *context;
    const gct_pauses *pauses;
    const gct_survivors *survivors;            /* by site */
    const struct gct_allocations *allocations; /* by type */
    const struct gct_allocations *sites;       /* by site */
    const gct_weak_tables *weak_tables;
};

enum gct_pause_class {
    GCT_MINOR_PAUSES, /* including those that also start a concurrent collection */
    /* Each holds a collection of the whole heap, or finishes a concurrent one and so does all the
     * marking that is left. */
    GCT_FULL_PAUSES,
    GCT_PARTIAL_PAUSES, /* each holds another part of a collection, or none */
    GCT_PAUSE_CLASSES
};

struct gct_pause_cost {
    const struct gct_pause *pause; /* from the program's list, so without the recorder's time */
    enum gct_pause_class pause_class;
    double threads_ns;    /* the time to stop and restart the threads */
    double tracing_ns;    /* the time that passes the first test */
    double remembered_ns; /* the part of that for the remembered set */
    double explained_ns;  /* the time that passes them all */
    uint64_t weak_slots;

    bool knows_survivors;
    struct gct_amount survived;
    double usual_ns;                          /* what it usually takes to keep such survivors */
    const struct gct_pause_survivors *groups; /* NULL if the trace does not say whose they are */
    double unnamed_ns; /* the part of `usual_ns` for survivors that are in no group */
};

typedef struct gct_pause_costs {
    /* Of struct gct_pause_cost, in order. The pauses of the shutdown are left out, since the
     * program has done its work by then. */
    GArray *list;
} gct_pause_costs;

gct_pause_costs *gct_pause_costs_of(const struct gct_pause_evidence *evidence);
void gct_pause_costs_free(gct_pause_costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_pause_costs, gct_pause_costs_free)

static inline struct gct_pause_cost *gct_cost_at(const gct_pause_costs *costs, guint index)
{
    return &g_array_index(costs->list, struct gct_pause_cost, index);
}

/* Returns the nanoseconds that it usually takes to keep these objects. Many small ones take much
 * longer than a few large ones. */
double gct_effort_for(enum gct_pause_class pause_class, const struct gct_kept *kept);

/* Returns the value below which this share of an array of double lies, or 0. It sorts the array. */
double gct_quantile_of(GArray *values, double share);

#endif
