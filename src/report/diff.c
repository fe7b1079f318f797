/* The tables of the `diff` command. */
#include "report/diff.h"

#include "report/allocs.h"
#include "report/completeness.h"
#include "report/heap_snapshot.h"
#include "report/notice.h"
#include "report/pauses.h"
#include "report/source_cells.h"
#include "trace/sites.h"

#include <inttypes.h>

static const char *const measure_names[GCT_DIFF_MEASURES] = {"heap", "allocations", "pauses"};

static void add_heap_notices(const struct gct_diff_side *side, struct gct_result *notices)
{
    struct gct_diff_source source = side->source;
    if (side->lacks_heap_rows)
        GCT_ADD_NOTICE(notices, HEAP_WITHOUT_SITES);
    if (side->heap_rows_are_estimated)
        GCT_ADD_NOTICE(notices, HEAP_SITES_ESTIMATED);
    if (!source.snapshot) {
        gct_explain_missing_snapshot(source.snapshots, GCT_LAST_SHOT, notices);
    } else if (source.snapshot->flaw) {
        GCT_ADD_NOTICE(notices, HEAP_NOT_COMPARED, GCT_CELL(ID, u, source.snapshot->number),
                       gct_text_cell(gct_snapshot_flaw_text(source.snapshot)));
    } else {
        if (source.is_substitute)
            gct_add_truncation_notice(source.snapshots, notices);
        if (source.is_matched)
            GCT_ADD_NOTICE(notices, MATCHED_MOMENT, GCT_CELL(ID, u, source.snapshot->number));
        else
            gct_add_teardown_notice(source.snapshots, source.snapshot, source.is_default, notices);
        gct_add_snapshot_notices(source.snapshot, notices);
    }
}

static bool is_withheld(const struct gct_diff_side *side, enum gct_diff_measure measure)
{
    return side->is_recorded[measure] && side->is_partial[measure];
}

/* Returns a new result that has only the notices about one measure of one side. */
static struct gct_result *notices_of(const struct gct_diff_side *side,
                                     enum gct_diff_measure measure)
{
    struct gct_result *notices = gct_result_new();
    bool withholds_allocations = is_withheld(side, GCT_DIFF_ALLOCATIONS);
    bool withholds_both = withholds_allocations && is_withheld(side, GCT_DIFF_PAUSES);
    if (measure == GCT_DIFF_HEAP)
        add_heap_notices(side, notices);
    else if (measure == GCT_DIFF_ALLOCATIONS && !withholds_allocations)
        gct_add_allocation_notices(&side->context, side->allocations, notices);
    else if (!is_withheld(side, measure))
        gct_add_pause_notices(&side->context, side->pauses, notices);
    else if (measure == GCT_DIFF_PAUSES || !withholds_both)
        GCT_ADD_NOTICE(
            notices, MEASURES_NOT_COMPARED,
            gct_text_cell(withholds_both ? "allocations and pauses" : measure_names[measure]),
            GCT_CELL(BOOL, u, withholds_allocations && side->allocations->misses_gc_level));
    return notices;
}

static bool has_same_notice(const struct gct_result *result, const struct gct_notice *notice)
{
    for (guint i = 0; i < result->notices->len; i++)
        if (g_str_equal(gct_notice_at(result, i)->text, notice->text))
            return true;
    return false;
}

/* A notice that applies to both sides is given once. Any other names its trace. */
static void add_measure_notices(const gct_diff *diff, const char *const names[2],
                                enum gct_diff_measure measure, struct gct_result *result)
{
    g_autoptr(gct_result) before = notices_of(&diff->sides[0], measure);
    g_autoptr(gct_result) after = notices_of(&diff->sides[1], measure);
    const struct gct_result *sides[2] = {before, after};
    for (size_t side = 0; side < 2; side++) {
        for (guint i = 0; i < sides[side]->notices->len; i++) {
            const struct gct_notice *notice = gct_notice_at(sides[side], i);
            if (has_same_notice(sides[1 - side], notice))
                GCT_ADD_NOTICE(result, OF_BOTH_SIDES, gct_text_cell(notice->text));
            else
                GCT_ADD_NOTICE(result, OF_TRACE, gct_text_cell(names[side]),
                               gct_text_cell(notice->text));
        }
    }
}

/* The columns with which both tables begin. JSON gets the change as a signed number. The text
 * output gets it with its unit, under either "More" or "Less". */
/* clang-format off */
#define CHANGE_COLUMNS \
    {"before", "Before"}, {"after", "After"}, {"change", NULL}, {NULL, "More"}, {NULL, "Less"}, \
    {"ratio", "By"}
