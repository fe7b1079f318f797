/* Reads a descriptor that cannot seek, such as a pipe, and decompresses it if necessary. */
#ifndef GCT_READ_STREAM_SOURCE_H
#define GCT_READ_STREAM_SOURCE_H

#include <gctrail/read.h>

struct gct_stream_source;

/* The source takes ownership of `fd`. */
struct gct_stream_source *gct_stream_source_new(int fd);
void gct_stream_source_free(struct gct_stream_source *source);

/* Returns fewer than `length` bytes only at the end. If the stream has ended too early or is
 * damaged, it also fills in *problem. */
size_t gct_stream_source_read(struct gct_stream_source *source, void *bytes, size_t length,
                              struct gct_error *problem);

/* Returns how many bytes the source has read from the descriptor, before decompression. */
uint64_t gct_stream_source_taken(const struct gct_stream_source *source);

#endif
