/* A plain model of the example collector's heap. It fails the test at the first event that a sound
 * generational collector could not have logged. */
#ifndef GCT_TESTS_EXAMPLE_REPLAY_H
#define GCT_TESTS_EXAMPLE_REPLAY_H

#include "support/support.h"

/* Without `exact_order`, a thread may seem to use an object before another one has made it. */
void replay_trace(const char *path, bool exact_order);

#endif
