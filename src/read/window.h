/* A window is a buffer that slides over the bytes of a trace, for formats that must be read from
 * start to end. It never spans two pieces of a rotated recording. */
#ifndef GCT_READ_WINDOW_H
#define GCT_READ_WINDOW_H

#include "read/trace.h"

#define GCT_WINDOW_BYTES (128U << 10) /* fits in the second-level cache */
#define GCT_WINDOW_SLACK_BYTES 128U   /* a decoder may read this far past `end` */

struct gct_window {
    struct gct_trace *trace;
    const uint8_t *next; /* the caller advances this */
    const uint8_t *end;
    bool ends_piece;
    size_t piece;
    uint64_t end_offset; /* the offset of `end` in the current piece */
    uint8_t *buffer;
};

/* Starts at `offset` in the first piece. The window is empty until it first advances. */
void gct_window_init(struct gct_window *window, struct gct_trace *trace, uint64_t offset);
void gct_window_clear(struct gct_window *window);

/* Keeps the bytes from `next` on, and reads more after them. At the end of a piece it moves to the
 * next piece instead, or returns false if there is none. */
bool gct_window_advance(struct gct_window *window);

void gct_window_skip_piece(struct gct_window *window);

/* Returns the offset of `next`, counting as if all the pieces were one file. */
uint64_t gct_window_offset(const struct gct_window *window);

#endif
