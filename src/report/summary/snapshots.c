/* The section of the report that lists the heap snapshots. */
#include "report/heap_snapshot.h"
#include "report/summary/sections.h"

/* Adds a headline for the type that has grown most since the first snapshot, if any has grown. */
static void add_growth(const struct gct_report *report, const gct_census *first,
                       const gct_census *last)
{
    const char *name = NULL;
    uint64_t most = 0;
    for (guint i = 0; i < last->types->len; i++) {
        const struct gct_type_census *type = gct_census_row(last, i);
        const struct gct_type_census *earlier = gct_census_find(first, type->type);
        uint64_t growth = type->bytes - MIN(type->bytes, earlier ? earlier->bytes : 0);
        name = growth > most ? type->name : name;
        most = MAX(most, growth);
    }
    if (name)
        gct_add_headline(report, "Grew most", GCT_CELL(BYTES, u, most), GCT_NO_CELL, name);
}

static void add_types(const struct gct_report *report, const gct_census *last)
{
    static const struct gct_column columns[] = {
        {"bytes", "Bytes"}, {"count", "Objects"}, {"type", "Type"}};
    struct gct_table *table =
        GCT_ADD_SECTION(report, "live", "Alive in the last whole snapshot", columns);
    for (guint i = 0; last && i < last->types->len; i++) {
        const struct gct_type_census *type = gct_census_row(last, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, type->bytes),
                                                     GCT_CELL(COUNT, u, type->count),
                                                     gct_text_cell(type->name)});
    }
}

void gct_report_snapshots(const struct gct_report *report, const gct_snapshot_results *results)
{
    static const struct gct_column columns[] = {{"shot", "Shot"},   {"time_ns", "Time"},
                                                {"bytes", "Bytes"}, {"count", "Objects"},
                                                {"roots", "Roots"}, {"flaw", "Incomplete"}};
    struct gct_table *table = GCT_ADD_SECTION(report, "snapshots", "Heap snapshots", columns);
    for (guint i = 0; i < results->snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(results->snapshots, i);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       GCT_CELL(ID, u, snapshot->number), GCT_CELL(TIME, u, snapshot->time_ns),
                       GCT_CELL(BYTES, u, snapshot->bytes), GCT_CELL(COUNT, u, snapshot->objects),
                       GCT_CELL(COUNT, u, snapshot->roots),
                       gct_text_cell(gct_snapshot_flaw_text(snapshot))});
    }
    const gct_census *latest = results->last_census ? results->last_census : results->first_census;
    add_types(report, latest);
    if (latest)
        gct_add_headline(report, "Alive", GCT_CELL(BYTES, u, latest->bytes), GCT_NO_CELL,
                         "in the last snapshot");
    if (results->last_census)
        add_growth(report, results->first_census, results->last_census);
}
