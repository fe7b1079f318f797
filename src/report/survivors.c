/* The report of the `survivors` command. */
#include "report/survivors.h"

#include "analyze/profile/allocations.h"
#include "base/rounding.h"
#include "report/absence.h"
#include "report/cell_text.h"
#include "report/notice.h"
#include "report/source_cells.h"
#include "trace/sites.h"

#include <math.h>

/* Bytes with an open fate get a notice if they are at least this share of the figure that lacks
 * them. */
#define NOTABLE_SHARE 0.1
#define SMALLEST_OBJECT_BYTES 8U

static struct gct_cell bytes_cell(bool is_known, double bytes)
{
    return is_known ? GCT_CELL(BYTES, u, gct_rounded(ceil(bytes))) : GCT_NO_CELL;
}

/* The cells of a row, or of the summary, that come from its fates. */
struct figures {
    struct gct_cell allocated, allocated_error;
    struct gct_cell survived, survived_error, share;
    struct gct_cell promoted, promoted_error;
    struct gct_cell live, live_error;
    struct gct_cell undecided, unproven;
};

static struct figures figures_of(const gct_survivors *survivors, const struct gct_fates *fates)
{
    bool is_known = survivors->source != GCT_SURVIVORS_UNKNOWN;
    bool knows_survived = is_known && gct_knows_survived(fates);
    bool knows_promoted = knows_survived && survivors->has_generations;
    bool knows_live = gct_knows_live(survivors, fates);
    double decided = MAX(fates->allocated.bytes - fates->undecided.bytes, fates->survived.bytes);
    return (struct figures){
        .allocated = bytes_cell(is_known, fates->allocated.bytes),
        .allocated_error = bytes_cell(is_known, survivors->counts_every_allocation
                                                    ? 0
                                                    : gct_error_of(survivors, fates->allocated)),
        .survived = bytes_cell(knows_survived, fates->survived.bytes),
        .survived_error = bytes_cell(knows_survived, gct_error_of_survived(survivors, fates)),
        .share =
            knows_survived ? GCT_CELL(FRACTION, f, fates->survived.bytes / decided) : GCT_NO_CELL,
        .promoted = bytes_cell(knows_promoted, fates->promoted.bytes),
        .promoted_error = bytes_cell(knows_promoted, gct_error_of(survivors, fates->promoted)),
        .live = bytes_cell(knows_live, fates->live.bytes),
        .live_error = bytes_cell(knows_live, gct_error_of_live(survivors, fates->live)),
        .undecided = bytes_cell(is_known, fates->undecided.bytes),
        .unproven = bytes_cell(is_known, fates->unproven.bytes)};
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
/* clang-format on */
#define AGE_CELLS(age, has_clock)                                                           \
    (age).is_known ? GCT_CELL(BYTES, u, (age).clock) : GCT_NO_CELL,                         \
        (age).is_known ? GCT_CELL(COUNT, u, (age).collections) : GCT_NO_CELL,               \
        (age).is_known && (has_clock) ? GCT_CELL(DURATION, u, (age).time_ns) : GCT_NO_CELL, \
        (age).is_known ? GCT_CELL(BOOL, u, (age).is_lower_bound) : GCT_NO_CELL

static void add_row(struct gct_table *table, const gct_survivors *survivors,
                    const struct gct_survivor_group *group)
{
    struct figures cells = figures_of(survivors, &group->fates);
    bool has_clock = survivors->context->traits.has_clock;
    g_autofree char *median = word_age(group->median_age, has_clock);
    bool has_site = gct_is_by_code(survivors->by) && survivors->has_sites;
    g_auto(gct_worded_site) site =
        gct_word_site(group->code.site, has_site ? GCT_UNKNOWN_SITE : NULL, group->other_lines);
    g_auto(gct_worded_stack) stack = {0};
    if (survivors->by == GCT_ALLOCS_BY_STACK)
        stack = gct_word_attributed_stack(survivors->context->names, group->code, true);
    gct_table_add_row(table,
                      (struct gct_cell[]){
                          cells.survived, cells.survived_error, cells.share, cells.allocated,
                          cells.allocated_error, cells.promoted, cells.promoted_error, cells.live,
                          cells.live_error, cells.undecided, cells.unproven,
                          AGE_CELLS(group->median_age, has_clock),
                          AGE_CELLS(group->p90_age, has_clock), gct_text_cell(median),
                          GCT_TYPE_CELLS(group->type, group->site), GCT_SITE_CELLS(site, has_site),
                          GCT_CELL(TEXT_LIST, list, &stack.frames), gct_text_cell(stack.text)});
}

struct gct_table *gct_add_survivor_table(const gct_survivors *survivors, size_t max_rows,
                                         struct gct_column name, struct gct_result *result)
{
    static const struct gct_column by_site[] = {FATE_COLUMNS, GCT_TYPE_COLUMNS("Type"),
                                                GCT_SITE_COLUMNS};
    static const struct gct_column by_line[] = {FATE_COLUMNS, GCT_TYPE_COLUMNS("Largest type"),
                                                GCT_SITE_COLUMNS};
    static const struct gct_column by_stack[] = {FATE_COLUMNS, GCT_TYPE_COLUMNS("Largest type"),
                                                 GCT_SITE_COLUMNS, GCT_STACK_COLUMNS};
    bool is_by_stack = survivors->by == GCT_ALLOCS_BY_STACK;
    const struct gct_column *columns = survivors->by == GCT_ALLOCS_BY_LINE ? by_line : by_site;
    struct gct_table *table =
        gct_result_add_table(result, name, is_by_stack ? by_stack : columns,
                             is_by_stack ? G_N_ELEMENTS(by_stack) : G_N_ELEMENTS(by_site));
    table->hides_empty_columns = true;
    if (is_by_stack)
        table->notes[0].key = GCT_CALLERS_KEY;
    if (survivors->resolution == 0 && survivors->total.unseen.bytes == 0)
        gct_table_hide_column(table, "survived_error_bytes");
    for (guint i = 0; i < MIN(survivors->groups->len, max_rows); i++)
        add_row(table, survivors, survivors->groups->pdata[i]);
    return table;
}

static void add_source_notices(const gct_survivors *survivors, struct gct_result *result)
{
    const struct gct_context *context = survivors->context;
    if (survivors->resolution > 0)
        GCT_ADD_NOTICE(result, SURVIVORS_ESTIMATED);
    else if (survivors->live_resolution > 0)
        GCT_ADD_NOTICE(result, LIVE_ESTIMATED);
    if (survivors->has_only_moves)
        GCT_ADD_NOTICE(result, SURVIVORS_FROM_MOVES,
                       GCT_CELL(COUNT, u, context->traits.large_object_bytes),
                       GCT_CELL(BOOL, u, survivors->estimates_unseen));
    if (survivors->lacks_spaces)
        GCT_ADD_NOTICE(result, OLD_BIRTHS_UNKNOWN, GCT_CELL(BOOL, u, survivors->infers_old_births));
    if (survivors->has_batches)
        GCT_ADD_NOTICE(result, SURVIVORS_OF_BATCHES);
    if (survivors->sites_come_from_calls)
        GCT_ADD_NOTICE(result, SITES_FROM_CALLS);
    if (gct_is_by_code(survivors->by) && !survivors->has_sites)
        GCT_ADD_NOTICE(result, NO_ALLOCATION_STACKS, gct_advice(context, GCT_NEED_EVERY_STACK));
    else if (survivors->by == GCT_ALLOCS_BY_LINE && !survivors->has_lines &&
             survivors->groups->len > 0)
        GCT_ADD_NOTICE(result, NO_LINES);
}

static void add_gap_notices(const gct_survivors *survivors, struct gct_result *result)
{
    const struct gct_context *context = survivors->context;
    if (!survivors->completeness.start_is_kept)
        GCT_ADD_NOTICE(result, BIRTHS_REMOVED);
    if (context->traits.begins_after_fork)
        GCT_ADD_NOTICE(result, BIRTHS_BEFORE_FORK);
    if (survivors->misses_gc_level)
        GCT_ADD_NOTICE(result, ALLOCATIONS_AT_GC_LEVEL);
    if (survivors->has_tiny_objects)
        GCT_ADD_NOTICE(result, TINY_OBJECTS, GCT_CELL(COUNT, u, SMALLEST_OBJECT_BYTES));
    if (survivors->abandoned_at > 0)
        GCT_ADD_NOTICE(result, SURVIVORS_ABANDONED, GCT_CELL(ID, u, survivors->abandoned_at));
    if (survivors->next_process_entry > 0)
        GCT_ADD_NOTICE(result, SURVIVORS_OF_FIRST_PROCESS,
                       GCT_CELL(ID, u, survivors->next_process_entry));
}

static bool lacks_any_live(const gct_survivors *survivors)
{
    for (guint i = 0; i < survivors->groups->len; i++) {
        const struct gct_survivor_group *group = survivors->groups->pdata[i];
        if (group->fates.unproven.bytes > 0 && !gct_knows_live(survivors, &group->fates))
            return true;
    }
    return false;
}

static void add_fate_notices(const gct_survivors *survivors, struct gct_result *result)
{
    const struct gct_fates *total = &survivors->total;
    struct gct_cell advice = gct_advice(survivors->context, GCT_NEED_FULL_COLLECTIONS);
    if (survivors->collections == 0)
        GCT_ADD_NOTICE(result, NO_COLLECTION_TO_SURVIVE);
    else if (total->undecided.bytes > NOTABLE_SHARE * total->allocated.bytes)
        GCT_ADD_NOTICE(result, UNDECIDED_BYTES, bytes_cell(true, total->undecided.bytes));
    if (!survivors->knows_live && !gct_knows_live(survivors, total))
        GCT_ADD_NOTICE(result, LIVE_UNKNOWN, advice);
    else if (total->unproven.bytes <= NOTABLE_SHARE * total->live.bytes &&
             !lacks_any_live(survivors))
        return;
    else if (survivors->misses_changes)
        GCT_ADD_NOTICE(result, FATES_MISSING, bytes_cell(true, total->unproven.bytes));
    else if (survivors->live_follows_teardown)
        GCT_ADD_NOTICE(result, DIED_IN_TEARDOWN, bytes_cell(true, total->unproven.bytes));
    else
        GCT_ADD_NOTICE(result, UNPROVEN_BYTES, bytes_cell(true, total->unproven.bytes), advice);
}

void gct_add_survivor_notices(const gct_survivors *survivors, struct gct_result *result)
{
    if (survivors->source != GCT_SURVIVORS_UNKNOWN) {
        add_source_notices(survivors, result);
        add_gap_notices(survivors, result);
        if (survivors->groups->len > 0)
            add_fate_notices(survivors, result);
    } else if (survivors->ignores_threads) {
        GCT_ADD_NOTICE(result, SAMPLES_WITHOUT_THREADS);
    } else {
        gct_add_absence_notice(survivors->context, GCT_NEED_SURVIVORS, GCT_NOTICE_NO_SURVIVORS,
                               result);
    }
}

static const char *source_word(const gct_survivors *survivors)
{
    if (survivors->source == GCT_SURVIVORS_UNKNOWN)
        return NULL;
    if (survivors->source == GCT_SURVIVORS_FROM_SAMPLES)
        return "samples";
    return survivors->has_only_moves ? "moves" : "collector steps";
}

#define EARLIER_TEXT_ROWS 10U

static void add_earlier_table(const gct_survivors *survivors, struct gct_result *result)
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
    bool has_site = gct_is_by_code(survivors->by) && survivors->has_sites;
    for (guint i = 0; i < survivors->earlier_groups->len; i++) {
        const struct gct_survivor_group *group = survivors->earlier_groups->pdata[i];
        g_auto(gct_worded_site) site =
            gct_word_site(group->code.site, has_site ? GCT_UNKNOWN_SITE : NULL, group->other_lines);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       bytes_cell(true, group->earlier_live.bytes),
                       bytes_cell(true, gct_error_of_live(survivors, group->earlier_live)),
                       GCT_TYPE_CELLS(group->type, group->site), GCT_SITE_CELLS(site, has_site)});
    }
    gct_table_sort(table, "live_bytes");
}

