/* Joins buffers to keep the index of a long capture small. Buffers of one thread that follow each
 * other, both in the file and in time, become one buffer. Each header inside a joined buffer is
 * read as a record without events. */
#ifndef GCT_READ_MLPD_JOINING_H
#define GCT_READ_MLPD_JOINING_H

#include "read/mlpd/buffers.h"

/* Joins the buffers from index `first` on, which must have been indexed. Returns the new index of
 * each, in an array that the caller frees. */
uint32_t *gct_mlpd_join_buffers(GArray *buffers, guint first, uint64_t file_bytes);

#endif
