/* The verdict of the `leaks` command, with its summary and its notices. */
#include "report/leaks.h"

#include "report/absence.h"
#include "report/cell_text.h"
#include "report/heap_snapshot.h"
#include "report/leak_rows.h"
#include "report/notice.h"
#include "report/process.h"

#include <gctrail/record.h>

#include <inttypes.h>
#include <math.h>

#define LEAK_FAMILIES (GCT_FAMILY_BIT(ALLOC_SAMPLE) | GCT_FAMILY_BIT(SNAPSHOT))
#define LIVE_SITE_ROWS 100U
/* Of a program that allocates less, `--heap` takes too few snapshots to be worth advising. */
#define MIN_BYTES_FOR_SNAPSHOTS (4U << 20)
/* An estimate of fewer bytes rests on so few samples that the text output leaves it out. */
#define MIN_SHOWN_ESTIMATE ((uint64_t)8 * GCT_SAMPLE_BYTES)
/* Samples alone may miss a leak that is below this size, or below this share of the live heap. */
#define SMALLEST_SAMPLED_LEAK (2 << 20)
#define SMALLEST_SAMPLED_SHARE 0.05

static bool is_bounded(const struct gct_context *context)
{
    struct gct_scope scope = context->scope;
    scope.thread_count = 0;
    return !gct_scope_is_everything(&scope);
}

/* Whether the options of the recording may have been enough to show a leak. */
static bool would_show_leaks(const struct gct_context *context)
{
    const struct gct_requests *requests = &context->traits.requests;
    return !requests->are_known || requests->snapshots ||
           gct_trace_has(context, GCT_EV_sample_check) ||
           (requests->allocations && gct_is_from_adapter(context));
}

/* Finds out why the trace shows too little of the program. `general` is the fallback. */
static enum gct_notice_code cause_of_scarcity(const gct_snapshot_results *results,
                                              enum gct_notice_code general)
{
    const gct_leaks *leaks = results->leaks;
    const gct_snapshot_set *set = results->snapshots;
    const struct gct_context *context = set->context;
    bool has_checks = gct_trace_has(context, GCT_EV_sample_check);
    if (is_bounded(context) && (has_checks || set->in_trace > MAX(set->list->len, 2)))
        return general == GCT_NOTICE_LEAKS_UNSEEN && leaks->has_samples
                   ? general
                   : GCT_NOTICE_LEAKS_NARROW_SCOPE;
    if (gct_is_from_older_release(context))
        return GCT_NOTICE_LEAKS_OLDER_RELEASE;
    if (gct_is_at_gc_level(context) && leaks->snapshot_count == 0)
        return GCT_NOTICE_LEAKS_GC_LEVEL;
    if (!has_checks && set->list->len >= GCT_MIN_POINTS && gct_count_truncated_snapshots(set) > 0)
        return GCT_NOTICE_LEAKS_CUT_BY_LIMIT;
    if (would_show_leaks(context) && gct_describe_gap(context, LEAK_FAMILIES))
        return GCT_NOTICE_LEAKS_UNREADABLE;
    const gct_progress *progress = leaks->progress;
    bool would_check = has_checks || (!gct_trace_has(context, GCT_EV_collection_end) &&
                                      gct_is_from_adapter(context));
    if (!would_check || !results->completeness.start_is_kept)
        return general;
    if (progress->allocated < MIN_BYTES_FOR_SNAPSHOTS)
        return GCT_NOTICE_LEAKS_TOO_SHORT;
    return progress->unseen == progress->allocated ? GCT_NOTICE_LEAKS_NEVER_COLLECTED : general;
}

