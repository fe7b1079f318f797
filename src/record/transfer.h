/* A transfer moves the committed records of all rings into blocks of the file. Only the drain calls
 * these functions. */
#ifndef GCT_RECORD_TRANSFER_H
#define GCT_RECORD_TRANSFER_H

#include "record/state.h"

/* Makes one transfer. `merge` keeps its encoder and its heap from one transfer to the next. The
 * `last` transfer has no cutoff, and so empties the rings. Returns 0 or a reason from
 * container/failure.h. */
int gct_transfer_events(struct gct_recorder *recorder, struct gct_merge *merge, bool last);

/* Moves the counts of the events that were dropped before there were rings into a ring's state,
 * where they survive a kill. */
void gct_store_early_drops(struct gct_session *session);

#endif
