/* Replays the events around some slots, to find the objects that they were in. */
#include "analyze/life/holders.h"

#include "analyze/model/replay.h"

struct search {
    struct gct_replay replay;
    GHashTable *by_entry;
};

static bool is_certain(const struct gct_heap *heap, const struct gct_object *holder,
                       const struct gct_holding *holding)
{
    /* A slot that is logged too high may belong to the object below. */
    if (holding->kind == GCT_EV_wbarrier &&
        holding->slot - holder->extent.start < heap->terms->quirks.store_slot_slack)
        return false;
    /* Where threads are unordered, the birth of the true holder may be logged later. */
    return !(holder->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_DOUBTFUL)) &&
           (heap->terms->exact_order || !gct_is_dead(heap, holder));
}

static void inspect(void *context, const struct gct_step *step)
{
    struct search *search = context;
    if (step->role != GCT_ROLE_NONE)
        return;
    struct gct_holding *holding = g_hash_table_lookup(search->by_entry, &step->event->entry);
    if (!holding)
        return;
    const struct gct_heap *heap = &search->replay.heap;
    const struct gct_object *holder = gct_map_around(&heap->objects, holding->slot);
    if (holder && !search->replay.is_blind && is_certain(heap, holder, holding)) {
        holding->holder = holder->extent.start;
        holding->vtable = holder->vtable;
    }
}

void gct_find_holders(const struct gct_subject *subject, const struct gct_terms *terms,
                      GPtrArray *holdings)
{
    if (holdings->len == 0)
        return;
    g_autoptr(GHashTable) by_entry = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct search search = {.replay = {.inspect = inspect}, .by_entry = by_entry};
    gct_filter *filter = gct_replay_filter(&subject->scope);
    uint64_t last_entry = 0;
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < holdings->len; i++) {
        struct gct_holding *holding = holdings->pdata[i];
        g_hash_table_insert(by_entry, &holding->entry, holding);
        gct_filter_add_kind(filter, holding->kind);
        g_array_append_val(slots, holding->slot);
        last_entry = MAX(last_entry, holding->entry);
    }
    gct_filter_set_entries(filter, subject->scope.first_entry, last_entry);
    gct_heap_init(&search.replay.heap, terms);
    search.replay.heap.context = &search;
    gct_replay_focus(&search.replay, subject, filter,
                     (struct gct_focus){.addresses = gct_sort_addresses(slots)});
    gct_heap_clear(&search.replay.heap);
}
