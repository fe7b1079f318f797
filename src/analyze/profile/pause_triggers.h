/* Finds what triggered each pause from the open calls of the thread that began it. This serves
 * traces that record calls but do not state the causes of their pauses. */
#ifndef GCT_ANALYZE_PROFILE_PAUSE_TRIGGERS_H
#define GCT_ANALYZE_PROFILE_PAUSE_TRIGGERS_H

#include "analyze/pauses/pauses.h"
#include "analyze/profile/call_tracker.h"

/* Call this after gct_pauses_collect, with the same driver. When the driver has run, the pauses
 * have the causes and sites that the calls show. Nothing is read unless the trace is of that kind.
 */
void gct_pause_triggers_collect(gct_driver *driver, gct_pauses *pauses);

/* The same search, for a consumer that already gives every call of the trace to a tracker. */
typedef struct gct_trigger_finder gct_trigger_finder;

/* Adds the kinds that the finder needs to `filter`. Returns NULL if the trace is not of that kind.
 */
gct_trigger_finder *gct_trigger_finder_new(const struct gct_context *context,
                                           const struct gct_call_tracker *tracker,
                                           gct_filter *filter);

/* Takes any event but a call. */
void gct_trigger_finder_take(gct_trigger_finder *finder, const struct gct_event *event);

/* Gives the triggers to the pauses, which must be complete, and frees the finder. */
void gct_trigger_finder_end(gct_trigger_finder *finder, gct_pauses *pauses);

#endif
