/* Keeps a trace within its size limit. The limit's space is cut into segments, which are filled
 * with blocks and reused oldest first. Names are kept outside them.
 *
 * If snapshots are taken, half of the segments hold their contents, and the other half hold the
 * history, which is every other event. So no snapshot can push the history out. Nor does a
 * snapshot replace the last whole one before it is whole itself: if the two do not fit together,
 * the new one is cut. */
#ifndef GCT_RECORD_SEGMENTS_H
#define GCT_RECORD_SEGMENTS_H

#include "record/trace_file.h"

enum gct_segment_role { GCT_HOLDS_HISTORY, GCT_HOLDS_SNAPSHOTS, GCT_SEGMENT_ROLES };

struct gct_segment {
    enum gct_segment_role role;
    struct gct_entry_span entries;
    uint64_t event_count;
};

/* All zeros means that there is no limit. */
struct gct_segments {
    uint64_t bytes_each;
    uint32_t allowed[GCT_SEGMENT_ROLES];
    struct gct_segment all[GCT_MAX_SEGMENTS]; /* in the order of the preamble's list */

    struct gct_entry_span whole_snapshot; /* the last one that was stored whole */
    uint64_t open_snapshot_from;          /* later entries may be of the one being written */
    uint64_t cut_before;                  /* a snapshot that began earlier may have been cut */
};

/* Returns the most bytes that the blocks of one round may take. */
uint64_t gct_segments_init(struct gct_segments *segments, uint64_t limit, bool takes_snapshots);

/* Ends the encoder's round and adds its blocks to the file's draft, which must be as committed.
 * Returns 0 or an errno value. */
int gct_segments_add_round(struct gct_segments *segments, struct gct_trace_file *file,
                           gct_encoder *encoder);

#endif
