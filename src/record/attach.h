/* Gets rings for a thread that is able to wait for them. A signal handler cannot wait, and uses
 * gct_try_attach instead. */
#ifndef GCT_RECORD_ATTACH_H
#define GCT_RECORD_ATTACH_H

#include "record/thread.h"

/* Claims rings, and waits for the drain to supply some if none are free. Adds the time that it
 * waited to *waited_ns. Returns NULL if the recording has ended or has too many threads.
 *
 * It may run with the world stopped, except for the first call in a forked child, which starts the
 * child's drain. */
struct gct_thread_rings *gct_attach(struct gct_recorder *recorder, uint64_t *waited_ns);

#endif
