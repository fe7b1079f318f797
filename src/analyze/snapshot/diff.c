#include "analyze/snapshot/diff.h"

#include "analyze/allocs.h"
#include "analyze/completeness.h"
#include "analyze/pauses.h"
#include "analyze/profile/alloc_tally.h"
#include "analyze/snapshot/caveats.h"
#include "analyze/snapshot/census.h"

#include <inttypes.h>
#include <string.h>

enum measure { HEAP, ALLOCATIONS, PAUSES, MEASURES };

/* For each measure a result like that of `allocs`, which lacks its totals if the side does. */
struct figures {
    struct gct_result *of[MEASURES];
    bool is_partial[MEASURES]; /* the trace has only a part of it, so it is not shown */
};

static const struct total {
    enum measure measure;
    const char *fact;
    const char *name;
} totals[] = {{HEAP, "bytes", "heap bytes"},
              {HEAP, "count", "heap objects"},
              {ALLOCATIONS, "bytes", "allocated bytes"},
              {ALLOCATIONS, "count", "allocated objects"},
              {PAUSES, "pauses", "pauses"},
              {PAUSES, "total_ns", "total pause"},
              {PAUSES, "snapshot_ns", "pause for snapshots"},
              {PAUSES, "p50_ns", "median pause"},
              {PAUSES, "p99_ns", "p99 pause"},
              {PAUSES, "max_ns", "longest pause"}};

static const char *const measure_names[] = {"heap", "allocations", "pauses"};

static bool is_known(const struct figures *figures, enum measure measure)
{
    return gct_result_fact(figures->of[measure], measure == PAUSES ? "pauses" : "bytes").type !=
           GCT_CELL_NONE;
}

static void count_heap(const struct gct_diff_side *side, struct gct_result *result)
{
    struct gct_snapshot *snapshot = side->snapshot;
    if (!snapshot) {
        g_autofree char *reason = gct_snapshots_explain_lack(side->snapshots, GCT_LAST_SHOT);
        gct_result_add_notice(result, "%s", reason);
        return;
    }
    g_autoptr(gct_graph) graph = snapshot->flaw ? NULL : gct_graph_load(side->snapshots, snapshot);
    if (snapshot->flaw) {
        gct_result_add_notice(result,
                              "snapshot %" PRIu32
                              " is incomplete, so the heap is not compared: %s; "
                              "--shot chooses another",
                              snapshot->number, gct_snapshot_flaw_text(snapshot));
        return;
    }
    if (side->is_substitute)
        gct_snapshots_tell_of_limit(side->snapshots, result);
    gct_add_oddities(graph, result);
    g_autoptr(gct_census) census = gct_census_of(graph);
    gct_result_add_fact(result, "bytes", NULL, GCT_CELL(BYTES, u, census->bytes));
    gct_result_add_fact(result, "count", NULL, GCT_CELL(COUNT, u, census->objects));
    static const struct gct_column columns[] = {{"bytes", NULL}, {"count", NULL}, {"type", NULL}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", NULL},
                                                   columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < census->types->len; i++) {
        const struct gct_type_census *row = gct_census_row(census, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, row->bytes),
                                                     GCT_CELL(COUNT, u, row->count),
                                                     gct_text_cell(row->name)});
    }
}

/* The families of the events that the allocations were counted from. */
static unsigned allocation_families(const struct gct_subject *subject,
                                    const struct gct_result *allocations)
{
    if (!gct_trace_has_births(subject))
        return GCT_FAMILY_BIT(OBJECT) | GCT_FAMILY_BIT(ALLOC_SAMPLE);
    return GCT_FAMILY_BIT(OBJECT) |
           (gct_result_fact(allocations, "estimated").value.u ? GCT_FAMILY_BIT(ALLOC_SAMPLE) : 0);
}

/* A part of one run against the whole of another would give a false change. The notices on the
 * trace's completeness give the cause. */
