/* Finds the managed code that has entered the runtime without leaving a marker.
 *
 * Mono's stack walk cannot unwind native frames. It jumps over them to the latest marker, which the
 * wrapper of a native call leaves. But the code that creates and throws exceptions is entered
 * without a wrapper, and so is the handler of a fault. A walk from there finds no frames, or only
 * those outside some earlier native call. We therefore unwind the native frames ourselves. */
#ifndef GCT_MONO_UNMARKED_CALLS_H
#define GCT_MONO_UNMARKED_CALLS_H

#include "line_table.h"

#include <mono/metadata/loader.h>
#include <stdbool.h>

/* How much more stack than a plain walk the function below needs. */
#define GCT_MONO_UNWINDING_BYTES (8U << 10)

/* Visits the managed frames, beginning with the one that entered the running native code. Before
 * that it sets `activity` to what that frame is doing. It does neither if the frame cannot be found
 * for certain. */
void gct_mono_walk_from_native_code(MonoStackWalkAsyncSafe visit, void *data,
                                    enum gct_mono_activity *activity);

#endif
