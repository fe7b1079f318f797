#include "analyze/page/advice.h"

#include "format/mlpd/mlpd.h"

enum source { RECORDER, LOG_PROFILER, SGEN, SOURCES };

enum topic { TIMES, PAUSES, HEAP_SIZE, ALLOCATIONS, STACKS, CPU, SNAPSHOTS, LEAKS, CHECK, TOPICS };

/* A source without a remedy of its own takes the recorder's. */
static const struct {
    const char *key;
    const char *lack;
    const char *remedies[SOURCES];
} topics[] = {
    [TIMES] = {"times",
               "The events cannot be placed in time",
               {"`gctrail record` gives each one a time, on one clock for the process"}},
    [PAUSES] = {"pauses",
                "No whole pause was recorded",
                {"`gctrail record` keeps every one; a collector of your own must emit "
                 "`world_stopping` and `world_restarted`",
                 "`--profile=log:gc` records every one"}},
    [HEAP_SIZE] = {"heap_size",
                   "The size of the heap was not recorded",
                   {"`gctrail record` notes it when it changes; a collector of your own must "
                    "emit `heap_size`",
                    "`--profile=log:gc` records it when it changes",
                    "SGen's protocol lacks it, and `gctrail record` has it"}},
    [ALLOCATIONS] = {"allocations",
                     "No allocations were recorded",
                     {"`gctrail record --level sampled` records one in every 64 KiB, and "
                      "`--level objects` all",
                      "`--profile=log:alloc` records all",
                      "`gctrail record` samples them; in SGen's protocol " GCT_HEAVY_ADVICE}},
    [STACKS] = {"stacks",
                "The allocations have no stacks",
                {"`gctrail record` takes one in every 64 KiB, and `--stacks all` all",
                 "`--profile=log:alloc` takes them, unless `maxframes` is 0"}},
    [CPU] = {"cpu",
             "No CPU samples were recorded",
             {"`gctrail record --cpu` takes them", "`--profile=log:sample` takes them"}},
    [SNAPSHOTS] = {"snapshots",
                   "No heap snapshot was recorded",
                   {"`gctrail record --heap` takes one at each major collection",
                    "`--profile=log:heapshot` takes one at each major collection"}},
    [LEAKS] = {"leaks",
               "Telling a leak from warm-up takes three whole heap snapshots",
               {"`gctrail record --heap` takes one at each major collection, and `--heap=30s` one "
                "every 30 seconds",
                "`--profile=log:heapshot` takes one at each major collection"}},
    [CHECK] = {"check",
               "The collector was not checked, as its steps on each object are not all here",
               {"`gctrail record --level objects --order exact` records them, if the collector "
                "emits them. Stock Mono and libgc do not",
                "Mono's log profiler cannot record them; " GCT_HEAVY_ADVICE,
                "In SGen's protocol " GCT_HEAVY_ADVICE}},
};

void gct_add_advice(const struct gct_subject *subject, const gct_snapshots *snapshots,
                    const struct gct_page *page)
{
    bool has_allocations = gct_report_rows(page, "allocations") > 0;
    const bool lacks[TOPICS] = {
        [TIMES] = page->parts[GCT_PAGE_TIMELINE]->tables->len == 0,
        [PAUSES] = gct_page_fact(page, GCT_PAGE_PAUSES, "pauses").value.u == 0,
        [HEAP_SIZE] = !gct_trace_has(subject, GCT_EV_heap_size),
        [ALLOCATIONS] = !has_allocations,
        [STACKS] = has_allocations && gct_report_rows(page, "allocation_sites") == 0,
        [CPU] = gct_report_rows(page, "cpu") == 0,
        [SNAPSHOTS] = snapshots->list->len == 0,
        [LEAKS] = gct_page_fact(page, GCT_PAGE_LEAKS, "leaks").type == GCT_CELL_NONE,
        [CHECK] = gct_page_fact(page, GCT_PAGE_CHECK, "rules_applied").value.u == 0,
    };
    enum source source = gct_trace_is_sgens(subject)         ? SGEN
                         : gct_is_from_mlpd(subject->reader) ? LOG_PROFILER
                                                             : RECORDER;
    const char *where =
        gct_scope_is_everything(&subject->scope) ? "" : "This page covers only part of the trace. ";
    for (enum topic topic = 0; topic < TOPICS; topic++) {
        const char *const *remedies = topics[topic].remedies;
        g_autofree char *text = g_strdup_printf("%s%s. %s.", where, topics[topic].lack,
                                                remedies[remedies[source] ? source : RECORDER]);
        if (lacks[topic])
            gct_result_add_fact(page->parts[GCT_PAGE_ADVICE], topics[topic].key, NULL,
                                gct_text_cell(text));
    }
}
