/* Works out what a trace lacks, from its ending, its damage and its `lost` events. */
#include "trace/completeness.h"

#include "trace/driver.h"
#include "trace/times.h"

static bool note_event(void *has_event, const struct gct_event *events, size_t count)
{
    (void)events;
    *(bool *)has_event = count > 0;
    return false;
}

bool gct_scope_is_empty(const struct gct_context *context)
{
    if (gct_scope_is_everything(&context->scope))
        return false;
    bool has_event = false;
    gct_run_pass(context, (struct gct_consumer){.filter = gct_scope_filter(&context->scope),
                                                .consume = note_event,
                                                .state = &has_event});
    return !has_event;
}

static bool start_is_kept(const struct gct_context *context)
{
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    return !context->traits.lacks_first_pieces &&
           (context->scope.first_entry >= info->first_entry ||
            context->scope.first_ns > info->start_ns);
}

static bool end_is_recorded(const struct gct_context *context)
{
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    switch (info->ending) {
    case GCT_ENDING_CLOSED:
        return true;
    case GCT_ENDING_KILLED:
        return context->traits.survives_kill;
    case GCT_ENDING_DISCARDED:
        return false;
    default:
        return gct_scope_last_ns(context) < info->end_ns;
    }
}

struct loss_search {
    uint64_t first_ns;
    unsigned families;
};

static bool add_losses(void *state, const struct gct_event *events, size_t count)
{
    struct loss_search *search = state;
    for (const struct gct_event *event = events; event < events + count; event++)
        for (unsigned family = 0; family < GCT_FAMILY_LIMIT; family++)
            if (gct_marks_loss_of(event, 1U << family) &&
                event->as.lost.until_ns >= search->first_ns)
                search->families |= 1U << family;
    return true;
}

static unsigned families_lost_in_scope(const struct gct_context *context)
{
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    /* A size limit may have removed the `lost` events, which say when the losses happened. */
    if (info->lost_families == 0 || info->first_entry > 0)
        return info->lost_families;
    struct loss_search search = {gct_scope_first_ns(context), 0};
    gct_filter *filter = gct_kind_filter((const enum gct_kind[]){GCT_EV_lost}, 1);
    gct_filter_set_entries(filter, 0, context->scope.last_entry);
    gct_filter_set_times(filter, 0, context->scope.last_ns);
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = add_losses, .state = &search});
    return search.families & info->lost_families;
}

struct gct_completeness gct_completeness_of(const struct gct_context *context)
{
    /* These two may read the trace and find more damage, so they come first. */
    struct gct_completeness completeness = {.end_is_recorded = end_is_recorded(context)};
    completeness.families_lost_in_scope = families_lost_in_scope(context);

    const struct gct_trace_info *info = gct_reader_info(context->reader);
    completeness.start_is_kept = start_is_kept(context);
    completeness.ending = info->ending;
    completeness.lost = info->lost;
    completeness.lost_families = info->lost_families;
    completeness.first_kept_entry = info->first_entry;
    completeness.is_damaged = context->traits.has_damaged_source;
    completeness.damage_may_hide_events = context->traits.has_damaged_source;
    for (size_t i = 0; i < gct_reader_damage_count(context->reader); i++) {
        const struct gct_error *damage = gct_reader_damage(context->reader, i);
        completeness.is_damaged = true;
        completeness.is_cut |= damage->offset == info->file_bytes;
        completeness.damage_may_hide_events |= damage->cause != GCT_ERR_TRAILING;
    }
    return completeness;
}

bool gct_is_complete(const struct gct_completeness *completeness, unsigned families)
{
    return completeness->start_is_kept && completeness->end_is_recorded &&
           !completeness->damage_may_hide_events &&
           !(completeness->families_lost_in_scope & families);
}
