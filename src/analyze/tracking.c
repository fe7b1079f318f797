#include "analyze/tracking.h"

#include "analyze/profile/followed.h"

#include <string.h>

struct tracker {
    const struct gct_subject *subject;
    const struct gct_tracking_query *query;
    void (*tell)(void *context, const struct gct_sighting *sighting);
    void *context;
    gct_filter *scope;
    struct gct_stack_tree *stacks;
    struct gct_call_stacks calls;
    GHashTable *watched; /* the addresses of the query */
    GHashTable *tracked;
    uint64_t holder_vtable; /* of the latest snapshot_object */
    struct gct_recent_types *types;
};

static const char *type_of(struct tracker *tracker, uint64_t vtable, uint64_t entry)
{
    return gct_recent_type(tracker->types, tracker->subject->names, vtable, entry);
}

static bool is_watched(const struct tracker *tracker, uint64_t address)
{
    return g_hash_table_size(tracker->watched) > 0 && gct_followed_note(tracker->watched, address);
}

static bool is_tracked(const struct tracker *tracker, uint64_t address)
{
    return gct_followed_note(tracker->tracked, address) || is_watched(tracker, address);
}

static bool is_in_scope(const struct tracker *tracker, const struct gct_event *event)
{
    return gct_filter_passes(tracker->scope, tracker->subject->reader, event);
}

static void sight(struct tracker *tracker, const struct gct_event *event, uint64_t address,
                  const char *type, uint64_t stack)
{
    struct gct_sighting sighting = {event, address, type, NULL};
    if (tracker->query->stack_frames > 0)
        sighting.stack = stack ? gct_stack_of_id(tracker->stacks, stack)
                               : gct_call_stacks_stack(&tracker->calls, event->thread);
    tracker->tell(tracker->context, &sighting);
}

static void add_birth(struct tracker *tracker, const struct gct_event *event)
{
    const struct gct_tracking_query *query = tracker->query;
    const struct gct_alloc_sample_fields *birth = &event->as.alloc_sample;
    const char *type = type_of(tracker, birth->vtable, event->entry);
    bool is_found = (query->least_size > 0 || query->type_part) &&
                    birth->size >= query->least_size &&
                    (!query->type_part || (type && strstr(type, query->type_part)));
    is_found = (is_found || is_watched(tracker, birth->obj)) && is_in_scope(tracker, event);
    gct_follow(tracker->tracked, birth->obj, is_found ? tracker : NULL);
    if (is_found)
        sight(tracker, event, birth->obj, type,
              event->kind == GCT_EV_alloc_sample ? birth->stack : 0);
}

static void add_move(struct tracker *tracker, const struct gct_event *event)
{
    const struct gct_copy_fields *copy = &event->as.copy;
    bool leaves = gct_follow_move(tracker->tracked, copy) || is_watched(tracker, copy->from);
    if (!leaves && !is_watched(tracker, copy->to))
        return;
    gct_follow(tracker->tracked, copy->to, tracker);
    tracker->tell(tracker->context,
                  &(struct gct_sighting){event, leaves ? copy->from : copy->to, NULL, NULL});
}

static void add_handle(struct tracker *tracker, const struct gct_event *event)
{
    const struct gct_handle_created_fields *handle = &event->as.handle_created;
    if (is_tracked(tracker, handle->obj) && is_in_scope(tracker, event))
        sight(tracker, event, handle->obj, NULL, handle->stack);
}

static void add_event(struct tracker *tracker, const struct gct_event *event)
{
    const __typeof__(event->as) *as = &event->as;
    switch (event->kind) {
    case GCT_EV_copy:
        add_move(tracker, event);
        break;
    case GCT_EV_handle_created:
        add_handle(tracker, event);
        break;
    case GCT_EV_snapshot_object:
        tracker->holder_vtable = as->snapshot_object.vtable;
        break;
    case GCT_EV_snapshot_reference:
        if (is_tracked(tracker, as->snapshot_reference.value))
            tracker->tell(tracker->context,
                          &(struct gct_sighting){
                              event, as->snapshot_reference.value,
                              type_of(tracker, tracker->holder_vtable, event->entry), NULL});
        break;
    default:
        add_birth(tracker, event);
    }
}

static gct_filter *make_filter(const struct gct_subject *subject, bool wants_stacks)
{
    static const enum gct_kind kinds[] = {GCT_EV_copy, GCT_EV_handle_created,
                                          GCT_EV_snapshot_object, GCT_EV_snapshot_reference};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    bool all_have_stacks = g_strcmp0(gct_reader_property(subject->reader, "stacks"), "all") == 0 &&
                           gct_trace_has(subject, GCT_EV_alloc_sample);
    /* A sample then stands for each birth; and for some, if there is nothing better. */
    if ((wants_stacks && all_have_stacks) || !gct_trace_has(subject, GCT_EV_alloc))
        gct_filter_add_kind(filter, GCT_EV_alloc_sample);
    else
        for (unsigned kind = GCT_EV_alloc; kind <= GCT_EV_alloc_degraded; kind++)
            gct_filter_add_kind(filter, kind);
    for (unsigned kind = GCT_EV_method_enter; wants_stacks && kind <= GCT_EV_method_unwind; kind++)
        gct_filter_add_kind(filter, kind);
    return filter;
}

void gct_track_objects(const struct gct_subject *subject, const struct gct_tracking_query *query,
                       void (*tell)(void *context, const struct gct_sighting *sighting),
                       void *context)
{
    struct gct_methods *methods = gct_methods_new(subject->names, true);
    g_autofree struct gct_recent_types *types = g_new0(struct gct_recent_types, 1);
    g_autoptr(GHashTable) watched = gct_followed_new();
    g_autoptr(GHashTable) tracked = gct_followed_new();
    struct tracker tracker = {subject,
                              query,
                              tell,
                              context,
                              gct_scope_filter(&subject->scope),
                              gct_stack_tree_new(methods, query->stack_frames),
                              .types = types,
                              .watched = watched,
                              .tracked = tracked};
    gct_call_stacks_init(&tracker.calls, methods, tracker.stacks);
    for (guint i = 0; i < query->addresses->len; i++)
        gct_follow(watched, g_array_index(query->addresses, uint64_t, i), &tracker);

    struct gct_scan scan = gct_scan_begin(subject, make_filter(subject, query->stack_frames > 0));
    while (gct_scan_refill(&scan)) {
        const struct gct_event *end = scan.next + scan.left;
        for (const struct gct_event *event = scan.next; event < end;)
            if (gct_is_call_event(event))
                event = gct_call_stacks_take(&tracker.calls, event, end);
            else
                add_event(&tracker, event++);
    }
    gct_scan_end(&scan);
    gct_call_stacks_clear(&tracker.calls);
    gct_stack_tree_free(tracker.stacks);
    gct_filter_free(tracker.scope);
    gct_methods_free(methods);
}