static void withhold_partial_measures(const struct gct_subject *subject, struct figures *figures)
{
    bool was_at_gc = is_known(figures, ALLOCATIONS) && gct_level_was_gc_in_scope(subject);
    bool *is_partial = figures->is_partial;
    is_partial[ALLOCATIONS] =
        was_at_gc ||
        !gct_scope_is_complete(subject, allocation_families(subject, figures->of[ALLOCATIONS]));
    is_partial[PAUSES] = !gct_scope_is_complete(subject, GCT_FAMILY_BIT(COLLECTION));
    g_autoptr(GString) withheld = g_string_new(NULL);
    struct gct_result *last = NULL;
    for (enum measure measure = ALLOCATIONS; measure <= PAUSES; measure++) {
        if (!is_partial[measure] || !is_known(figures, measure))
            continue;
        gct_result_free(figures->of[measure]);
        last = figures->of[measure] = gct_result_new();
        g_string_append_printf(withheld, "%s%s", withheld->len ? " and " : "",
                               measure_names[measure]);
    }
    if (last)
        gct_result_add_notice(last, "%s are not compared, since the trace has only some of them%s",
                              withheld->str, was_at_gc ? ": the level was gc for a time" : "");
}

static struct figures measure_side(const struct gct_diff_side *side, bool ends_at_snapshot)
{
    struct figures figures = {.of = {gct_result_new(), gct_result_new(), gct_result_new()}};
    struct gct_subject subject = *side->snapshots->subject;
    if (ends_at_snapshot)
        subject.scope.last_entry = MIN(subject.scope.last_entry, side->snapshot->last_entry);
    count_heap(side, figures.of[HEAP]);
    gct_analyze_allocs(&subject, GCT_ALLOCS_BY_TYPE, figures.of[ALLOCATIONS]);
    gct_analyze_pauses(&subject, figures.of[PAUSES]);
    withhold_partial_measures(&subject, &figures);
    return figures;
}

static bool has_notice(const struct gct_result *result, const char *notice)
{
    return g_ptr_array_find_with_equal_func(result->notices, notice, g_str_equal, NULL);
}

/* One that holds for both sides is given once, and without a name. */
static void pass_notices_on(const struct gct_diff_side sides[2], const struct figures figures[2],
                            enum measure measure, struct gct_result *result)
{
    for (size_t side = 0; side < 2; side++) {
        const GPtrArray *notices = figures[side].of[measure]->notices;
        for (guint i = 0; i < notices->len; i++) {
            const char *notice = notices->pdata[i];
            if (!has_notice(figures[!side].of[measure], notice))
                gct_result_add_notice(result, "%s: %s", sides[side].name, notice);
            else if (side == 0)
                gct_result_add_notice(result, "%s", notice);
        }
    }
}

/* JSON gets the signed change. People get it in its unit, under one of two headings. */
#define CHANGE_COLUMNS                                                                          \
    {"before", "Before"}, {"after", "After"}, {"change", NULL}, {NULL, "More"}, {NULL, "Less"}, \
    {                                                                                           \
        "ratio", "By"                                                                           \
    }
#define CHANGE_CELLS 6U

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static void set_change(struct gct_cell *cells, struct gct_cell before, struct gct_cell after)
{
    uint64_t from = before.value.u;
    uint64_t to = after.value.u;
    struct gct_cell amount = {before.type, {.u = distance(from, to)}};
    bool has_both = before.type != GCT_CELL_NONE && after.type != GCT_CELL_NONE;
    cells[0] = before;
    cells[1] = after;
    cells[2] = has_both ? GCT_CELL(INT, u, to - from) : GCT_NO_CELL;
    cells[3] = has_both && to > from ? amount : GCT_NO_CELL;
    cells[4] = has_both && to < from ? amount : GCT_NO_CELL;
    cells[5] = has_both && from > 0
                   ? GCT_CELL(FRACTION, f, ((double)to - (double)from) / (double)from)
                   : GCT_NO_CELL;
}

struct change {
    const char *type;
    enum measure measure;
    uint64_t bytes[2];
    uint64_t counts[2];
};

static void list_changes(const struct figures figures[2], enum measure measure, GArray *changes)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t side = 0; side < 2; side++) {
        const struct gct_table *table = figures[side].of[measure]->tables->pdata[0];
        for (size_t i = 0; i < gct_table_row_count(table); i++) {
            const struct gct_cell *row = gct_table_row(table, i);
            const char *type = row[gct_table_column(table, "type")].value.text;
            if (!g_hash_table_contains(places, type)) {
                g_hash_table_insert(places, (void *)type, GUINT_TO_POINTER(changes->len));
                g_array_append_vals(changes, (&(struct change){.type = type, .measure = measure}),
                                    1);
            }
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, type));
            struct change *change = &g_array_index(changes, struct change, place);
            change->bytes[side] += row[gct_table_column(table, "bytes")].value.u;
            change->counts[side] += row[gct_table_column(table, "count")].value.u;
        }
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    int order = gct_order(distance(b->bytes[0], b->bytes[1]), distance(a->bytes[0], a->bytes[1]));
    return order ? order : strcmp(a->type, b->type);
}

