/* Finds the followed samples that are among the objects of one snapshot. Their stacks and weights
 * give an estimate of the snapshot's bytes by site. */
#ifndef GCT_ANALYZE_HEAP_SNAPSHOT_SAMPLES_H
#define GCT_ANALYZE_HEAP_SNAPSHOT_SAMPLES_H

#include "analyze/heap/snapshots.h"
#include "base/numbering.h"

/* Adds consumers for two passes. When the driver has run, `samples` holds the last state of each
 * sample as a struct gct_followed_sample_fields. A sample that was dropped later has the weight 0,
 * which the weights of the others make up for. */
void gct_collect_snapshot_samples(gct_driver *driver, const struct gct_snapshot *snapshot,
                                  gct_keyed_array *samples);

#endif
