/* The verdict of the `leaks` command, with its summary and its notices. */
#include "report/leaks.h"

#include "report/advice.h"
#include "report/heap_snapshot.h"
#include "report/leak_rows.h"
#include "report/notice.h"
#include "report/process.h"

#include <gctrail/record.h>

#include <inttypes.h>
#include <math.h>

#define LIVE_SITE_ROWS 100U

char *gct_explain_verdict(const gct_leaks *leaks)
{
    static const struct {
        enum gct_notice_code code;
        enum gct_need need;
    } reasons[] = {
        [GCT_DOUBT_NO_DATA] = {GCT_NOTICE_LEAKS_NO_DATA, GCT_NEED_LIFETIMES},
        [GCT_DOUBT_TWO_SNAPSHOTS] = {GCT_NOTICE_LEAKS_TWO_SNAPSHOTS, GCT_NEED_LIFETIMES},
        [GCT_DOUBT_UNPROVEN] = {GCT_NOTICE_LEAKS_UNPROVEN, GCT_NEED_FULL_COLLECTIONS},
        [GCT_DOUBT_UNCLEAR] = {GCT_NOTICE_LEAKS_UNCLEAR},
        [GCT_DOUBT_PROCESS_GROWS] = {GCT_NOTICE_LEAKS_PROCESS_GROWS},
        [GCT_DOUBT_FINALIZER] = {GCT_NOTICE_LEAKS_FINALIZER},
        [GCT_DOUBT_EVENTS_MISSING] = {GCT_NOTICE_LEAKS_EVENTS_MISSING},
        [GCT_DOUBT_UNSEEN] = {GCT_NOTICE_LEAKS_UNSEEN, GCT_NEED_FULL_COLLECTIONS},
        [GCT_DOUBT_TOO_SHORT] = {GCT_NOTICE_LEAKS_TOO_SHORT, GCT_NEED_FULL_COLLECTIONS},
    };
    if (leaks->doubt == GCT_DOUBT_NONE)
        return NULL;
    const struct gct_cell values[] = {
        gct_advice(leaks->lifetimes->context, reasons[leaks->doubt].need),
        GCT_CELL(BYTES, u, leaks->progress->unseen), GCT_CELL(COUNT, u, leaks->snapshot_count)};
    return gct_word_notice(reasons[leaks->doubt].code, values, G_N_ELEMENTS(values));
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

static void add_sample_facts(const gct_leaks *leaks, struct gct_result *result)
{
    bool is_known = leaks->has_samples;
    bool is_proven =
        gct_last_full_check(leaks->lifetimes) || leaks->lifetimes->after_teardown.index;
    const char *label = is_proven ? "Alive, about" : "Alive, at most about";
    gct_result_add_fact(result, "allocated_bytes", "Allocated",
                        is_known ? GCT_CELL(BYTES, u, leaks->allocated) : GCT_NO_CELL);
    gct_result_add_fact(result, "live_bytes", leaks->snapshot_count == 0 ? label : NULL,
                        is_known ? GCT_CELL(BYTES, u, gct_rounded(leaks->live.bytes))
                                 : GCT_NO_CELL);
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
    gct_result_add_fact(result, "first_bytes", count > 1 ? "Heap at first" : NULL,
                        count > 0 ? GCT_CELL(BYTES, u, leaks->snapshots[0]->bytes) : GCT_NO_CELL);
    gct_result_add_fact(result, "last_bytes", "Heap at last",
                        count > 0 ? GCT_CELL(BYTES, u, leaks->snapshots[count - 1]->bytes)
                                  : GCT_NO_CELL);
}

static void add_summary(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_leaks *leaks = results->leaks;
    g_autofree char *reason = gct_explain_verdict(leaks);
    gct_result_add_fact(result, "verdict", "Verdict",
                        gct_text_cell(gct_verdict_word(leaks->verdict)));
    gct_result_add_fact(result, "reason", NULL, gct_text_cell(reason));
    gct_result_add_fact(result, "leaks", "Leaks",
                        reason ? GCT_NO_CELL : GCT_CELL(COUNT, u, leaks->growing_count));
    add_sample_facts(leaks, result);
    add_snapshot_facts(results, result);
    if (reason)
        GCT_ADD_NOTICE(result, VERDICT_UNKNOWN, gct_text_cell(reason));
}

static void add_suspect_notices(const gct_leaks *leaks, struct gct_result *result)
{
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
            GCT_ADD_NOTICE(result, LEAK_LACKS_STACK,
                           gct_advice(context, GCT_NEED_STACKS_AND_MOVES));
        if (!gct_has_route(leak) && context->traits.schedules_snapshots)
            GCT_ADD_NOTICE(result, LEAK_NOT_IN_SNAPSHOT);
        else if (!gct_has_route(leak))
            GCT_ADD_NOTICE(result, LEAK_LACKS_HOLDERS, gct_advice(context, GCT_NEED_SNAPSHOTS));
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
    if (first)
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
    add_suspect_notices(leaks, result);
    for (guint i = 0; i < leaks->settled->len; i++)
        if (gct_leak_at(leaks->settled, i)->awaits_timeouts)
            GCT_ADD_NOTICE(result, AWAITS_TIMEOUTS,
                           GCT_CELL(BYTES, u, (uint64_t)gct_leak_at(leaks->settled, i)->growth));
    add_incomplete_snapshots(results->snapshots, result);
}
