/* The tables of the `why` command. */
#include "report/why.h"

#include "report/heap_route.h"
#include "report/heap_snapshot.h"
#include "report/holders.h"
#include "report/notice.h"

#include <inttypes.h>

static const struct gct_route *own_holder(const struct gct_retention_path *path)
{
    if (!path->holders || !path->route.root)
        return NULL;
    return path->joined_route ? path->joined_route : &path->route;
}

static struct gct_table *add_paths(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_retention *retention = results->retention;
    static const struct gct_column columns[] = {
        {"count", "Objects"},   {"bytes", "Bytes"}, {"retained", "Retained"}, {"depth", "Depth"},
        {"example", "Example"}, {"type", "Type"},   GCT_ROUTE_COLUMNS,        {"holders", NULL}};
    /* The last column is left out if the holders were not sought. */
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"rows", "Shortest paths"}, columns,
                             G_N_ELEMENTS(columns) - !retention->query.wants_holders);
    table->notes[0].key = GCT_ROUTE_KEY;
    for (guint i = 0; i < retention->paths->len; i++) {
        const struct gct_retention_path *path =
            &g_array_index(retention->paths, struct gct_retention_path, i);
        g_auto(gct_worded_route) route = gct_word_route_in(results->chosen, &path->route);
        if (path->objects.count > 1)
            g_string_append_printf(route.text, " x%" PRIu64, path->objects.count);
        g_auto(gct_worded_holders) holders =
            gct_word_holders(own_holder(path), path->holders, path->other_holders);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       GCT_CELL(COUNT, u, path->objects.count),
                       GCT_CELL(BYTES, u, path->objects.bytes), GCT_CELL(BYTES, u, path->retained),
                       path->route.root ? GCT_CELL(COUNT, u, path->depth) : GCT_NO_CELL,
                       GCT_CELL(ADDRESS, u, path->example), gct_text_cell(path->type),
                       GCT_ROUTE_CELLS(route), GCT_HOLDERS_CELL(holders)});
    }
    return table;
}

/* Lists the objects on the route to a single object. */
static void add_steps(const struct gct_route *route, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"address", "Address"}, {"count", "Objects"}, {"field", "In field"}, {"type", "Type"}};
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"steps", "From the root to the object"},
                             columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    for (guint i = 0; route->root && i < route->steps->len; i++) {
        const struct gct_route_step *step = &g_array_index(route->steps, struct gct_route_step, i);
        gct_table_add_row(table, (struct gct_cell[]){
                                     step->type ? GCT_CELL(ADDRESS, u, step->address) : GCT_NO_CELL,
                                     GCT_CELL(COUNT, u, step->count),
                                     gct_text_cell(gct_step_field_text(step)),
                                     gct_text_cell(gct_step_type_text(step))});
    }
}

static void add_summary(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_retention *retention = results->retention;
    uint64_t unreached = retention->unreached_count;
    gct_describe_chosen_snapshot(results, result);
    gct_result_add_fact(result, "count", "Objects", GCT_CELL(COUNT, u, retention->objects.count));
    gct_result_add_fact(result, "bytes", "Bytes", GCT_CELL(BYTES, u, retention->objects.bytes));
    gct_result_add_fact(result, "retained", "Retained", GCT_CELL(BYTES, u, retention->retained));
    const char *label = results->chosen->flaw ? "Root unknown" : "Held by no root";
    gct_result_add_fact(result, "unreached_count", unreached ? label : NULL,
                        GCT_CELL(COUNT, u, unreached));
    gct_add_ambiguity_facts(retention->ambiguous, result);
    if (retention->ambiguous.count > 0)
        GCT_ADD_NOTICE(result, HELD_AMBIGUOUSLY, GCT_CELL(COUNT, u, retention->ambiguous.count));
    if (unreached > 0 && !results->chosen->flaw)
        GCT_ADD_NOTICE(result, HELD_BY_NO_ROOT, GCT_CELL(COUNT, u, unreached));
    if (retention->has_batches)
        GCT_ADD_NOTICE(result, BATCHES);
}

static void add_holders(const gct_retention *retention, struct gct_result *result)
{
    const gct_holders *holders = retention->holders;
    bool has_several = holders && holders->count > 1;
    gct_result_add_fact(result, "holder_count", has_several ? "Holders" : NULL,
                        GCT_CELL(COUNT, u, holders ? holders->count : 0));
    gct_result_add_fact(result, "has_more_holders", NULL,
                        GCT_CELL(BOOL, u, holders && holders->is_truncated));
    gct_result_add_fact(result, "all_freed_bytes", NULL,
                        GCT_CELL(BYTES, u, holders ? holders->freed_bytes : 0));
    struct gct_table *table = gct_add_holders_table(result, &holders, 1, false);
    if (!holders || holders->count != 1)
        return;
    /* The shortest path often starts at a stack that merely points into the only real holder. */
    const struct gct_retention_path *first =
        &g_array_index(retention->paths, struct gct_retention_path, 0);
    if (first->joined_route || first->other_holders != 0)
        table->name.label = "The holder of the objects";
}

void gct_report_why(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_retention *retention = results->retention;
    add_paths(results, result);
    if (retention->object != GCT_NONE)
        add_steps(&g_array_index(retention->paths, struct gct_retention_path, 0).route, result);
    add_summary(results, result);
    add_holders(retention, result);
    if (retention->objects.count > 0)
        return;
    struct gct_cell shot = GCT_CELL(ID, u, results->chosen->number);
    if (retention->query.is_address)
        GCT_ADD_NOTICE(result, NO_OBJECT_AT_ADDRESS, shot, gct_text_cell(retention->query.text));
    else
        GCT_ADD_NOTICE(result, NO_OBJECT_OF_TYPE, shot, gct_text_cell(retention->query.text));
}

void gct_report_all_paths(const gct_snapshot_results *results, struct gct_result *result)
{
    uint64_t listed = results->retention->objects.count;
    gct_table_sort(add_paths(results, result), "bytes");
    add_summary(results, result);
    /* The notices qualify the paths, so an empty list needs none of them. */
    if (listed == 0)
        g_ptr_array_set_size(result->notices, 0);
    if (listed < results->chosen->objects)
        GCT_ADD_NOTICE(result, UNNAMED_TYPES_UNLISTED);
}
