/* The backlog of a running recording is the committed blocks that a tail has yet to hand out. This
 * module cuts the next instalment from it, looking only at the chunk headers up to the cut. */
#ifndef GCT_READ_GCT_BACKLOG_H
#define GCT_READ_GCT_BACKLOG_H

#include "read/gct/chunks.h"

/* The backlog lies in extents: the file's own chunks first, and then each segment. */
#define GCT_MAX_EXTENTS (1 + GCT_MAX_SEGMENTS)

struct gct_backlog {
    int fd;
    const struct gct_preamble *preamble;
    const bool *left_out; /* for each kind number, whether no pass will read it */
    uint64_t first_entry;
    uint64_t taken[GCT_MAX_EXTENTS]; /* the bytes of each extent that earlier instalments had */
};

/* The next instalment: every block of the backlog up to an entry, and no other. */
struct gct_cut {
    struct gct_file_range parts[GCT_MAX_EXTENTS];
    uint64_t end_entry;
    uint64_t early_names; /* the events before the preamble's first entry */
    uint64_t kept_events; /* the events from that entry on */
    bool leaves_more;
};

/* The cut is meaningless if the recorder has meanwhile reused a segment; see commit.h. */
struct gct_cut gct_backlog_cut(const struct gct_backlog *backlog);

/* Copies the cut's parts of segments to the same offsets in `fd`, without the payloads that no pass
 * will read. Returns 0 or the errno value of a failed write. */
int gct_backlog_copy(const struct gct_backlog *backlog, const struct gct_cut *cut, int fd);

/* Returns the part of a file as a region, for the extent with this index. */
struct gct_chunk_region gct_extent_region(const struct gct_preamble *preamble, size_t extent,
                                          int fd, struct gct_file_range part);

#endif
