/* The findings that explain the pauses: one for each culprit, and one for gctrail's own time. */
#include "base/units.h"
#include "report/findings/culprit_words.h"
#include "report/findings/topics.h"

#define LEAST_OWN_NS (5 * GCT_NS_PER_MS)
#define LEAST_OWN_SHARE 0.2

static void find_own_time(struct gct_finding_writer writer, const gct_pauses *pauses)
{
    uint64_t waits_ns = 0;
    for (guint i = 0; i < pauses->program_list->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses->program_list, i);
        waits_ns += pause->recorder_wait_ns <= pause->duration_ns ? pause->recorder_wait_ns : 0;
    }
    double total_ns = (double)MAX(pauses->statistics.durations.total_ns, 1);
    double share = (double)pauses->recorder_ns / total_ns;
    if (pauses->recorder_ns >= LEAST_OWN_NS && share >= LEAST_OWN_SHARE)
        GCT_ADD_FINDING(
            writer, GCT_TONE_PLAIN,
            GCT_STEP(writer, "Judge the program by the figures without that time.", "pauses"),
            "Recording took {} of the pause time ({}), for its own snapshots and collections. The "
            "other findings leave that out.",
            GCT_CELL(FRACTION, f, share), GCT_CELL(DURATION, u, pauses->recorder_ns));
    share = (double)waits_ns / total_ns;
    if (waits_ns >= LEAST_OWN_NS && share >= LEAST_OWN_SHARE)
        GCT_ADD_FINDING(
            writer, GCT_TONE_WARNING,
            gct_record_step(writer, "To measure the pauses, record fewer events.",
                            gct_is_at_gc_level(writer.invocation->context) ? "" : "--level gc"),
            "For {} of the pause time ({}), a thread was waiting for the recorder.",
            GCT_CELL(FRACTION, f, share), GCT_CELL(DURATION, u, waits_ns));
}

void gct_find_pause_culprits(struct gct_finding_writer writer, const gct_summary *summary)
{
    g_autoptr(gct_culprits) culprits = gct_culprits_of_summary(writer.invocation->context, summary);
    for (guint i = 0; i < culprits->list->len; i++) {
        const struct gct_culprit *culprit = &g_array_index(culprits->list, struct gct_culprit, i);
        enum gct_tone tone = gct_warning_if(
            !culprits->are_trivial && culprit->time_ns >= GCT_NOTABLE_SHARE * culprits->total_ns);
        gct_word_trigger(writer, tone, culprit, summary);
        gct_word_workload(writer, tone, culprit, summary);
    }
    if (summary->pauses->are_known)
        find_own_time(writer, summary->pauses);
}
