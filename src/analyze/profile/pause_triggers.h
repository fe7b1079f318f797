/* Finds what triggered each pause from the open calls of the thread that began it. This serves
 * traces that record calls but do not state the causes of their pauses. */
#ifndef GCT_ANALYZE_PROFILE_PAUSE_TRIGGERS_H
#define GCT_ANALYZE_PROFILE_PAUSE_TRIGGERS_H

#include "analyze/pauses/pauses.h"

/* Call this after gct_pauses_collect, with the same driver. When the driver has run, the pauses
 * have the causes and sites that the calls show. Nothing is read unless the trace is of that kind.
 */
void gct_pause_triggers_collect(gct_driver *driver, gct_pauses *pauses);

#endif
