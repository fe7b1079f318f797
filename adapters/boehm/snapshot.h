/* Heap snapshots, taken at the end of a marking. libgc knows no object's layout, so each is scanned
 * again as libgc would: any word that points at a marked object is a reference. */
#ifndef GCT_BOEHM_SNAPSHOT_H
#define GCT_BOEHM_SNAPSHOT_H

#include "libgc.h"

void gct_boehm_watch_displacements(gct_boehm_function *targets);

/* With the world stopped, after a full marking whose roots were gathered. */
void gct_boehm_snapshot_if_due(void);

/* Around the rest of every collection, in which libgc also marks what finalizers will need. That
 * joins the snapshot, which then ends. */
void gct_boehm_before_finalization(void);
void gct_boehm_after_finalization(void);

#endif
