/* Questions about a context's trace and scope, and the filters that select events for a pass. */
#include "trace/context.h"

#include "event/vocabulary.h"
#include "read/filter.h"

bool gct_trace_has(const struct gct_context *context, unsigned kind)
{
    const struct gct_event_type *type = gct_reader_event_type(context->reader, kind);
    return type && type->in_trace;
}

const char *gct_text_property(const gct_reader *reader, const char *key)
{
    const char *text = gct_reader_property(reader, key);
    return text && *text ? text : NULL;
}

uint64_t gct_number_property(const gct_reader *reader, const char *key)
{
    const char *text = gct_reader_property(reader, key);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

bool gct_is_own_type(const struct gct_context *context, const char *type)
{
    /* Where a language has named types, those that are left with their sites are raw buffers. */
    if (gct_types_have_sites(context->names) && !gct_types_are_sites(context->names))
        return gct_role_of_type(context->names, type) == GCT_ROLE_PROGRAM;
    enum gct_role role = gct_role_of_type(context->names, type);
    return role != GCT_ROLE_UNSTATED ? role == GCT_ROLE_PROGRAM
                                     : context->traits.is_own_type_name(type);
}

bool gct_scope_is_everything(const struct gct_scope *scope)
{
    return scope->first_entry == 0 && scope->last_entry == UINT64_MAX && scope->first_ns == 0 &&
           scope->last_ns == UINT64_MAX && scope->thread_count == 0;
}

bool gct_is_in_scope(const struct gct_scope *scope, const struct gct_event *event)
{
    bool has_thread = scope->thread_count == 0;
    for (size_t i = 0; i < scope->thread_count && !has_thread; i++)
        has_thread = scope->threads[i] == event->thread;
    return has_thread && event->entry >= scope->first_entry && event->entry <= scope->last_entry &&
           event->time_ns >= scope->first_ns && event->time_ns <= scope->last_ns;
}

gct_filter *gct_scope_filter(const struct gct_scope *scope)
{
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, scope->first_entry, scope->last_entry);
    gct_filter_set_times(filter, scope->first_ns, scope->last_ns);
    for (size_t i = 0; i < scope->thread_count; i++)
        gct_filter_add_thread(filter, scope->threads[i]);
    return filter;
}

gct_filter *gct_kind_filter(const enum gct_kind *kinds, size_t count)
{
    gct_filter *filter = gct_filter_new();
    for (size_t i = 0; i < count; i++)
        gct_filter_add_kind(filter, kinds[i]);
    return filter;
}

gct_filter *gct_empty_filter(void)
{
    return gct_kind_filter((const enum gct_kind[]){GCT_EV_NONE}, 1);
}

bool gct_filter_has_kind(const gct_filter *filter, unsigned kind)
{
    return gct_filter_allows_kind(filter, kind);
}

void gct_filter_add_families(gct_filter *filter, unsigned families)
{
    for (unsigned kind = GCT_EV_NONE + 1; kind < GCT_BUILT_IN_LIMIT; kind++)
        if (families & 1U << gct_family_of(kind))
            gct_filter_add_kind(filter, kind);
}

bool gct_trace_has_alloc_events(const struct gct_context *context)
{
    return gct_trace_has(context, GCT_EV_alloc) || gct_trace_has(context, GCT_EV_alloc_pinned) ||
           gct_trace_has(context, GCT_EV_alloc_degraded);
}

void gct_filter_add_alloc_events(gct_filter *filter)
{
    gct_filter_add_kind(filter, GCT_EV_alloc);
    gct_filter_add_kind(filter, GCT_EV_alloc_pinned);
    gct_filter_add_kind(filter, GCT_EV_alloc_degraded);
}
