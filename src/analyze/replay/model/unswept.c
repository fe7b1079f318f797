/* Keeps the set of unswept spans, and sweeps them. */
#include "analyze/replay/model/unswept.h"

void gct_unswept_init(struct gct_unswept *unswept)
{
    *unswept =
        (struct gct_unswept){.has_all = true, .with_survivors = g_hash_table_new(NULL, NULL)};
    gct_range_set_init(&unswept->spans, g_free);
}

void gct_unswept_clear(struct gct_unswept *unswept)
{
    gct_range_set_clear(&unswept->spans);
    g_hash_table_unref(unswept->with_survivors);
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

static gboolean move_to_unswept(void *start, void *unused, void *unswept)
{
    (void)unused;
    gct_unswept_add(unswept, GPOINTER_TO_SIZE(start));
    return TRUE;
}

void gct_unswept_add_survivors(struct gct_unswept *unswept)
{
    g_hash_table_foreach_remove(unswept->with_survivors, move_to_unswept, unswept);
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
        unswept->keeps_span = !gct_range_covers(range, *span);
        unswept->revisits_span = false;
        gct_map_sweep(map, part_within(*span, range), visit, user_data);
        if (unswept->revisits_span)
            g_hash_table_add(unswept->with_survivors, GCT_KEY(span->start));
        if (!unswept->keeps_span)
            gct_range_set_remove(&unswept->spans, span);
    }
}