char *gct_explain_verdict(const gct_snapshot_results *results)
{
    static const enum gct_notice_code codes[] = {
        [GCT_DOUBT_NO_DATA] = GCT_NOTICE_LEAKS_NO_DATA,
        [GCT_DOUBT_TWO_SNAPSHOTS] = GCT_NOTICE_LEAKS_TWO_SNAPSHOTS,
        [GCT_DOUBT_UNPROVEN] = GCT_NOTICE_LEAKS_UNPROVEN,
        [GCT_DOUBT_UNCLEAR] = GCT_NOTICE_LEAKS_UNCLEAR,
        [GCT_DOUBT_PROCESS_GROWS] = GCT_NOTICE_LEAKS_PROCESS_GROWS,
        [GCT_DOUBT_FINALIZER] = GCT_NOTICE_LEAKS_FINALIZER,
        [GCT_DOUBT_EVENTS_MISSING] = GCT_NOTICE_LEAKS_EVENTS_MISSING,
        [GCT_DOUBT_UNSEEN] = GCT_NOTICE_LEAKS_UNSEEN,
        [GCT_DOUBT_TOO_SHORT] = GCT_NOTICE_LEAKS_TOO_SHORT,
    };
    const gct_leaks *leaks = results->leaks;
    const struct gct_context *context = results->snapshots->context;
    if (leaks->doubt == GCT_DOUBT_NONE)
        return NULL;
    bool lacks_data = leaks->doubt == GCT_DOUBT_NO_DATA || leaks->doubt == GCT_DOUBT_TWO_SNAPSHOTS;
    enum gct_need need = lacks_data ? GCT_NEED_LIFETIMES : GCT_NEED_FULL_COLLECTIONS;
    unsigned option_count = 0;
    struct gct_cell options = gct_scope_options(&context->scope, &option_count);
    const struct gct_cell values[] = {gct_advice(context, need),
                                      GCT_CELL(BYTES, u, leaks->progress->unseen),
                                      GCT_CELL(COUNT, u, leaks->snapshot_count),
                                      GCT_CELL(BOOL, u, is_bounded(context)),
                                      options,
                                      GCT_CELL(COUNT, u, option_count),
                                      gct_text_cell(gct_describe_gap(context, LEAK_FAMILIES))};
    enum gct_notice_code code = codes[leaks->doubt];
    if (lacks_data || leaks->doubt == GCT_DOUBT_UNSEEN || leaks->doubt == GCT_DOUBT_TOO_SHORT)
        code = cause_of_scarcity(results, code);
    return gct_word_notice(code, values, G_N_ELEMENTS(values));
}

bool gct_doubt_has_own_notice(const gct_leaks *leaks)
{
    return leaks->doubt == GCT_DOUBT_PROCESS_GROWS || leaks->doubt == GCT_DOUBT_FINALIZER;
}

/* Returns the half-width of an interval of about 95%. The variance is itself estimated from the
 * samples, so the interval allows for samples that happen to be missing. */
static struct gct_cell error_cell(struct gct_estimate estimate)
{
    double missing = estimate.variance > 0 ? 2.0 * GCT_SAMPLE_BYTES : 0;
    return GCT_CELL(BYTES, u, gct_rounded(2 * sqrt(estimate.variance) + missing));
}

static void add_live_sites(const gct_leaks *leaks, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"type", NULL}, {"site", NULL}, {"bytes", NULL}, {"error", NULL}, {"count", NULL}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"live", NULL},
                                                   columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(leaks->live_sites->len, LIVE_SITE_ROWS); i++) {
        const struct gct_live_site *site =
            &g_array_index(leaks->live_sites, struct gct_live_site, i);
        gct_table_add_row(table,
                          (struct gct_cell[]){gct_text_cell(site->type), gct_text_cell(site->site),
                                              GCT_CELL(BYTES, u, gct_rounded(site->live.bytes)),
                                              error_cell(site->live),
                                              GCT_CELL(COUNT, u, gct_rounded(site->live.count))});
    }
}

/* Adds a line of the text output for an estimate. */
static void add_estimate(struct gct_result *result, const char *label, const char *qualifier,
                         uint64_t bytes)
{
    g_autoptr(GString) text = g_string_new(qualifier);
    gct_append_readable(text, GCT_CELL(BYTES, u, bytes));
    if (bytes >= MIN_SHOWN_ESTIMATE)
        gct_result_add_fact(result, NULL, label, gct_text_cell(text->str));
}

