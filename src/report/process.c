/* Words the growth outside the heap, and a blocked finalizer. */
#include "report/process.h"

#include "report/notice.h"

void gct_add_process_growth_notice(const gct_process_size *size, struct gct_result *result)
{
    const struct gct_cell values[] = {
        GCT_CELL(BYTES, u, size->growth_bytes), GCT_CELL(DURATION, u, size->growth_ns),
        GCT_CELL(BYTES, u, size->peak_bytes), GCT_CELL(BYTES, u, size->last_heap_bytes)};
    if (size->grows_outside_heap)
        gct_add_notice(result,
                       size->last_heap_bytes ? GCT_NOTICE_GROWS_OUTSIDE_HEAP
                                             : GCT_NOTICE_GROWS_OUTSIDE_STEADY_HEAP,
                       values, G_N_ELEMENTS(values));
}

void gct_add_blocked_finalizer_notice(const gct_blocked_finalizer *finalizer,
                                      struct gct_result *result)
{
    const struct gct_cell values[] = {
        gct_text_cell(finalizer->type ? finalizer->type : "an object of unknown type"),
        GCT_CELL(TIME, u, finalizer->since_ns), GCT_CELL(DURATION, u, finalizer->duration_ns)};
    if (finalizer->is_found)
        gct_add_notice(result,
                       finalizer->lasts_to_end ? GCT_NOTICE_FINALIZER_BLOCKED
                                               : GCT_NOTICE_FINALIZER_WAS_BLOCKED,
                       values, G_N_ELEMENTS(values));
}
