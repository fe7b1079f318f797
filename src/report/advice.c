/* The table of advice, by what is needed and by the tool that recorded the trace, and the advice
 * that replaces it where the recording already had the option that the table names. */
#include "report/advice.h"

#include "base/units.h"
#include "runtime/process.h"
#include "runtime/runtime.h"

#include <string.h>

#define SHORTEST_SAMPLE_PERIOD_NS GCT_NS_PER_MS /* `record` refuses a higher rate */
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
    [GCT_NEED_COLLECTOR_STEPS] = {"`record --level objects --order exact`, with a collector that "
                                  "emits them",
                                  HEAVY_SGEN ". Mono's log profiler cannot record them",
                                  HEAVY_SGEN},
    [GCT_NEED_SURVIVORS] = {"<gctrail/follow.h> in the collector",
                            "`--profile=log:gc,gcalloc,gcmove`", "`record`, or " HEAVY_SGEN},
};

bool gct_is_from_adapter(const struct gct_context *context)
{
    const gct_reader *reader = context->reader;
    return gct_source_of(reader) == GCT_SOURCE_RECORDER &&
           (gct_runs_on(reader, "Mono") || gct_runs_on(reader, "libgc "));
}

bool gct_is_from_own_collector(const struct gct_context *context)
{
    return gct_source_of(context->reader) == GCT_SOURCE_RECORDER && !gct_is_from_adapter(context);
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

static const char *join(const char *first, const char *second)
{
    g_autofree char *both = g_strconcat(first, second, NULL);
    return g_intern_string(both);
}

/* mono-boehm allows neither followed samples nor snapshots. Its trace does not say which collector
 * it has, but SGen checks its samples at each collection, and takes a last snapshot at exit. */
bool gct_runs_on_mono_boehm(const struct gct_context *context)
{
    const struct gct_traits *traits = &context->traits;
    bool would_show_sgen =
        traits->requests.allocations ||
        (traits->schedules_snapshots &&
         gct_reader_info(context->reader)->ending == GCT_ENDING_CLOSED && !traits->has_size_limit);
    return would_show_sgen && gct_runs_on(context->reader, "Mono") &&
           gct_trace_has(context, GCT_EV_collection_end) && !gct_is_from_older_release(context) &&
           !gct_trace_has(context, GCT_EV_sample_check) &&
           !gct_trace_has(context, GCT_EV_snapshot_begin);
}

static const char *for_snapshots(const struct gct_context *context, enum gct_need need)
{
    const char *more = for_more_snapshots(context);
    if (more && gct_is_from_older_release(context))
        return for_lifetimes(context);
    if (gct_runs_on_mono_boehm(context))
        return more ? "`mono-sgen`, since mono-boehm cannot list its objects"
                    : "`record --heap` on `mono-sgen`, since mono-boehm cannot list its objects";
    if (gct_is_from_own_collector(context) && !gct_trace_has(context, GCT_EV_snapshot_begin))
        return more ? join("<gctrail/snapshot.h> in the collector. If it has that already, use ",
                           more)
                    : join(advice[need][GCT_SOURCE_RECORDER],
                           ", with <gctrail/snapshot.h> in the collector");
    return more;
}

static const char *for_leaks(const struct gct_context *context)
{
    const char *lifetimes = for_lifetimes(context);
    const char *snapshots = for_more_snapshots(context);
    if (lifetimes)
        return lifetimes;
    if (!gct_is_from_adapter(context) && !gct_trace_has(context, GCT_EV_sample_check))
        return snapshots ? "<gctrail/follow.h> in the collector, or three snapshots" : NULL;
    if (gct_runs_on_mono_boehm(context))
        return "`mono-sgen`, with snapshots if the program registers a GC bridge";
    return snapshots ? snapshots : advice[GCT_NEED_FULL_COLLECTIONS][GCT_SOURCE_RECORDER];
}

static const char *for_survivors(const struct gct_context *context)
{
    if (!gct_is_from_adapter(context))
        return gct_is_at_gc_level(context)
                   ? "the default level of `record`, with <gctrail/follow.h> in the collector"
                   : NULL;
    if (for_lifetimes(context))
        return for_lifetimes(context);
    return gct_runs_on_mono_boehm(context) ? "`mono-sgen`, or `record --level objects` there if "
                                             "the program registers a GC bridge"
                                           : "a longer run";
}

/* For a recording that asked for every event of some kind, and yet lacks some. */
static const char *for_missing_events(const struct gct_context *context)
{
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    if (gct_reader_damage_count(context->reader) > 0)
        return "a whole copy of the trace, or a new recording";
    if (info->first_entry > 0)
        return "a larger size limit";
    if (info->lost > 0 && g_strcmp0(gct_reader_property(context->reader, "on_full"), "drop") == 0)
        return "`record --on-full wait`";
    if (info->lost > 0)
        return "a new recording, since this one has lost events";
    if (gct_trace_has(context, GCT_EV_level_change))
        return "a recording that stays at `--level objects`";
    return gct_is_from_adapter(context) ? "a runtime that reports them, which this one does not"
                                        : "a collector that emits them";
}

static const char *for_every_stack(const struct gct_context *context)
{
    const struct gct_requests *requests = &context->traits.requests;
    bool gives_no_stacks = gct_is_from_own_collector(context) &&
                           gct_trace_has(context, GCT_EV_alloc_sample) &&
                           !gct_trace_has(context, GCT_EV_stack_frame);
    if (requests->every_stack)
        return for_missing_events(context);
    if (gives_no_stacks)
        return "`record --stacks all`, with a collector that gives each sample a stack";
    /* `record` refuses stacks at the level gc. */
    return requests->allocations ? NULL : "`record --level sampled --stacks all`";
}

static const char *for_leak_stacks(const struct gct_context *context)
{
    if (for_lifetimes(context))
        return for_lifetimes(context);
    /* The followed samples would have given the stacks. */
    if (gct_is_from_adapter(context) && gct_reader_damage_count(context->reader) > 0)
        return for_missing_events(context);
    return for_stacks_and_moves(context);
}

static const char *for_calls(const struct gct_context *context)
{
    const char *filter = gct_text_property(context->reader, "calls");
    if (gct_runs_on(context->reader, "libgc "))
        return "a runtime that reports calls, such as Mono. No option gets them from libgc";
    if (gct_is_from_own_collector(context))
        return filter ? "a runtime that emits `method_enter` and `method_leave`"
                      : "`record --calls`, with a runtime that emits `method_enter` and "
                        "`method_leave`";
    if (!filter)
        return NULL;
    return g_str_equal(filter, "all") ? "a longer run" : "a wider filter of calls";
}

static const char *for_collector_steps(const struct gct_context *context)
{
    if (gct_runs_on(context->reader, "Mono"))
        return HEAVY_SGEN ". No option of gctrail gets them from an ordinary Mono";
    if (gct_is_from_adapter(context))
        return "a collector that emits them. No option of gctrail gets them from libgc";
    if (context->traits.requests.every_object)
        return context->traits.has_exact_order
                   ? "a collector that emits them. Even `record --level objects --order exact` "
                     "records only what the collector emits"
                   : "`record --order exact`, with a collector that emits them";
    return context->traits.has_exact_order
               ? "`record --level objects`, with a collector that emits them"
               : NULL;
}

static const char *for_cpu_samples(const struct gct_context *context)
{
    if (!context->traits.requests.cpu_samples)
        return NULL;
    return context->traits.sample_period_ns == SHORTEST_SAMPLE_PERIOD_NS
               ? "a longer run"
               : "a longer run, or a higher rate of samples";
}

/* Returns NULL if the advice in the table suits this trace of gctrail's recorder. */
static const char *for_recorder(const struct gct_context *context, enum gct_need need)
{
    const struct gct_requests *requests = &context->traits.requests;
    switch (need) {
    case GCT_NEED_TIMES:
        return "`record` on a longer run";
    case GCT_NEED_PAUSES:
    case GCT_NEED_HEAP_SIZE:
        return gct_is_from_adapter(context) ? "a longer run" : NULL;
    case GCT_NEED_ALLOCATIONS:
        if (requests->every_object)
            return gct_reader_info(context->reader)->ending == GCT_ENDING_KILLED
                       ? "a longer run"
                       : for_missing_events(context);
        return requests->allocations ? advice[GCT_NEED_EVERY_OBJECT][GCT_SOURCE_RECORDER] : NULL;
    case GCT_NEED_EVERY_OBJECT:
        return requests->every_object ? for_missing_events(context) : NULL;
    case GCT_NEED_EVERY_STACK:
        return for_every_stack(context);
    case GCT_NEED_SNAPSHOTS:
    case GCT_NEED_FULL_COLLECTIONS:
        return for_snapshots(context, need);
    case GCT_NEED_LIFETIMES:
        return for_leaks(context);
    case GCT_NEED_LEAK_STACKS:
        return for_leak_stacks(context);
    case GCT_NEED_STACKS_AND_MOVES:
        return for_stacks_and_moves(context);
    case GCT_NEED_CPU_SAMPLES:
        return for_cpu_samples(context);
    case GCT_NEED_CALLS:
        return for_calls(context);
    case GCT_NEED_COLLECTOR_STEPS:
        return for_collector_steps(context);
    case GCT_NEED_SURVIVORS:
        return for_survivors(context);
    default:
        return NULL;
    }
}

/* The same for a capture of Mono's log profiler. Where its option was given and did not help, the
 * advice is that for gctrail's recorder. */
static const char *for_log_profiler(const struct gct_context *context, enum gct_need need)
{
    const struct gct_requests *requests = &context->traits.requests;
    const char *recorder = advice[need][GCT_SOURCE_RECORDER];
    bool has_snapshots = requests->snapshots || gct_trace_has(context, GCT_EV_snapshot_begin);
    switch (need) {
    case GCT_NEED_PAUSES:
    case GCT_NEED_HEAP_SIZE:
        return requests->collections || gct_trace_has(context, GCT_EV_collection_begin) ? "`record`"
                                                                                        : NULL;
    case GCT_NEED_ALLOCATIONS:
    case GCT_NEED_EVERY_OBJECT:
        return requests->every_object ? recorder : NULL;
    case GCT_NEED_SURVIVORS:
        return requests->every_object ? "`record`" : NULL;
    case GCT_NEED_EVERY_STACK:
        if (requests->every_stack)
            return recorder;
        return requests->allocations ? "a `maxframes` above 0" : NULL;
    case GCT_NEED_STACKS_AND_MOVES:
    case GCT_NEED_LEAK_STACKS:
        if (requests->allocations && !requests->every_stack)
            return "`record`, or a `maxframes` above 0";
        return for_stacks_and_moves(context);
    case GCT_NEED_CALLS:
        return requests->calls ? recorder : NULL;
    case GCT_NEED_CPU_SAMPLES:
        return for_cpu_samples(context);
    case GCT_NEED_SNAPSHOTS:
    case GCT_NEED_FULL_COLLECTIONS:
        return has_snapshots ? recorder : NULL;
    case GCT_NEED_LIFETIMES:
        return has_snapshots ? "`record`, or a capture with three heap shots or more" : NULL;
    default:
        return NULL;
    }
}

/* Whether following the phrase to the letter would drop an option that this recording had. */
static bool would_drop_options(const struct gct_context *context, const char *phrase)
{
    const struct gct_requests *requests = &context->traits.requests;
    enum gct_source source = gct_source_of(context->reader);
    bool is_capture = source == GCT_SOURCE_LOG_PROFILER;
    if (source == GCT_SOURCE_SGEN || !strstr(phrase, is_capture ? "`--profile=log:" : "`record --"))
        return false;
    return requests->every_object || requests->every_stack || requests->calls ||
           requests->cpu_samples || context->traits.has_size_limit ||
           (requests->snapshots && !strstr(phrase, "--heap"));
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
    phrase = phrase ? phrase : advice[need][GCT_SOURCE_RECORDER];
    return gct_text_cell(would_drop_options(context, phrase)
                             ? join(phrase, ", and keep this recording's other options")
                             : phrase);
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