static void add_sample_facts(const gct_leaks *leaks, struct gct_result *result)
{
    bool is_known = leaks->has_samples;
    bool is_proven =
        gct_last_full_check(leaks->lifetimes) || leaks->lifetimes->after_teardown.index;
    uint64_t live = gct_rounded(leaks->live.bytes);
    if (is_known)
        add_estimate(result, "Allocated", "about ", leaks->allocated);
    if (is_known && leaks->snapshot_count == 0)
        add_estimate(result, "Alive at last", is_proven ? "about " : "at most about ", live);
    gct_result_add_fact(result, "allocated_bytes", NULL,
                        is_known ? GCT_CELL(BYTES, u, leaks->allocated) : GCT_NO_CELL);
    gct_result_add_fact(result, "live_bytes", NULL,
                        is_known ? GCT_CELL(BYTES, u, live) : GCT_NO_CELL);
    gct_result_add_fact(result, "live_error", NULL,
                        is_known ? error_cell(leaks->live) : GCT_NO_CELL);
}

static void add_snapshot_facts(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_leaks *leaks = results->leaks;
    size_t count = leaks->snapshot_count;
    uint64_t numbers[GCT_MAX_COMPARED_SNAPSHOTS];
    for (size_t i = 0; i < count; i++)
        numbers[i] = leaks->snapshots[i]->number;
    struct gct_u64_list compared = {numbers, count};
    g_autofree char *which = count > 1 ? g_strdup_printf("%zu, from %" PRIu64 " to %" PRIu64, count,
                                                         numbers[0], numbers[count - 1])
                                       : NULL;
    gct_result_add_fact(result, NULL, "Snapshots", gct_text_cell(which));
    gct_result_add_fact(result, "shots", NULL, GCT_CELL(COUNT, u, results->snapshots->in_trace));
    gct_result_add_fact(result, "shots_read", NULL, GCT_CELL(ID_LIST, list, &compared));
    gct_result_add_fact(result, "first_bytes", count > 1 ? "Alive at first" : NULL,
                        count > 0 ? GCT_CELL(BYTES, u, leaks->snapshots[0]->bytes) : GCT_NO_CELL);
    gct_result_add_fact(result, "last_bytes", "Alive at last",
                        count > 0 ? GCT_CELL(BYTES, u, leaks->snapshots[count - 1]->bytes)
                                  : GCT_NO_CELL);
}

static void add_summary(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_leaks *leaks = results->leaks;
    g_autofree char *reason = gct_explain_verdict(results);
    size_t possible = leaks->suspects->len - leaks->growing_count;
    g_autofree char *count =
        possible > 0 ? g_strdup_printf("%zu, and %zu possible", leaks->growing_count, possible)
                     : g_strdup_printf("%zu", leaks->growing_count);
    gct_result_add_fact(result, "verdict", "Verdict",
                        gct_text_cell(gct_verdict_word(leaks->verdict)));
    gct_result_add_fact(result, "reason", NULL, gct_text_cell(reason));
    gct_result_add_fact(result, NULL, "Leaks", gct_text_cell(reason ? NULL : count));
    gct_result_add_fact(result, "leaks", NULL,
                        reason ? GCT_NO_CELL : GCT_CELL(COUNT, u, leaks->growing_count));
    add_sample_facts(leaks, result);
    add_snapshot_facts(results, result);
    if (reason && !gct_doubt_has_own_notice(leaks))
        GCT_ADD_NOTICE(result, VERDICT_UNKNOWN, gct_text_cell(reason));
}

/* Says why a leak has no holder. Other notices cover the snapshots that have a flaw. */
static void explain_missing_route(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_leaks *leaks = results->leaks;
    const gct_snapshot_set *set = results->snapshots;
    struct gct_cell advice = gct_advice(set->context, GCT_NEED_SNAPSHOTS);
    const struct gct_snapshot *last =
        leaks->snapshot_count > 0 ? leaks->snapshots[leaks->snapshot_count - 1] : NULL;
    if (last && gct_is_near_end(leaks->progress, last)) {
        GCT_ADD_NOTICE(result, LEAK_NOT_IN_SNAPSHOT);
    } else if (set->list->len > 0 && gct_snapshot_at(set, set->list->len - 1)->flaw) {
        GCT_ADD_NOTICE(result, LEAK_ESTIMATED);
    } else if (set->list->len == 0 && set->in_trace > 0) {
        GCT_ADD_NOTICE(result, LEAK_ESTIMATED);
        GCT_ADD_NOTICE(result, NO_SNAPSHOT_IN_SCOPE);
    } else if (last) {
        GCT_ADD_NOTICE(result, LEAK_AFTER_SNAPSHOTS, advice);
    } else if (set->context->traits.requests.snapshots &&
               gct_describe_gap(set->context, GCT_FAMILY_BIT(SNAPSHOT))) {
        GCT_ADD_NOTICE(result, LEAK_ESTIMATED);
        gct_explain_missing_snapshot(set, GCT_LAST_SHOT, result);
    } else {
        GCT_ADD_NOTICE(result, LEAK_LACKS_HOLDERS, advice);
    }
}