/* clang-format on */
#define CHANGE_CELLS 6U

static void set_change(struct gct_cell *cells, struct gct_cell before, struct gct_cell after)
{
    uint64_t from = before.value.u;
    uint64_t to = after.value.u;
    struct gct_cell amount = {before.type, {.u = MAX(from, to) - MIN(from, to)}};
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

static void add_change(struct gct_table *table, enum gct_allocs_by by,
                       const struct gct_change *change)
{
    /* Unless the rows are lines, they may cover several, and the line differs between builds. */
    struct gct_location code = change->code.site ? *change->code.site : (struct gct_location){0};
    g_autofree char *with_file = change->needs_file && by != GCT_ALLOCS_BY_LINE
                                     ? g_strconcat(code.function, " in ", code.short_file, NULL)
                                     : NULL;
    code.name = code.function = with_file ? with_file : code.function;
    code.line = by == GCT_ALLOCS_BY_LINE ? code.line : 0;
    g_auto(gct_worded_site) site = gct_word_site(change->code.site ? &code : NULL,
                                                 gct_is_by_code(by) ? GCT_UNKNOWN_SITE : NULL, 0);
    bool type_is_site = gct_site_of_type(change->names, change->type).site != NULL;
    g_auto(gct_worded_stack) stack = {0};
    if (by == GCT_ALLOCS_BY_STACK)
        stack = gct_word_attributed_stack(change->names, change->code, false);
    struct gct_cell cells[] = {
        [CHANGE_CELLS] = GCT_CELL(COUNT, u, change->counts[0]),
        GCT_CELL(COUNT, u, change->counts[1]),
        GCT_CELL(INT, u, change->counts[1] - change->counts[0]),
        gct_text_cell(measure_names[change->measure]),
        gct_text_cell(gct_is_by_code(by) && type_is_site ? NULL : change->type),
        GCT_SITE_CELLS(site, gct_is_by_code(by) || !type_is_site),
        GCT_CELL(TEXT_LIST, list, &stack.frames),
        gct_text_cell(stack.text)};
    set_change(cells, GCT_CELL(BYTES, u, change->bytes[0]), GCT_CELL(BYTES, u, change->bytes[1]));
    gct_table_add_row(table, cells);
}

static void add_changes(const gct_diff *diff, struct gct_result *result)
{
    static const struct gct_column columns[] = {CHANGE_COLUMNS,        {"count_before", NULL},
                                                {"count_after", NULL}, {"count_change", "Objects"},
                                                {"measure", "In"},     {"type", "Type"},
                                                GCT_SITE_COLUMNS,      GCT_STACK_COLUMNS};
    static const char *const labels[GCT_ALLOCS_GROUPINGS] = {
        [GCT_ALLOCS_BY_TYPE] = "Bytes by type",
        [GCT_ALLOCS_BY_SITE] = "Bytes by site, with the type that changed most",
        [GCT_ALLOCS_BY_LINE] = "Bytes by line, with the type that changed most",
        [GCT_ALLOCS_BY_STACK] = "Bytes by stack, with the type that changed most"};
    bool has_stacks = diff->by == GCT_ALLOCS_BY_STACK;
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"rows", labels[diff->by]}, columns,
                             G_N_ELEMENTS(columns) - (has_stacks ? 0 : 2));
    table->hides_empty_columns = true;
    table->notes[0].key = has_stacks ? GCT_CALLERS_KEY : NULL;
    for (guint i = 0; i < diff->changes->len; i++)
        add_change(table, diff->by, &g_array_index(diff->changes, struct gct_change, i));
}

enum total {
    HEAP_BYTES,
    HEAP_OBJECTS,
    ALLOCATED_BYTES,
    ALLOCATED_OBJECTS,
    PAUSES,
    TOTAL_PAUSE,
    SNAPSHOT_PAUSE,
    MEDIAN_PAUSE,
    P99_PAUSE,
    LONGEST_PAUSE,
    /* These are shown only if the recorder took time on either side. */
    RECORDER_PAUSE,
    PROGRAM_PAUSES,
    PROGRAM_TOTAL_PAUSE,
    PROGRAM_MEDIAN_PAUSE,
    PROGRAM_P99_PAUSE,
    PROGRAM_LONGEST_PAUSE,
    TOTALS
};

