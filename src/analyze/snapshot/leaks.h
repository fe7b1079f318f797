#ifndef GCT_ANALYZE_SNAPSHOT_LEAKS_H
#define GCT_ANALYZE_SNAPSHOT_LEAKS_H

#include "analyze/snapshot/snapshots.h"

/* A row for each thing that keeps growing, by retained growth; then what each consists of, the
 * stacks that allocated it, and what grew but has settled. False, with only notices, unless two
 * snapshots are whole. */
bool gct_analyze_leaks(const gct_snapshots *snapshots, struct gct_result *result);

#endif
