/* Chooses the source of the lives, and puts the analysis together. */
#include "analyze/survivors/survivors.h"

#include "analyze/profile/allocations.h"
#include "analyze/survivors/from_objects.h"
#include "analyze/survivors/from_samples.h"

/* A replay of this many entries takes about two seconds. If followed samples can stand in for it,
 * it is worth only a fraction of that. */
#define CHEAP_ENTRIES 8000000U
#define CHEAP_ENTRIES_WITH_SAMPLES 2000000U

static bool note_any(void *has_any, const struct gct_event *events, size_t count)
{
    (void)events;
    *(bool *)has_any |= count > 0;
    return count == 0;
}

bool gct_may_show_survival(const struct gct_context *context)
{
    return gct_trace_has_alloc_events(context) || gct_trace_has(context, GCT_EV_sample_check) ||
           gct_trace_has(context, GCT_EV_sample_birth);
}

bool gct_is_survival_cheap(const struct gct_context *context)
{
    if (!gct_trace_has_alloc_events(context) && !context->traits.samples_every_allocation)
        return true;
    uint64_t limit =
        gct_trace_has(context, GCT_EV_sample_check) ? CHEAP_ENTRIES_WITH_SAMPLES : CHEAP_ENTRIES;
    bool is_long = false;
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, gct_reader_info(context->reader)->first_entry + limit,
                           UINT64_MAX);
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = note_any, .state = &is_long});
    return !is_long;
}

/* The events of all objects are exact, but the followed samples are better where only they have the
 * stacks, or where those events have gaps. */
static bool prefers_samples(const gct_survivors *result)
{
    const struct gct_context *context = result->context;
    return (gct_needs_stacks(context->names, result->by) &&
            gct_trace_has(context, GCT_EV_stack_frame) &&
            !context->traits.samples_every_allocation) ||
           context->traits.first_level != GCT_LEVEL_OBJECTS ||
           gct_trace_has(context, GCT_EV_level_change) ||
           result->completeness.lost_families & GCT_HEAP_FAMILIES;
}

static void add_sources(gct_driver *driver, gct_survivors *result)
{
    const gct_survival_evidence *evidence = result->evidence;
    const struct gct_context *context = result->context;
    bool has_births = gct_joins_samples_to_births(context);
    /* A cut may leave the checks, and none of the samples that they were about. */
    bool has_checks =
        gct_trace_has(context, GCT_EV_sample_check) &&
        (!result->completeness.is_damaged || gct_trace_has(context, GCT_EV_followed_sample));
    bool is_followed = has_checks || gct_trace_has(context, GCT_EV_sample_birth);
    result->ignores_threads = is_followed && !has_births && context->scope.thread_count > 0;
    is_followed &= !result->ignores_threads;
    bool wants_objects = !(is_followed && prefers_samples(result));
    result->skips_objects =
        wants_objects && evidence->only_samples && gct_trace_has_alloc_events(context);
    if (wants_objects && gct_shows_lives_of_objects(evidence)) {
        bool borrows_ends = is_followed && !gct_shows_ends_of_objects(evidence) &&
                            (!gct_trace_has(context, GCT_EV_snapshot_object) ||
                             evidence->last_check > evidence->teardown);
        result->source = GCT_SURVIVORS_FROM_OBJECTS;
        result->estimates_unseen = borrows_ends && !gct_trace_has(context, GCT_EV_snapshot_object);
        gct_driver_add(driver, gct_object_lives_consumer(result, evidence, borrows_ends));
        if (borrows_ends)
            gct_driver_add(driver,
                           gct_sample_lives_consumer(result, evidence, GCT_SAMPLES_GIVE_ENDS));
    } else if (is_followed) {
        result->source = GCT_SURVIVORS_FROM_SAMPLES;
        result->has_generations = context->traits.has_generations;
        bool samples_all = context->traits.samples_every_allocation;
        bool has_every_alloc = has_births && !samples_all && gct_trace_has_alloc_events(context) &&
                               !prefers_samples(result);
        result->counts_every_allocation = has_every_alloc || (has_births && samples_all);
        gct_driver_add(driver, gct_sample_lives_consumer(result, evidence,
                                                         has_every_alloc ? GCT_SAMPLES_GIVE_FATES
                                                                         : GCT_SAMPLES_GIVE_ALL));
    }
}

static void finish(void *state)
{
    gct_survivors *result = state;
    const struct gct_context *context = result->context;
    gct_tally_finish(result->tally);
    result->has_sites = result->sites_come_from_calls ||
                        gct_trace_has(context, GCT_EV_stack_frame) ||
                        gct_types_have_sites(context->names);
    result->completeness = gct_completeness_of(context);
}

gct_survivors *gct_survivors_collect(gct_driver *driver, const struct gct_survivor_options *options)
{
    const struct gct_context *context = gct_driver_context(driver);
    gct_survival_evidence *own =
        options->evidence ? NULL : gct_survival_evidence_collect(driver, NULL, false);
    gct_survivors *result = g_new(gct_survivors, 1);
    *result =
        (gct_survivors){.context = context,
                        .by = options->by,
                        .groups = g_ptr_array_new(),
                        .pauses = g_array_new(FALSE, FALSE, sizeof(struct gct_pause_survivors)),
                        .minor_groups = g_ptr_array_new(),
                        .full_groups = g_ptr_array_new(),
                        .earlier_groups = g_ptr_array_new(),
                        .completeness = gct_completeness_of(context),
                        .evidence = own ? own : options->evidence,
                        .own_evidence = own};
    result->tally = gct_tally_new(result, options);
    add_sources(driver, result);
    gct_driver_add(driver, (struct gct_consumer){.finish = finish, .state = result});
    return result;
}

void gct_survivors_free(gct_survivors *survivors)
{
    gct_tally_free(survivors->tally);
    g_clear_pointer(&survivors->own_evidence, gct_survival_evidence_free);
    g_ptr_array_unref(survivors->groups);
    g_ptr_array_unref(survivors->minor_groups);
    g_ptr_array_unref(survivors->full_groups);
    g_ptr_array_unref(survivors->earlier_groups);
    g_array_unref(survivors->pauses);
    g_free(survivors);
}
