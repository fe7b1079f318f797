/* The findings about the process as a whole: a blocked finalizer, and growth outside the heap. */
#include "report/process.h"

#include "report/findings/topics.h"
#include "report/notice.h"

void gct_find_process_problems(struct gct_finding_writer writer, const gct_summary *summary)
{
    g_autoptr(gct_result) finalizer = gct_result_new();
    gct_add_blocked_finalizer_notice(summary->blocked_finalizer, finalizer);
    if (finalizer->notices->len > 0)
        gct_add_notice_finding(writer, GCT_TONE_WARNING,
                               GCT_STEP(writer,
                                        "Look for a lock or a wait in that finalizer, and see "
                                        "whether objects have piled up behind it.",
                                        "leaks", .scope = GCT_IN_BOUNDS),
                               gct_notice_at(finalizer, 0)->text);
    g_autoptr(gct_result) growth = gct_result_new();
    gct_add_process_growth_notice(summary->process_size, growth);
    if (growth->notices->len > 0)
        gct_add_notice_finding(writer, GCT_TONE_WARNING,
                               GCT_STEP(writer,
                                        "Small objects can own native memory, so first see whether "
                                        "any pile up.",
                                        "leaks", .scope = GCT_IN_BOUNDS),
                               gct_notice_at(growth, 0)->text);
}
