/* A trace's bytes from start to end, a buffer at a time, for formats that can only be read so. A
 * window never spans two pieces of a rotated recording. */
#ifndef GCT_FORMAT_WINDOW_H
#define GCT_FORMAT_WINDOW_H

#include "format/trace.h"

#define GCT_WINDOW_BYTES (128U << 10) /* within the second-level cache */
#define GCT_WINDOW_SLACK_BYTES 128U   /* readable after `end` */

struct gct_window {
    struct gct_trace *trace;
    const uint8_t *next; /* for the caller to move on */
    const uint8_t *end;
    bool ends_piece;
    size_t piece;
    uint64_t end_offset; /* in the piece */
    uint8_t *buffer;
};

/* It is empty until the first advance. */
void gct_window_init(struct gct_window *window, struct gct_trace *trace);
void gct_window_clear(struct gct_window *window);

/* Goes back to this offset in the first piece. */
void gct_window_rewind(struct gct_window *window, uint64_t offset);

/* Keeps the bytes from `next` on and reads more, or else starts on the next piece. False if there
 * is none. */
bool gct_window_advance(struct gct_window *window);

void gct_window_skip_piece(struct gct_window *window);

/* Of `next`, counting through the pieces as if they were joined. */
uint64_t gct_window_offset(const struct gct_window *window);

#endif
