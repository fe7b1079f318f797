/* Runs a search with the reader's filter, and corrects the result where Mono's program matches
 * differently. */
#include "compat/sgen_grep/search.h"

#include "read/cursor.h"
#include "read/sgen/dialect.h"
#include "read/trace.h"

#include <string.h>

#define HIT_SLOTS (GCT_MAX_FIELDS + 1) /* the last is for a field that the event lacks */

struct search {
    const struct gct_sgen_query *query;
    const struct gct_schema *schemas;
    gct_filter *hits;
    GArray *addresses; /* cut to the word size of the file */
    bool is_sgen_kind[GCT_KIND_LIMIT];
};

static uint64_t cut_to_word(const struct gct_sgen_query *query, uint64_t address)
{
    return query->arithmetic.word_bits == 32 ? (uint32_t)address : address;
}

static void prepare(struct search *search)
{
    const struct gct_sgen_query *query = search->query;
    gct_filter *hits = search->hits;
    hits->arithmetic = query->arithmetic;
    for (guint i = 0; i < query->addresses->len; i++) {
        uint64_t address = cut_to_word(query, g_array_index(query->addresses, uint64_t, i));
        g_array_append_val(search->addresses, address);
        gct_filter_add_address(hits, address);
    }
    for (guint i = 0; i < query->vtables->len; i++)
        gct_filter_add_vtable(hits, cut_to_word(query, g_array_index(query->vtables, uint64_t, i)));
    gct_filter_set_entries(hits, gct_filter_searches(hits) ? query->first_entry : UINT64_MAX,
                           UINT64_MAX);

    for (unsigned kind = 1; kind < GCT_FIRST_FOREIGN_KIND; kind++) {
        struct gct_sgen_shape shape;
        search->is_sgen_kind[kind] = gct_sgen_nearest_shape(GCT_SGEN_V2, kind, &shape);
        if (search->is_sgen_kind[kind] && shape.is_landmark && query->addresses->len > 0)
            gct_filter_add_landmark(hits, kind);
    }
}

static const struct gct_rule *rule_for(const struct search *search, const struct gct_event *event,
                                       guint address)
{
    struct gct_sorted_values searched = {&g_array_index(search->addresses, uint64_t, address), 1};
    return gct_match_rule(&search->schemas[event->kind], event, searched,
                          search->query->arithmetic);
}

/* The filter also passes a `mark` entry whose vtable matches, but Mono's program never tests that
 * vtable. */
static bool is_selected(const struct search *search, const struct gct_event *event)
{
    if (search->query->all && !gct_filter_hits(search->hits, &search->schemas[event->kind], event))
        return false;
    if (event->kind != GCT_EV_mark || search->query->vtables->len == 0)
        return true;
    for (guint i = 0; i < search->addresses->len; i++)
        if (rule_for(search, event, i))
            return true;
    return false;
}

static void find_hit_fields(const struct search *search, struct gct_sgen_row *row, unsigned *hit_by)
{
    row->hit_by = memset(hit_by, 0, HIT_SLOTS * sizeof *hit_by);
    /* world_stopping is the only landmark whose fields Mono's program tests. */
    if (search->hits->landmarks[row->event->kind] && row->event->kind != GCT_EV_world_stopping)
        return;
    for (guint i = search->addresses->len; i-- > 0;) {
        const struct gct_rule *rule = rule_for(search, row->event, i);
        if (rule && rule->test != GCT_RULE_AT)
            hit_by[rule->field] = i + 1;
    }
}

uint64_t gct_sgen_search(gct_reader *reader, const struct gct_sgen_query *query,
                         gct_sgen_row_sink *sink, void *state)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct search search = {
        query, gct_reader_trace(reader)->schemas, gct_filter_new(), addresses, {false}};
    prepare(&search);
    gct_filter *all = gct_filter_new();
    gct_filter_set_entries(all, query->first_entry, UINT64_MAX);
    gct_read_cursor *cursor = gct_cursor_open(reader, query->all ? all : search.hits, 0);

    uint64_t left_out = 0;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct gct_sgen_row));
    g_autoptr(GArray) hit_by = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (const struct gct_batch *batch = NULL; (batch = gct_cursor_next(cursor))->count > 0;) {
        const struct gct_event *events = batch->events;
        size_t count = batch->count;
        struct gct_sgen_row *first = (void *)g_array_set_size(rows, (guint)count)->data;
        struct gct_sgen_row *row = first;
        g_array_set_size(hit_by, (guint)count * HIT_SLOTS);
        for (const struct gct_event *event = events; event < events + count; event++) {
            *row = (struct gct_sgen_row){event, is_selected(&search, event), NULL};
            if (row->selected && query->wants_hit_fields)
                find_hit_fields(&search, row,
                                &g_array_index(hit_by, unsigned, (event - events) * HIT_SLOTS));
            left_out += !search.is_sgen_kind[event->kind];
            row += search.is_sgen_kind[event->kind] && (row->selected || query->all);
        }
        if (!sink(state, first, (size_t)(row - first)))
            break;
    }
    gct_cursor_close(cursor);
    gct_filter_free(all);
    gct_filter_free(search.hits);
    return left_out;
}
