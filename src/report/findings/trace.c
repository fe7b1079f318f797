/* The findings about the trace itself: damage, lost events and a narrowed scope. */
#include "report/completeness.h"
#include "report/findings/topics.h"
#include "report/notice.h"

static struct gct_next_step see_contents(struct gct_finding_writer writer)
{
    return GCT_STEP(writer, "See which events and threads the trace has.", "info",
                    .scope = GCT_IN_WHOLE_TRACE);
}

static struct gct_next_step step_after_gap(struct gct_finding_writer writer,
                                           enum gct_notice_code code)
{
    const char *on_full = gct_text_property(writer.invocation->context->reader, "on_full");
    if (code == GCT_NOTICE_LOST_EVENTS && g_strcmp0(on_full, "drop") == 0)
        return gct_record_step(
            writer, "Record again with your other options, and let threads wait for the recorder.",
            "--on-full wait");
    if (code == GCT_NOTICE_REMOVED_BY_LIMIT)
        return gct_record_step(
            writer, "To keep the whole run, record again with your other options and no limit.",
            "");
    return see_contents(writer);
}

static void find_damage(struct gct_finding_writer writer, const gct_reader *reader)
{
    size_t damage_count = gct_reader_damage_count(reader);
    if (damage_count == 0)
        return;
    const struct gct_error *first = gct_reader_damage(reader, 0);
    g_autofree char *words = g_strdup_printf(
        "The trace is damaged at offset {}%s: %s. This page covers what was readable.",
        damage_count > 1 ? " and further on" : "", gct_cause_text(first->cause));
    GCT_ADD_FINDING(writer, GCT_TONE_FAULT,
                    GCT_STEP(writer,
                             "If this is a copy, copy the trace again. See what is readable.",
                             "info", .scope = GCT_IN_WHOLE_TRACE),
                    words, GCT_CELL(ID, u, first->offset));
}

static void find_scope(struct gct_finding_writer writer, const gct_info *info)
{
    const struct gct_scope *scope = &writer.invocation->context->scope;
    struct gct_report_finding *finding = gct_begin_finding(
        writer, GCT_TONE_WARNING,
        GCT_STEP(writer, "Compare with the whole run.", "report", .scope = GCT_IN_WHOLE_TRACE));
    GCT_SAY(finding,
            scope->thread_count > 0
                ? "`--thread` and any bounds leave {} events of the trace. The heap and the checks "
                  "are still those of all threads."
                : "`--since` and `--until` leave {} events of the trace.",
            GCT_CELL(COUNT, u, info->events));
    g_autofree char *options = gct_word_scope(scope);
    g_autofree char *words = g_strdup_printf(" This page is for `%s`.", options);
    GCT_SAY(finding, words);
}

void gct_find_gaps(struct gct_finding_writer writer, const gct_info *info,
                   const struct gct_completeness *completeness)
{
    const struct gct_context *context = writer.invocation->context;
    find_damage(writer, context->reader);
    g_autoptr(gct_result) gaps = gct_result_new();
    gct_add_completeness_notices(context, completeness, gaps);
    for (guint i = 0; i < gaps->notices->len; i++) {
        const struct gct_notice *gap = gct_notice_at(gaps, i);
        gct_add_notice_finding(writer, GCT_TONE_WARNING, step_after_gap(writer, gap->code),
                               gap->text);
    }

    if (!gct_scope_is_everything(&context->scope))
        find_scope(writer, info);
    else if (info->events == 0)
        GCT_ADD_FINDING(writer, GCT_TONE_WARNING,
                        GCT_STEP(writer, "See which program wrote it, and how that ended.", "info"),
                        "The trace has no events.");
}

void gct_find_no_gaps(struct gct_finding_writer writer, const gct_info *info)
{
    GCT_ADD_FINDING(writer, GCT_TONE_SOUND, see_contents(writer),
                    "No loss or damage was found. Events read: {}.",
                    GCT_CELL(COUNT, u, info->events));
}
