/* The table of advice, by what is needed and by the tool that recorded the trace, and the advice
 * that replaces it where the recording already had the option that the table names. */
#include "report/advice.h"

#include "runtime/process.h"
#include "runtime/runtime.h"

#define HEAVY_SGEN "a collector built with SGEN_HEAVY_BINARY_PROTOCOL"

/* Where a tool cannot record something, the advice is to use gctrail's recorder. */
static const char *const advice[GCT_NEEDS][GCT_SOURCES] = {
    [GCT_NEED_TIMES] = {"`record`, which has one clock for the whole process"},
    [GCT_NEED_PAUSES] =
        {"`record`; a collector of your own must emit `world_stopping` and `world_restarted`, or "
         "`step_begin` and `step_end`",
         "`--profile=log:gc`"},
    [GCT_NEED_HEAP_SIZE] = {"`record`; a collector of your own must emit `heap_size`",
                            "`--profile=log:gc`",
                            "`record`, since SGen's protocol has no event for it"},
    [GCT_NEED_ALLOCATIONS] = {"`record --level sampled`, or `--level objects` for exact counts",
                              "`--profile=log:alloc`", HEAVY_SGEN},
    [GCT_NEED_EVERY_OBJECT] = {"`record --level objects`", "`--profile=log:alloc`", HEAVY_SGEN},
    [GCT_NEED_EVERY_STACK] = {"`record --stacks all`",
                              "`--profile=log:alloc` with a `maxframes` above 0"},
    [GCT_NEED_STACKS_AND_MOVES] = {"`record --heap --level objects --stacks all`"},
    [GCT_NEED_LEAK_STACKS] = {"`record`"},
    [GCT_NEED_CALLS] = {"`record --calls`", "`--profile=log:calls`"},
    [GCT_NEED_CPU_SAMPLES] = {"`record --cpu`", "`--profile=log:sample`"},
    [GCT_NEED_SNAPSHOTS] = {"`record --heap`", "`--profile=log:heapshot`"},
    [GCT_NEED_FULL_COLLECTIONS] = {"`record --heap`, which runs full collections of its own",
                                   "`--profile=log:heapshot=1000ms`"},
    [GCT_NEED_LIFETIMES] = {"<gctrail/follow.h> in the collector, or `record --heap`",
                            "`record`, or `--profile=log:heapshot` with three shots or more",
                            "`record`"},
    [GCT_NEED_COLLECTOR_STEPS] = {"`record --level objects --order exact` with a collector that "
                                  "emits them. Stock Mono and libgc do not",
                                  HEAVY_SGEN ". Mono's log profiler cannot record them",
                                  HEAVY_SGEN},
};

bool gct_is_from_adapter(const struct gct_context *context)
{
    const gct_reader *reader = context->reader;
    return gct_source_of(reader) == GCT_SOURCE_RECORDER &&
           (gct_runs_on(reader, "Mono") || gct_runs_on(reader, "libgc "));
}

/* These kinds of event came in the same release as followed samples. A program that is killed
 * before its first collection may have logged none of them. */
bool gct_is_from_older_release(const struct gct_context *context)
{
    return gct_is_from_adapter(context) && gct_trace_has(context, GCT_EV_collection_end) &&
           !gct_trace_has(context, GCT_EV_resident_size) &&
           !gct_trace_has(context, GCT_EV_sample_check) && !gct_trace_has(context, GCT_EV_teardown);
}

bool gct_is_at_gc_level(const struct gct_context *context)
{
    return gct_source_of(context->reader) == GCT_SOURCE_RECORDER &&
           context->traits.first_level == GCT_LEVEL_GC &&
           !gct_trace_has(context, GCT_EV_alloc_sample);
}

/* Returns advice for a recording that had some form of `--heap`, or else NULL. */
static const char *for_more_snapshots(const struct gct_context *context)
{
    const char *schedule = gct_text_property(context->reader, "heap");
    if (!schedule)
        return NULL;
    if (g_str_equal(schedule, "request"))
        return "`gctrail snapshot PID` while the program runs";
    if (g_str_equal(schedule, "period"))
        return "a shorter period between snapshots";
    if (g_str_equal(schedule, "size"))
        return "a smaller size between snapshots";
    if (g_str_equal(schedule, "auto"))
        return "`--heap=SIZE`, with about a tenth of what the program allocates";
    return "`record --heap=auto`";
}

static const char *for_lifetimes(const struct gct_context *context)
{
    if (gct_is_from_older_release(context))
        return "a new recording, made with this release";
    if (gct_is_at_gc_level(context))
        return "the default level of `record`";
    return NULL;
}

