/* Gives each pause the bytes that survived it and the sizes of the heap, where the collector has
 * not reported them. */
#ifndef GCT_ANALYZE_SURVIVORS_PAUSE_SURVIVAL_H
#define GCT_ANALYZE_SURVIVORS_PAUSE_SURVIVAL_H

#include "analyze/pauses/pauses.h"
#include "analyze/survivors/result.h"

/* Returns false if the trace has neither objects nor followed samples. */
bool gct_may_show_survival(const struct gct_context *context);

/* Whether following the trace's objects takes so little time and memory that a command may do it
 * unasked. This may make a short pass. */
bool gct_is_survival_cheap(const struct gct_context *context);

/* Call this after gct_pauses_collect and gct_survivors_collect, with the same driver. If
 * `survivors` has to use samples for its sites although the trace has every object, this follows
 * the objects too, provided that it is cheap or `spares_no_cost` is true. */
void gct_pause_survival_collect(gct_driver *driver, gct_pauses *pauses,
                                const gct_survivors *survivors, bool spares_no_cost);

#endif
