/* One pass of the drain: every ring's committed records, into blocks of the file. */
#ifndef GCT_RECORD_PASS_H
#define GCT_RECORD_PASS_H

#include "record/recorder.h"

/* `merge` keeps its encoder and heap from pass to pass. A last pass leaves nothing behind. Returns
 * 0 or an errno value. */
int gct_drain_pass(struct gct_recorder *recorder, struct gct_merge *merge, bool last);

/* Moves the count of drops from before there were rings into one, where it survives a kill. */
void gct_store_early_drops(struct gct_session *session);

#endif
