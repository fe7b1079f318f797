/* Follows the objects that --track and --find choose, and prints their events. */
#include "compat/mprof/tracking.h"

#include "base/units.h"

#include <inttypes.h>
#include <string.h>

struct tracker {
    struct gct_mprof *mprof;
    const struct gct_tracking_query *query;
    gct_filter *scope;
    struct gct_call_tracker calls;
    gct_address_map *watched; /* 1 for each address in the query */
    gct_address_map *tracked; /* 1 for the present address of each chosen object */
    uint64_t referrer_vtable; /* of the latest `snapshot_object`, which its references follow */
    struct gct_recent_types *types;
};

static const char *type_name(struct tracker *tracker, uint64_t vtable, uint64_t entry)
{
    return gct_recent_type(tracker->types, tracker->mprof->context->names, vtable, entry);
}

static const char *printable_type(const struct tracker *tracker, const char *type)
{
    return type ? gct_mprof_text(tracker->mprof, type) : "unresolved class";
}

static bool is_watched(const struct tracker *tracker, uint64_t address)
{
    return tracker->query->addresses->len > 0 && gct_address_map_get(tracker->watched, address);
}

static bool is_tracked(const struct tracker *tracker, uint64_t address)
{
    return gct_address_map_get(tracker->tracked, address) || is_watched(tracker, address);
}

static bool is_in_scope(const struct tracker *tracker, const struct gct_event *event)
{
    return gct_filter_passes(tracker->scope, tracker->mprof->context->reader, event);
}

/* Ends an event's line with its time, and prints its stack. If `stack_id` is 0, that is the
 * thread's open calls. There may be a line for every allocation, so the time avoids printf's slow
 * %f. */
static void print_time_and_stack(struct tracker *tracker, const struct gct_event *event,
                                 uint64_t stack_id)
{
    struct gct_mprof *mprof = tracker->mprof;
    bool is_negative = event->time_ns < mprof->zero_ns;
    uint64_t ns = is_negative ? mprof->zero_ns - event->time_ns : event->time_ns - mprof->zero_ns;
    uint64_t ms = (ns + GCT_NS_PER_MS / 2) / GCT_NS_PER_MS;
    fprintf(mprof->file, " at %s%" PRIu64 ".%03" PRIu64 " secs.\n", is_negative && ms ? "-" : "",
            ms / 1000, ms % 1000);
    if (mprof->options.max_frames == 0)
        return;
    const struct gct_stack *stack = stack_id ? gct_stack_of_id(tracker->calls.tree, stack_id)
                                             : gct_open_calls_stack(&tracker->calls, event->thread);
    if (stack)
        gct_mprof_print_frames(mprof, stack, "\t");
}

/* Takes an alloc event or a sample. Both begin with the same fields. */
static void add_allocation(struct tracker *tracker, const struct gct_event *event)
{
    const struct gct_tracking_query *query = tracker->query;
    const struct gct_alloc_sample_fields *object = &event->as.alloc_sample;
    const char *type = type_name(tracker, object->vtable, event->entry);
    bool is_found = (query->min_size > 0 || query->type_part) && object->size >= query->min_size &&
                    (!query->type_part || (type && strstr(type, query->type_part)));
    bool is_chosen = (is_found || is_watched(tracker, object->obj)) && is_in_scope(tracker, event);
    gct_address_map_set(tracker->tracked, object->obj, is_chosen);
    if (!is_chosen)
        return;
    fprintf(tracker->mprof->file, "Object 0x%" PRIx64 " created (%s, %" PRIu64 " bytes)",
            object->obj, printable_type(tracker, type), object->size);
    print_time_and_stack(tracker, event, event->kind == GCT_EV_alloc_sample ? object->stack : 0);
}

static void add_move(struct tracker *tracker, const struct gct_copy_fields *copy)
{
    FILE *file = tracker->mprof->file;
    if (gct_address_map_move(tracker->tracked, copy->from, copy->to) ||
        is_watched(tracker, copy->from))
        fprintf(file, "Object 0x%" PRIx64 " moved to 0x%" PRIx64 "\n", copy->from, copy->to);
    else if (is_watched(tracker, copy->to))
        fprintf(file, "Object 0x%" PRIx64 " moved from 0x%" PRIx64 "\n", copy->to, copy->from);
    else
        return;
    gct_address_map_set(tracker->tracked, copy->to, 1);
}

