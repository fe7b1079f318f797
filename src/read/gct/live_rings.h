/* Gets at the events that are still in the rings of a running recording. It only ever reads. */
#ifndef GCT_READ_GCT_LIVE_RINGS_H
#define GCT_READ_GCT_LIVE_RINGS_H

#include "read/gct/header.h"

/* Waits until the drain has moved into blocks all the events that are in the rings now. Returns
 * false if that takes longer than `timeout_us`. If the file is not being recorded, or no longer, it
 * returns true. */
bool gct_await_drain(int fd, gint64 timeout_us);

/* For a process whose drain does not run, as when it is stopped. If the rings stay as they are
 * while they are read, they are what a kill would have left. This then does as gct_recover_rings
 * does, and otherwise changes nothing and returns -1. */
int gct_recover_still_rings(struct gct_header *header, int fd);

#endif
