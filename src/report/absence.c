/* Finds the reason for which a trace lacks something; see absence.h. */
#include "report/absence.h"

#include "event/vocabulary.h"
#include "runtime/runtime.h"
#include "trace/completeness.h"
#include "trace/driver.h"

#define MAX_KINDS 4

/* The events that would show something, and its name in the plural. */
static const struct subject {
    const char *name;
    unsigned families;
    enum gct_kind kinds[MAX_KINDS];
} subjects[GCT_NEEDS] = {
    [GCT_NEED_TIMES] = {"events with times", GCT_ALL_FAMILIES, {GCT_EV_NONE}},
    [GCT_NEED_PAUSES] = {"whole pauses",
                         GCT_FAMILY_BIT(COLLECTION),
                         {GCT_EV_world_restarted, GCT_EV_step_end}},
    [GCT_NEED_HEAP_SIZE] = {"sizes of the heap", GCT_FAMILY_BIT(COLLECTION), {GCT_EV_heap_size}},
    [GCT_NEED_ALLOCATIONS] = {"allocations",
                              GCT_ALL_FAMILIES,
                              {GCT_EV_alloc_sample, GCT_EV_alloc, GCT_EV_alloc_pinned,
                               GCT_EV_alloc_degraded}},
    [GCT_NEED_EVERY_STACK] = {"stacks of allocations", GCT_FAMILY_BIT(ALLOC_SAMPLE), {GCT_EV_NONE}},
    [GCT_NEED_CALLS] = {"calls", GCT_FAMILY_BIT(CALL), {GCT_EV_method_enter}},
    [GCT_NEED_CPU_SAMPLES] = {"CPU samples", GCT_FAMILY_BIT(CPU), {GCT_EV_cpu_sample}},
    [GCT_NEED_SNAPSHOTS] = {"heap snapshots", GCT_FAMILY_BIT(SNAPSHOT), {GCT_EV_snapshot_begin}},
    [GCT_NEED_COLLECTOR_STEPS] = {"steps of the collector", GCT_ALL_FAMILIES, {GCT_EV_NONE}},
    [GCT_NEED_SURVIVORS] = {"followed samples or moves", GCT_ALL_FAMILIES, {GCT_EV_NONE}},
};

static bool note_event(void *has_event, const struct gct_event *events, size_t count)
{
    (void)events;
    *(bool *)has_event = count > 0;
    return false;
}

/* Looks in the whole trace, whatever the scope is. */
static bool has_event(const struct gct_context *context, const enum gct_kind kinds[MAX_KINDS])
{
    enum gct_kind present[MAX_KINDS];
    size_t count = 0;
    for (size_t i = 0; i < MAX_KINDS && kinds[i] != GCT_EV_NONE; i++)
        if (gct_trace_has(context, kinds[i]))
            present[count++] = kinds[i];
    bool is_found = false;
    if (count > 0)
        gct_run_pass(context, (struct gct_consumer){.filter = gct_kind_filter(present, count),
                                                    .consume = note_event,
                                                    .state = &is_found});
    return is_found;
}

static bool has_collected(const struct gct_context *context)
{
    return has_event(context,
                     (enum gct_kind[MAX_KINDS]){GCT_EV_world_stopping, GCT_EV_collection_begin});
}

/* What keeps a trace from having every event, and how to avoid that. */
struct gap {
    const char *description;
    const char *remedy;
};

static struct gap gap_of_ending(const struct gct_context *context, enum gct_ending ending)
{
    if (ending == GCT_ENDING_RECORDING)
        return (struct gap){"is still being recorded", "Look again later"};
    if (ending == GCT_ENDING_SAVED || ending == GCT_ENDING_COPIED)
        return (struct gap){"was copied while the program was still running",
                            "Save it again later"};
    if (ending == GCT_ENDING_KILLED)
        return (struct gap){"stops before the program's end",
                            gct_source_of(context->reader) == GCT_SOURCE_SGEN
                                ? "Let the program end by itself"
                                : "Let the program end by itself, or use `record`, whose traces "
                                  "survive a kill"};
    return (struct gap){"was not recorded to its end", "Record the program again"};
}

static struct gap find_gap(const struct gct_context *context, unsigned families)
{
    struct gct_completeness completeness = gct_completeness_of(context);
    if (completeness.damage_may_hide_events)
        return (struct gap){completeness.is_cut ? "is cut short" : "is cut or damaged",
                            "Use a whole copy of the file, or record the program again"};
    if (!completeness.end_is_recorded && completeness.ending != GCT_ENDING_UNKNOWN)
        return gap_of_ending(context, completeness.ending);
    if (!completeness.start_is_kept && context->traits.has_size_limit)
        return (struct gap){"has lost its start to the size limit", "Raise the limit"};
    if (!completeness.start_is_kept)
        return (struct gap){"lacks its start", "Record the program again, and keep all of it"};
    if (completeness.families_lost_in_scope & families)
        return (struct gap){"lacks events that were dropped while recording",
                            g_strcmp0(gct_reader_property(context->reader, "on_full"), "drop") == 0
                                ? "To keep them, use `record --on-full wait`"
                                : "Record the program again"};
    return (struct gap){0};
}

const char *gct_describe_gap(const struct gct_context *context, unsigned families)
{
    return find_gap(context, families).description;
}

