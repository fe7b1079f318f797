/* Copies the segments of a running recording, so that every pass reads the same events however much
 * of the file the recorder reuses meanwhile. */
#ifndef GCT_READ_GCT_SEGMENT_COPY_H
#define GCT_READ_GCT_SEGMENT_COPY_H

#include "container/layout.h"

/* Replaces *preamble, which was read from `fd`, with that of the same or a later commit. Sets *copy
 * to a temporary file that has all the segments of that commit at their own offsets. The copy thus
 * has whatever the recorder promises of a commit, such as the last complete snapshot.
 *
 * Returns 0, or an errno value and changes nothing. EAGAIN means that the recorder kept writing
 * faster than we could copy. */
int gct_copy_segments(int fd, struct gct_preamble *preamble, int *copy);

#endif
