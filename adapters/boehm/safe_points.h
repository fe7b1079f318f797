/* Decides whether libgc can collect while a thread stays where it is. In a program without threads
 * libgc takes no lock, so we have to find out whether the thread is in the middle of a change to
 * libgc's state. */
#ifndef GCT_BOEHM_SAFE_POINTS_H
#define GCT_BOEHM_SAFE_POINTS_H

#include <gctrail/ending.h>

/* Call this once before the others, which may run in a signal handler. */
void gct_boehm_prepare_safe_points(void);

/* Returns true only if the interrupted thread is not working for libgc, and libgc can stop it. */
bool gct_boehm_is_outside_libgc(const struct gct_interruption *interruption);

/* Returns whether libgc can scan the stack of the calling thread, which must be registered. It
 * would crash on an alternate signal stack, or on a coroutine's that it was not told about. */
bool gct_boehm_is_on_known_stack(void);

#endif
