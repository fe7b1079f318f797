/* The plain bytes of a descriptor that can only be read onward, and may be compressed. */
#ifndef GCT_FORMAT_STREAM_SOURCE_H
#define GCT_FORMAT_STREAM_SOURCE_H

#include <gctrail/read.h>

struct gct_stream_source;

/* Takes `fd` over. */
struct gct_stream_source *gct_stream_source_new(int fd);
void gct_stream_source_free(struct gct_stream_source *source);

/* Gives fewer than `length` bytes only at the end, and then fills in *problem if that was early. */
size_t gct_stream_source_read(struct gct_stream_source *source, void *bytes, size_t length,
                              struct gct_error *problem);

/* How many bytes it has taken from the descriptor. */
uint64_t gct_stream_source_taken(const struct gct_stream_source *source);

#endif
