/* The sections on collections, handles, exceptions and locks. */
#include "present/mprof/mprof.h"

#include <inttypes.h>

#define NS_PER_US 1000U
#define NS_PER_S 1e9

static void print_handles(struct gct_mprof *mprof)
{
    for (size_t kind = 0; kind < GCT_HANDLE_KINDS; kind++) {
        const struct gct_handle_tally *tally = &mprof->profile->incidents.handles[kind];
        if (tally->created == 0 && tally->freed == 0)
            continue;
        fprintf(mprof->file,
                "\tGC handles %s: created: %" PRIu64 ", destroyed: %" PRIu64 ", max: %" PRIu64 "\n",
                gct_handle_kind_name(kind), tally->created, tally->freed, tally->most_live);
        gct_mprof_print_stacks_of(mprof, &tally->created, "created");
        gct_mprof_print_stacks_of(mprof, &tally->freed, "destroyed");
    }
}

void gct_mprof_gc(struct gct_mprof *mprof)
{
    const struct gct_collections *collections = &mprof->profile->collections;
    fprintf(mprof->file,
            "\nGC summary\n\tGC resizes: %" PRIu64 "\n\tMax heap size: %" PRIu64
            "\n\tObject moves: %" PRIu64 "\n",
            collections->resizes, collections->max_heap_bytes, collections->moves);
    for (size_t i = 0; i < GCT_COUNTED_GENERATIONS; i++) {
        const struct gct_generation_tally *tally = &collections->generations[i];
        if (tally->count > 0)
            fprintf(mprof->file,
                    "\tGen%zu collections: %" PRIu64 ", max time: %" PRIu64
                    "us, total time: %" PRIu64 "us, average: %" PRIu64 "us\n",
                    i, tally->count, tally->max_ns / NS_PER_US, tally->total_ns / NS_PER_US,
                    tally->total_ns / tally->count / NS_PER_US);
    }
    print_handles(mprof);
}

void gct_mprof_exceptions(struct gct_mprof *mprof)
{
    const struct gct_incidents *incidents = &mprof->profile->incidents;
    fprintf(mprof->file, "\nException summary\n\tThrows: %" PRIu64 "\n", incidents->throws);
    gct_mprof_print_stacks_of(mprof, &incidents->throws, "throws");
    for (size_t kind = 0; kind < GCT_CLAUSE_KINDS; kind++)
        if (incidents->clauses[kind] > 0)
            fprintf(mprof->file, "\tExecuted %s clauses: %" PRIu64 "\n", gct_clause_kind_name(kind),
                    incidents->clauses[kind]);
}

void gct_mprof_monitors(struct gct_mprof *mprof)
{
    const struct gct_incidents *incidents = &mprof->profile->incidents;
    if (incidents->monitors->len == 0)
        return;
    fputs("\nMonitor lock summary\n", mprof->file);
    for (guint i = 0; i < incidents->monitors->len; i++) {
        const struct gct_monitor *monitor = incidents->monitors->pdata[i];
        double wait = (double)monitor->wait_ns / NS_PER_S;
        fprintf(mprof->file,
                "\tLock object %s: %" PRIu64
                " contentions\n\t\t%.6f secs total wait time, %.6f max, %.6f average\n",
                gct_mprof_pointer(mprof, monitor->address), monitor->contentions, wait,
                (double)monitor->max_wait_ns / NS_PER_S, wait / (double)monitor->contentions);
        gct_mprof_print_stacks_of(mprof, monitor, "contentions");
    }
    fprintf(mprof->file,
            "\tLock contentions: %" PRIu64 "\n\tLock acquired: %" PRIu64
            "\n\tLock failures: %" PRIu64 "\n",
            incidents->contentions, incidents->acquired, incidents->failed);
}