/* Sets the cells of the totals that the side has, and leaves the others unchanged. */
static void fill_totals(const struct gct_diff_side *side, struct gct_cell totals[TOTALS])
{
    if (gct_has_measure(side, GCT_DIFF_HEAP)) {
        totals[HEAP_BYTES] = GCT_CELL(BYTES, u, side->source.snapshot->bytes);
        totals[HEAP_OBJECTS] = GCT_CELL(COUNT, u, side->source.snapshot->objects);
    }
    if (gct_has_measure(side, GCT_DIFF_ALLOCATIONS)) {
        totals[ALLOCATED_BYTES] = GCT_CELL(BYTES, u, side->allocations->bytes);
        totals[ALLOCATED_OBJECTS] = GCT_CELL(COUNT, u, side->allocations->count);
    }
    if (!gct_has_measure(side, GCT_DIFF_PAUSES))
        return;
    const struct gct_durations *own = &side->pauses->program.durations;
    totals[RECORDER_PAUSE] = GCT_CELL(DURATION, u, side->pauses->recorder_ns);
    totals[PROGRAM_PAUSES] = GCT_CELL(COUNT, u, own->count);
    totals[PROGRAM_TOTAL_PAUSE] = GCT_CELL(DURATION, u, own->total_ns);
    if (own->count > 0) {
        totals[PROGRAM_MEDIAN_PAUSE] = GCT_CELL(DURATION, u, own->p50_ns);
        totals[PROGRAM_P99_PAUSE] = GCT_CELL(DURATION, u, own->p99_ns);
        totals[PROGRAM_LONGEST_PAUSE] = GCT_CELL(DURATION, u, own->max_ns);
    }
    const struct gct_durations *durations = &side->pauses->statistics.durations;
    totals[PAUSES] = GCT_CELL(COUNT, u, durations->count);
    totals[TOTAL_PAUSE] = GCT_CELL(DURATION, u, durations->total_ns);
    totals[SNAPSHOT_PAUSE] = GCT_CELL(DURATION, u, side->pauses->statistics.snapshot_ns);
    if (durations->count > 0) {
        totals[MEDIAN_PAUSE] = GCT_CELL(DURATION, u, durations->p50_ns);
        totals[P99_PAUSE] = GCT_CELL(DURATION, u, durations->p99_ns);
        totals[LONGEST_PAUSE] = GCT_CELL(DURATION, u, durations->max_ns);
    }
}

