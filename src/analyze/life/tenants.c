/* Replays the events at one address, and lists each object that arrives there. */
#include "analyze/life/tenants.h"

struct search {
    struct gct_replay replay;
    uint64_t first_entry;
    gct_tenancy found;
};

enum gct_leaving gct_leaving_by(const struct gct_heap *heap, const struct gct_step *step)
{
    switch (step->role) {
    case GCT_ROLE_FREE:
    case GCT_ROLE_SPACE:
        return GCT_WAS_FREED;
    case GCT_ROLE_UNLOAD:
        return GCT_WAS_UNLOADED;
    case GCT_ROLE_GAP:
        return GCT_LOST_SIGHT;
    case GCT_ROLE_MOVE: /* a compaction frees the dead by sliding over them */
        return heap->terms->promised[GCT_EV_empty] && !step->overlaps ? GCT_WAS_FREED
                                                                      : GCT_WAS_REPLACED;
    default:
        return GCT_WAS_REPLACED;
    }
}

/* Whether the tenant was only this step's own object, named before its birth or move was logged. */
static bool was_glimpse(const struct gct_heap *heap, const struct gct_tenant *tenant,
                        const struct gct_step *step)
{
    const struct gct_object *object = &tenant->object;
    return tenant->left_at == step->event->entry && object->flags & GCT_OBJECT_ADOPTED &&
           object->extent.start == step->target.start &&
           (step->is_stray ||
            (step->role == GCT_ROLE_MOVE && object->since > heap->cycle.phase_entry));
}

static void note_arrival(struct search *search, const struct gct_object *object,
                         const struct gct_step *step)
{
    const struct gct_replay *replay = &search->replay;
    GArray *tenants = search->found.tenants;
    bool is_adopted = object->flags & GCT_OBJECT_ADOPTED;
    bool is_older_than_replay = is_adopted && tenants->len == 0 && !replay->heap.is_whole &&
                                replay->gaps == 0 && replay->blind_events == 0 &&
                                gct_terms_identify(replay->heap.terms);
    struct gct_tenant tenant = {
        .object = *object,
        .has_moved_in = step->role == GCT_ROLE_MOVE && !is_adopted,
        .came_from = step->extent.start,
        .there_from = is_older_than_replay ? search->first_entry : object->since,
    };
    const struct gct_tenant *last = gct_last_tenant(&search->found);
    if (last && !is_adopted && was_glimpse(&replay->heap, last, step)) {
        tenant.there_from = last->there_from;
        g_array_set_size(tenants, tenants->len - 1);
    }
    gct_tenancy_add(&search->found, tenant);
}

static void note_gap(void *context, const struct gct_step *step)
{
    struct search *search = context;
    if (step->role == GCT_ROLE_GAP)
        g_array_append_val(search->found.gaps, step->event->entry);
}

static void note_change(void *context, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct search *search = context;
    if (!gct_extent_has(object->extent, search->found.query->address))
        return;
    if (change == GCT_ARRIVED) {
        note_arrival(search, object, step);
        return;
    }
    struct gct_tenant *last = gct_last_tenant(&search->found);
    if (!last || last->object.since != object->since ||
        last->object.extent.start != object->extent.start || last->leaving != GCT_STAYED ||
        change == GCT_DOUBTED)
        return;
    last->leaving =
        change == GCT_VACATED ? GCT_MOVED_AWAY : gct_leaving_by(&search->replay.heap, step);
    last->left_at = step->event->entry;
    last->moved_to = step->target.start;
}

gct_tenancy gct_find_tenants(const struct gct_subject *subject, const struct gct_terms *terms,
                             const struct gct_life_query *query, struct gct_result *result)
{
    struct search search = {
        .replay = {.inspect = note_gap},
        .first_entry =
            MAX(subject->scope.first_entry, gct_reader_info(subject->reader)->first_entry),
        .found = gct_tenancy_new(subject->names, query),
    };
    struct gct_heap *heap = &search.replay.heap;
    gct_heap_init(heap, terms);
    heap->changed = note_change;
    heap->context = &search;
    gct_replay_focus(&search.replay, subject, gct_replay_filter(&subject->scope),
                     (struct gct_focus){gct_extent_of(query->address, 1), {&query->address, 1}});
    if (result)
        gct_replay_add_notices(&search.replay, result);
    gct_heap_clear(heap);
    gct_tenancy_end(&search.found);
    return search.found;
}
