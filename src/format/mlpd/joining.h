/* Keeps the index of a long capture small. Buffers of one thread that follow each other in the file
 * and in time become one, in which each later header reads as a record without events. */
#ifndef GCT_FORMAT_MLPD_JOINING_H
#define GCT_FORMAT_MLPD_JOINING_H

#include "format/mlpd/buffers.h"

/* For the buffers from `first` on, once they are surveyed. Returns their new indexes, to be freed.
 */
uint32_t *gct_mlpd_join_buffers(GArray *buffers, guint first, uint64_t file_bytes);

#endif
