/* Works out what no single record says about collections: which were concurrent, what their indexes
 * are, and which roots belong to a snapshot. Mono calls a snapshot a heap shot. */
#ifndef GCT_READ_MLPD_COLLECTIONS_H
#define GCT_READ_MLPD_COLLECTIONS_H

#include "read/mlpd/capture.h"

/* Derives the events concurrent_start, concurrent_finish and snapshot_begin. */
void gct_mlpd_find_collections(struct gct_mlpd_capture *capture, const GArray *notes);

/* Whether the buffer's span of time overlaps the time in which the roots of a snapshot lie. */
bool gct_mlpd_overlaps_snapshot(const struct gct_mlpd_capture *capture,
                                const struct gct_mlpd_buffer *buffer);

/* Sets the index of a collection_begin or collection_end. An end that follows no begin gets no
 * index. */
void gct_mlpd_set_collection_index(const struct gct_mlpd_capture *capture,
                                   struct gct_mlpd_place place, struct gct_event *event);

/* Resolves a record of roots. If it belongs to no snapshot, it loses its items. If it precedes its
 * snapshot, it gets the snapshot's time. */
void gct_mlpd_resolve_roots(const struct gct_mlpd_capture *capture, struct gct_mlpd_record *record,
                            uint64_t offset);

#endif
