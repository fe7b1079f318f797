/* Keeps a trace within its size limit. The space that the limit allows is divided into segments,
 * which are filled with blocks and reused oldest first. Names are kept outside the segments. Only
 * the drain calls these functions.
 *
 * If snapshots are taken, half of the segments hold their contents, and the other half hold the
 * history, which is every other event. So no snapshot can push the history out. The last complete
 * snapshot is kept until the next one is complete: if the two do not fit together, the new one is
 * cut short.
 *
 * The history also always holds either the start of the trace or a whole restatement of the
 * followed samples; see sample_history.h. */
#ifndef GCT_RECORD_SEGMENTS_H
#define GCT_RECORD_SEGMENTS_H

#include "record/trace_file.h"

enum gct_segment_role { GCT_SEGMENT_HISTORY, GCT_SEGMENT_SNAPSHOTS, GCT_SEGMENT_ROLES };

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
    uint64_t open_snapshot_from;          /* entries from here on may belong to the open snapshot */
    uint64_t cut_before; /* a snapshot that began before this entry may be incomplete */

    uint64_t history_begun; /* how often a segment of the history was begun, new or reused */
    uint64_t restated_in;   /* that count where the last restatement, or the trace, began */
};

/* Divides `limit` into segments. Returns the most bytes that one block set may take. */
uint64_t gct_segments_init(struct gct_segments *segments, uint64_t limit, bool takes_snapshots);

/* Returns whether half of the history has gone by since the last restatement, or since the start.
 * A restatement that begins then is complete before the last one is removed. With only two segments
 * it must fit behind the block set that began the newer one. It does, because the encoder allows
 * twelve bytes for a word, of which events with random fields take about eight. */
bool gct_segments_need_restatement(const struct gct_segments *segments);

/* Call this when the first block set of a restatement has been added. */
void gct_segments_note_restatement(struct gct_segments *segments);

/* Finishes the encoder's block set, and adds its blocks to the file's draft. The draft must have no
 * uncommitted changes. Returns 0 or an errno value. */
int gct_segments_add_block_set(struct gct_segments *segments, struct gct_trace_file *file,
                               gct_encoder *encoder);

#endif
