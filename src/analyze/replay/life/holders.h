/* Finds the holders of the slots in a history. A slot's holder is the object that the event
 * names, or else the one that contains the slot, or else the one that was being scanned. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_HOLDERS_H
#define GCT_ANALYZE_REPLAY_LIFE_HOLDERS_H

#include "analyze/replay/life/history.h"

/* Fills in the holder of each event that has a slot. This takes one pass, if there is such an
 * event. */
void gct_find_holders(const struct gct_context *context, const struct gct_guarantees *guarantees,
                      const struct gct_history *history);

#endif
