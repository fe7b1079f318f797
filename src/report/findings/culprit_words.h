/* The words for the culprits of pauses. They are in two files, which are named after the parts of
 * analyze/culprits that find them. */
#ifndef GCT_REPORT_FINDINGS_CULPRIT_WORDS_H
#define GCT_REPORT_FINDINGS_CULPRIT_WORDS_H

#include "base/rounding.h"
#include "report/findings/finding.h"
#include "report/summary/summary.h"

#include <inttypes.h>

/* Each adds a finding if the culprit is of one of its kinds. */
void gct_word_trigger(struct gct_finding_writer writer, enum gct_tone tone,
                      const struct gct_culprit *culprit, const gct_summary *summary);
void gct_word_workload(struct gct_finding_writer writer, enum gct_tone tone,
                       const struct gct_culprit *culprit, const gct_summary *summary);

static inline struct gct_cell gct_estimated_duration(double time_ns)
{
    return GCT_CELL(DURATION, u, gct_rounded(time_ns));
}

static inline struct gct_next_step gct_step_to_pause(struct gct_finding_writer writer,
                                                     const char *words,
                                                     const struct gct_pause *pause)
{
    g_autofree char *bounds =
        g_strdup_printf("--since %" PRIu64 " --until %" PRIu64, pause->entry, pause->last_entry);
    return GCT_STEP(writer, words, "pauses", bounds, NULL, GCT_IN_WHOLE_TRACE);
}

#endif
