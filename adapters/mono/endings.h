/* Ends the recording of the program's work: once in each run, it takes a last look at the heap and
 * emits `teardown`. The last look is a snapshot if the schedule wants one. Otherwise it is a plain
 * collection, but only if that is cheap and would tell garbage from a leak.
 *
 * A collection before `teardown` is evidence that objects were dead. So the last look comes first
 * only if the program still holds its data. */
#ifndef GCT_MONO_ENDINGS_H
#define GCT_MONO_ENDINGS_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

struct gct_mono_ending {
    bool interrupts_work;    /* the program is still using its locals, unlike when Main returns */
    bool is_fatal;           /* the process ends without running finalizers */
    bool mono_collects_next; /* Mono is shutting down, and runs no more of the program first */
};

/* Call the first before Mono starts, and the second once it has started. From then on, the helper
 * thread serves the requests for snapshots and the ending signals. */
void gct_mono_prepare_endings(MonoProfilerHandle handle);
void gct_mono_begin_serving(void);

/* Call this on a thread that is attached to Mono. Only the first ending counts. */
void gct_mono_end(struct gct_mono_ending ending);

/* Call this when Mono begins to shut down. It waits until the helper thread has left Mono. */
void gct_mono_stop_serving(void);

/* Emits `teardown` unless that has been done. It does not call Mono. */
void gct_mono_emit_teardown(void);

#endif
