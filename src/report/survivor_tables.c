/* Lays out the columns of the tables about survivors, and fills in their rows. */
#include "report/survivor_tables.h"

#include "base/rounding.h"
#include "report/cell_text.h"
#include "report/process_cells.h"
#include "trace/sites.h"

#include <math.h>

#define EARLIER_TEXT_ROWS 10U

struct gct_cell gct_whole_bytes_cell(double bytes)
{
    return GCT_CELL(BYTES, u, gct_rounded(ceil(bytes)));
}

static struct gct_cell bytes_cell(struct gct_figure figure)
{
    return figure.is_known ? gct_whole_bytes_cell(figure.bytes) : GCT_NO_CELL;
}

static struct gct_cell error_cell(struct gct_figure figure)
{
    return figure.is_known ? gct_whole_bytes_cell(gct_error_of_figure(figure)) : GCT_NO_CELL;
}

static struct gct_cell partial_cell(struct gct_figure figure)
{
    return GCT_CELL(BOOL, u, gct_is_partial(figure));
}

static struct gct_cell rate_cell(const struct gct_figures *figures)
{
    double survived = figures->survived.bytes;
    double decided = MAX(figures->allocated.bytes - figures->undecided.bytes, survived);
    return figures->survived.is_known ? GCT_CELL(FRACTION, f, survived / decided) : GCT_NO_CELL;
}

/* Returns a text such as "promoted, live", which the caller frees, or NULL. */
static char *word_partial(const struct gct_figures *figures)
{
    const char *words[4] = {0};
    size_t count = 0;
    if (gct_is_partial(figures->survived))
        words[count++] = "survived";
    if (gct_is_partial(figures->promoted))
        words[count++] = "promoted";
    if (gct_is_partial(figures->live))
        words[count++] = "live";
    return count > 0 ? g_strjoinv(", ", (char **)words) : NULL;
}

/* Returns a text such as "< 2.10 ms", which the caller frees, or NULL. */
static char *word_age(struct gct_age age, bool has_clock)
{
    if (!age.is_known)
        return NULL;
    GString *text = g_string_new(age.is_lower_bound ? "> " : "< ");
    gct_append_readable(text, has_clock ? GCT_CELL(DURATION, u, age.time_ns)
                                        : GCT_CELL(BYTES, u, age.clock));
    return g_string_free(text, FALSE);
}

/* clang-format off */
#define AGE_COLUMNS(name) \
    {name "_lifetime_bytes", NULL}, {name "_lifetime_collections", NULL}, \
    {name "_lifetime_ns", NULL}, {name "_is_lower_bound", NULL}
#define FATE_COLUMNS \
    {"survived_bytes", "Survived"}, {"survived_error_bytes", "Error"}, \
    {"survival_rate", "Rate"}, \
    {"allocated_bytes", "Allocated"}, {"allocated_error_bytes", NULL}, \
    {"promoted_bytes", "Promoted"}, {"promoted_error_bytes", NULL}, \
    {"live_bytes", "Live"}, {"live_error_bytes", NULL}, \
    {"undecided_bytes", NULL}, {"unproven_bytes", NULL}, \
    AGE_COLUMNS("median"), AGE_COLUMNS("p90"), {NULL, "Median life"}
#define PARTIAL_COLUMNS \
    {"survived_is_partial", NULL}, {"promoted_is_partial", NULL}, {"live_is_partial", NULL}, \
    {NULL, "Partial"}
/* clang-format on */
#define AGE_CELLS(age, has_clock)                                                           \
    (age).is_known ? GCT_CELL(BYTES, u, (age).clock) : GCT_NO_CELL,                         \
        (age).is_known ? GCT_CELL(COUNT, u, (age).collections) : GCT_NO_CELL,               \
        (age).is_known && (has_clock) ? GCT_CELL(DURATION, u, (age).time_ns) : GCT_NO_CELL, \
        (age).is_known ? GCT_CELL(BOOL, u, (age).is_lower_bound) : GCT_NO_CELL

static bool has_sites(const struct gct_survivor_layout *layout)
{
    return gct_is_by_code(layout->by) && layout->totals->has_sites;
}

