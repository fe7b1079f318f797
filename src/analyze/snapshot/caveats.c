/* Words the facts and notices that qualify an answer about a snapshot. */
#include "analyze/snapshot/caveats.h"

#include "analyze/sites.h"

#include <inttypes.h>

static void append_oddity(GString *text, const char *what, uint64_t count)
{
    if (count > 0)
        g_string_append_printf(text, "%s%s: %" PRIu64, text->len > 0 ? "; " : "", what, count);
}

/* A result that rests on many snapshots says the same only once. */
static void tell_of_missing_roots(const struct gct_snapshot *snapshot, struct gct_result *result)
{
    if (!*snapshot->missing_roots)
        return;
    g_autofree char *what = g_utf8_make_valid(snapshot->missing_roots, -1);
    g_autofree char *notice = g_strdup_printf(
        "the snapshot lacks the roots in %s. What only they hold has no route, and what they hold "
        "too seems to be retained by its other holders",
        what);
    if (!g_ptr_array_find_with_equal_func(result->notices, notice, g_str_equal, NULL))
        gct_result_add_notice(result, "%s", notice);
}

void gct_add_oddities(const gct_graph *graph, struct gct_result *result)
{
    tell_of_missing_roots(graph->snapshot, result);
    const struct gct_graph_oddities *oddities = &graph->oddities;
    g_autoptr(GString) text = g_string_new(NULL);
    append_oddity(text, "references to no object, left out", oddities->dangling);
    append_oddity(text, "objects listed again, counted once", oddities->duplicates);
    append_oddity(text, "impossible sizes, taken as 0", oddities->impossible_sizes);
    append_oddity(text, "sizes that reach into the next object", oddities->overlaps);
    if (graph->guessed_roots > 0)
        gct_result_add_notice(
            result,
            "snapshot %" PRIu32 " has roots whose objects moved without a record, as in Mono 4; so "
            "what nothing else holds is given a root of the kind \"%s\"",
            graph->snapshot->number, gct_root_at(graph, graph->roots->len - 1)->kind);
    if (text->len > 0)
        gct_result_add_notice(result, "snapshot %" PRIu32 " is not consistent (%s)",
                              graph->snapshot->number, text->str);
}

static void add_flaw(const gct_snapshots *snapshots, const struct gct_snapshot *snapshot,
                     struct gct_result *result)
{
    g_autofree char *advice = NULL;
    for (guint i = snapshots->list->len; i-- > 0 && !advice;)
        if (!gct_snapshot_at(snapshots, i)->flaw)
            advice =
                g_strdup_printf("; try --shot %" PRIu32, gct_snapshot_at(snapshots, i)->number);
    gct_result_add_notice(result,
                          "snapshot %" PRIu32 " is incomplete: %s. Counts are too low, and paths "
                          "and retained sizes may be wrong%s",
                          snapshot->number, gct_snapshot_flaw_text(snapshot), advice ? advice : "");
}

void gct_describe_snapshot(const gct_snapshots *snapshots, const gct_graph *graph,
                           struct gct_result *result)
{
    const struct gct_snapshot *snapshot = graph->snapshot;
    g_autofree char *which = g_strdup_printf("%" PRIu32 " (of 0 to %" PRIu32 ")", snapshot->number,
                                             snapshots->in_trace - 1);
    gct_result_add_fact(result, NULL, "Snapshot", gct_text_cell(which));
    gct_result_add_fact(result, "shot", NULL, GCT_CELL(ID, u, snapshot->number));
    gct_result_add_fact(result, "shots", NULL, GCT_CELL(COUNT, u, snapshots->in_trace));
    gct_result_add_fact(result, "entry", NULL, GCT_CELL(ID, u, snapshot->first_entry));
    gct_result_add_fact(result, "time_ns", "Taken at", GCT_CELL(TIME, u, snapshot->time_ns));
    gct_result_add_fact(result, "complete", NULL, GCT_CELL(BOOL, u, !snapshot->flaw));
    gct_result_add_fact(result, "flaw", "INCOMPLETE",
                        gct_text_cell(gct_snapshot_flaw_text(snapshot)));
    gct_result_add_fact(result, "missing_roots", NULL,
                        gct_text_cell(*snapshot->missing_roots ? snapshot->missing_roots : NULL));
    const struct gct_graph_oddities *oddities = &graph->oddities;
    gct_result_add_fact(result, "dangling", NULL, GCT_CELL(COUNT, u, oddities->dangling));
    gct_result_add_fact(result, "duplicates", NULL, GCT_CELL(COUNT, u, oddities->duplicates));
    gct_result_add_fact(result, "bad_sizes", NULL,
                        GCT_CELL(COUNT, u, oddities->impossible_sizes + oddities->overlaps));
    /* The oddities of an incomplete one are no news. */
    if (snapshot->flaw)
        add_flaw(snapshots, snapshot, result);
    else
        gct_add_oddities(graph, result);
}

void gct_add_doubtful_facts(uint64_t count, uint64_t bytes, struct gct_result *result)
{
    gct_result_add_fact(result, "doubtful_count", count ? "Held doubtfully" : NULL,
                        GCT_CELL(COUNT, u, count));
    gct_result_add_fact(result, "doubtful_bytes", count ? "Doubtful bytes" : NULL,
                        GCT_CELL(BYTES, u, bytes));
}

bool gct_tell_if_batched(const gct_snapshots *snapshots, uint32_t type, struct gct_result *result)
{
    const char *name = gct_legend_type_name(snapshots->legend, type);
    bool is_batched = gct_site_of_type(snapshots->subject->names, name).is_batched;
    if (is_batched)
        gct_result_add_notice(result, GCT_BATCH_NOTICE);
    return is_batched;
}
