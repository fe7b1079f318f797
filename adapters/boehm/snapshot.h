/* Heap snapshots, which are taken at the end of a marking. libgc does not know the layout of
 * objects, so we scan each one conservatively, as libgc does: any word that points at a marked
 * object is a reference. A reference or root is doubtful if it is likely to be an accident, such as
 * a word that points into the middle of an object. */
#ifndef GCT_BOEHM_SNAPSHOT_H
#define GCT_BOEHM_SNAPSHOT_H

#include "libgc.h"

void gct_boehm_watch_displacements(gct_boehm_function *targets);

/* Call this with the world stopped, after a full marking whose roots were gathered. */
void gct_boehm_snapshot_if_due(void);

/* After the marking, libgc also marks the objects that finalizers will need. Call these before and
 * after that step, in every collection. The second adds those objects to the snapshot and ends
 * it. */
void gct_boehm_before_finalization(void);
void gct_boehm_after_finalization(void);

#endif
