/* How to record what a trace lacks. The advice depends on the tool that recorded the trace, so that
 * a user of Mono's log profiler is given that profiler's options. It also depends on how the trace
 * was recorded, so that it does not name an option that was used and did not help. */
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
    GCT_NEED_LEAK_STACKS,      /* the same, or followed samples */
    GCT_NEED_CALLS,
    GCT_NEED_CPU_SAMPLES,
    GCT_NEED_SNAPSHOTS,
    GCT_NEED_FULL_COLLECTIONS,
    GCT_NEED_LIFETIMES,       /* or enough snapshots, to find leaks */
    GCT_NEED_COLLECTOR_STEPS, /* its work on each object, which `check` needs */
    GCT_NEED_SURVIVORS,       /* followed samples, or every allocation and move */
    GCT_NEEDS
};

/* Returns a phrase that can follow "use" in a notice, such as "`record --cpu`". The text is never
 * freed. */
struct gct_cell gct_advice(const struct gct_context *context, enum gct_need need);

/* Returns all the options of `record` for a new recording that meets the need and has all that this
 * trace has, such as "--cpu --heap". That is "" if plain `record` does, and NULL if no other
 * options would help. It knows the needs for allocations, for snapshots and for leaks. The text is
 * never freed. */
const char *gct_record_options(const struct gct_context *context, enum gct_need need);

/* Whether gctrail's adapter for Mono or for libgc recorded the trace. */
bool gct_is_from_adapter(const struct gct_context *context);

/* Whether a collector wrote the trace through the recording library. Such a collector logs only
 * what its author has made it log, whatever the options are. */
bool gct_is_from_own_collector(const struct gct_context *context);

/* Whether an adapter recorded the trace, in a release that followed no samples. */
bool gct_is_from_older_release(const struct gct_context *context);

/* Whether the trace shows that it comes from mono-boehm. */
bool gct_runs_on_mono_boehm(const struct gct_context *context);

/* Whether the trace has no samples because it was recorded with `--level gc`. */
bool gct_is_at_gc_level(const struct gct_context *context);

/* Returns the options that have set the scope, such as "--since and --until", and stores their
 * number in `*count`. The text is never freed. */
struct gct_cell gct_scope_options(const struct gct_scope *scope, unsigned *count);

#endif
