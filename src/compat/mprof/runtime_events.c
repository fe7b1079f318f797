/* The sections of mprof-report on collections, handles, exceptions and locks. */
#include "compat/mprof/mprof.h"

#include "base/units.h"
#include "report/profile.h"

#include <inttypes.h>

/* Prints each stack that adds to a figure of the runtime events; see `stacks_by_figure` there. */
static void print_stacks_of(struct gct_mprof *mprof, const void *figure, const char *unit)
{
    gct_mprof_print_stacks(
        mprof, g_hash_table_lookup(mprof->profile->events.stacks_by_figure, figure), unit);
}

static void print_handles(struct gct_mprof *mprof)
{
    for (size_t kind = 0; kind < GCT_HANDLE_KINDS; kind++) {
        const struct gct_handle_counts *handles = &mprof->profile->events.handles[kind];
        if (handles->created == 0 && handles->freed == 0)
            continue;
        fprintf(mprof->file,
                "\tGC handles %s: created: %" PRIu64 ", destroyed: %" PRIu64 ", max: %" PRIu64 "\n",
                gct_handle_kind_name(kind), handles->created, handles->freed, handles->max_live);
        print_stacks_of(mprof, &handles->created, "created");
        print_stacks_of(mprof, &handles->freed, "destroyed");
    }
}

void gct_mprof_gc(struct gct_mprof *mprof)
{
    const struct gct_heap_activity *heap = &mprof->profile->heap;
    fprintf(mprof->file,
            "\nGC summary\n\tGC resizes: %" PRIu64 "\n\tMax heap size: %" PRIu64
            "\n\tObject moves: %" PRIu64 "\n",
            heap->resizes, heap->max_bytes, heap->moves);
    for (size_t i = 0; i < GCT_TIMED_GENERATIONS; i++) {
        const struct gct_collection_times *times = &mprof->pauses->collection_times[i];
        if (times->count > 0)
            fprintf(mprof->file,
                    "\tGen%zu collections: %" PRIu64 ", max time: %" PRIu64
                    "us, total time: %" PRIu64 "us, average: %" PRIu64 "us\n",
                    i, times->count, times->max_ns / GCT_NS_PER_US, times->total_ns / GCT_NS_PER_US,
                    times->total_ns / times->count / GCT_NS_PER_US);
    }
    print_handles(mprof);
}

void gct_mprof_exceptions(struct gct_mprof *mprof)
{
    const struct gct_runtime_events *events = &mprof->profile->events;
    fprintf(mprof->file, "\nException summary\n\tThrows: %" PRIu64 "\n", events->throws);
    print_stacks_of(mprof, &events->throws, "throws");
    for (size_t kind = 0; kind < GCT_CLAUSE_KINDS; kind++)
        if (events->clauses[kind] > 0)
            fprintf(mprof->file, "\tExecuted %s clauses: %" PRIu64 "\n", gct_clause_kind_name(kind),
                    events->clauses[kind]);
}

void gct_mprof_monitors(struct gct_mprof *mprof)
{
    const struct gct_runtime_events *events = &mprof->profile->events;
    if (events->monitors->len == 0)
        return;
    fputs("\nMonitor lock summary\n", mprof->file);
    for (guint i = 0; i < events->monitors->len; i++) {
        const struct gct_monitor *monitor = events->monitors->pdata[i];
        double wait = (double)monitor->wait_ns / (double)GCT_NS_PER_S;
        fprintf(mprof->file,
                "\tLock object %s: %" PRIu64
                " contentions\n\t\t%.6f secs total wait time, %.6f max, %.6f average\n",
                gct_mprof_pointer(mprof, monitor->address), monitor->contentions, wait,
                (double)monitor->max_wait_ns / (double)GCT_NS_PER_S,
                wait / (double)monitor->contentions);
        print_stacks_of(mprof, monitor, "contentions");
    }
    fprintf(mprof->file,
            "\tLock contentions: %" PRIu64 "\n\tLock acquired: %" PRIu64
            "\n\tLock failures: %" PRIu64 "\n",
            events->contentions, events->locks_acquired, events->locks_failed);
}
