/* The findings that measure the pauses: the longest one, and all of them together. */
#include "report/pauses.h"

#include "base/units.h"
#include "report/findings/topics.h"
#include "report/notice.h"
#include "report/pause_rows.h"

#define LONG_PAUSE_NS (100 * GCT_NS_PER_MS)

/* The time of a snapshot can be left out of a pause only if the trace shows it. */
static bool times_snapshots(const gct_pauses *pauses)
{
    return pauses->statistics.snapshot_ns > 0;
}

static bool has_snapshot(const struct gct_pause *pause, const struct gct_snapshot *snapshot)
{
    return snapshot->pause_entry > pause->entry &&
           snapshot->time_ns < pause->start_ns + pause->duration_ns;
}

/* There must be at least one pause. */
static void find_longest_pause(struct gct_finding_writer writer, const gct_pauses *pauses,
                               const gct_snapshot_set *snapshots)
{
    const GPtrArray *longest_first = pauses->program.longest_first;
    const struct gct_pause *pause = longest_first->pdata[0];
    struct gct_report_finding *finding =
        gct_begin_finding(writer, gct_warning_if(pause->duration_ns >= LONG_PAUSE_NS),
                          GCT_STEP(writer, "List the longest pauses, with what is known of each.",
                                   "pauses", "--top 5"));
    finding->pause_entry = pause->entry;
    g_autofree char *work = gct_describe_pause_work(pause);
    g_autofree char *words = g_strdup_printf("The longest pause took {}, at {} (%s).", work);
    GCT_SAY(finding, words, GCT_CELL(DURATION, u, pause->duration_ns),
            GCT_CELL(TIME, u, pause->start_ns));
    if (pause->site && pause->cause == GCT_PAUSE_FOR_REQUEST)
        GCT_SAY(finding, " {} asked for it.", gct_text_cell(pause->site->text));
    for (guint i = 0; !times_snapshots(pauses) && i < snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
        if (has_snapshot(pause, snapshot)) {
            GCT_SAY(finding, " That pause includes the time to record snapshot {}.",
                    GCT_CELL(ID, u, snapshot->number));
            break;
        }
    }
    if (pause->stop_ns != GCT_UNKNOWN_DURATION && pause->stop_ns > pause->duration_ns / 2)
        GCT_SAY(finding, " Of that pause, {} went on stopping the threads.",
                GCT_CELL(DURATION, u, pause->stop_ns));
    /* A longer wait than the pause was in its snapshot, whose time has been left out. */
    if (pause->recorder_wait_ns > pause->duration_ns / 10 &&
        pause->recorder_wait_ns <= pause->duration_ns)
        GCT_SAY(finding, " For {} of that pause, a thread was waiting for the recorder.",
                GCT_CELL(DURATION, u, pause->recorder_wait_ns));
    guint listed = MIN(longest_first->len, GCT_MAX_LISTED);
    for (guint i = 1; i < listed; i++) {
        const struct gct_pause *next = longest_first->pdata[i];
        GCT_SAY(finding, i == 1 ? " The next took {}" : " and {}",
                GCT_CELL(DURATION, u, next->duration_ns));
    }
    GCT_SAY(finding, listed > 1 ? "." : "");
}

static void find_total(struct gct_finding_writer writer, const gct_pauses *pauses,
                       const gct_snapshot_set *snapshots)
{
    const struct gct_durations *durations = &pauses->program.durations;
    struct gct_cell total = GCT_CELL(DURATION, u, durations->total_ns);
    double share = 0;
    bool has_share = gct_program_paused_share(pauses, &share);
    struct gct_report_finding *finding =
        gct_begin_finding(writer, gct_warning_if(has_share && share >= GCT_NOTABLE_SHARE),
                          GCT_STEP(writer, "See how their lengths are spread.", "pauses"));
    if (!has_share)
        GCT_SAY(finding, "The program was paused for {} in all.", total);
    else if (durations->count == 1)
        GCT_SAY(finding, "That was the only pause, and {} of the time.",
                GCT_CELL(FRACTION, f, share));
    else
        GCT_SAY(finding,
                "The program was paused {} times, for {} in all: {} of the time. The median "
                "pause took {}.",
                GCT_CELL(COUNT, u, durations->count), total, GCT_CELL(FRACTION, f, share),
                GCT_CELL(DURATION, u, durations->p50_ns));
    uint64_t snapshots_in_pauses = 0;
    for (guint i = 0; i < snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
        snapshots_in_pauses += snapshot->pause_entry < snapshot->first_entry;
    }
    if (pauses->recorder_ns > 0)
        GCT_SAY(finding, " These figures leave out the {} that recording added.",
                GCT_CELL(DURATION, u, pauses->recorder_ns));
    if (snapshots_in_pauses > 1 && !times_snapshots(pauses))
        GCT_SAY(finding, " Those figures include the time to record {} snapshots.",
                GCT_CELL(COUNT, u, snapshots_in_pauses));
}

void gct_find_pause_figures(struct gct_finding_writer writer, const gct_summary *summary)
{
    const gct_pauses *pauses = summary->pauses;
    struct gct_finding_writer on_timeline = gct_on_topic(writer, writer.topic, "timeline");
    /* The notices are warnings, because a pause that never ends may be the longest of all. */
    g_autoptr(gct_result) gaps = gct_result_new();
    gct_add_pause_notices(writer.invocation->context, pauses, gaps);
    for (guint i = 0; i < gaps->notices->len; i++)
        gct_add_notice_finding(on_timeline, GCT_TONE_WARNING,
                               GCT_STEP(writer, "See what the whole trace has of the pauses.",
                                        "pauses", .scope = GCT_IN_WHOLE_TRACE),
                               gct_notice_at(gaps, i)->text);
    if (!pauses->are_known || pauses->list->len == 0)
        return;
    if (pauses->program_list->len == 0) {
        GCT_ADD_FINDING(writer, GCT_TONE_SOUND, GCT_STEP(writer, "List them.", "pauses"),
                        "The only pauses were those that gctrail asked for.");
        return;
    }
    find_longest_pause(on_timeline, pauses, summary->heap->snapshots);
    find_total(writer, pauses, summary->heap->snapshots);
}
