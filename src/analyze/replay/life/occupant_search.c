/* Replays the events at one address, and lists each object that arrives there. */
#include "analyze/replay/life/occupant_search.h"

struct search {
    struct gct_replay replay;
    uint64_t first_entry;
    gct_occupants found;
};

enum gct_departure gct_departure_by(const struct gct_heap_model *model,
                                    const struct gct_object *object, const struct gct_step *step)
{
    switch (step->role) {
    case GCT_EVENT_ROLE_FREE:
    case GCT_EVENT_ROLE_SPACE:
        return gct_is_doomed(model, object) ? GCT_WAS_UNLOADED : GCT_WAS_FREED;
    case GCT_EVENT_ROLE_ALLOCATION: /* with a design, a dead object need not be freed before this */
        return model->guarantees->design.is_declared && model->guarantees->promised[GCT_EV_empty] &&
                       !step->overlaps && !gct_is_placeholder(model, step, object)
                   ? GCT_WAS_FREED
                   : GCT_WAS_REPLACED;
    case GCT_EVENT_ROLE_UNLOAD:
        return GCT_WAS_UNLOADED;
    case GCT_EVENT_ROLE_GAP:
        return GCT_LOST_IN_GAP;
    case GCT_EVENT_ROLE_MOVE: /* a compaction frees a dead object by sliding another over it */
        return model->guarantees->promised[GCT_EV_empty] && !step->overlaps ? GCT_WAS_FREED
                                                                            : GCT_WAS_REPLACED;
    default:
        return GCT_WAS_REPLACED;
    }
}

/* Whether the occupant was a placeholder for this step's own object, made because a use of the
 * object was logged before its allocation or copy. */
static bool was_placeholder(const struct gct_heap_model *model, const struct gct_occupant *occupant,
                            const struct gct_step *step)
{
    const struct gct_object *object = &occupant->object;
    return occupant->left_at == step->event->entry && object->flags & GCT_OBJECT_DISCOVERED &&
           object->extent.start == step->target.start &&
           (step->is_late || (step->role == GCT_EVENT_ROLE_MOVE &&
                              object->arrived_at > model->collector.phase_entry));
}

static void note_arrival(struct search *search, const struct gct_object *object,
                         const struct gct_step *step)
{
    const struct gct_replay *replay = &search->replay;
    GArray *list = search->found.list;
    bool is_discovered = object->flags & GCT_OBJECT_DISCOVERED;
    bool is_older_than_replay = is_discovered && list->len == 0 &&
                                !replay->model.knows_all_objects && replay->totals.gaps == 0 &&
                                replay->totals.events_in_gaps == 0 &&
                                gct_can_identify_objects(replay->model.guarantees);
    struct gct_occupant occupant = {
        .object = *object,
        .has_moved_in = step->role == GCT_EVENT_ROLE_MOVE && !is_discovered,
        .came_from = step->extent.start,
        .present_from = is_older_than_replay ? search->first_entry : object->arrived_at,
    };
    const struct gct_occupant *last = gct_last_occupant(&search->found);
    if (last && !is_discovered && was_placeholder(&replay->model, last, step)) {
        occupant.present_from = last->present_from;
        g_array_set_size(list, list->len - 1);
    }
    gct_occupants_add(&search->found, occupant);
}

static void note_gap(void *user_data, const struct gct_step *step)
{
    struct search *search = user_data;
    if (step->role == GCT_EVENT_ROLE_GAP)
        g_array_append_val(search->found.gaps, step->event->entry);
}

static void note_change(void *user_data, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct search *search = user_data;
    if (!gct_range_contains(object->extent, search->found.query->address))
        return;
    if (change == GCT_ARRIVED) {
        note_arrival(search, object, step);
        return;
    }
    struct gct_occupant *last = gct_last_occupant(&search->found);
    if (!last || last->object.arrived_at != object->arrived_at ||
        last->object.extent.start != object->extent.start || last->departure != GCT_STAYED ||
        change == GCT_MAYBE_FREED)
        return;
    last->departure = change == GCT_VACATED ? GCT_MOVED_AWAY
                                            : gct_departure_by(&search->replay.model, object, step);
    last->left_at = step->event->entry;
    last->moved_to = step->target.start;
    last->was_resized =
        change == GCT_VACATED && step->is_reallocation && last->moved_to == object->extent.start;
}

gct_occupants gct_find_occupants(const struct gct_context *context,
                                 const struct gct_guarantees *guarantees,
                                 const struct gct_life_query *query,
                                 struct gct_replay_totals *totals)
{
    struct search search = {
        .replay = {.model = {guarantees, .changed = note_change, .user_data = &search},
                   .inspect = note_gap,
                   .watch = {gct_range_of(query->address, 1), {&query->address, 1}}},
        .first_entry = gct_first_entry_of(context),
        .found = gct_occupants_new(context->names, query),
    };
    gct_replay_run(&search.replay, context, gct_replay_filter(&context->scope));
    if (totals)
        *totals = search.replay.totals;
    gct_occupants_end(&search.found);
    return search.found;
}
