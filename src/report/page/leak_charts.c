/* Lists the points of each leak's charts, and words what they show. */
#include "report/page/leak_charts.h"

#define MAX_CHARTED_LEAKS 50U

static const char *describe_curve(const struct gct_leak *leak)
{
    switch (leak->curve.source) {
    case GCT_CURVE_FROM_SNAPSHOTS:
        return leak->bytes < (double)leak->curve.bytes[leak->curve.count - 1]
                   ? "Its size in each snapshot, with the working set that has the same holder."
                   : "Its size in each snapshot.";
    case GCT_CURVE_FROM_CHECKS:
        return "Its size after full collections, estimated from samples.";
    case GCT_CURVE_FROM_BIRTHS:
        return "How the objects that are left at the end piled up, estimated from samples.";
    default:
        return "The trace does not show how it grew.";
    }
}

static char *describe_ages(const gct_leaks *leaks, const struct gct_leak *leak)
{
    if (leak->has_ages)
        return g_strconcat("What is left of each tenth of the program's allocation, estimated "
                           "from samples.",
                           leak->is_unproven ? " Some of it may be garbage that no full "
                                               "collection has examined."
                                             : "",
                           NULL);
    if (leaks->has_samples)
        return g_strdup("The ages are unknown, because none of these objects was sampled.");
    return g_strdup(
        "The ages are unknown, because the trace has no followed samples to show them.");
}

static void add_leak(struct gct_table *table, const gct_leaks *leaks, guint index)
{
    const struct gct_leak *leak = gct_leak_at(leaks->suspects, index);
    struct gct_u64_list times = {leak->curve.times_ns, leak->curve.count};
    struct gct_u64_list sizes = {leak->curve.bytes, leak->curve.count};
    struct gct_u64_list ages = {leak->ages, leak->has_ages ? GCT_AGE_PERIODS : 0};
    struct gct_u64_list periods = {leak->periods_ns, leak->has_ages ? GCT_AGE_PERIODS + 1 : 0};
    g_autofree char *about_ages = describe_ages(leaks, leak);
    gct_table_add_row(
        table,
        (struct gct_cell[]){GCT_CELL(ID, u, index + 1), gct_text_cell(leak->type),
                            GCT_CELL(BYTES, u, (uint64_t)leak->growth),
                            GCT_CELL(ID_LIST, list, &times), GCT_CELL(ID_LIST, list, &sizes),
                            gct_text_cell(describe_curve(leak)), GCT_CELL(ID_LIST, list, &periods),
                            GCT_CELL(ID_LIST, list, &ages), gct_text_cell(about_ages)});
}

void gct_report_leak_charts(const gct_leaks *leaks, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"rank", NULL},       {"type", NULL},  {"growth", NULL},
        {"times_ns", NULL},   {"sizes", NULL}, {"about_sizes", NULL},
        {"periods_ns", NULL}, {"ages", NULL},  {"about_ages", NULL}};
    if (leaks->suspects->len == 0)
        return;
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"leaks", NULL},
                                                   columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(leaks->suspects->len, MAX_CHARTED_LEAKS); i++)
        add_leak(table, leaks, i);
    table->omitted = leaks->suspects->len - gct_table_row_count(table);
}
