/* Builds the list of holders for a row, and the table that says what cutting each one frees. */
#include "report/holders.h"

#include "report/heap_route.h"
#include "report/notice.h"

#include <inttypes.h>

static uint64_t new_route_text(const struct gct_route *route)
{
    g_auto(gct_worded_route) worded = gct_word_route(route);
    return (uintptr_t)g_strdup(worded.text->str);
}

gct_worded_holders gct_word_holders(const struct gct_route *first, const gct_holders *holders,
                                    uint8_t chosen)
{
    uint64_t *texts = g_new(uint64_t, GCT_MAX_HOLDERS + 1);
    size_t count = 0;
    if (first)
        texts[count++] = new_route_text(first);
    for (uint32_t i = 0; holders && i < holders->count; i++)
        if (chosen & 1U << i)
            texts[count++] = new_route_text(&holders->list[i].route);
    return (gct_worded_holders){{texts, count}};
}

void gct_worded_holders_clear(gct_worded_holders *worded)
{
    for (size_t i = 0; i < worded->texts.count; i++)
        g_free((void *)gct_listed_text(&worded->texts, i));
    g_free((void *)worded->texts.items);
}

static char *new_cut_text(const struct gct_holder *holder)
{
    const struct gct_cut *cut = &holder->cut;
    if (!cut->owner)
        return g_strdup(holder->route.root);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < cut->fields->len; i++) {
        gct_append_short_type(g_string_append(text, i > 0 ? " and " : ""), cut->owner);
        g_string_append_printf(text, ".%s", (const char *)cut->fields->pdata[i]);
    }
    if (cut->fields->len == 0) {
        gct_append_short_type(g_string_append(text, "references from "), cut->owner);
        gct_append_short_type(g_string_append(text, " to "), cut->target);
    }
    if (cut->owner_count > 1)
        g_string_append_printf(text, ", in %" PRIu32 " objects", cut->owner_count);
    return g_string_free(text, FALSE);
}

static void add_rows(struct gct_table *table, const gct_holders *holders, size_t rank,
                     bool has_rank)
{
    for (uint32_t i = 0; i < holders->count; i++) {
        const struct gct_holder *holder = &holders->list[i];
        g_auto(gct_worded_route) route = gct_word_route(&holder->route);
        g_autofree char *cut = new_cut_text(holder);
        struct gct_cell cells[] = {GCT_CELL(ID, u, rank),
                                   GCT_CELL(COUNT, u, holder->held_count),
                                   GCT_CELL(BYTES, u, holder->freed_bytes),
                                   GCT_CELL(BYTES, u, holders->freed_bytes),
                                   gct_text_cell(cut),
                                   holder->cut.owner ? GCT_CELL(ADDRESS, u, holder->cut.address)
                                                     : GCT_NO_CELL,
                                   GCT_CELL(BOOL, u, holder->is_ambiguous),
                                   GCT_ROUTE_CELLS(route)};
        gct_table_add_row(table, has_rank ? cells : cells + 1);
    }
}

static bool has_cut_inside_container(const gct_holders *holders)
{
    for (uint32_t i = 0; i < holders->count; i++)
        if (holders->list[i].cut.is_below_stack && holders->list[i].cut.fields->len == 0)
            return true;
    return false;
}

/* Whether most of what all the cuts free together is freed by none of them alone. */
static bool shares_objects(const gct_holders *holders)
{
    uint64_t one_by_one = 0;
    for (uint32_t i = 0; i < holders->count; i++)
        one_by_one += holders->list[i].freed_bytes;
    return one_by_one < holders->freed_bytes - holders->freed_bytes / 2;
}

struct gct_table *gct_add_holders_table(struct gct_result *result, const gct_holders *const *sets,
                                        size_t count, bool has_rank)
{
    static const struct gct_column columns[] = {{"rank", "#"},
                                                {"count", "Objects"},
                                                {"freed_bytes", "Freed if cut"},
                                                {"all_freed_bytes", "If all are cut"},
                                                {"cut", "Where to cut"},
                                                {"cut_address", NULL},
                                                {"doubtful", NULL},
                                                GCT_ROUTE_COLUMNS};
    bool has_several = false;
    for (size_t i = 0; i < count; i++)
        has_several |= sets[i] && sets[i]->count > 1;
    size_t skipped = has_rank ? 0 : 1;
    struct gct_table *table = gct_result_add_table(
        result,
        (struct gct_column){"holders", has_several ? "Independent holders of the objects" : NULL},
        columns + skipped, G_N_ELEMENTS(columns) - skipped);
    table->notes[0].key = GCT_ROUTE_KEY;
    table->is_whole = true;
    for (size_t i = 0; i < count; i++) {
        if (!sets[i])
            continue;
        add_rows(table, sets[i], i + 1, has_rank);
        if (sets[i]->count > 1 && has_cut_inside_container(sets[i]))
            GCT_ADD_NOTICE(result, CUT_BELOW_STACK);
        if (sets[i]->count > 1 && sets[i]->releases_stacks)
            GCT_ADD_NOTICE(result, STACKS_RELEASED);
        if (sets[i]->is_truncated)
            GCT_ADD_NOTICE(result, MORE_HOLDERS, GCT_CELL(COUNT, u, GCT_MAX_HOLDERS));
        else if (shares_objects(sets[i]))
            GCT_ADD_NOTICE(result, SHARED_BY_HOLDERS);
    }
    return table;
}
