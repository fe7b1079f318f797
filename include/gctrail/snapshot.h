/* Records heap snapshots. The recorder decides when a snapshot is due, from gct_config.heap and
 * from the requests of `gctrail snapshot`. The runtime then walks its heap during a full
 * collection:
 *
 *     if (is_full_collection && gct_snapshot_due(false)) {
 *         gct_snapshot_begin();
 *         ... gct_emit_snapshot_root, gct_emit_snapshot_object, gct_emit_snapshot_reference ...
 *         gct_snapshot_end(objects, references, roots);
 *     }
 *
 * docs/reference/recorder.md gives the order of these events, and the events that name types,
 * fields and roots.
 *
 * All these functions but gct_set_snapshot_prompt may be called with the world stopped. A forked
 * child may call them, and takes its own snapshots. A signal handler may call none of them. */
#ifndef GCTRAIL_SNAPSHOT_H
#define GCTRAIL_SNAPSHOT_H

#include <gctrail/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns whether to take a snapshot during this full collection. Call it once for each full
 * collection. Pass true for `prompted` if the collection was started only to take a snapshot, so
 * that it does not count towards gct_config.heap_every. */
GCT_API bool gct_snapshot_due(bool prompted);

/* Returns whether a snapshot is wanted, and is waiting for the next full collection. */
GCT_API bool gct_snapshot_wanted(void);

/* Asks for a snapshot at the next full collection. */
GCT_API void gct_snapshot_ask(void);

/* Returns whether the schedule wants a last snapshot. If so, call gct_snapshot_ask as the runtime
 * shuts down, and then run a full collection. For an end by a signal, see <gctrail/ending.h>. */
GCT_API bool gct_snapshot_at_end(void);

/* Returns whether `gctrail record` is holding back a signal until the wanted snapshot is taken. The
 * signal may end the program, which would then never have run the finalizers of its garbage. */
GCT_API bool gct_snapshot_precedes_signal(void);

/* GCT_HEAP_AUTO and GCT_HEAP_SIZE go by the bytes that gct_sample has seen. At GCT_LEVEL_GC it sees
 * none, so report them here, singly or in bulk. An estimate will do. At higher levels this does
 * nothing. Without any bytes, GCT_HEAP_AUTO goes by time, and GCT_HEAP_SIZE is never due. */
GCT_API void gct_snapshot_count_allocation(uint64_t bytes);

/* Begins a snapshot. A second call in the same pause starts the snapshot afresh. */
GCT_API void gct_snapshot_begin(void);

/* Ends the snapshot. The arguments say how many snapshot_object, snapshot_reference and
 * snapshot_root events you have emitted since gct_snapshot_begin, so that a reader can tell if any
 * were lost. Count each snapshot_ephemeron event as a reference. Do not call this if the walk of
 * the heap was incomplete. */
GCT_API void gct_snapshot_end(uint64_t objects, uint64_t references, uint64_t roots);

/* Sets the function by which the recorder requests a full collection from the runtime. When a
 * snapshot becomes wanted, `prompt` is called at once, and again each second until the snapshot is
 * taken. It runs on a thread of the recorder, which is not registered with the runtime and which
 * blocks all signals but SIGBUS. Without such a function, snapshots wait for the program's own
 * collections.
 *
 * Passing NULL removes the function, and waits for any call of it that is running on another
 * thread. */
GCT_API void gct_set_snapshot_prompt(void (*prompt)(void));

#ifdef __cplusplus
}
#endif

#endif
