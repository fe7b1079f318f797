/* Answers libgc's question about each data segment; see data_segments.h. */
#include "data_segments.h"

#include <stdatomic.h>

static _Atomic GC_has_static_roots_func programs_filter;
static gct_boehm_segment_listener *tell;

static int on_segment(const char *path, void *start, size_t size)
{
    bool is_own = (uintptr_t)&tell - (uintptr_t)start < size;
    GC_has_static_roots_func filter = programs_filter;
    bool is_scanned = !is_own && (!filter || filter(path, start, size));
    if (tell)
        tell(start, size, is_scanned);
    return is_scanned;
}

static void on_register_has_static_roots_callback(GC_has_static_roots_func filter)
{
    programs_filter = filter;
}

void gct_boehm_watch_data_segments(gct_boehm_function *targets)
{
    LIBGC(register_has_static_roots_callback)(on_segment);
    GCT_BOEHM_REPLACE(register_has_static_roots_callback)
}

void gct_boehm_listen_to_segments(gct_boehm_segment_listener *listener)
{
    tell = listener;
}
