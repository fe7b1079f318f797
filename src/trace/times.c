/* Finds the time of an entry by reading the event there. */
#include "trace/times.h"

#include "event/vocabulary.h"
#include "trace/driver.h"

/* Whether `record` appended this name after the program had ended. The time of such an event says
 * from when the name is valid, and not when it was written. */
static bool is_appended_name(const struct gct_event *event)
{
    return event->kind == GCT_EV_native_symbol ||
           (event->thread == 0 && gct_family_of(event->kind) == GCT_FAMILY_NAME);
}

struct search {
    bool is_found;
    uint64_t time_ns;
};

static bool take_first_time(void *state, const struct gct_event *events, size_t count)
{
    struct search *search = state;
    for (size_t i = 0; i < count && !search->is_found; i++)
        *search = (struct search){!is_appended_name(&events[i]), events[i].time_ns};
    return !search->is_found;
}

uint64_t gct_time_of_entry(const struct gct_context *context, uint64_t entry)
{
    struct search search = {0};
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, entry, UINT64_MAX);
    gct_run_pass(context, (struct gct_consumer){
                              .filter = filter, .consume = take_first_time, .state = &search});
    return search.is_found ? search.time_ns : gct_reader_info(context->reader)->end_ns;
}

uint64_t gct_scope_first_ns(const struct gct_context *context)
{
    const struct gct_scope *scope = &context->scope;
    if (scope->first_entry == 0)
        return scope->first_ns;
    uint64_t entry_ns = gct_time_of_entry(context, scope->first_entry);
    return MAX(scope->first_ns, entry_ns);
}

uint64_t gct_scope_last_ns(const struct gct_context *context)
{
    const struct gct_scope *scope = &context->scope;
    if (scope->last_entry == UINT64_MAX)
        return scope->last_ns;
    uint64_t entry_ns = gct_time_of_entry(context, scope->last_entry);
    return MIN(scope->last_ns, entry_ns);
}

struct gct_time_span gct_scope_times(const struct gct_context *context)
{
    return (struct gct_time_span){gct_scope_first_ns(context), gct_scope_last_ns(context)};
}
