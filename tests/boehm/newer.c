/* Makes an older libgc look like 8.3, or like the version in the variable MINOR_VERSION. It is
 * loaded before that libgc, and implements the new functions with the old ones. */
#include "newer.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define PAGE_BYTES 4096U

#ifndef KEEP_VERSION
unsigned GC_get_version(void)
{
    const char *minor = getenv("MINOR_VERSION");
    return 8U << 16 | (minor ? (unsigned)strtoul(minor, NULL, 10) : 3U) << 8;
}
#endif

void *GC_valloc(size_t size)
{
    return GC_memalign(PAGE_BYTES, size);
}

/* As in libgc, one of the new functions calls another. */
void *GC_pvalloc(size_t size)
{
    return GC_valloc((size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
}

wchar_t *GC_wcsdup(const wchar_t *text)
{
    size_t size = (wcslen(text) + 1) * sizeof *text;
    return memcpy(GC_malloc_atomic(size), text, size);
}

wchar_t *GC_debug_wcsdup(const wchar_t *text, GC_EXTRA_PARAMS)
{
    (void)s, (void)i;
    return GC_wcsdup(text);
}

int GC_calloc_prepare_explicitly_typed(struct GC_calloc_typed_descr_s *layout, size_t layout_size,
                                       size_t count, size_t size, GC_descr element)
{
    (void)layout_size;
    *layout = (struct GC_calloc_typed_descr_s){.opaque = {count, size, element}};
    return 1;
}

void *GC_calloc_do_explicitly_typed(const struct GC_calloc_typed_descr_s *layout,
                                    size_t layout_size)
{
    (void)layout_size;
    return GC_calloc_explicitly_typed(layout->opaque[0], layout->opaque[1], layout->opaque[2]);
}

/* Like libgc's version, this does not call GC_mark_and_push. It works only for objects without
 * pointers. */
struct GC_ms_entry *GC_custom_push_range(void *start, void *end, struct GC_ms_entry *top,
                                         struct GC_ms_entry *limit)
{
    (void)limit;
    for (void **word = start; word < (void **)end; word++)
        GC_set_mark_bit(*word);
    return top;
}
