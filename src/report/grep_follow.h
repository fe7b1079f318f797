/* The notices of `grep --follow`, which are given while the search goes on and when it ends. */
#ifndef GCT_REPORT_GREP_FOLLOW_H
#define GCT_REPORT_GREP_FOLLOW_H

#include "event/instalment.h"
#include "report/grep.h"

/* What the user has been told so far. It starts as all zeros. */
struct gct_follow_news {
    uint64_t lost;
    bool is_damaged;
};

enum gct_follow_end {
    GCT_FOLLOW_TRACE_ENDED,
    GCT_FOLLOW_SCOPE_ENDED,
    GCT_FOLLOW_STOPPED /* by --top, a signal or the reader of the output */
};

/* These two name what the search waits for, or waited for in vain. */
void gct_report_unknown_thread(const char *name, bool may_come, struct gct_result *result);
void gct_report_awaited_types(const gct_grep *grep, struct gct_result *result);

/* Says which events are missing from an instalment. */
void gct_report_instalment(const struct gct_context *context, const gct_grep *grep,
                           const struct gct_instalment *instalment, struct gct_follow_news *news,
                           struct gct_result *result);

void gct_report_follow_end(const struct gct_context *context, const gct_grep *grep,
                           enum gct_follow_end end, struct gct_result *result);

/* Says why a trace that is not being recorded was searched only once. */
void gct_report_nothing_to_follow(const gct_reader *reader, struct gct_result *result);

#endif