static void add_handle(struct tracker *tracker, const struct gct_event *event)
{
    const struct gct_handle_created_fields *handle = &event->as.handle_created;
    if (!is_tracked(tracker, handle->obj) || !is_in_scope(tracker, event))
        return;
    fprintf(tracker->mprof->file, "Object 0x%" PRIx64 " referenced from handle %" PRIu64,
            handle->obj, handle->handle);
    print_time_and_stack(tracker, event, handle->stack);
}

static void add_reference(struct tracker *tracker, const struct gct_event *event)
{
    const struct gct_snapshot_reference_fields *reference = &event->as.snapshot_reference;
    if (is_tracked(tracker, reference->value))
        fprintf(
            tracker->mprof->file, "Object 0x%" PRIx64 " referenced from 0x%" PRIx64 " (%s).\n",
            reference->value, reference->obj,
            printable_type(tracker, type_name(tracker, tracker->referrer_vtable, event->entry)));
}

static void add_event(struct tracker *tracker, const struct gct_event *event)
{
    if (event->kind == GCT_EV_copy)
        add_move(tracker, &event->as.copy);
    else if (event->kind == GCT_EV_handle_created)
        add_handle(tracker, event);
    else if (event->kind == GCT_EV_snapshot_object)
        tracker->referrer_vtable = event->as.snapshot_object.vtable;
    else if (event->kind == GCT_EV_snapshot_reference)
        add_reference(tracker, event);
    else
        add_allocation(tracker, event);
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct tracker *tracker = state;
    for (const struct gct_event *event = events, *end = events + count; event < end;) {
        if (gct_is_call_event(event))
            event = gct_call_tracker_take(&tracker->calls, event, end);
        else
            add_event(tracker, event++);
    }
    return true;
}

static gct_filter *make_filter(const struct gct_context *context, bool wants_stacks)
{
    static const enum gct_kind kinds[] = {GCT_EV_copy, GCT_EV_handle_created,
                                          GCT_EV_snapshot_object, GCT_EV_snapshot_reference};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    /* Only samples have stacks, so they are used if every allocation has one. They are also used if
     * the trace has nothing else. */
    bool all_have_stacks =
        context->traits.samples_every_allocation && gct_trace_has(context, GCT_EV_alloc_sample);
    if ((wants_stacks && all_have_stacks) || !gct_trace_has(context, GCT_EV_alloc))
        gct_filter_add_kind(filter, GCT_EV_alloc_sample);
    else
        gct_filter_add_alloc_events(filter);
    if (wants_stacks)
        gct_filter_add_families(filter, GCT_FAMILY_BIT(CALL));
    return filter;
}

void gct_mprof_track_objects(struct gct_mprof *mprof, const struct gct_tracking_query *query)
{
    const struct gct_context *context = mprof->context;
    g_autoptr(gct_stack_tree) stacks = gct_stack_tree_new(context->names);
    stacks->max_frames = mprof->options.max_frames;
    g_autofree struct gct_recent_types *types = g_new0(struct gct_recent_types, 1);
    g_autoptr(gct_address_map) watched = gct_address_map_new();
    g_autoptr(gct_address_map) tracked = gct_address_map_new();
    struct tracker tracker = {
        .mprof = mprof,
        .query = query,
        .scope = gct_scope_filter(&context->scope),
        .calls = {.methods = stacks->methods, .detail = GCT_CALLS_BY_CALLER, .tree = stacks},
        .watched = watched,
        .tracked = tracked,
        .types = types,
    };
    gct_call_tracker_init(&tracker.calls);
    for (guint i = 0; i < query->addresses->len; i++)
        gct_address_map_set(watched, g_array_index(query->addresses, uint64_t, i), 1);
    gct_run_pass(context, (struct gct_consumer){
                              .filter = make_filter(context, mprof->options.max_frames > 0),
                              .consume = consume,
                              .state = &tracker});
    gct_call_tracker_clear(&tracker.calls);
    gct_filter_free(tracker.scope);
}
