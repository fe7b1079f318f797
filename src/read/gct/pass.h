/* One pass over a .gct file.
 *
 * The file keeps its events in three streams: names, phase events, and the rest. Each stream is a
 * sequence of blocks in entry order. A pass reads only the streams that hold a wanted kind, and
 * merges them by entry. */
#ifndef GCT_READ_GCT_PASS_H
#define GCT_READ_GCT_PASS_H

#include "read/batch.h"
#include "read/gct/header.h"

/* The file state, which does not change once the file is open, unless a follower moves it on to
 * the next instalment. */
struct gct_native_file {
    struct gct_trace *trace;
    struct gct_header header;
    int recovered_fd; /* of the blocks that were recovered from the rings, or -1 */
    bool stream_has_kind[GCT_STREAM_COUNT][GCT_WIRE_KINDS];
    /* Only a follower sets these two. */
    uint64_t least_entry;          /* no block may begin before this entry */
    bool left_out[GCT_WIRE_KINDS]; /* passes must not read these kinds */
};

/* These are the functions of struct gct_format. */
void *gct_native_begin_pass(void *file_state, const gct_filter *filter);
void gct_native_read(void *state, struct gct_batch *batch);
void gct_native_free_pass(void *state);

#endif
