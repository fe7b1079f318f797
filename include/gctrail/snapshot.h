/* Heap snapshots. The recorder decides when one is due, from gct_config.heap and from the requests
 * of `gctrail snapshot`; the runtime walks its heap:
 *
 *     if (is_full_collection && gct_snapshot_due(false)) {
 *         gct_snapshot_begin();
 *         ... gct_emit_snapshot_root, gct_emit_snapshot_object, gct_emit_snapshot_reference ...
 *         gct_snapshot_end(objects, references, roots);
 *     }
 *
 * docs/heap.md has the order of the events, and the names that explain them. All but
 * gct_set_snapshot_prompt may be called with the world stopped. */
#ifndef GCTRAIL_SNAPSHOT_H
#define GCTRAIL_SNAPSHOT_H

#include <gctrail/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether to take a snapshot of this full collection; call it once for each. A `prompted` one is
 * made only for a snapshot, and does not count towards every Nth. */
GCT_API bool gct_snapshot_due(bool prompted);

/* Whether a snapshot is waiting for a full collection. */
GCT_API bool gct_snapshot_wanted(void);

/* Makes one wanted. Under GCT_HEAP_EXIT, call it as the runtime shuts down, and then collect. */
GCT_API void gct_snapshot_ask(void);

/* A second call in the same pause starts the snapshot afresh. */
GCT_API void gct_snapshot_begin(void);

/* Takes how many events of each kind there were since the beginning. Leave it out if the walk was
 * not complete. */
GCT_API void gct_snapshot_end(uint64_t objects, uint64_t references, uint64_t roots);

/* While a snapshot is wanted, `prompt` is called at once and then each second, and should bring
 * about a full collection. It runs on a thread of the recorder's, which the runtime does not know
 * and which blocks all signals. Without one, snapshots wait for the program's own collections.
 * NULL ends the calls, and waits for one that is running on another thread. */
GCT_API void gct_set_snapshot_prompt(void (*prompt)(void));

#ifdef __cplusplus
}
#endif

#endif
