/* Reads the sightings of a few values, and keeps the addresses of the most recent ones. */
#include "analyze/replay/life/slot_search.h"

#include "analyze/replay/model/collector_state.h"

/* The search keeps two sets of this many addresses, and discards the older when both are full. */
#define ADDRESSES_PER_SET 4096U

struct search {
    const struct gct_slot_query *query;
    struct gct_found_slots found;
    GHashTable *newer;
    GHashTable *older;
    struct gct_scanners scanners;
};

static void add_address(struct search *search, uint64_t address)
{
    if (address == 0)
        return;
    g_hash_table_add(search->newer, GCT_KEY(address));
    if (g_hash_table_size(search->newer) < ADDRESSES_PER_SET)
        return;
    GHashTable *discarded = search->older;
    search->found.is_partial |= g_hash_table_size(discarded) > 0;
    g_hash_table_remove_all(discarded);
    search->older = search->newer;
    search->newer = discarded;
}

static bool is_sought(const struct search *search, uint64_t value)
{
    return gct_any_value_within(search->query->values, value, value);
}

static const enum gct_kind arrivals[] = {GCT_EV_alloc, GCT_EV_alloc_pinned, GCT_EV_alloc_degraded,
                                         GCT_EV_copy};

static bool reuses_address(const struct gct_slot_query *query, const struct gct_event *event)
{
    uint64_t start = event->kind == GCT_EV_copy ? event->as.copy.to : event->as.alloc.obj;
    for (size_t i = 0; i < G_N_ELEMENTS(arrivals); i++)
        if (event->kind == arrivals[i])
            return event->entry > query->departed_at && start == query->address;
    return false;
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct search *search = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        struct gct_sighting sighting;
        if (reuses_address(search->query, event))
            return false;
        gct_scanners_note(&search->scanners, event);
        if (!gct_read_sighting(event, search->found.slots_are_holders, &sighting) ||
            !(is_sought(search, sighting.value) || is_sought(search, sighting.old_value)))
            continue;
        search->found.sightings++;
        search->found.last_entry = event->entry;
        search->found.lacks_holders |= gct_is_scan_without_holder(event);
        if (!gct_is_handle(sighting.kind))
            add_address(search, sighting.slot);
        add_address(search, sighting.holder);
        add_address(search, gct_scanned_object(&search->scanners, event));
    }
    return true;
}

static void run_search(const struct gct_context *context, struct search *search, bool follows_scans)
{
    const struct gct_slot_query *query = search->query;
    gct_filter *filter = gct_scope_filter(&context->scope);
    gct_filter_set_entries(filter, MAX(query->first_entry, context->scope.first_entry),
                           context->scope.last_entry);
    for (size_t i = 0; query->departed_at != GCT_NO_ENTRY && i < G_N_ELEMENTS(arrivals); i++)
        gct_filter_add_kind(filter, arrivals[i]);
    gct_filter_add_sightings(filter);
    for (size_t i = 0; i < query->values.count; i++)
        gct_filter_add_address(filter, query->values.values[i]);
    if (follows_scans) {
        gct_filter_add_landmark(filter, GCT_EV_scan_begin);
        gct_filter_add_landmark(filter, GCT_EV_collection_begin);
    }
    search->found.sightings = 0;
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = consume, .state = search});
}

static void append_key(void *key, void *value, void *addresses)
{
    (void)value;
    uint64_t address = (uintptr_t)key;
    g_array_append_val(addresses, address);
}

struct gct_found_slots gct_find_slots(const struct gct_context *context,
                                      const struct gct_guarantees *guarantees,
                                      const struct gct_slot_query *query)
{
    g_autoptr(GHashTable) first = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) second = g_hash_table_new(NULL, NULL);
    struct search search = {query, .newer = first, .older = second};
    search.found.slots_are_holders = gct_slots_are_holders(context, guarantees);
    run_search(context, &search, false);
    /* Reading every `scan_begin` is slow, and most traces name their holders. */
    if (search.found.lacks_holders && gct_trace_has(context, GCT_EV_scan_begin))
        run_search(context, &search, true);
    GArray *addresses = search.found.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_hash_table_foreach(first, append_key, addresses);
    g_hash_table_foreach(second, append_key, addresses);
    g_array_append_vals(addresses, query->values.values, (guint)query->values.count);
    return search.found;
}
