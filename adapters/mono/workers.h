/* Finds out whether Mono's collector is a parallel one, which its public API does not say. */
#ifndef GCT_MONO_WORKERS_H
#define GCT_MONO_WORKERS_H

#include <stdbool.h>

/* Call this before Mono starts its collector, on the thread that will start it. */
void gct_mono_note_earlier_threads(void);

/* Call this once, on the same thread, as soon as the collector has started. */
bool gct_mono_collector_is_parallel(void);

#endif
