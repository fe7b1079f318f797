/* Refills a window, and moves it from one piece to the next. */
#include "read/window.h"

#include <string.h>

void gct_window_init(struct gct_window *window, struct gct_trace *trace, uint64_t offset)
{
    uint8_t *buffer = g_malloc0(GCT_WINDOW_BYTES + GCT_WINDOW_SLACK_BYTES);
    *window = (struct gct_window){
        .trace = trace, .next = buffer, .end = buffer, .end_offset = offset, .buffer = buffer};
}

void gct_window_clear(struct gct_window *window)
{
    g_free(window->buffer);
}

bool gct_window_advance(struct gct_window *window)
{
    size_t kept = (size_t)(window->end - window->next);
    if (window->ends_piece) {
        if (!gct_trace_piece(window->trace, window->piece + 1))
            return false;
        window->piece++;
        window->end_offset = kept = 0;
    }
    memmove(window->buffer, window->next, kept);
    size_t wanted = GCT_WINDOW_BYTES - kept;
    size_t got = gct_input_read(gct_trace_piece(window->trace, window->piece),
                                window->buffer + kept, wanted, window->end_offset);
    window->next = window->buffer;
    window->end = window->buffer + kept + got;
    window->end_offset += got;
    window->ends_piece = got < wanted;
    return true;
}

void gct_window_skip_piece(struct gct_window *window)
{
    window->next = window->end;
    window->ends_piece = true;
}

uint64_t gct_window_offset(const struct gct_window *window)
{
    uint64_t offset = window->end_offset - (uint64_t)(window->end - window->next);
    for (size_t piece = 0; piece < window->piece; piece++)
        offset += gct_trace_piece(window->trace, piece)->size;
    return offset;
}
