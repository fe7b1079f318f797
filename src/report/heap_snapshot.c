/* Words what a snapshot lacks, and why a snapshot is missing. */
#include "report/heap_snapshot.h"

#include "report/absence.h"
#include "report/notice.h"

#include <inttypes.h>

const char *gct_snapshot_flaw_text(const struct gct_snapshot *snapshot)
{
    static const char *const texts[] = {
        [GCT_SNAPSHOT_NO_END] = "it was cut short",
        [GCT_SNAPSHOT_NO_BEGIN] = "its beginning is missing",
        [GCT_SNAPSHOT_EVENTS_MISSING] = "events in it were lost or damaged",
        [GCT_SNAPSHOT_TOO_LARGE] =
            "it is over the limit of 4 billion objects and references together",
        [GCT_SNAPSHOT_CUT_BY_LIMIT] = "the size limit has left only a part of it",
        [GCT_SNAPSHOT_REMOVED_BY_LIMIT] = "the size limit has removed its contents"};
    return texts[snapshot->flaw];
}

const char *gct_no_root_text(const struct gct_snapshot *snapshot)
{
    return snapshot && snapshot->flaw ? "(root unknown)" : "(no root)";
}

void gct_explain_missing_snapshot(const gct_snapshot_set *set, uint64_t number,
                                  struct gct_result *result)
{
    struct gct_cell wanted = GCT_CELL(ID, u, number);
    if (set->in_trace == 0)
        gct_add_absence_notice(set->context, GCT_NEED_SNAPSHOTS, GCT_NOTICE_NO_SNAPSHOTS, result);
    else if (number == GCT_LAST_SHOT && set->list->len > 0)
        GCT_ADD_NOTICE(result, ALL_SNAPSHOTS_REMOVED);
    else if (number == GCT_LAST_SHOT)
        GCT_ADD_NOTICE(result, NO_SNAPSHOT_IN_SCOPE);
    else if (gct_find_snapshot(set, number))
        GCT_ADD_NOTICE(result, SNAPSHOT_REMOVED, wanted);
    else if (number < set->in_trace)
        GCT_ADD_NOTICE(result, SNAPSHOT_OUT_OF_SCOPE, wanted);
    else
        GCT_ADD_NOTICE(result, NO_SUCH_SNAPSHOT, wanted, GCT_CELL(ID, u, set->in_trace - 1));
}

void gct_explain_missing_graph(const gct_snapshot_results *results, struct gct_result *result)
{
    if (results->chosen)
        GCT_ADD_NOTICE(result, SNAPSHOT_UNREADABLE, GCT_CELL(ID, u, results->chosen->number),
                       gct_text_cell(gct_snapshot_flaw_text(results->chosen)));
    else
        gct_explain_missing_snapshot(results->snapshots, results->options.shot, result);
}

void gct_add_truncation_notice(const gct_snapshot_set *set, struct gct_result *result)
{
    guint count = gct_count_truncated_snapshots(set);
    if (count > 0)
        GCT_ADD_NOTICE(result, SNAPSHOTS_TRUNCATED, GCT_CELL(COUNT, u, count),
                       GCT_CELL(COUNT, u, set->list->len));
}

void gct_add_teardown_notice(const gct_snapshot_set *set, const struct gct_snapshot *chosen,
                             bool by_default, struct gct_result *result)
{
    const struct gct_snapshot *last = gct_snapshot_at(set, set->list->len - 1);
    struct gct_cell number = GCT_CELL(ID, u, chosen->number);
    /* Only a whole snapshot from before the teardown can show that this one has lost nothing. */
    if (chosen->is_teardown || (chosen->follows_teardown && !gct_last_working_snapshot(set)))
        GCT_ADD_NOTICE(result, AFTER_TEARDOWN, number);
    else if (by_default && last->is_teardown)
        GCT_ADD_NOTICE(result, TEARDOWN_SKIPPED, GCT_CELL(ID, u, last->number), number);
}

static void append_count(GString *text, const char *what, uint64_t count)
{
    if (count > 0)
        g_string_append_printf(text, "%s%s: %" PRIu64, text->len > 0 ? "; " : "", what, count);
}

