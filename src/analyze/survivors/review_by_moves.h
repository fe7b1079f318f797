/* Decides which objects a pause has kept, where the trace shows only their moves and snapshots. */
#ifndef GCT_ANALYZE_SURVIVORS_REVIEW_BY_MOVES_H
#define GCT_ANALYZE_SURVIVORS_REVIEW_BY_MOVES_H

#include "analyze/survivors/object_records.h"

/* Notes that the event at `entry` has pinned, marked, moved or listed the object. */
void gct_record_note_kept(struct gct_object_follower *follower, struct gct_object_record *record,
                          uint64_t entry);

void gct_record_note_move(struct gct_object_follower *follower, struct gct_object_record *record,
                          const struct gct_step *step);

/* Takes each event of a trace that has only moves, and reviews the records as a pause ends. */
void gct_follow_pause(struct gct_object_follower *follower, const struct gct_event *event);

#endif