static void add_types(const struct figures figures[2], struct gct_result *result)
{
    static const struct gct_column columns[] = {CHANGE_COLUMNS,        {"count_before", NULL},
                                                {"count_after", NULL}, {"count_change", "Objects"},
                                                {"measure", "In"},     {"type", "Type"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"rows", "Bytes by type"}, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    for (enum measure measure = HEAP; measure <= ALLOCATIONS; measure++)
        if (is_known(&figures[0], measure) && is_known(&figures[1], measure))
            list_changes(figures, measure, changes);
    g_array_sort(changes, compare_changes);
    for (guint i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        if (change->bytes[0] == change->bytes[1] && change->counts[0] == change->counts[1])
            continue;
        struct gct_cell cells[] = {[CHANGE_CELLS] = GCT_CELL(COUNT, u, change->counts[0]),
                                   GCT_CELL(COUNT, u, change->counts[1]),
                                   GCT_CELL(INT, u, change->counts[1] - change->counts[0]),
                                   gct_text_cell(measure_names[change->measure]),
                                   gct_text_cell(change->type)};
        set_change(cells, GCT_CELL(BYTES, u, change->bytes[0]),
                   GCT_CELL(BYTES, u, change->bytes[1]));
        gct_table_add_row(table, cells);
    }
}

static void add_totals(const struct figures figures[2], struct gct_result *result)
{
    static const struct gct_column columns[] = {CHANGE_COLUMNS, {"measure", "Measure"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"totals", "Totals"},
                                                   columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    for (const struct total *total = totals; total < totals + G_N_ELEMENTS(totals); total++) {
        struct gct_cell cells[] = {[CHANGE_CELLS] = gct_text_cell(total->name)};
        set_change(cells, gct_result_fact(figures[0].of[total->measure], total->fact),
                   gct_result_fact(figures[1].of[total->measure], total->fact));
        bool is_idle =
            strcmp(total->fact, "snapshot_ns") == 0 && !cells[0].value.u && !cells[1].value.u;
        if (!is_idle && (cells[0].type != GCT_CELL_NONE || cells[1].type != GCT_CELL_NONE))
            gct_table_add_row(table, cells);
    }
}

static bool exceeds(const struct figures figures[2], enum measure measure,
                    struct gct_diff_limit limit)
{
    uint64_t before = gct_result_fact(figures[0].of[measure], "bytes").value.u;
    uint64_t after = gct_result_fact(figures[1].of[measure], "bytes").value.u;
    if (after <= before)
        return false;
    return limit.is_percentage ? (double)(after - before) * 100 > limit.amount * (double)before
                               : (double)(after - before) > limit.amount;
}

static bool is_incomplete(const struct gct_diff_side *side)
{
    return side->snapshot && side->snapshot->flaw;
}

/* Whether the side's snapshot is whole, and is the one that was meant. A side without any passes,
 * unless it was recorded to have some. */
static bool has_intended_heap(const struct gct_diff_side *side)
{
    const struct gct_subject *subject = side->snapshots->subject;
    if (side->snapshot)
        return !side->snapshot->flaw && !side->is_substitute;
    const char *heap = gct_reader_property(subject->reader, "heap");
    return side->snapshots->in_trace == 0 && (!heap || strcmp(heap, "request") == 0);
}

static bool is_damaged(const struct gct_diff_side *side)
{
    const gct_reader *reader = side->snapshots->subject->reader;
    return gct_reader_damage_count(reader) > 0 ||
           gct_reader_property(reader, GCT_SOURCE_DAMAGE_KEY);
}

/* Why the limit cannot be checked, to be freed; NULL if it can. `last` is its last measure. */
static char *find_obstacle(const struct gct_diff_side sides[2], const struct figures figures[2],
                           enum measure last)
{
    for (size_t side = 0; side < 2; side++) {
        const char *name = sides[side].name;
        if (is_damaged(&sides[side]))
            return g_strdup_printf("%s is damaged", name);
        if (last == ALLOCATIONS && figures[side].is_partial[ALLOCATIONS])
            return g_strdup_printf("%s has only a part of the run", name);
        if (!has_intended_heap(&sides[side]))
            return g_strdup_printf("%s lacks a whole snapshot of the moment to compare", name);
    }
    bool has_any = false;
    for (enum measure measure = HEAP; measure <= last; measure++) {
        bool before = is_known(&figures[0], measure);
        if (before != is_known(&figures[1], measure))
            return g_strdup_printf("only %s has the %s", sides[!before].name,
                                   measure_names[measure]);
        has_any |= before;
    }
    return has_any ? NULL : g_strdup("it takes allocations or snapshots");
}

static enum gct_diff_outcome check_limit(const struct gct_diff_side sides[2],
                                         const struct figures figures[2],
                                         struct gct_diff_limit limit, struct gct_result *result)
{
    enum measure last = sides[0].snapshots == sides[1].snapshots ? HEAP : ALLOCATIONS;
    bool is_above = false;
    for (enum measure measure = HEAP; measure <= last; measure++) {
        if (is_known(&figures[0], measure) && is_known(&figures[1], measure) &&
            exceeds(figures, measure, limit)) {
            is_above = true;
            gct_result_add_notice(result, "the %s grew by more than --fail-above allows",
                                  measure_names[measure]);
        }
    }
    g_autofree char *obstacle = find_obstacle(sides, figures, last);
    if (!obstacle)
        return is_above ? GCT_DIFF_ABOVE : GCT_DIFF_WITHIN;
    gct_result_add_notice(result, "--fail-above cannot be checked: %s", obstacle);
    return GCT_DIFF_UNDECIDED;
}

static void describe_side(const struct gct_diff_side *side, const char *key, const char *label,
                          const char *shot_key, struct gct_result *result)
{
    const struct gct_snapshot *snapshot = side->snapshot;
    g_autofree char *text =
        snapshot ? g_strdup_printf("%s, snapshot %" PRIu32 "%s", side->name, snapshot->number,
                                   is_incomplete(side) ? " (INCOMPLETE)" : "")
                 : g_strdup(side->name);
    gct_result_add_fact(result, NULL, label, gct_text_cell(text));
    gct_result_add_fact(result, key, NULL, gct_text_cell(side->name));
    gct_result_add_fact(result, shot_key, NULL,
                        snapshot ? GCT_CELL(ID, u, snapshot->number) : GCT_NO_CELL);
}

enum gct_diff_outcome gct_analyze_diff(const struct gct_diff_side sides[2],
                                       struct gct_diff_limit limit, struct gct_result *result)
{
    bool is_one_trace = sides[0].snapshots == sides[1].snapshots;
    const struct figures figures[2] = {measure_side(&sides[0], is_one_trace),
                                       measure_side(&sides[1], is_one_trace)};
    for (enum measure measure = HEAP; measure < MEASURES; measure++)
        pass_notices_on(sides, figures, measure, result);
    describe_side(&sides[0], "before", "Before", "shot_before", result);
    describe_side(&sides[1], "after", "After", "shot_after", result);
    bool is_estimated = gct_result_fact(figures[0].of[ALLOCATIONS], "estimated").value.u ||
                        gct_result_fact(figures[1].of[ALLOCATIONS], "estimated").value.u;
    gct_result_add_fact(result, "estimated", is_estimated ? "Allocations estimated" : NULL,
                        GCT_CELL(BOOL, u, is_estimated));

    add_types(figures, result);
    add_totals(figures, result);
    enum gct_diff_outcome outcome =
        limit.is_set ? check_limit(sides, figures, limit, result) : GCT_DIFF_WITHIN;
    gct_result_add_fact(result, "above_limit", "Above the limit",
                        limit.is_set && outcome != GCT_DIFF_UNDECIDED
                            ? GCT_CELL(BOOL, u, outcome == GCT_DIFF_ABOVE)
                            : GCT_NO_CELL);
    for (size_t side = 0; side < 2; side++)
        for (enum measure measure = HEAP; measure < MEASURES; measure++)
            gct_result_free(figures[side].of[measure]);
    return outcome;
}