void gct_add_snapshot_notices(const struct gct_snapshot *snapshot, struct gct_result *result)
{
    struct gct_cell number = GCT_CELL(ID, u, snapshot->number);
    /* This notice names no snapshot, so that a result from many snapshots gives it only once. */
    if (*snapshot->missing_roots) {
        g_autofree char *what = g_utf8_make_valid(snapshot->missing_roots, -1);
        GCT_ADD_NOTICE(result, ROOTS_MISSING, gct_text_cell(what));
    }
    if (snapshot->guessed_root_kind)
        GCT_ADD_NOTICE(result, ROOTS_GUESSED, number, gct_text_cell(snapshot->guessed_root_kind));
    const struct gct_inconsistencies *counts = &snapshot->inconsistencies;
    g_autoptr(GString) text = g_string_new(NULL);
    append_count(text, "references to no object, which are left out", counts->dangling);
    append_count(text, "objects listed more than once, which count once", counts->duplicates);
    append_count(text, "impossible sizes, which count as 0", counts->impossible_sizes);
    append_count(text, "objects that overlap the next one", counts->overlaps);
    if (text->len > 0)
        GCT_ADD_NOTICE(result, SNAPSHOT_INCONSISTENT, number, gct_text_cell(text->str));
}

static void add_flaw_notice(const gct_snapshot_set *set, const struct gct_snapshot *snapshot,
                            struct gct_result *result)
{
    const struct gct_snapshot *whole = gct_last_whole_snapshot(set);
    g_autofree char *advice =
        whole ? g_strdup_printf("; try --shot %" PRIu32, whole->number) : g_strdup("");
    GCT_ADD_NOTICE(result, SNAPSHOT_INCOMPLETE, GCT_CELL(ID, u, snapshot->number),
                   gct_text_cell(gct_snapshot_flaw_text(snapshot)), gct_text_cell(advice));
}

void gct_describe_chosen_snapshot(const gct_snapshot_results *results, struct gct_result *result)
{
    const gct_snapshot_set *set = results->snapshots;
    const struct gct_snapshot *snapshot = results->chosen;
    const struct gct_inconsistencies *counts = &snapshot->inconsistencies;
    g_autofree char *which =
        g_strdup_printf("%" PRIu32 " (of 0 to %" PRIu32 ")", snapshot->number, set->in_trace - 1);
    gct_result_add_fact(result, NULL, "Snapshot", gct_text_cell(which));
    gct_result_add_fact(result, "shot", NULL, GCT_CELL(ID, u, snapshot->number));
    gct_result_add_fact(result, "shots", NULL, GCT_CELL(COUNT, u, set->in_trace));
    gct_result_add_fact(result, "entry", NULL, GCT_CELL(ID, u, snapshot->first_entry));
    gct_result_add_fact(result, "time_ns", "Taken at", GCT_CELL(TIME, u, snapshot->time_ns));
    gct_result_add_fact(result, "complete", NULL, GCT_CELL(BOOL, u, !snapshot->flaw));
    gct_result_add_fact(result, "flaw", "INCOMPLETE",
                        gct_text_cell(gct_snapshot_flaw_text(snapshot)));
    gct_result_add_fact(result, "missing_roots", NULL,
                        gct_text_cell(*snapshot->missing_roots ? snapshot->missing_roots : NULL));
    gct_result_add_fact(result, "dangling", NULL, GCT_CELL(COUNT, u, counts->dangling));
    gct_result_add_fact(result, "duplicates", NULL, GCT_CELL(COUNT, u, counts->duplicates));
    gct_result_add_fact(result, "bad_sizes", NULL,
                        GCT_CELL(COUNT, u, counts->impossible_sizes + counts->overlaps));

    gct_add_teardown_notice(set, snapshot, results->options.shot == GCT_LAST_SHOT, result);
    /* Say so if an earlier snapshot stands in for a last one that the size limit has truncated. */
    if (!results->options.prefers_whole &&
        snapshot != gct_find_snapshot(set, results->options.shot) && gct_last_whole_snapshot(set))
        gct_add_truncation_notice(set, result);
    /* An incomplete snapshot is bound to be inconsistent, so that needs no notice of its own. */
    if (snapshot->flaw)
        add_flaw_notice(set, snapshot, result);
    else
        gct_add_snapshot_notices(snapshot, result);
}

void gct_add_ambiguity_facts(struct gct_object_total ambiguous, struct gct_result *result)
{
    gct_result_add_fact(result, "doubtful_count", ambiguous.count ? "Held doubtfully" : NULL,
                        GCT_CELL(COUNT, u, ambiguous.count));
    gct_result_add_fact(result, "doubtful_bytes", ambiguous.count ? "Doubtful bytes" : NULL,
                        GCT_CELL(BYTES, u, ambiguous.bytes));
}
