/* The tables of the `leaks` command. */
#include "report/leaks.h"

#include "report/advice.h"
#include "report/heap_route.h"
#include "report/heap_snapshot.h"
#include "report/notice.h"

#include <inttypes.h>
#include <math.h>

#define ENOUGH_SNAPSHOTS 5U /* with fewer than this, a suspected leak comes with a warning */
#define DETAILED_LEAKS 5U   /* only this many leaks have their parts and stacks listed */
#define DETAIL_ROWS 5U      /* the most parts or stacks that are listed for one leak */
#define SETTLED_ROWS 10U

static const struct gct_leak *leak_at(const GArray *leaks, guint index)
{
    return &g_array_index(leaks, struct gct_leak, index);
}

static struct gct_cell type_cell(const gct_snapshot_results *results, uint32_t type)
{
    return gct_text_cell(gct_metadata_type_name(results->snapshots->metadata, type));
}

/* Draws the sizes as a line of bars. The caller frees the text. */
static char *draw_trend(const uint64_t *sizes, size_t count)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, sizes[i]);
        high = MAX(high, sizes[i]);
    }
    double span = (double)MAX(high - low, 1);
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append(line,
                        bars[(size_t)((double)(sizes[i] - low) / span * (G_N_ELEMENTS(bars) - 1))]);
    return g_string_free(line, FALSE);
}

