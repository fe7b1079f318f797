/* Chooses the notices of `grep --follow`. */
#include "report/grep_follow.h"

#include "event/vocabulary.h"
#include "report/completeness.h"
#include "report/notice.h"

void gct_report_unknown_thread(const char *name, bool may_come, struct gct_result *result)
{
    if (may_come)
        GCT_ADD_NOTICE(result, FOLLOW_AWAITS_THREAD, gct_text_cell(name));
    else
        GCT_ADD_NOTICE(result, FOLLOW_NO_SUCH_THREAD, gct_text_cell(name));
}

void gct_report_awaited_types(const gct_grep *grep, struct gct_result *result)
{
    for (guint i = 0; i < grep->unknown_types->len; i++)
        GCT_ADD_NOTICE(result, FOLLOW_AWAITS_TYPE, gct_text_cell(grep->unknown_types->pdata[i]));
}

static bool may_list_snapshots(const struct gct_search *search)
{
    bool may = search->all || search->kinds->len == 0;
    for (guint i = 0; i < search->kinds->len; i++)
        may |= gct_family_of(g_array_index(search->kinds, unsigned, i)) == GCT_FAMILY_SNAPSHOT;
    return may;
}

void gct_report_instalment(const struct gct_context *context, const gct_grep *grep,
                           const struct gct_instalment *instalment, struct gct_follow_news *news,
                           struct gct_result *result)
{
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    uint64_t gap_end = MIN(info->first_entry, instalment->end_entry);
    if (instalment->missed_events > 0 && context->scope.first_entry < gap_end)
        GCT_ADD_NOTICE(result, FOLLOW_GAP, GCT_CELL(COUNT, u, instalment->missed_events),
                       GCT_CELL(ID, u, instalment->first_entry), GCT_CELL(ID, u, gap_end - 1));
    if (instalment->missed_snapshot_events > 0 && may_list_snapshots(grep->search))
        GCT_ADD_NOTICE(result, FOLLOW_SNAPSHOT_GAP,
                       GCT_CELL(COUNT, u, instalment->missed_snapshot_events),
                       GCT_CELL(ID, u, instalment->end_entry));
    if (info->lost > news->lost)
        GCT_ADD_NOTICE(result, FOLLOW_DROPS, GCT_CELL(COUNT, u, info->lost - news->lost));
    bool is_damaged = gct_reader_damage_count(context->reader) > 0;
    if (is_damaged && !news->is_damaged && !instalment->is_last)
        GCT_ADD_NOTICE(result, FOLLOW_DAMAGE);
    *news = (struct gct_follow_news){info->lost, is_damaged};
}

void gct_report_follow_end(const struct gct_context *context, const gct_grep *grep,
                           enum gct_follow_end end, struct gct_result *result)
{
    if (end == GCT_FOLLOW_STOPPED)
        return;
    gct_report_grep(context, grep, result);
    if (end == GCT_FOLLOW_SCOPE_ENDED)
        return;
    struct gct_completeness completeness = gct_completeness_of(context);
    /* Each gap has had its own notice. */
    completeness.first_kept_entry = 0;
    if (completeness.ending == GCT_ENDING_CLOSED)
        GCT_ADD_NOTICE(result, FOLLOW_CLOSED);
    if (completeness.ending == GCT_ENDING_KILLED)
        GCT_ADD_NOTICE(result, FOLLOW_KILLED);
    if (completeness.ending == GCT_ENDING_UNKNOWN)
        GCT_ADD_NOTICE(result, FOLLOW_FILE_SPOILT);
    gct_add_completeness_notices(context, &completeness, result);
}

void gct_report_nothing_to_follow(const gct_reader *reader, struct gct_result *result)
{
    if (g_str_equal(gct_reader_info(reader)->format, "gct"))
        GCT_ADD_NOTICE(result, FOLLOW_NOT_RECORDING);
    else
        GCT_ADD_NOTICE(result, FOLLOW_OTHER_FORMAT);
}