/* Names those of the options for stacks and moves that the recording did not have. */
static const char *for_stacks_and_moves(const struct gct_context *context)
{
    bool is_capture = gct_source_of(context->reader) == GCT_SOURCE_LOG_PROFILER;
    const struct {
        bool is_missing;
        const char *option;
    } options[] = {{!gct_trace_has(context, GCT_EV_snapshot_begin) &&
                        !gct_text_property(context->reader, "heap"),
                    is_capture ? "heapshot" : "--heap"},
                   {is_capture ? !gct_trace_has_alloc_events(context)
                               : context->traits.first_level != GCT_LEVEL_OBJECTS,
                    is_capture ? "alloc" : "--level objects"},
                   {is_capture ? !gct_trace_has(context, GCT_EV_copy)
                               : !context->traits.samples_every_allocation,
                    is_capture ? "gcmove" : "--stacks all"}};
    g_autoptr(GString) missing = g_string_new(NULL);
    const char *separator = is_capture ? "," : " ";
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].is_missing)
            g_string_append(g_string_append(missing, missing->len ? separator : ""),
                            options[i].option);
    if (missing->len == 0)
        return "a recording that has every allocation, stack and move from the program's start";
    g_autofree char *phrase = g_strdup_printf(
        "`%s` with `%s` added", is_capture ? "--profile=log" : "record", missing->str);
    return g_intern_string(phrase);
}

/* Returns NULL if the advice in the table suits this trace of gctrail's recorder. */
static const char *for_recorder(const struct gct_context *context, enum gct_need need)
{
    const char *lifetimes = for_lifetimes(context);
    const char *snapshots = for_more_snapshots(context);
    const char *calls = gct_text_property(context->reader, "calls");
    switch (need) {
    case GCT_NEED_SNAPSHOTS:
    case GCT_NEED_FULL_COLLECTIONS:
        return snapshots && gct_is_from_older_release(context) ? lifetimes : snapshots;
    case GCT_NEED_LIFETIMES:
        if (lifetimes)
            return lifetimes;
        if (!gct_is_from_adapter(context) && !gct_trace_has(context, GCT_EV_sample_check))
            return snapshots ? "<gctrail/follow.h> in the collector, or three snapshots" : NULL;
        /* mono-boehm allows neither followed samples nor snapshots. */
        if (gct_runs_on(context->reader, "Mono") && gct_trace_has(context, GCT_EV_collection_end) &&
            !gct_trace_has(context, GCT_EV_sample_check) &&
            !gct_trace_has(context, GCT_EV_snapshot_begin))
            return "`mono-sgen`, with snapshots if the program registers a GC bridge";
        return snapshots ? snapshots : advice[GCT_NEED_FULL_COLLECTIONS][GCT_SOURCE_RECORDER];
    case GCT_NEED_LEAK_STACKS:
        return lifetimes ? lifetimes : for_stacks_and_moves(context);
    case GCT_NEED_STACKS_AND_MOVES:
        return for_stacks_and_moves(context);
    case GCT_NEED_CPU_SAMPLES:
        return context->traits.sample_period_ns > 0 ? "a longer run, or a higher rate of samples"
                                                    : NULL;
    case GCT_NEED_CALLS:
        return calls && !g_str_equal(calls, "all") ? "a wider filter of calls" : NULL;
    default:
        return NULL;
    }
}

/* The same for a capture of Mono's log profiler. */
static const char *for_log_profiler(const struct gct_context *context, enum gct_need need)
{
    if (need == GCT_NEED_STACKS_AND_MOVES || need == GCT_NEED_LEAK_STACKS)
        return for_stacks_and_moves(context);
    if (need == GCT_NEED_LIFETIMES && gct_trace_has(context, GCT_EV_snapshot_begin))
        return "`record`, or a capture with three heap shots or more";
    return NULL;
}

struct gct_cell gct_advice(const struct gct_context *context, enum gct_need need)
{
    enum gct_source source = gct_source_of(context->reader);
    const char *phrase = NULL;
    if (source == GCT_SOURCE_RECORDER)
        phrase = for_recorder(context, need);
    else if (source == GCT_SOURCE_LOG_PROFILER)
        phrase = for_log_profiler(context, need);
    phrase = phrase ? phrase : advice[need][source];
    return gct_text_cell(phrase ? phrase : advice[need][GCT_SOURCE_RECORDER]);
}

struct gct_cell gct_scope_options(const struct gct_scope *scope, unsigned *count)
{
    static const char *const lists[] = {"",
                                        "--since",
                                        "--until",
                                        "--since and --until",
                                        "--thread",
                                        "--since and --thread",
                                        "--until and --thread",
                                        "--since, --until and --thread"};
    unsigned since = scope->first_entry > 0 || scope->first_ns > 0;
    unsigned until = scope->last_entry < UINT64_MAX || scope->last_ns < UINT64_MAX;
    unsigned thread = scope->thread_count > 0;
    *count = since + until + thread;
    return gct_text_cell(lists[since + 2 * until + 4 * thread]);
}