static struct gct_table *add_leak_table(struct gct_result *result, struct gct_column name)
{
    static const struct gct_column columns[] = {{"rank", "#"},
                                                {"growth", "Grew by"},
                                                {"retained", "Retains"},
                                                {NULL, "Trend"},
                                                {"count_growth", "More objects"},
                                                {"count", "Now"},
                                                {"type", "Type"},
                                                {"site", "Site"},
                                                {"sizes", NULL},
                                                {"doubtful_bytes", NULL},
                                                GCT_ROUTE_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->note_key = GCT_ROUTE_KEY;
    table->hides_empty_columns = true;
    return table;
}

static void add_leak(struct gct_table *table, const gct_snapshot_results *results,
                     const struct gct_leak *leak, struct gct_cell rank)
{
    struct gct_u64_list sizes = {leak->history.bytes, results->leaks->snapshot_count};
    g_autofree char *trend = draw_trend(sizes.items, sizes.count);
    g_auto(gct_worded_route) route = gct_word_route(&leak->route);
    gct_table_add_row(
        table,
        (struct gct_cell[]){
            rank, GCT_CELL(BYTES, u, (uint64_t)leak->growth), GCT_CELL(BYTES, u, leak->retained),
            gct_text_cell(trend), GCT_CELL(COUNT, u, leak->named_part.count_growth),
            GCT_CELL(COUNT, u, leak->named_part.count), type_cell(results, leak->named_part.type),
            gct_text_cell(leak->site), GCT_CELL(ID_LIST, list, &sizes),
            GCT_CELL(BYTES, u, leak->ambiguous_bytes), GCT_ROUTE_CELLS(route)});
}

static void add_parts(struct gct_table *table, const gct_snapshot_results *results,
                      const GArray *parts, struct gct_cell rank)
{
    for (guint i = 0; i < MIN(parts->len, DETAIL_ROWS); i++) {
        const struct gct_leak_part *part = &g_array_index(parts, struct gct_leak_part, i);
        gct_table_add_row(
            table,
            (struct gct_cell[]){rank, GCT_CELL(BYTES, u, (uint64_t)MAX(part->growth, 0)),
                                GCT_CELL(COUNT, u, part->count_growth),
                                GCT_CELL(COUNT, u, part->count), type_cell(results, part->type)});
    }
}

static uint64_t rounded(double number)
{
    return (uint64_t)MIN(round(number), 0x1p63);
}

static void add_stacks(struct gct_table *table, const struct gct_leak_stacks *stacks,
                       struct gct_cell rank)
{
    for (guint i = 0; i < MIN(stacks->list.items->len, DETAIL_ROWS); i++) {
        const struct gct_leak_stack *stack = gct_leak_stack_at(stacks, i);
        g_autofree char *frames = g_strjoinv(" <- ", stack->frames);
        g_autofree char *text = g_strconcat(frames, stack->has_more_frames ? " <- ..." : "", NULL);
        gct_table_add_row(table,
                          (struct gct_cell[]){rank, GCT_CELL(BYTES, u, rounded(stack->bytes)),
                                              GCT_CELL(COUNT, u, rounded(stack->count)),
                                              GCT_CELL(BOOL, u, stacks->is_estimated),
                                              gct_text_cell(stack->site), gct_text_cell(text)});
    }
}

static void add_tables(const gct_snapshot_results *results, struct gct_result *result)
{
    static const struct gct_column part_columns[] = {{"rank", "#"},
                                                     {"growth", "Grew by"},
                                                     {"count_growth", "More objects"},
                                                     {"count", "Now"},
                                                     {"type", "Type"}};
    static const struct gct_column stack_columns[] = {{"rank", "#"},        {"bytes", "Bytes"},
                                                      {"count", "Objects"}, {"estimated", NULL},
                                                      {"site", "Site"},     {"stack", NULL}};
    const gct_leaks *leaks = results->leaks;
    struct gct_table *growing =
        add_leak_table(result, (struct gct_column){"rows", "Suspected leaks"});
    struct gct_table *parts =
        gct_result_add_table(result, (struct gct_column){"parts", "What they consist of"},
                             part_columns, G_N_ELEMENTS(part_columns));
    struct gct_table *stacks =
        gct_result_add_table(result, (struct gct_column){"stacks", "Who allocated the survivors"},
                             stack_columns, G_N_ELEMENTS(stack_columns));
    stacks->note_key = "stack";
    for (guint i = 0; i < leaks->growing->len; i++) {
        const struct gct_leak *leak = leak_at(leaks->growing, i);
        struct gct_cell rank = GCT_CELL(ID, u, i + 1);
        add_leak(growing, results, leak, rank);
        if (i < DETAILED_LEAKS) {
            add_parts(parts, results, leak->parts, rank);
            add_stacks(stacks, &leak->stacks, rank);
        }
    }
    const char *label = leaks->snapshot_count < GCT_MIN_SNAPSHOTS_FOR_LEAK
                            ? "What grew"
                            : "What grew, but does not keep growing";
    struct gct_table *settled = add_leak_table(result, (struct gct_column){"settled", label});
    for (guint i = 0; i < MIN(leaks->settled->len, SETTLED_ROWS); i++)
        add_leak(settled, results, leak_at(leaks->settled, i), GCT_NO_CELL);
}

static void add_summary(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_leaks *leaks = results->leaks;
    size_t count = leaks->snapshot_count;
    uint64_t numbers[GCT_MAX_COMPARED_SNAPSHOTS];
    for (size_t i = 0; i < count; i++)
        numbers[i] = leaks->snapshots[i]->number;
    struct gct_u64_list compared = {numbers, count};
    const struct gct_snapshot *first = leaks->snapshots[0];
    const struct gct_snapshot *last = leaks->snapshots[count - 1];
    g_autofree char *which =
        g_strdup_printf("%zu, from %" PRIu32 " to %" PRIu32, count, first->number, last->number);
    gct_result_add_fact(result, NULL, "Snapshots", gct_text_cell(which));
    gct_result_add_fact(result, "shots", NULL, GCT_CELL(COUNT, u, results->snapshots->in_trace));
    gct_result_add_fact(result, "shots_read", NULL, GCT_CELL(ID_LIST, list, &compared));
    gct_result_add_fact(result, "first_bytes", "Heap at first", GCT_CELL(BYTES, u, first->bytes));
    gct_result_add_fact(result, "last_bytes", "Heap at last", GCT_CELL(BYTES, u, last->bytes));
    gct_result_add_fact(
        result, "leaks", "Suspected leaks",
        count < GCT_MIN_SNAPSHOTS_FOR_LEAK ? GCT_NO_CELL : GCT_CELL(COUNT, u, leaks->growing->len));
}

static void add_notices(const gct_snapshot_results *results, struct gct_result *result)
{
    const struct gct_context *context = results->snapshots->context;
    const gct_leaks *leaks = results->leaks;
    bool is_ambiguous = false;
    bool lacks_stacks = false;
    bool is_estimated = false;
    for (guint i = 0; i < leaks->growing->len; i++) {
        const struct gct_leak *leak = leak_at(leaks->growing, i);
        is_ambiguous |= gct_is_mostly_ambiguous(leak);
        lacks_stacks |= !leak->stacks.site;
        is_estimated |= leak->stacks.is_estimated;
        if (gct_metadata_is_batch(results->snapshots->metadata, leak->named_part.type))
            GCT_ADD_NOTICE(result, BATCHES);
    }
    if (leaks->snapshot_count < GCT_MIN_SNAPSHOTS_FOR_LEAK)
        GCT_ADD_NOTICE(result, TWO_SNAPSHOTS_ONLY);
    else if (leaks->snapshot_count < ENOUGH_SNAPSHOTS && leaks->growing->len > 0)
        GCT_ADD_NOTICE(result, FEW_SNAPSHOTS);
    if (is_ambiguous)
        GCT_ADD_NOTICE(result, AMBIGUOUS_LEAK);
    if (lacks_stacks && gct_types_are_sites(context->names))
        GCT_ADD_NOTICE(result, LEAK_LACKS_CALLERS, gct_advice(context, GCT_NEED_STACKS_AND_MOVES));
    else if (lacks_stacks)
        GCT_ADD_NOTICE(result, LEAK_LACKS_SITE, gct_advice(context, GCT_NEED_STACKS_AND_MOVES));
    if (is_estimated)
        GCT_ADD_NOTICE(result, LEAK_STACKS_ESTIMATED, gct_advice(context, GCT_NEED_EVERY_STACK));
}

static void add_incomplete_snapshots(const gct_snapshot_set *set, struct gct_result *result)
{
    const struct gct_snapshot *first = NULL;
    unsigned count = 0;
    for (guint i = set->list->len; i-- > 0;) {
        if (gct_snapshot_at(set, i)->flaw) {
            first = gct_snapshot_at(set, i);
            count++;
        }
    }
    gct_result_add_fact(result, "incomplete", count ? "Incomplete, left out" : NULL,
                        GCT_CELL(COUNT, u, count));
    if (first)
        GCT_ADD_NOTICE(result, SNAPSHOT_LEFT_OUT, GCT_CELL(ID, u, first->number),
                       GCT_CELL(COUNT, u, count), gct_text_cell(gct_snapshot_flaw_text(first)));
}

void gct_report_leaks(const gct_snapshot_results *results, struct gct_result *result)
{
    for (size_t i = 0; i < results->leaks->snapshot_count; i++)
        gct_add_snapshot_notices(results->leaks->snapshots[i], result);
    if (results->leaks->snapshot_count >= 2) {
        add_tables(results, result);
        add_summary(results, result);
        add_notices(results, result);
    }
    add_incomplete_snapshots(results->snapshots, result);
}