static void add_totals(const gct_diff *diff, struct gct_result *result)
{
    static const char *const names[TOTALS] = {"heap bytes",
                                              "heap objects",
                                              "allocated bytes",
                                              "allocated objects",
                                              "pauses",
                                              "total pause",
                                              "pause for snapshots",
                                              "median pause",
                                              "p99 pause",
                                              "longest pause",
                                              "pause by the recorder",
                                              "pauses without the recorder",
                                              "total pause without the recorder",
                                              "median pause without the recorder",
                                              "p99 pause without the recorder",
                                              "longest pause without the recorder"};
    static const struct gct_column columns[] = {CHANGE_COLUMNS, {"measure", "Measure"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"totals", "Totals"},
                                                   columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    struct gct_cell before[TOTALS] = {0};
    struct gct_cell after[TOTALS] = {0};
    fill_totals(&diff->sides[0], before);
    fill_totals(&diff->sides[1], after);
    bool has_recorder_time =
        before[RECORDER_PAUSE].value.u > 0 || after[RECORDER_PAUSE].value.u > 0;
    for (enum total total = 0; total < TOTALS; total++) {
        struct gct_cell cells[] = {[CHANGE_CELLS] = gct_text_cell(names[total])};
        set_change(cells, before[total], after[total]);
        bool is_shown =
            total == SNAPSHOT_PAUSE
                ? before[total].value.u > 0 || after[total].value.u > 0
                : before[total].type != GCT_CELL_NONE || after[total].type != GCT_CELL_NONE;
        if (is_shown && (total < RECORDER_PAUSE || has_recorder_time))
            gct_table_add_row(table, cells);
    }
}

static void add_limit(const gct_diff *diff, const char *const names[2], struct gct_result *result)
{
    static const enum gct_notice_code codes[] = {
        [GCT_OBSTACLE_DAMAGE] = GCT_NOTICE_LIMIT_SIDE_DAMAGED,
        [GCT_OBSTACLE_PARTIAL_RUN] = GCT_NOTICE_LIMIT_SIDE_PARTIAL,
        [GCT_OBSTACLE_NO_SNAPSHOT] = GCT_NOTICE_LIMIT_SIDE_LACKS_SNAPSHOT,
        [GCT_OBSTACLE_UNLIKE_MOMENTS] = GCT_NOTICE_LIMIT_UNLIKE_MOMENTS,
        [GCT_OBSTACLE_ONE_SIDED] = GCT_NOTICE_LIMIT_ONE_SIDED,
        [GCT_OBSTACLE_NO_DATA] = GCT_NOTICE_LIMIT_WITHOUT_DATA};
    for (enum gct_diff_measure measure = 0; measure < GCT_DIFF_MEASURES; measure++)
        if (diff->exceeds_limit[measure])
            GCT_ADD_NOTICE(result, ABOVE_LIMIT, gct_text_cell(measure_names[measure]));
    const struct gct_cell values[] = {gct_text_cell(names[diff->obstacle_side]),
                                      gct_text_cell(measure_names[diff->obstacle_measure])};
    if (diff->obstacle)
        gct_add_notice(result, codes[diff->obstacle], values, G_N_ELEMENTS(values));
    gct_result_add_fact(result, "above_limit", "Above the limit",
                        diff->limit.is_set && !diff->obstacle
                            ? GCT_CELL(BOOL, u, gct_is_above_limit(diff))
                            : GCT_NO_CELL);
}

static void describe_side(const struct gct_snapshot *snapshot, const char *name, const char *key,
                          const char *label, const char *shot_key, struct gct_result *result)
{
    g_autofree char *text =
        snapshot ? g_strdup_printf("%s, snapshot %" PRIu32 "%s", name, snapshot->number,
                                   snapshot->flaw ? " (INCOMPLETE)" : "")
                 : g_strdup(name);
    gct_result_add_fact(result, NULL, label, gct_text_cell(text));
    gct_result_add_fact(result, key, NULL, gct_text_cell(name));
    gct_result_add_fact(result, shot_key, NULL,
                        snapshot ? GCT_CELL(ID, u, snapshot->number) : GCT_NO_CELL);
}

static bool is_estimated(const struct gct_diff_side *side)
{
    return gct_has_measure(side, GCT_DIFF_ALLOCATIONS) && side->allocations->is_estimated;
}

/* The facts cover both traces: their lost events add up, they are closed only if both are, and
 * damaged if either is. Whether they are closed is unknown if it is unknown for either, even when
 * the other is damaged, which gct_add_completeness_facts cannot express. Each notice names its
 * trace. */
static void add_completeness(const gct_diff *diff, const char *const names[2],
                             struct gct_result *result)
{
    size_t traces = diff->sides[0].source.snapshots == diff->sides[1].source.snapshots ? 1 : 2;
    uint64_t lost = 0;
    bool is_closed = true;
    bool is_damaged = false;
    bool has_unknown_ending = false;
    for (size_t side = 0; side < traces; side++) {
        /* Use the scope that the user gave, which may be wider than the side's. */
        const struct gct_context *context = diff->sides[side].source.snapshots->context;
        struct gct_completeness own = gct_completeness_of(context);
        lost += own.lost;
        is_closed &= gct_is_closed_file(own.ending) && !own.is_cut;
        is_damaged |= own.is_damaged;
        has_unknown_ending |= own.ending == GCT_ENDING_UNKNOWN && !own.is_damaged;
        g_autoptr(gct_result) notices = gct_result_new();
        gct_add_completeness_notices(context, &own, notices);
        for (guint i = 0; i < notices->notices->len; i++)
            GCT_ADD_NOTICE(result, OF_TRACE, gct_text_cell(names[side]),
                           gct_text_cell(gct_notice_at(notices, i)->text));
    }
    gct_result_add_fact(result, "lost", lost ? "Lost events" : NULL, GCT_CELL(COUNT, u, lost));
    gct_result_add_fact(result, "closed", NULL,
                        has_unknown_ending ? GCT_NO_CELL : GCT_CELL(BOOL, u, is_closed));
    gct_result_add_fact(result, "damaged", is_damaged ? "Damaged" : NULL,
                        GCT_CELL(BOOL, u, is_damaged));
}

void gct_report_diff(const gct_diff *diff, const char *const names[2], struct gct_result *result)
{
    for (enum gct_diff_measure measure = 0; measure < GCT_DIFF_MEASURES; measure++)
        add_measure_notices(diff, names, measure, result);
    describe_side(diff->sides[0].source.snapshot, names[0], "before", "Before", "shot_before",
                  result);
    describe_side(diff->sides[1].source.snapshot, names[1], "after", "After", "shot_after", result);
    bool has_estimate = is_estimated(&diff->sides[0]) || is_estimated(&diff->sides[1]);
    gct_result_add_fact(result, "estimated", has_estimate ? "Allocations estimated" : NULL,
                        GCT_CELL(BOOL, u, has_estimate));
    add_changes(diff, result);
    add_totals(diff, result);
    add_limit(diff, names, result);
    add_completeness(diff, names, result);
}
