/* The pass that opens a capture. It makes the index of its buffers, with what each holds. */
#ifndef GCT_FORMAT_MLPD_SURVEY_H
#define GCT_FORMAT_MLPD_SURVEY_H

#include "format/mlpd/capture.h"
#include "format/mlpd/collections.h"

/* Notes the buffers that are bad, and marks them as lost. Adds the counters' names to the extras.
 * Returns an array of struct gct_mlpd_note, by place. */
GArray *gct_mlpd_survey(struct gct_mlpd_capture *capture);

/* For a buffer whose records now settle differently. */
void gct_mlpd_survey_again(struct gct_mlpd_capture *capture, struct gct_mlpd_buffer *buffer);

/* Settles the time of the record at `offset` and which of its events it keeps, and returns their
 * number. The survey and every pass agree on these, which is what keeps entry numbers stable. */
static inline uint32_t gct_mlpd_settle(const struct gct_mlpd_capture *capture,
                                       struct gct_mlpd_record *record, uint64_t offset)
{
    switch (record->event.kind) {
    case GCT_EV_alloc:
        return 1U + capture->samples_births;
    case GCT_EV_snapshot_root:
        gct_mlpd_settle_roots(capture, record, offset);
        break;
    case GCT_EV_snapshot_begin:
    case GCT_EV_counter_name:
        /* These are among the extras. */
        record->has_head = false;
        record->item_count = 0;
        break;
    default:
        break;
    }
    return record->has_head + record->item_count;
}

#endif
