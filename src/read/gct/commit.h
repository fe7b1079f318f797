/* Lets a reader copy from the segments of a running recording, and know whether the copy is good.
 *
 * Committed bytes outside the segments never change. A segment only grows, until the recorder
 * commits it as empty and then writes it again from its start. Its first chunk header, called its
 * head here, names entries and so differs with each use. As with a sequence lock, a reader reads a
 * commit, copies, reads a later commit, and keeps the copy if that commit keeps the segment. A
 * fault in a copy that was kept is real damage. */
#ifndef GCT_READ_GCT_COMMIT_H
#define GCT_READ_GCT_COMMIT_H

#include "container/layout.h"

/* A preamble, and the heads that its segments had while it was in force. */
struct gct_commit {
    struct gct_preamble preamble;
    struct gct_chunk heads[GCT_MAX_SEGMENTS]; /* all zeros for an empty segment */
};

/* Replaces *commit, which must be all zeros or an earlier commit of this file, with the latest.
 * Returns false and changes nothing if there is no good preamble, if a head cannot be read, or if
 * the recorder outran many attempts. */
bool gct_commit_read(int fd, struct gct_commit *commit);

/* Returns the index in `later` of the segment that has `index` in `earlier`, provided that all its
 * bytes from then were still in place. Returns -1 if it was reused, or was empty in `earlier`. */
int gct_commit_find_segment(const struct gct_commit *later, const struct gct_commit *earlier,
                            uint32_t index);

#endif
