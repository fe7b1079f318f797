/* Runs the collections that only a snapshot needs. */
#ifndef GCT_MONO_SNAPSHOTS_H
#define GCT_MONO_SNAPSHOTS_H

#include <stdbool.h>

bool gct_mono_takes_snapshots(void);
bool gct_mono_snapshot_is_wanted(void);

/* These two collect on the calling thread, which must be attached to Mono. The first does so only
 * if a snapshot is wanted. After the second, no snapshot is taken any more. */
void gct_mono_take_wanted_snapshot(void);
void gct_mono_take_last_snapshot(void);

#endif
