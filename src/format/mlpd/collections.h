/* What the phases of a capture say together: which collections were concurrent, what their indexes
 * are, and which roots belong to a heap shot. */
#ifndef GCT_FORMAT_MLPD_COLLECTIONS_H
#define GCT_FORMAT_MLPD_COLLECTIONS_H

#include "format/mlpd/capture.h"

/* Adds concurrent_start, concurrent_finish and snapshot_begin to the extras. */
void gct_mlpd_find_collections(struct gct_mlpd_capture *capture, const GArray *notes);

/* For a collection_begin or collection_end. An end with no begin gets no index. */
void gct_mlpd_set_collection_index(const struct gct_mlpd_capture *capture,
                                   struct gct_mlpd_place place, struct gct_event *event);

/* Empties a record of roots that belong to no shot, and delays one that precedes its shot. */
void gct_mlpd_settle_roots(const struct gct_mlpd_capture *capture, struct gct_mlpd_record *record,
                           uint64_t offset);

#endif
