/* The tables of the `heap` command, and the notices for the exports of a snapshot. */
#include "report/heap.h"

#include "report/advice.h"
#include "report/heap_route.h"
#include "report/heap_snapshot.h"
#include "report/notice.h"

static struct gct_cell share_cell(uint64_t bytes, const gct_snapshot_results *results)
{
    return GCT_CELL(FRACTION, f, (double)bytes / (double)MAX(results->chosen->bytes, 1));
}

static void add_types(const gct_snapshot_results *results, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"bytes", "Bytes"},
                                                {"share", "Share"},
                                                {"retained", "Retained"},
                                                {"count", "Objects"},
                                                {"type", "Type"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Types"},
                                                   columns, G_N_ELEMENTS(columns));
    const GArray *types = results->contents->types;
    for (guint i = 0; i < types->len; i++) {
        const struct gct_heap_type *type = &g_array_index(types, struct gct_heap_type, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, type->objects.bytes),
                                                     share_cell(type->objects.bytes, results),
                                                     GCT_CELL(BYTES, u, type->retained),
                                                     GCT_CELL(COUNT, u, type->objects.count),
                                                     gct_text_cell(type->name)});
    }
}

static void add_ambiguous_types(const gct_snapshot_results *results, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"bytes", "Bytes"}, {"share", "Share"}, {"count", "Objects"}, {"type", "Type"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"doubtful", "Held only through doubtful references"}, columns,
        G_N_ELEMENTS(columns));
    const GArray *types = results->contents->ambiguous_types;
    for (guint i = 0; i < types->len; i++) {
        const struct gct_heap_type *type = &g_array_index(types, struct gct_heap_type, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, type->objects.bytes),
                                                     share_cell(type->objects.bytes, results),
                                                     GCT_CELL(COUNT, u, type->objects.count),
                                                     gct_text_cell(type->name)});
    }
}

static void add_dominators(const gct_snapshot_results *results, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"retained", "Retained"},        {"share", "Share"}, {"count", "Objects"},
        {"address", "Address"},          {"type", "Type"},   {"core", NULL},
        {"core_type", "Mostly through"}, GCT_ROUTE_COLUMNS};
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"dominators", "Biggest dominators"},
                             columns, G_N_ELEMENTS(columns));
    table->notes[0].key = GCT_ROUTE_KEY;
    table->hides_empty_columns = true;
    const GArray *dominators = results->contents->dominators;
    for (guint i = 0; i < dominators->len; i++) {
        const struct gct_top_dominator *top =
            &g_array_index(dominators, struct gct_top_dominator, i);
        g_auto(gct_worded_route) route = gct_word_route_in(results->chosen, &top->route);
        gct_table_add_row(
            table, (struct gct_cell[]){GCT_CELL(BYTES, u, top->retained.bytes),
                                       share_cell(top->retained.bytes, results),
                                       GCT_CELL(COUNT, u, top->retained.count),
                                       GCT_CELL(ADDRESS, u, top->address), gct_text_cell(top->type),
                                       top->core_type ? GCT_CELL(ADDRESS, u, top->core_address)
                                                      : GCT_NO_CELL,
                                       gct_text_cell(top->core_type), GCT_ROUTE_CELLS(route)});
    }
}

static void add_root_kinds(const gct_snapshot_results *results, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"bytes", "Bytes"},
                                                {"share", "Share"},
                                                {"count", "Objects"},
                                                {"roots", "Roots"},
                                                {"kind", "Kind"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"root_kinds", "By kind of the nearest root"}, columns,
        G_N_ELEMENTS(columns));
    const GArray *kinds = results->contents->root_kinds;
    for (guint i = 0; i < kinds->len; i++) {
        const struct gct_root_kind_total *total =
            &g_array_index(kinds, struct gct_root_kind_total, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, total->objects.bytes),
                                                     share_cell(total->objects.bytes, results),
                                                     GCT_CELL(COUNT, u, total->objects.count),
                                                     GCT_CELL(COUNT, u, total->roots),
                                                     gct_text_cell(total->kind)});
    }
}

void gct_report_heap(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_heap_contents *contents = results->contents;
    struct gct_object_total unreached = contents->unreached;
    gct_describe_chosen_snapshot(results, result);
    gct_result_add_fact(result, "count", "Objects", GCT_CELL(COUNT, u, results->chosen->objects));
    gct_result_add_fact(result, "bytes", "Bytes", GCT_CELL(BYTES, u, results->chosen->bytes));
    gct_result_add_fact(result, "references", "References",
                        GCT_CELL(COUNT, u, contents->references));
    gct_result_add_fact(result, "roots", "Roots", GCT_CELL(COUNT, u, results->chosen->roots));
    bool is_whole = !results->chosen->flaw;
    const char *objects = is_whole ? "Objects held by no root" : "Objects whose root is unknown";
    const char *bytes = is_whole ? "Bytes held by no root" : "Bytes whose root is unknown";
    gct_result_add_fact(result, "unreached_count", unreached.count ? objects : NULL,
                        GCT_CELL(COUNT, u, unreached.count));
    gct_result_add_fact(result, "unreached_bytes", unreached.count ? bytes : NULL,
                        GCT_CELL(BYTES, u, unreached.bytes));
    gct_add_ambiguity_facts(contents->ambiguous, result);
    add_types(results, result);
    add_dominators(results, result);
    add_root_kinds(results, result);
    if (contents->ambiguous_types)
        add_ambiguous_types(results, result);
    if (contents->has_batches)
        GCT_ADD_NOTICE(result, BATCHES);
}

void gct_report_heap_weights(const gct_snapshot_results *results, struct gct_result *result)
{
    const struct gct_context *context = results->snapshots->context;
    if (!gct_has_chosen_graph(results)) {
        gct_explain_missing_graph(results, result);
        return;
    }
    gct_describe_chosen_snapshot(results, result);
    if (results->weights.is_estimated)
        GCT_ADD_NOTICE(result, LIVE_STACKS_ESTIMATED, gct_advice(context, GCT_NEED_EVERY_STACK));
    else if (results->weights.lacks_stacks)
        GCT_ADD_NOTICE(result, NO_LIVE_STACKS, gct_advice(context, GCT_NEED_STACKS_AND_MOVES));
}
