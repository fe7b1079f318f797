/* Totals a snapshot's objects by type, and counts the references between types. */
#include "analyze/snapshot/census.h"

#include <string.h>

struct pair {
    uint32_t from; /* types */
    uint32_t to;
    uint64_t references;
};

static void clear_row(void *row)
{
    g_array_unref(((struct gct_type_census *)row)->referrers);
}

static gct_census *new_census(void)
{
    gct_census *census = g_new0(gct_census, 1);
    census->types = g_array_new(FALSE, FALSE, sizeof(struct gct_type_census));
    g_array_set_clear_func(census->types, clear_row);
    census->rows = gct_numbering_new();
    return census;
}

static int compare_rows(const void *left, const void *right)
{
    const struct gct_type_census *a = left;
    const struct gct_type_census *b = right;
    return a->bytes != b->bytes ? gct_order(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static int compare_referrers(const void *left, const void *right)
{
    const struct gct_referrer *a = left;
    const struct gct_referrer *b = right;
    return a->references != b->references ? gct_order(b->references, a->references)
                                          : strcmp(a->name, b->name);
}

/* Several layouts may have one type. The work does not grow with the types of other snapshots. */
static void add_types(gct_census *census, const gct_graph *graph)
{
    struct gct_numbering types = gct_numbering_new();
    g_autofree uint32_t *row_of_layout = GCT_NEW_ARRAY(uint32_t, graph->layouts->len);
    for (guint i = 0; i < graph->layouts->len; i++) {
        uint32_t type = g_array_index(graph->layouts, struct gct_layout, i).type;
        row_of_layout[i] = gct_number(&types, type);
        if (row_of_layout[i] < census->types->len)
            continue;
        struct gct_type_census row = {.type = type,
                                      .name = gct_legend_type_name(graph->legend, type),
                                      .referrers =
                                          g_array_new(FALSE, FALSE, sizeof(struct gct_referrer))};
        g_array_append_val(census->types, row);
    }
    gct_numbering_clear(&types);
    struct gct_type_census *all = (void *)census->types->data;
    for (uint32_t object = 0; object < graph->count; object++) {
        struct gct_type_census *row = &all[row_of_layout[graph->layout_of[object]]];
        row->count++;
        row->bytes += graph->sizes[object];
    }
    for (guint i = 0; i < graph->roots->len - graph->guessed_roots; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        struct gct_type_census *row = &all[row_of_layout[graph->layout_of[root->object]]];
        row->root_references++;
        row->pinning_references += root->pins;
    }
    /* A type that only duplicates had is left without objects. */
    for (guint row = census->types->len; row-- > 0;)
        if (all[row].count == 0)
            g_array_remove_index_fast(census->types, row);
    g_array_sort(census->types, compare_rows);
    for (guint row = 0; row < census->types->len; row++)
        gct_numbering_add(&census->rows, gct_census_row(census, row)->type);
}

static GArray *count_pairs(const gct_graph *graph)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));
    struct gct_numbering numbers = gct_numbering_new();
    for (uint32_t from = 0; from < graph->count; from++) {
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            __builtin_prefetch(&graph->layout_of[gct_target_ahead(graph, i)]);
            struct pair pair = {gct_type_of(graph, from), gct_type_of(graph, graph->targets[i]), 0};
            uint32_t number = gct_number(&numbers, gct_pair_key(pair.from, pair.to));
            if (number == pairs->len)
                g_array_append_val(pairs, pair);
            g_array_index(pairs, struct pair, number).references++;
        }
    }
    gct_numbering_clear(&numbers);
    return pairs;
}

static void add_referrers(gct_census *census, const gct_graph *graph)
{
    g_autoptr(GArray) pairs = count_pairs(graph);
    for (guint i = 0; i < pairs->len; i++) {
        struct pair pair = g_array_index(pairs, struct pair, i);
        struct gct_referrer referrer = {gct_legend_type_name(graph->legend, pair.from),
                                        pair.references};
        g_array_append_val(gct_census_find(census, pair.to)->referrers, referrer);
    }
    for (guint row = 0; row < census->types->len; row++)
        g_array_sort(gct_census_row(census, row)->referrers, compare_referrers);
}

struct gct_census *gct_census_of(const gct_graph *graph)
{
    gct_census *census = new_census();
    if (!graph)
        return census;
    census->objects = graph->count;
    census->bytes = graph->bytes;
    census->roots = graph->logged_roots;
    add_types(census, graph);
    add_referrers(census, graph);
    return census;
}

void gct_census_free(struct gct_census *census)
{
    g_array_unref(census->types);
    gct_numbering_clear(&census->rows);
    g_free(census);
}

const struct gct_type_census *gct_census_find(const gct_census *census, uint32_t type)
{
    uint32_t row = gct_numbering_find(&census->rows, type);
    return row == GCT_NONE ? NULL : gct_census_row(census, row);
}