static gct_worded_site word_site(const struct gct_survivor_layout *layout,
                                 const struct gct_survivor_label *label)
{
    return gct_word_site(label->site, has_sites(layout) ? GCT_UNKNOWN_SITE : NULL,
                         label->other_lines);
}

struct gct_table *gct_begin_survivor_table(const struct gct_survivor_layout *layout,
                                           struct gct_column name, struct gct_result *result)
{
    /* clang-format off */
    static const struct gct_column by_site[] = {
        FATE_COLUMNS, GCT_TYPE_COLUMNS("Type"), GCT_SITE_COLUMNS};
    static const struct gct_column by_line[] = {
        FATE_COLUMNS, GCT_TYPE_COLUMNS("Largest type"), GCT_SITE_COLUMNS, GCT_STACK_COLUMNS};
    static const struct gct_column merged_by_site[] = {
        FATE_COLUMNS, PARTIAL_COLUMNS, GCT_TYPE_COLUMNS("Type"), GCT_SITE_COLUMNS};
    static const struct gct_column merged_by_line[] = {
        FATE_COLUMNS, PARTIAL_COLUMNS, GCT_TYPE_COLUMNS("Largest type"), GCT_SITE_COLUMNS,
        GCT_STACK_COLUMNS};
    /* clang-format on */
    bool is_by_stack = layout->by == GCT_ALLOCS_BY_STACK;
    bool has_all_types = is_by_stack || layout->by == GCT_ALLOCS_BY_LINE;
    const struct gct_column *columns = has_all_types ? by_line : by_site;
    size_t count = is_by_stack ? G_N_ELEMENTS(by_line) : G_N_ELEMENTS(by_site);
    if (layout->is_merged) {
        columns = has_all_types ? merged_by_line : merged_by_site;
        count += G_N_ELEMENTS(merged_by_site) - G_N_ELEMENTS(by_site);
    }
    struct gct_table *table = gct_result_add_table(result, name, columns, count);
    table->hides_empty_columns = true;
    if (is_by_stack)
        table->notes[0].key = GCT_CALLERS_KEY;
    if (!layout->totals->has_errors)
        gct_table_hide_column(table, "survived_error_bytes");
    gct_add_process_columns(table, layout->processes);
    return table;
}

void gct_add_survivor_row(struct gct_table *table, const struct gct_survivor_layout *layout,
                          const struct gct_survivor_row *row)
{
    const struct gct_figures *figures = &row->figures;
    g_autofree char *median = word_age(row->median_age, row->has_clock);
    g_autofree char *partial = word_partial(figures);
    g_auto(gct_worded_site) site = word_site(layout, &row->label);
    const struct gct_cell fate_cells[] = {bytes_cell(figures->survived),
                                          error_cell(figures->survived),
                                          rate_cell(figures),
                                          bytes_cell(figures->allocated),
                                          error_cell(figures->allocated),
                                          bytes_cell(figures->promoted),
                                          error_cell(figures->promoted),
                                          bytes_cell(figures->live),
                                          error_cell(figures->live),
                                          bytes_cell(figures->undecided),
                                          bytes_cell(figures->unproven),
                                          AGE_CELLS(row->median_age, row->has_clock),
                                          AGE_CELLS(row->p90_age, row->has_clock),
                                          gct_text_cell(median)};
    const struct gct_cell partial_cells[] = {partial_cell(figures->survived),
                                             partial_cell(figures->promoted),
                                             partial_cell(figures->live), gct_text_cell(partial)};
    const struct gct_cell label_cells[] = {
        GCT_TYPE_CELLS(row->label.type, gct_name_of(row->label.site)),
        GCT_SITE_CELLS(site, has_sites(layout)), GCT_CELL(TEXT_LIST, list, &row->stack.frames),
        gct_text_cell(row->stack.text)};
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(struct gct_cell));
    g_array_append_vals(cells, fate_cells, G_N_ELEMENTS(fate_cells));
    if (layout->is_merged)
        g_array_append_vals(cells, partial_cells, G_N_ELEMENTS(partial_cells));
    g_array_append_vals(cells, label_cells, G_N_ELEMENTS(label_cells));
    gct_set_row_process(table, row->label.process);
    gct_table_add_row(table, (const void *)cells->data);
}

