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
    census->rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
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

static void add_types(gct_census *census, const gct_graph *graph)
{
    uint32_t type_count = gct_legend_type_count(graph->legend);
    g_autofree struct gct_type_census *all = GCT_NEW_ARRAY0(struct gct_type_census, type_count);
    for (uint32_t object = 0; object < graph->count; object++) {
        struct gct_type_census *row = &all[gct_type_of(graph, object)];
        row->count++;
        row->bytes += graph->sizes[object];
    }
    for (guint i = 0; i < graph->roots->len - graph->guessed_roots; i++) {
        struct gct_type_census *row = &all[gct_type_of(graph, gct_root_at(graph, i)->object)];
        row->root_references++;
        row->pinning_references += gct_root_at(graph, i)->pins;
    }
    for (uint32_t type = 0; type < type_count; type++) {
        g_array_append_vals(census->rows, &(uint32_t){GCT_NONE}, 1);
        if (all[type].count == 0)
            continue;
        all[type].type = type;
        all[type].name = gct_legend_type_name(graph->legend, type);
        all[type].referrers = g_array_new(FALSE, FALSE, sizeof(struct gct_referrer));
        g_array_append_val(census->types, all[type]);
    }
    g_array_sort(census->types, compare_rows);
    for (guint row = 0; row < census->types->len; row++)
        g_array_index(census->rows, uint32_t, gct_census_row(census, row)->type) = row;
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
    census->objects = graph->count;
    census->bytes = graph->bytes;
    census->roots = graph->logged_roots;
    add_types(census, graph);
    add_referrers(census, graph);
    return census;
}

struct gct_census *gct_census_take(const gct_snapshots *snapshots, struct gct_snapshot *snapshot)
{
    g_autoptr(gct_graph) graph = gct_graph_load(snapshots, snapshot);
    return graph ? gct_census_of(graph) : new_census();
}

void gct_census_free(struct gct_census *census)
{
    g_array_unref(census->types);
    g_array_unref(census->rows);
    g_free(census);
}

const struct gct_type_census *gct_census_find(const gct_census *census, uint32_t type)
{
    uint32_t row =
        type < census->rows->len ? g_array_index(census->rows, uint32_t, type) : GCT_NONE;
    return row == GCT_NONE ? NULL : gct_census_row(census, row);
}
