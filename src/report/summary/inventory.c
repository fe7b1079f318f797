/* The sections of the summary on the runtime itself: its threads, what it loaded and compiled, its
 * counters, and code coverage. */
#include "report/profile.h"
#include "report/summary/sections.h"

static void add_amount(struct gct_table *table, const char *what, uint64_t count,
                       struct gct_cell bytes)
{
    if (count > 0)
        gct_table_add_row(
            table, (struct gct_cell[]){GCT_CELL(COUNT, u, count), bytes, gct_text_cell(what)});
}

static void report_loaded(const struct gct_report *report)
{
    static const struct gct_column columns[] = {
        {"count", "Count"}, {"bytes", "Code"}, {"what", "What"}};
    const struct gct_inventory *inventory = &report->profile->inventory;
    struct gct_table *table = GCT_ADD_SECTION(report, "loaded", "Loaded and compiled", columns);
    add_amount(table, "methods", inventory->compiled_methods,
               GCT_CELL(BYTES, u, inventory->compiled_bytes));
    add_amount(table, "runtime helpers", inventory->helpers,
               GCT_CELL(BYTES, u, inventory->helper_bytes));
    add_amount(table, "classes", inventory->classes, GCT_NO_CELL);
    add_amount(table, "vtables", inventory->vtables, GCT_NO_CELL);
    add_amount(table, "images", inventory->items[GCT_IMAGES]->len, GCT_NO_CELL);
    add_amount(table, "contexts", inventory->items[GCT_CONTEXTS]->len, GCT_NO_CELL);
}

static void report_items(const struct gct_report *report, enum gct_item_kind kind,
                         struct gct_column name)
{
    static const struct gct_column columns[] = {
        {"since_ns", "Since"}, {"until_ns", "Until"}, {"id", "Id"}, {"name", "Name"}};
    struct gct_table *table = GCT_ADD_SECTION(report, name.key, name.label, columns);
    const GPtrArray *items = report->profile->inventory.items[kind];
    for (guint i = 0; i < items->len; i++) {
        const struct gct_item *item = items->pdata[i];
        gct_table_add_row(
            table,
            (struct gct_cell[]){GCT_CELL(TIME, u, item->since_ns),
                                item->has_ended ? GCT_CELL(TIME, u, item->until_ns) : GCT_NO_CELL,
                                kind == GCT_ASSEMBLIES ? GCT_NO_CELL : GCT_CELL(ID, u, item->id),
                                gct_text_cell(item->name)});
    }
}

/* Returns a cell that shows a counter's last value in its unit. */
static struct gct_cell amount_of(const struct gct_runtime_counter *counter)
{
    struct gct_cell value = gct_counter_cell(counter->last);
    if (value.type == GCT_CELL_ID || (value.type == GCT_CELL_INT && value.value.i >= 0))
        value.type = counter->unit == GCT_UNIT_BYTES ? GCT_CELL_BYTES : GCT_CELL_COUNT;
    return value;
}

static const char *unit_of(struct gct_cell amount)
{
    if (amount.type == GCT_CELL_DURATION)
        return "ns";
    return amount.type == GCT_CELL_BYTES ? "bytes" : NULL;
}

static void report_counters(const struct gct_report *report)
{
    static const struct gct_column columns[] = {
        {"value", "Last value"}, {"section", "Section"}, {"name", "Counter"}, {"unit", NULL}};
    struct gct_table *table = GCT_ADD_SECTION(report, "counters", "Counters", columns);
    const GPtrArray *counters = report->profile->counters.all;
    /* The notable counters come first. */
    for (int notable = 1; notable >= 0; notable--) {
        for (guint i = 0; i < counters->len; i++) {
            const struct gct_runtime_counter *counter = counters->pdata[i];
            struct gct_cell value = amount_of(counter);
            if (counter->has_value && counter->is_notable == notable)
                gct_table_add_row(table, (struct gct_cell[]){value, gct_text_cell(counter->section),
                                                             gct_text_cell(counter->name),
                                                             gct_text_cell(unit_of(value))});
        }
    }
}

static void report_coverage(const struct gct_report *report)
{
    static const struct gct_column columns[] = {{"methods", "Methods"},
                                                {"fully_covered", "Fully covered"},
                                                {"partly_covered", "Partly"},
                                                {"assembly", "Assembly"}};
    struct gct_table *table = GCT_ADD_SECTION(report, "coverage", "Coverage", columns);
    const GArray *assemblies = report->profile->coverage.assemblies;
    for (guint i = 0; i < assemblies->len; i++) {
        const struct gct_coverage_assembly_fields *assembly =
            &g_array_index(assemblies, struct gct_coverage_assembly_fields, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, assembly->methods),
                                                     GCT_CELL(COUNT, u, assembly->fully_covered),
                                                     GCT_CELL(COUNT, u, assembly->partly_covered),
                                                     gct_text_cell(assembly->name.text)});
    }
}

void gct_report_inventory(const struct gct_report *report)
{
    report_items(report, GCT_THREADS, (struct gct_column){"threads", "Threads"});
    report_loaded(report);
    report_items(report, GCT_ASSEMBLIES, (struct gct_column){"assemblies", "Assemblies"});
    report_items(report, GCT_DOMAINS, (struct gct_column){"domains", "Domains"});
    report_counters(report);
    report_coverage(report);
}
