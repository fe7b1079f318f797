/* The index pass, which reads every buffer of a capture once to find out what it holds. */
#ifndef GCT_READ_MLPD_INDEX_PASS_H
#define GCT_READ_MLPD_INDEX_PASS_H

#include "read/mlpd/capture.h"
#include "read/mlpd/collections.h"

/* Builds the index of buffers. Reports damaged buffers and marks them as lost, and adds the names
 * of counters to the derived events. Returns the notes, as an array of struct gct_mlpd_note that is
 * sorted by place. */
GArray *gct_mlpd_index_buffers(struct gct_mlpd_capture *capture);

/* Indexes the buffers that hold roots again, once the snapshots have been found. A root counts only
 * if it belongs to a snapshot, so the first time none was counted. */
void gct_mlpd_index_roots(struct gct_mlpd_capture *capture);

/* Resolves the record at `offset`: decides its final time and which of its events are kept. Returns
 * the number of those events. The index pass and every later pass resolve records in the same way,
 * which keeps entry numbers stable. */
static inline uint32_t gct_mlpd_resolve_record(const struct gct_mlpd_capture *capture,
                                               struct gct_mlpd_record *record, uint64_t offset)
{
    switch (record->event.kind) {
    case GCT_EV_alloc:
        return 1U + capture->samples_allocations;
    case GCT_EV_snapshot_root:
        gct_mlpd_resolve_roots(capture, record, offset);
        break;
    case GCT_EV_snapshot_begin:
    case GCT_EV_counter_name:
        /* Derived events take the place of these records. */
        record->has_head = false;
        record->item_count = 0;
        break;
    default:
        break;
    }
    return record->has_head + record->item_count;
}

#endif
