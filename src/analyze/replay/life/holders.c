/* Runs a replay that watches the slots of a history, and looks each up when its event comes. */
#include "analyze/replay/life/holders.h"

#include "analyze/replay/model/replay.h"

struct search {
    struct gct_replay replay;
    GHashTable *by_entry; /* the events that have a slot */
};

static bool is_certain(const struct gct_heap_model *model, const struct gct_object *holder,
                       const struct gct_life_event *event)
{
    /* If the address of a slot may be logged too high, the slot may belong to the object below. */
    if (event->kind == GCT_EV_wbarrier &&
        event->slot - holder->extent.start < model->guarantees->deviations.store_slot_slack)
        return false;
    /* If threads are unordered, the allocation of the true holder may be logged later. */
    return !(holder->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN)) &&
           (model->guarantees->has_exact_order || !gct_is_dead(model, holder));
}

static void inspect(void *user_data, const struct gct_step *step)
{
    struct search *search = user_data;
    if (step->role != GCT_EVENT_ROLE_NONE)
        return;
    struct gct_life_event *event = g_hash_table_lookup(search->by_entry, &step->event->entry);
    if (!event)
        return;
    const struct gct_heap_model *model = &search->replay.model;
    uint64_t named = event->holder;
    const struct gct_object *holder =
        named || !event->slot ? NULL : gct_map_around(&model->objects, event->slot);
    if (!holder && (named || event->scanned_object))
        holder = gct_map_at(&model->objects, named ? named : event->scanned_object);
    if (holder && !search->replay.is_in_gap && is_certain(model, holder, event)) {
        event->holder = holder->extent.start;
        event->holder_vtable = holder->vtable;
    }
}

static bool may_have_holder(const struct gct_life_event *event)
{
    return event->slot || event->holder || event->scanned_object;
}

/* Returns a new array of the events in the history that may have a holder. */
static GPtrArray *events_with_slots(const struct gct_history *history)
{
    GPtrArray *events = g_ptr_array_new();
    for (guint i = 0; i < history->rows->len; i++) {
        struct gct_history_row *row = gct_history_row(history, i);
        if (may_have_holder(&row->first))
            g_ptr_array_add(events, &row->first);
        if (row->last && may_have_holder(row->last))
            g_ptr_array_add(events, row->last);
    }
    return events;
}

void gct_find_holders(const struct gct_context *context, const struct gct_guarantees *guarantees,
                      const struct gct_history *history)
{
    g_autoptr(GPtrArray) events = events_with_slots(history);
    if (events->len == 0)
        return;
    g_autoptr(GHashTable) by_entry = g_hash_table_new(g_int64_hash, g_int64_equal);
    gct_filter *filter = gct_replay_filter(&context->scope);
    uint64_t last_entry = 0;
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < events->len; i++) {
        struct gct_life_event *event = events->pdata[i];
        g_hash_table_insert(by_entry, &event->entry, event);
        gct_filter_add_kind(filter, event->kind);
        const uint64_t places[] = {event->slot, event->holder, event->scanned_object};
        for (size_t place = 0; place < G_N_ELEMENTS(places); place++)
            if (places[place])
                g_array_append_val(slots, places[place]);
        last_entry = MAX(last_entry, event->entry);
    }
    gct_filter_set_entries(filter, context->scope.first_entry, last_entry);
    struct search search = {
        .replay = {.model = {guarantees, .user_data = &search},
                   .inspect = inspect,
                   .watch.addresses = gct_sort_addresses(slots)},
        .by_entry = by_entry,
    };
    gct_replay_run(&search.replay, context, filter);
}