static bool was_requested(const struct gct_context *context, enum gct_need need)
{
    const struct gct_requests *requests = &context->traits.requests;
    bool is_sgen = gct_source_of(context->reader) == GCT_SOURCE_SGEN;
    switch (need) {
    case GCT_NEED_TIMES:
        return context->traits.has_clock;
    case GCT_NEED_PAUSES:
        return requests->collections;
    case GCT_NEED_HEAP_SIZE:
        return requests->collections && !is_sgen;
    case GCT_NEED_ALLOCATIONS:
    case GCT_NEED_SURVIVORS:
        return requests->allocations;
    case GCT_NEED_EVERY_STACK:
        return requests->every_stack;
    case GCT_NEED_CALLS:
        return requests->calls;
    case GCT_NEED_CPU_SAMPLES:
        return requests->cpu_samples;
    case GCT_NEED_SNAPSHOTS:
        return requests->snapshots;
    default:
        return requests->every_object && gct_is_from_own_collector(context);
    }
}

/* Whether the trace leaves it open if the recording would have had the events. */
static bool may_have_been_requested(const struct gct_context *context, enum gct_need need)
{
    /* A heavy build of SGen logs allocations long before its first collection. */
    if (gct_source_of(context->reader) == GCT_SOURCE_SGEN)
        return (need == GCT_NEED_ALLOCATIONS || need == GCT_NEED_COLLECTOR_STEPS) &&
               !has_collected(context);
    return !context->traits.requests.are_known && need != GCT_NEED_COLLECTOR_STEPS &&
           need != GCT_NEED_TIMES;
}

#define WORD(code, ...)                                                        \
    gct_word_notice(GCT_NOTICE_##code, (const struct gct_cell[]){__VA_ARGS__}, \
                    sizeof((const struct gct_cell[]){__VA_ARGS__}) / sizeof(struct gct_cell))

/* Whether no snapshot will come unless the user asks for it. */
static bool awaits_demand(const struct gct_context *context, enum gct_need need)
{
    return need == GCT_NEED_SNAPSHOTS && gct_is_from_adapter(context) &&
           !context->traits.schedules_snapshots && !gct_runs_on_mono_boehm(context);
}

/* For a trace that has no gap, of a recording that asked for the events. */
static char *explain_idleness(const struct gct_context *context, enum gct_need need)
{
    struct gct_cell name = gct_text_cell(subjects[need].name);
    struct gct_cell advice = gct_advice(context, need);
    bool is_killed = gct_reader_info(context->reader)->ending == GCT_ENDING_KILLED;
    if (need == GCT_NEED_CPU_SAMPLES)
        return WORD(ABSENT_TOO_BRIEF, advice);
    if (awaits_demand(context, need))
        return WORD(ABSENT_NOT_DEMANDED, advice);
    if (need == GCT_NEED_ALLOCATIONS && gct_is_from_adapter(context) &&
        !context->traits.requests.every_object && !context->traits.requests.every_stack)
        return WORD(ABSENT_UNSAMPLED, advice);
    if (need == GCT_NEED_SNAPSHOTS && is_killed && context->traits.schedules_snapshots)
        return WORD(ABSENT_KILLED_EARLY, advice);
    if (need == GCT_NEED_ALLOCATIONS && context->traits.requests.every_object && !is_killed &&
        gct_is_from_own_collector(context))
        return WORD(ABSENT_NOT_EMITTED, GCT_NO_CELL);
    /* A collector of the user's own may just not log its collections. */
    if ((need == GCT_NEED_PAUSES || need == GCT_NEED_HEAP_SIZE) &&
        !gct_is_from_own_collector(context) && !has_collected(context))
        return WORD(ABSENT_NEVER_COLLECTED, name);
    return NULL;
}

char *gct_explain_absence(const struct gct_context *context, enum gct_need need)
{
    const struct subject *subject = &subjects[need];
    struct gct_cell name = gct_text_cell(subject->name);
    struct gct_scope bounds = context->scope;
    if (need == GCT_NEED_SNAPSHOTS || need == GCT_NEED_HEAP_SIZE)
        bounds.thread_count = 0;
    unsigned option_count = 0;
    struct gct_cell options = gct_scope_options(&bounds, &option_count);
    bool is_elsewhere =
        option_count > 0 &&
        (need == GCT_NEED_TIMES ? context->traits.has_clock : has_event(context, subject->kinds));
    struct gap gap = find_gap(context, subject->families);
    if (is_elsewhere)
        return WORD(ABSENT_FROM_SCOPE, name, options, GCT_CELL(COUNT, u, option_count),
                    GCT_CELL(BOOL, u, gap.description != NULL));

    bool is_requested = was_requested(context, need);
    struct gct_cell description = gct_text_cell(gap.description);
    if (!gap.description)
        return is_requested ? explain_idleness(context, need) : NULL;
    if (awaits_demand(context, need) && gct_ends_mid_run(gct_reader_info(context->reader)->ending))
        gap.remedy = "To take one, run `gctrail snapshot PID`";
    if (is_requested)
        return WORD(ABSENT_FROM_READABLE_PART, name, description, gct_text_cell(gap.remedy));
    if (may_have_been_requested(context, need))
        return WORD(ABSENT_PERHAPS_UNREQUESTED, name, description, gct_advice(context, need));
    /* Beside a notice of damage, "not recorded" would leave the reader to wonder if that is so. */
    bool has_option = need != GCT_NEED_TIMES && need != GCT_NEED_COLLECTOR_STEPS;
    struct gct_cell is_sgen = GCT_CELL(BOOL, u, gct_source_of(context->reader) == GCT_SOURCE_SGEN);
    return has_option ? WORD(ABSENT_UNREQUESTED, name, gct_advice(context, need), is_sgen) : NULL;
}

void gct_add_absence_notice(const struct gct_context *context, enum gct_need need,
                            enum gct_notice_code unrecorded, struct gct_result *result)
{
    g_autofree char *reason = gct_explain_absence(context, need);
    if (reason)
        GCT_ADD_NOTICE(result, ABSENT, gct_text_cell(reason));
    else
        gct_add_notice(result, unrecorded, (struct gct_cell[]){gct_advice(context, need)}, 1);
}