struct gct_cell gct_smallest_sampled_leak(const gct_leaks *leaks)
{
    double smallest = MAX(SMALLEST_SAMPLED_LEAK, SMALLEST_SAMPLED_SHARE * leaks->live.bytes);
    return GCT_CELL(BYTES, u, gct_rounded(smallest));
}

/* Says what a verdict cannot rule out. */
static void qualify_verdict(const gct_leaks *leaks, struct gct_result *result)
{
    if (leaks->verdict == GCT_VERDICT_LEAKING)
        GCT_ADD_NOTICE(result, KEPT_ON_PURPOSE);
    if (leaks->verdict == GCT_VERDICT_CLEAN && leaks->snapshot_count < GCT_MIN_POINTS)
        GCT_ADD_NOTICE(result, CLEAN_BY_SAMPLES, gct_smallest_sampled_leak(leaks),
                       gct_advice(leaks->lifetimes->context, GCT_NEED_SNAPSHOTS));
}

static void add_suspect_notices(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_leaks *leaks = results->leaks;
    const struct gct_context *context = leaks->lifetimes->context;
    for (guint i = 0; i < leaks->suspects->len; i++) {
        const struct gct_leak *leak = gct_leak_at(leaks->suspects, i);
        if (!leaks->has_samples && leaks->snapshot_count < GCT_CONVINCING_POINTS - 1)
            GCT_ADD_NOTICE(result, FEW_SNAPSHOTS);
        if (gct_is_mostly_ambiguous(leak))
            GCT_ADD_NOTICE(result, AMBIGUOUS_LEAK);
        if (gct_site_of_type(context->names, leak->type).is_batched)
            GCT_ADD_NOTICE(result, BATCHES);
        if (!gct_stack_of_leak(leak))
            GCT_ADD_NOTICE(result, LEAK_LACKS_STACK, gct_advice(context, GCT_NEED_LEAK_STACKS));
        if (!gct_has_route(leak))
            explain_missing_route(results, result);
        else if (leak->stacks.is_estimated)
            GCT_ADD_NOTICE(result, LEAK_STACKS_ESTIMATED);
    }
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
    if (first && gct_count_truncated_snapshots(set) == count)
        gct_add_truncation_notice(set, result);
    else if (first)
        GCT_ADD_NOTICE(result, SNAPSHOT_LEFT_OUT, GCT_CELL(ID, u, first->number),
                       GCT_CELL(COUNT, u, count), gct_text_cell(gct_snapshot_flaw_text(first)));
}

void gct_report_leaks(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_leaks *leaks = results->leaks;
    add_summary(results, result);
    gct_add_leak_tables(leaks, result);
    add_live_sites(leaks, result);
    gct_add_process_growth_notice(leaks->process_size, result);
    gct_add_blocked_finalizer_notice(leaks->blocked_finalizer, result);
    for (size_t i = 0; i < leaks->snapshot_count; i++)
        gct_add_snapshot_notices(leaks->snapshots[i], result);
    if (leaks->has_samples && leaks->lifetimes->gap)
        GCT_ADD_NOTICE(result, SAMPLES_END_EARLY,
                       GCT_CELL(TIME, u, leaks->lifetimes->last_at_work.clock_ns));
    qualify_verdict(leaks, result);
    add_suspect_notices(results, result);
    for (guint i = 0; i < leaks->settled->len; i++)
        if (gct_leak_at(leaks->settled, i)->awaits_timeouts)
            GCT_ADD_NOTICE(result, AWAITS_TIMEOUTS,
                           GCT_CELL(BYTES, u, (uint64_t)gct_leak_at(leaks->settled, i)->growth));
    add_incomplete_snapshots(results->snapshots, result);
}
