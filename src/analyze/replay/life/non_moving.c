/* Works out the occupants of an address from allocations, frees and snapshots alone. */
#include "analyze/replay/life/non_moving.h"

#include "analyze/replay/model/heap_model.h"

/* Events of two threads that are closer than this may be out of order. Threads are usually ordered
 * to about 1 ms, but more coarsely while the recorder gets no processor time. */
#define UNORDERED_NS 100000000U

#define NEEDED_FAMILIES \
    (GCT_HEAP_FAMILIES | GCT_FAMILY_BIT(SNAPSHOT) | GCT_FAMILY_BIT(ALLOC_SAMPLE))

struct search {
    const struct gct_guarantees *guarantees;
    bool has_late_types; /* see `later_vtable` in struct gct_occupant */
    gct_occupants found;
    uint64_t seen_at;     /* the last entry that showed the last occupant */
    uint64_t snapshot_at; /* where the current snapshot began; 0 outside a complete one */
    uint64_t lost_until_ns;
    struct gct_event change; /* the last allocation or free; all zero before the first */
};

static bool is_allocation(const struct gct_event *event)
{
    return gct_roles[event->kind] == GCT_EVENT_ROLE_ALLOCATION;
}

static void end_stay(const struct search *search, enum gct_departure departure, uint64_t entry)
{
    struct gct_occupant *last = gct_last_occupant(&search->found);
    if (last && last->departure == GCT_STAYED) {
        last->departure = departure;
        last->left_at = entry;
    }
}

static bool shows_last_occupant(const struct search *search, const struct gct_event *event,
                                struct gct_address_range extent)
{
    const struct gct_occupant *last = gct_last_occupant(&search->found);
    bool logs_allocations =
        search->guarantees->promised[GCT_EV_alloc] && search->guarantees->logs_objects_at_start;
    if (!last || last->object.extent.start != extent.start ||
        last->object.extent.size != extent.size)
        return false;
    bool may_be_retyped =
        search->has_late_types && logs_allocations && event->kind == GCT_EV_snapshot_object;
    if (gct_vtable_of_occupant(last) != event->as.alloc.vtable && !may_be_retyped)
        return false;
    if (event->kind != GCT_EV_snapshot_object)
        return event->kind == GCT_EV_alloc_sample && logs_allocations &&
               last->departure == GCT_STAYED;
    /* If a snapshot lacked the object and nothing has been allocated there since, a finalizer has
     * resurrected it. */
    return last->departure == GCT_STAYED ||
           (last->departure == GCT_MISSING_FROM_SNAPSHOT && logs_allocations);
}

/* Takes an allocation, a sample or an object of a snapshot. These begin with the same fields. */
static void note_object(struct search *search, const struct gct_event *event)
{
    struct gct_address_range extent = gct_object_extent(event->as.alloc.obj, event->as.alloc.size);
    search->seen_at = event->entry;
    if (shows_last_occupant(search, event, extent)) {
        struct gct_occupant *last = gct_last_occupant(&search->found);
        last->departure = GCT_STAYED;
        if (gct_vtable_of_occupant(last) != event->as.alloc.vtable)
            last->later_vtable = event->as.alloc.vtable;
        if (event->kind == GCT_EV_snapshot_object)
            last->object.flags = 0;
        return;
    }
    end_stay(search, GCT_WAS_REPLACED, event->entry);
    struct gct_occupant occupant = {
        .object = {.extent = extent, .vtable = event->as.alloc.vtable, .arrived_at = event->entry},
        .present_from = event->entry};
    gct_occupants_add(&search->found, occupant);
}

/* The snapshot's object is a followed sample. So it has not replaced the sample before it, as its
 * type suggested, but is that sample. */
static void join_with_sample(const struct search *search)
{
    struct gct_occupant *last = gct_last_occupant(&search->found);
    if (!search->has_late_types || search->found.list->len < 2 || search->snapshot_at == 0 ||
        last->object.arrived_at < search->snapshot_at)
        return;
    struct gct_occupant *sample = last - 1;
    if (sample->departure != GCT_WAS_REPLACED || sample->left_at != last->object.arrived_at ||
        sample->object.extent.start != last->object.extent.start)
        return;
    sample->departure = GCT_STAYED;
    sample->later_vtable = last->object.vtable;
    g_array_set_size(search->found.list, search->found.list->len - 1);
}

/* Takes an allocation or a free, and flags the occupants whose order it leaves in doubt. One
 * thread's free may be logged on the wrong side of another thread's allocation. That happens even
 * in exact order if the free is part of a reallocation, which is logged only after it has
 * succeeded. */
static void note_uncertain_order(struct search *search, const struct gct_event *event)
{
    struct gct_event before = search->change;
    search->change = *event;
    struct gct_occupant *last = gct_last_occupant(&search->found);
    if (!last || before.kind == GCT_EV_NONE || before.thread == event->thread ||
        event->time_ns > before.time_ns + UNORDERED_NS)
        return;
    bool has_replaced = search->found.list->len > 1 && last[-1].departure == GCT_WAS_REPLACED;
    bool may_be_swapped = !is_allocation(&before) && !search->guarantees->has_exact_order;
    if (has_replaced || may_be_swapped)
        last->object.flags = GCT_OBJECT_UNCERTAIN;
    if (is_allocation(&before) && is_allocation(event) && has_replaced)
        last[-1].object.flags = GCT_OBJECT_UNCERTAIN;
}

