/* Declares the functions that libgc 8.3 adds, as far as the tests use them. */
#ifndef GCT_TESTS_BOEHM_NEWER_H
#define GCT_TESTS_BOEHM_NEWER_H

#define GC_THREADS
#define GC_REQUIRE_WCSDUP
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#if GC_VERSION_MAJOR == 8 && GC_VERSION_MINOR < 3
struct GC_calloc_typed_descr_s {
    GC_word opaque[8];
};
void *GC_valloc(size_t size);
void *GC_pvalloc(size_t size);
int GC_calloc_prepare_explicitly_typed(struct GC_calloc_typed_descr_s *layout, size_t layout_size,
                                       size_t count, size_t size, GC_descr element);
void *GC_calloc_do_explicitly_typed(const struct GC_calloc_typed_descr_s *layout,
                                    size_t layout_size);
struct GC_ms_entry *GC_custom_push_range(void *start, void *end, struct GC_ms_entry *top,
                                         struct GC_ms_entry *limit);
#endif

#endif
