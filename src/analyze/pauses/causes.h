/* Infers the causes of pauses in a trace that has no `pause_cause` events. It gives a pause a cause
 * only where the events leave no doubt:
 *
 *   - A `collection_requested` or `collection_force` explains the next pause of its thread.
 *     A request that names a size is for an allocation. One that is forced without a size is
 *     explicit.
 *   - The runtime's catalogue says how to recognise the pauses of an unload, of the shutdown and of
 *     the recording tool; see trace/pause_catalogue.h. */
#ifndef GCT_ANALYZE_PAUSES_CAUSES_H
#define GCT_ANALYZE_PAUSES_CAUSES_H

#include "analyze/pauses/pause_index.h"
#include "trace/context.h"

typedef struct gct_cause_finder gct_cause_finder;

/* Adds the kinds of event that the finder needs to the filter. Returns NULL if the trace states its
 * causes. */
gct_cause_finder *gct_cause_finder_new(const struct gct_context *context,
                                       struct gct_pause_index *pauses, gct_filter *filter);

/* Takes each event of the whole trace, after `pauses` has been brought up to date with it. */
void gct_cause_finder_add(gct_cause_finder *finder, const struct gct_event *event);

/* Sets the causes that only the end of the trace can show, and frees the finder. */
void gct_cause_finder_end(gct_cause_finder *finder);

#endif
