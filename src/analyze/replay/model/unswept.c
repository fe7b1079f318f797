/* Keeps the set of unswept spans, and sweeps them. */
#include "analyze/replay/model/unswept.h"

void gct_unswept_init(struct gct_unswept *unswept)
{
    *unswept = (struct gct_unswept){
        .has_all = true,
        .by_space = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
    };
    for (size_t i = 0; i <= GCT_LAST_GENERATION; i++)
        unswept->by_generation[i] = g_hash_table_new(NULL, NULL);
    gct_range_set_init(&unswept->spans, g_free);
}

void gct_unswept_clear(struct gct_unswept *unswept)
{
    gct_range_set_clear(&unswept->spans);
    for (size_t i = 0; i <= GCT_LAST_GENERATION; i++)
        g_hash_table_unref(unswept->by_generation[i]);
    g_hash_table_unref(unswept->by_space);
}

static uint64_t start_of_span(uint64_t address)
{
    return address - address % GCT_CACHE_SPAN_BYTES;
}

void gct_unswept_add_span(struct gct_unswept *unswept, uint64_t address)
{
    struct gct_address_range span = gct_range_of(start_of_span(address), GCT_CACHE_SPAN_BYTES);
    if (!gct_range_set_find(&unswept->spans, span.start))
        gct_range_set_add(&unswept->spans, g_memdup2(&span, sizeof span));
}

static void wait_in(struct gct_unswept *unswept, GHashTable *set, uint64_t address)
{
    uint64_t start = start_of_span(address);
    if (set != unswept->last_set || start != unswept->last_start)
        g_hash_table_add(set, GCT_KEY(start));
    unswept->last_set = set;
    unswept->last_start = start;
}

void gct_unswept_await_collection(struct gct_unswept *unswept, uint64_t address, uint8_t generation)
{
    wait_in(unswept, unswept->by_generation[generation], address);
}

void gct_unswept_await_space(struct gct_unswept *unswept, uint64_t address, struct gct_space *space)
{
    GHashTable *set = g_hash_table_lookup(unswept->by_space, space);
    if (!set) {
        set = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(unswept->by_space, space, set);
    }
    wait_in(unswept, set, address);
}

static void add_waiting(struct gct_unswept *unswept, GHashTable *set)
{
    GHashTableIter iterator;
    void *start = NULL;
    for (g_hash_table_iter_init(&iterator, set); g_hash_table_iter_next(&iterator, &start, NULL);)
        gct_unswept_add(unswept, GPOINTER_TO_SIZE(start));
    g_hash_table_remove_all(set);
    unswept->last_set = NULL;
}

void gct_unswept_add_collected(struct gct_unswept *unswept, uint8_t generation)
{
    for (size_t i = 0; i <= generation; i++)
        add_waiting(unswept, unswept->by_generation[i]);
}

void gct_unswept_add_space(struct gct_unswept *unswept, const struct gct_space *space)
{
    GHashTableIter iterator;
    void *set = NULL;
    if (!space) {
        g_hash_table_iter_init(&iterator, unswept->by_space);
        while (g_hash_table_iter_next(&iterator, NULL, &set))
            add_waiting(unswept, set);
        g_hash_table_remove_all(unswept->by_space);
    } else if ((set = g_hash_table_lookup(unswept->by_space, space))) {
        add_waiting(unswept, set);
    }
}

static gboolean add_region(void *start, void *region, void *unswept)
{
    (void)start;
    gct_unswept_add_span(unswept, ((const struct gct_region *)region)->extent.start);
    return FALSE;
}

/* Returns the part of the span that lies in the range. The two must overlap. */
static struct gct_address_range part_within(struct gct_address_range span,
                                            struct gct_address_range range)
{
    uint64_t start = MAX(span.start, range.start);
    return gct_range_of(start, MIN(gct_range_end(span), gct_range_end(range)) - start);
}

void gct_unswept_sweep(struct gct_unswept *unswept, struct gct_object_map *map,
                       struct gct_address_range range,
                       bool (*visit)(void *user_data, struct gct_object *object), void *user_data)
{
    if (unswept->has_all) {
        gct_range_set_remove_overlapping(&unswept->spans, GCT_ALL_ADDRESSES);
        g_tree_foreach(map->regions.tree, add_region, unswept);
        unswept->has_all = false;
    }
    for (uint64_t next = start_of_span(range.start); next < gct_range_end(range);) {
        struct gct_address_range *span = gct_range_set_first_from(&unswept->spans, next);
        if (!span || !gct_ranges_overlap(*span, range))
            return;
        next = gct_range_end(*span);
        gct_map_sweep(map, part_within(*span, range), visit, user_data);
        if (gct_range_covers(range, *span))
            gct_range_set_remove(&unswept->spans, span);
    }
}