static void add_event(struct search *search, const struct gct_event *event)
{
    const struct gct_occupant *last = gct_last_occupant(&search->found);
    if (event->kind == GCT_EV_free && !(last && last->object.extent.start == event->as.free.obj))
        return;
    bool is_loss = gct_marks_loss_of(event, NEEDED_FAMILIES);
    if (gct_marks_gap(event) || is_loss) {
        g_array_append_val(search->found.gaps, event->entry);
        search->snapshot_at = 0;
    }
    switch (event->kind) {
    case GCT_EV_snapshot_begin:
        search->snapshot_at = event->time_ns > search->lost_until_ns ? event->entry : 0;
        break;
    case GCT_EV_snapshot_end:
        if (search->seen_at < search->snapshot_at)
            end_stay(search, GCT_MISSING_FROM_SNAPSHOT, event->entry);
        search->snapshot_at = 0;
        break;
    case GCT_EV_snapshot_sample:
        join_with_sample(search);
        break;
    case GCT_EV_free:
    case GCT_EV_empty:
        end_stay(search, GCT_WAS_FREED, event->entry);
        break;
    case GCT_EV_cleanup:
        end_stay(search, GCT_WAS_UNLOADED, event->entry);
        break;
    case GCT_EV_lost:
        if (is_loss)
            search->lost_until_ns = MAX(search->lost_until_ns, event->as.lost.until_ns);
        break;
    default:
        note_object(search, event);
        break;
    }
    if (is_allocation(event) || event->kind == GCT_EV_empty || event->kind == GCT_EV_free)
        note_uncertain_order(search, event);
}

static bool consume(void *search, const struct gct_event *events, size_t count)
{
    for (const struct gct_event *event = events; event < events + count; event++)
        add_event(search, event);
    return true;
}

gct_occupants gct_find_non_moving_occupants(const struct gct_context *context,
                                            const struct gct_guarantees *guarantees,
                                            const struct gct_life_query *query)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_alloc,           GCT_EV_alloc_pinned, GCT_EV_alloc_degraded, GCT_EV_alloc_sample,
        GCT_EV_snapshot_object, GCT_EV_empty,        GCT_EV_cleanup,        GCT_EV_snapshot_sample};
    struct search search = {.guarantees = guarantees,
                            .has_late_types = gct_types_have_sites(context->names) &&
                                              !gct_types_are_sites(context->names),
                            .found = gct_occupants_new(context->names, query),
                            .lost_until_ns = guarantees->lost_until_ns};
    gct_filter *filter = gct_scope_filter(&context->scope);
    gct_filter_add_address(filter, query->address);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    /* A `free` names only the first byte of its object, which the address need not be. */
    gct_filter_add_landmark(filter, GCT_EV_free);
    gct_filter_add_landmark(filter, GCT_EV_snapshot_begin);
    gct_filter_add_landmark(filter, GCT_EV_snapshot_end);
    gct_filter_add_landmark(filter, GCT_EV_lost);
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = consume, .state = &search});
    gct_occupants_end(&search.found);
    return search.found;
}

/* The state of the two short look-ups below. */
struct lookup {
    const struct gct_occupant *occupant;
    struct gct_history *history;
    bool may_have_died;
};

static bool add_end(void *state, const struct gct_event *events, size_t count)
{
    (void)count;
    const struct lookup *lookup = state;
    struct gct_life_event end =
        gct_life_event_of(&events[0], GCT_LIFE_ENDED, lookup->occupant->object.extent.start);
    end.departure = lookup->occupant->departure;
    gct_history_add(lookup->history, end);
    return false;
}

static void look_up_end(const struct gct_context *context, const struct gct_occupant *occupant,
                        struct gct_history *history)
{
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, occupant->left_at, occupant->left_at);
    struct lookup lookup = {occupant, .history = history};
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = add_end, .state = &lookup});
}

static bool note_last_event(void *state, const struct gct_event *events, size_t count)
{
    struct lookup *lookup = state;
    const struct gct_event *last = &events[count - 1];
    lookup->may_have_died =
        last->kind == GCT_EV_collection_begin && last->entry > lookup->occupant->object.arrived_at;
    return true;
}

/* Whether a collection began after the occupant arrived, and no later snapshot has it. */
static bool may_have_died_unseen(const struct gct_context *context,
                                 const struct gct_occupant *occupant)
{
    gct_filter *filter = gct_scope_filter(&context->scope);
    gct_filter_add_address(filter, occupant->object.extent.start);
    gct_filter_add_kind(filter, GCT_EV_snapshot_object);
    gct_filter_add_landmark(filter, GCT_EV_collection_begin);
    struct lookup lookup = {.occupant = occupant};
    gct_run_pass(context, (struct gct_consumer){
                              .filter = filter, .consume = note_last_event, .state = &lookup});
    return lookup.may_have_died;
}

struct gct_life_summary gct_follow_non_moving(const struct gct_context *context,
                                              const struct gct_guarantees *guarantees,
                                              const struct gct_occupant *occupant,
                                              struct gct_history *history)
{
    bool has_left = occupant->departure != GCT_STAYED;
    struct gct_context stay = *context;
    stay.scope.first_entry = occupant->object.arrived_at;
    stay.scope.last_entry = has_left ? occupant->left_at - 1 : context->scope.last_entry;
    struct gct_guarantees midway = *guarantees;
    midway.starts_empty = false;
    midway.types_may_change = occupant->later_vtable != 0;
    struct gct_life_summary summary = gct_follow_object(&stay, &midway, occupant->object, history);
    summary.departure = occupant->departure;
    summary.left_at = occupant->left_at;
    summary.is_in_gap = false;
    summary.is_uncertain =
        gct_has_uncertain_order(occupant) || (!has_left && may_have_died_unseen(context, occupant));
    if (has_left)
        look_up_end(context, occupant, history);
    return summary;
}
