/* The findings of `leaks`: the largest leaks, or why there are none to name. */
#include "report/leaks.h"

#include "report/findings/topics.h"

static struct gct_next_step see_leaks(struct gct_finding_writer writer, const char *words)
{
    return GCT_STEP(writer, words, "leaks", .scope = GCT_IN_BOUNDS);
}

/* `why` needs a snapshot that holds the leak. */
static struct gct_next_step step_after_leak(struct gct_finding_writer writer,
                                            const gct_snapshot_results *results,
                                            const struct gct_leak *leak)
{
    const gct_leaks *leaks = results->leaks;
    if (gct_has_route(leak) && leaks->snapshot_count > 0) {
        const struct gct_snapshot *last = leaks->snapshots[leaks->snapshot_count - 1];
        g_autofree char *shot = last == gct_choose_snapshot(results->snapshots, GCT_LAST_SHOT)
                                    ? NULL
                                    : g_strdup_printf("--shot %" G_GUINT32_FORMAT, last->number);
        return GCT_STEP(writer, "See what holds these objects, and where to cut it.", "why", shot,
                        leak->type, GCT_IN_BOUNDS);
    }
    const char *options = results->snapshots->in_trace > 0
                              ? NULL
                              : gct_record_options(writer.invocation->context, GCT_NEED_SNAPSHOTS);
    if (options)
        return gct_record_step(
            writer, "To see what holds these objects, record snapshots and run `gctrail leaks`.",
            options);
    return see_leaks(writer, "See how these objects have piled up.");
}

static void find_leak(struct gct_finding_writer writer, const gct_snapshot_results *results,
                      const struct gct_leak *leak)
{
    const char *possible =
        leak->is_unproven ? "Possible leak: {} has grown by {}, which may be uncollected garbage."
                          : "Possible leak: {} has grown by {}, but may have stopped.";
    struct gct_report_finding *finding =
        gct_begin_finding(writer, GCT_TONE_WARNING, step_after_leak(writer, results, leak));
    GCT_SAY(finding,
            leak->trend == GCT_TREND_GROWING ? "Leak: {} keeps growing, so far by {}." : possible,
            gct_text_cell(leak->type), GCT_CELL(BYTES, u, (uint64_t)leak->growth));
    if (leak->route.root)
        GCT_SAY(finding, " It is held from {}.", gct_text_cell(leak->route.root));
    else if (gct_has_route(leak))
        GCT_SAY(finding, " No recorded root holds it.");
    if (leak->site) {
        GCT_SAY(finding, " It is allocated in {}.", gct_text_cell(leak->site->text));
        const struct gct_leak_part *largest = gct_leak_part_at(leak, 0);
        if (largest->site && largest->site->name != leak->site->name)
            GCT_SAY(finding, " Its largest part is {}, from {}.", gct_text_cell(largest->type),
                    gct_text_cell(largest->site->text));
    }
    if (gct_is_mostly_ambiguous(leak))
        GCT_SAY(finding, " Most of it is held only through doubtful references.");
}

void gct_find_largest_leak(struct gct_finding_writer writer, const gct_snapshot_results *results)
{
    if (results->leaks->suspects->len > 0)
        find_leak(writer, results, gct_leak_at(results->leaks->suspects, 0));
}

void gct_find_leaks(struct gct_finding_writer writer, const gct_snapshot_results *results)
{
    const GArray *suspects = results->leaks->suspects;
    for (guint i = 0; i < MIN(suspects->len, GCT_MAX_LISTED); i++)
        find_leak(writer, results, gct_leak_at(suspects, i));
    if (suspects->len > GCT_MAX_LISTED)
        GCT_ADD_FINDING(
            writer, GCT_TONE_PLAIN,
            GCT_STEP(writer, "List them all.", "leaks", "--top all", NULL, GCT_IN_BOUNDS),
            "There are {} leaks or possible leaks in all.", GCT_CELL(COUNT, u, suspects->len));
}

static struct gct_next_step step_after_doubt(struct gct_finding_writer writer,
                                             const gct_leaks *leaks)
{
    const struct gct_context *context = writer.invocation->context;
    if (!gct_scope_is_everything(&context->scope))
        return GCT_STEP(writer, "Judge the whole run.", "leaks", .scope = GCT_IN_WHOLE_TRACE);
    bool lacks_collections = leaks->doubt == GCT_DOUBT_UNPROVEN || leaks->doubt == GCT_DOUBT_UNSEEN;
    const char *options =
        lacks_collections ? gct_record_options(context, GCT_NEED_FULL_COLLECTIONS) : NULL;
    if (options)
        return gct_record_step(
            writer, "Record with full collections of gctrail's own, and run `gctrail leaks`.",
            options);
    return see_leaks(writer, "See what this trace does show.");
}

void gct_find_leak_verdict(struct gct_finding_writer writer, const gct_snapshot_results *results)
{
    static const char *const guard = "In CI, this command fails if a leak appears.";
    const gct_leaks *leaks = results->leaks;
    g_autofree char *reason = gct_doubt_has_own_notice(leaks) ? NULL : gct_explain_verdict(results);
    if (reason) {
        g_autofree char *words =
            g_strconcat("Whether the program leaks is unknown: ", reason, NULL);
        gct_add_notice_finding(writer, GCT_TONE_PLAIN, step_after_doubt(writer, leaks), words);
    } else if (leaks->verdict == GCT_VERDICT_CLEAN) {
        struct gct_report_finding *finding =
            gct_begin_finding(writer, GCT_TONE_SOUND,
                              GCT_STEP(writer, guard, "leaks", "--fail", NULL, GCT_IN_BOUNDS));
        if (leaks->has_samples)
            GCT_SAY(finding, "Nothing kept growing while the program allocated {}.",
                    GCT_CELL(BYTES, u, leaks->allocated));
        else
            GCT_SAY(finding, "Nothing keeps growing. What is alive went from {} to {}.",
                    GCT_CELL(BYTES, u, leaks->snapshots[0]->bytes),
                    GCT_CELL(BYTES, u, leaks->snapshots[leaks->snapshot_count - 1]->bytes));
    }
}
