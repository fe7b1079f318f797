/* Follows stale roots to the new addresses of their objects, or else guesses them. */
#include "analyze/heap/stale_roots.h"

#include "analyze/profile/address_map.h"

/* The object that a root points to is numbered after the last such root, counting from 1. */
struct moves {
    gct_address_map *numbers; /* for each address that one of those objects has had */
    uint64_t *latest;         /* by number: the object's new address, or 0 if it has not moved */
};

static bool add_moves(void *state, const struct gct_event *events, size_t count)
{
    struct moves *moves = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_world_stopping)
            return false;
        uint32_t number = gct_address_map_get(moves->numbers, event->as.copy.from);
        /* Ignore a move to an address that is already known, so no address has two numbers. */
        if (number == 0 || gct_address_map_get(moves->numbers, event->as.copy.to) != 0)
            continue;
        gct_address_map_set(moves->numbers, event->as.copy.to, number);
        moves->latest[number] = event->as.copy.to;
    }
    return true;
}

void gct_update_stale_roots(const struct gct_context *context, const struct gct_snapshot *snapshot,
                            GArray *addresses)
{
    g_autoptr(gct_address_map) numbers = gct_address_map_new();
    g_autofree uint64_t *latest = GCT_NEW_ARRAY0(uint64_t, addresses->len);
    struct moves moves = {numbers, latest};
    for (guint i = 0; i < addresses->len; i++)
        gct_address_map_set(numbers, g_array_index(addresses, uint64_t, i), i + 1);

    static const enum gct_kind kinds[] = {GCT_EV_copy, GCT_EV_world_stopping};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, snapshot->pause_entry, UINT64_MAX);
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = add_moves, .state = &moves});

    for (guint i = 0; i < addresses->len; i++) {
        uint64_t *address = &g_array_index(addresses, uint64_t, i);
        uint64_t moved_to = latest[gct_address_map_get(numbers, *address)];
        *address = moved_to != 0 ? moved_to : *address;
    }
}

enum mark { UNMARKED, REACHED_BY_CANDIDATE, REACHED_BY_ROOT };

uint32_t gct_guess_roots(gct_graph *graph)
{
    g_autofree uint8_t *marks = GCT_NEW_ARRAY0(uint8_t, graph->count);
    g_autofree uint32_t *queue = GCT_NEW_ARRAY(uint32_t, graph->count);
    struct gct_marking marking = {graph, marks, queue, false};
    guint known = graph->roots->len;
    gct_mark_from_roots(&marking, REACHED_BY_ROOT);
    /* Each object that is still unmarked becomes a candidate, and marks all that it reaches. So a
     * candidate can be reached only from later candidates. Going through them backwards therefore
     * gives a root to just those that no other candidate reaches. */
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t object = 0; object < graph->count; object++)
        if (gct_mark_from(&marking, object, REACHED_BY_CANDIDATE))
            g_array_append_val(candidates, object);
    struct gct_root root = gct_metadata_guessed_root(graph->metadata);
    for (guint i = candidates->len; i-- > 0;) {
        root.object = g_array_index(candidates, uint32_t, i);
        if (gct_mark_from(&marking, root.object, REACHED_BY_ROOT))
            g_array_append_val(graph->roots, root);
    }
    return graph->roots->len - known;
}
