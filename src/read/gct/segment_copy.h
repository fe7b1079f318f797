/* Copies the segments of a running recording, so that every pass reads the same events however much
 * of the file the recorder reuses meanwhile. */
#ifndef GCT_READ_GCT_SEGMENT_COPY_H
#define GCT_READ_GCT_SEGMENT_COPY_H

#include "container/layout.h"

struct gct_segment_copy {
    int fd;                 /* of a temporary file that has segments at their own offsets, or -1 */
    uint32_t left_in_place; /* has a bit for each segment that the file lacks, by its index */
};

/* Replaces *preamble, which was read from `fd`, with that of the same or a later commit. Copies all
 * the segments of that commit. The copy thus has whatever the recorder promises of a commit, such
 * as the last complete snapshot.
 *
 * With `oldest_suffice`, only the segments that are next to be reused are copied from a large
 * trace. The recorder has to fill those again before it reaches any other.
 *
 * Returns 0, or an errno value and changes nothing. EAGAIN means that the recorder kept writing
 * faster than we could copy. */
int gct_copy_segments(int fd, struct gct_preamble *preamble, bool oldest_suffice,
                      struct gct_segment_copy *copy);

#endif
