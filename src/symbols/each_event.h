/* Reads a trace for the code that finds its names, which cannot use a driver. Each reading has a
 * cursor of its own, so it does not disturb anything else that is reading the same trace. */
#ifndef GCT_SYMBOLS_EACH_EVENT_H
#define GCT_SYMBOLS_EACH_EVENT_H

#include <gctrail/read.h>

/* Calls `visit` for each event of the given `kinds`, in order. The list ends with GCT_EV_NONE. */
void gct_for_each_event(gct_reader *reader, const enum gct_kind *kinds,
                        void (*visit)(const struct gct_event *event, void *data), void *data);

#endif
