/* How to record what a trace lacks. The advice depends on the tool that recorded the trace, so that
 * a user of Mono's log profiler is given that profiler's options. */
#ifndef GCT_REPORT_ADVICE_H
#define GCT_REPORT_ADVICE_H

#include "report/table.h"
#include "trace/context.h"

enum gct_need {
    GCT_NEED_TIMES, /* for every event */
    GCT_NEED_PAUSES,
    GCT_NEED_HEAP_SIZE,
    GCT_NEED_ALLOCATIONS,      /* at least a sample of them */
    GCT_NEED_EVERY_OBJECT,     /* every allocation and move */
    GCT_NEED_EVERY_STACK,      /* a stack for each allocation */
    GCT_NEED_STACKS_AND_MOVES, /* enough to tell where each live object was allocated */
    GCT_NEED_CALLS,
    GCT_NEED_CPU_SAMPLES,
    GCT_NEED_SNAPSHOTS,
    GCT_NEED_FULL_COLLECTIONS,
    GCT_NEED_LIFETIMES,       /* or enough snapshots, to find leaks */
    GCT_NEED_COLLECTOR_STEPS, /* its work on each object, which `check` needs */
    GCT_NEEDS
};

/* Returns a phrase that can follow "use" in a notice, such as "`record --cpu`". */
struct gct_cell gct_advice(const struct gct_context *context, enum gct_need need);

#endif