struct gct_table *gct_begin_earlier_table(const struct gct_survivor_layout *layout,
                                          struct gct_result *result)
{
    static const struct gct_column columns[] = {{"live_bytes", "Live"},
                                                {"live_error_bytes", "Error"},
                                                GCT_TYPE_COLUMNS("Type"),
                                                GCT_SITE_COLUMNS};
    struct gct_table *table = gct_result_add_table(
        result,
        (struct gct_column){"earlier_live", "Also live, from the removed start of the trace"},
        columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    table->text_rows = EARLIER_TEXT_ROWS;
    gct_add_process_columns(table, layout->processes);
    return table;
}

void gct_add_earlier_row(struct gct_table *table, const struct gct_survivor_layout *layout,
                         const struct gct_survivor_label *label, struct gct_figure live)
{
    g_auto(gct_worded_site) site = word_site(layout, label);
    gct_set_row_process(table, label->process);
    gct_table_add_row(table,
                      (struct gct_cell[]){bytes_cell(live), error_cell(live),
                                          GCT_TYPE_CELLS(label->type, gct_name_of(label->site)),
                                          GCT_SITE_CELLS(site, has_sites(layout))});
}

void gct_end_earlier_table(struct gct_table *table)
{
    gct_table_sort(table, "live_bytes");
}

static const char *source_word(unsigned bases)
{
    switch (bases) {
    case 0:
        return NULL;
    case GCT_BASIS_SAMPLES:
        return "samples";
    case GCT_BASIS_MOVES:
        return "moves";
    case GCT_BASIS_COLLECTOR_STEPS:
        return "collector steps";
    default:
        return "mixed";
    }
}

static const char *live_label(const struct gct_survivor_totals *totals)
{
    if (gct_is_partial(totals->figures.live))
        return "Live (partial)";
    return totals->lacks_start ? "Live of those" : "Live";
}

void gct_add_survivor_facts(const struct gct_survivor_layout *layout, struct gct_result *result)
{
    const struct gct_survivor_totals *totals = layout->totals;
    const struct gct_figures *all = &totals->figures;
    const struct gct_fact facts[] = {
        {{"allocated_bytes", "Allocated"}, bytes_cell(all->allocated)},
        {{"allocated_error_bytes", NULL}, error_cell(all->allocated)},
        {{"survived_bytes", gct_is_partial(all->survived) ? "Survived (partial)" : "Survived"},
         bytes_cell(all->survived)},
        {{"survived_error_bytes", NULL}, error_cell(all->survived)},
        {{"promoted_bytes", gct_is_partial(all->promoted) ? "Promoted (partial)" : "Promoted"},
         bytes_cell(all->promoted)},
        {{"promoted_error_bytes", NULL}, error_cell(all->promoted)},
        {{"undecided_bytes", all->undecided.bytes > 0 ? "Undecided" : NULL},
         bytes_cell(all->undecided)},
        {{"live_bytes", live_label(totals)}, bytes_cell(all->live)},
        {{"live_error_bytes", NULL}, error_cell(all->live)},
        {{"live_at_ns", "Live as of"},
         totals->has_live_time ? GCT_CELL(TIME, u, totals->live_at_ns) : GCT_NO_CELL},
        {{"unproven_bytes", all->unproven.bytes > 0 ? "Perhaps live" : NULL},
         bytes_cell(all->unproven)},
        {{"collections", "Collections"},
         totals->bases ? GCT_CELL(COUNT, u, totals->collections) : GCT_NO_CELL},
        {{"source", "From"}, gct_text_cell(source_word(totals->bases))},
        {{"estimated", NULL}, GCT_CELL(BOOL, u, totals->is_estimated)}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        gct_result_add_fact(result, facts[i].column.key, facts[i].column.label, facts[i].cell);
    if (!layout->is_merged)
        return;
    gct_result_add_fact(result, "survived_is_partial", NULL, partial_cell(all->survived));
    gct_result_add_fact(result, "promoted_is_partial", NULL, partial_cell(all->promoted));
    gct_result_add_fact(result, "live_is_partial", NULL, partial_cell(all->live));
}
