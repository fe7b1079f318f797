/* Runs a replay that watches the address of a freed object until it is reused. */
#include "analyze/replay/life/use_after_free.h"

#include "analyze/replay/model/replay.h"

static const enum gct_kind uses[] = {GCT_EV_use, GCT_EV_free, GCT_EV_finalizer_begin};

struct search {
    struct gct_replay replay;
    uint64_t address;
    uint64_t freed_at;
    bool is_freed;
    struct gct_history *history;
};

static bool is_use(const struct gct_event *event)
{
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        if (event->kind == uses[i])
            return true;
    return false;
}

static void inspect(void *user_data, const struct gct_step *step)
{
    struct search *search = user_data;
    const struct gct_event *event = step->event;
    search->replay.is_done |= search->is_freed && step->role == GCT_EVENT_ROLE_GAP;
    if (!search->is_freed || search->replay.is_done || !is_use(event) ||
        step->role == GCT_EVENT_ROLE_END_OF_TRACING || event->as.values[0].u != search->address)
        return;
    struct gct_life_event use = gct_life_event_of(event, GCT_LIFE_AFTER_FREE, search->address);
    use.position = gct_position_of(&search->replay.model.collector, event);
    gct_history_add(search->history, use);
}

static void note_change(void *user_data, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct search *search = user_data;
    if (object->extent.start != search->address)
        return;
    if (change == GCT_REMOVED && step->event->entry == search->freed_at)
        search->is_freed = true;
    else if (change == GCT_ARRIVED && !(object->flags & GCT_OBJECT_DISCOVERED))
        search->replay.is_done |= search->is_freed;
}

void gct_add_uses_after_free(const struct gct_context *context,
                             const struct gct_guarantees *guarantees,
                             const struct gct_life_summary *summary, struct gct_history *history)
{
    if (summary->departure != GCT_WAS_FREED || summary->is_uncertain ||
        !gct_can_identify_objects(guarantees) ||
        !(gct_trace_has(context, GCT_EV_use) || gct_trace_has(context, GCT_EV_free)))
        return;
    /* Resolving uses makes the replay defer one of the next object that is logged too early. */
    struct search search = {
        .replay = {.model = {guarantees, .changed = note_change, .user_data = &search},
                   .inspect = inspect,
                   .watch.addresses = {&search.address, 1},
                   .resolves_uses = true},
        .address = summary->last.extent.start,
        .freed_at = summary->left_at,
        .history = history,
    };
    gct_filter *filter = gct_replay_filter(&context->scope);
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        gct_filter_add_kind(filter, uses[i]);
    gct_replay_run(&search.replay, context, filter);
}