void gct_report_survivors(const gct_survivors *survivors, struct gct_result *result)
{
    struct figures total = figures_of(survivors, &survivors->total);
    bool is_known = survivors->source != GCT_SURVIVORS_UNKNOWN;
    bool is_estimated = survivors->resolution > 0 ||
                        (survivors->estimates_unseen && survivors->total.unseen.bytes > 0);
    bool has_live_time = survivors->knows_live && survivors->context->traits.has_clock;
    const struct gct_fact facts[] = {
        {{"allocated_bytes", "Allocated"}, total.allocated},
        {{"allocated_error_bytes", NULL}, total.allocated_error},
        {{"survived_bytes", "Survived"}, total.survived},
        {{"survived_error_bytes", NULL}, total.survived_error},
        {{"promoted_bytes", "Promoted"}, total.promoted},
        {{"promoted_error_bytes", NULL}, total.promoted_error},
        {{"undecided_bytes", survivors->total.undecided.bytes > 0 ? "Undecided" : NULL},
         total.undecided},
        {{"live_bytes", survivors->completeness.start_is_kept ? "Live" : "Live of those"},
         total.live},
        {{"live_error_bytes", NULL}, total.live_error},
        {{"live_at_ns", "Live as of"},
         has_live_time ? GCT_CELL(TIME, u, survivors->live_at_ns) : GCT_NO_CELL},
        {{"unproven_bytes", survivors->total.unproven.bytes > 0 ? "Perhaps live" : NULL},
         total.unproven},
        {{"collections", "Collections"},
         is_known ? GCT_CELL(COUNT, u, survivors->collections) : GCT_NO_CELL},
        {{"source", "From"}, gct_text_cell(source_word(survivors))},
        {{"estimated", NULL}, GCT_CELL(BOOL, u, is_estimated)}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        gct_result_add_fact(result, facts[i].column.key, facts[i].column.label, facts[i].cell);
    gct_add_survivor_table(survivors, SIZE_MAX, (struct gct_column){"rows", "Survivors"}, result);
    if (survivors->earlier_groups->len > 0)
        add_earlier_table(survivors, result);
    gct_add_survivor_notices(survivors, result);
}
