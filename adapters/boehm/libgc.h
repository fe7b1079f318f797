/* libgc's real functions, with their own types: LIBGC(malloc)(size). The adapter does not link to
 * libgc, since it must use the very copy that the program does. */
#ifndef GCT_BOEHM_LIBGC_H
#define GCT_BOEHM_LIBGC_H

#include "functions.h"

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#define GC_ATTR_DEPRECATED
#define GC_REQUIRE_WCSDUP
#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

/* The program may run with a later libgc than the one whose headers these are. */
#if GC_VERSION_MAJOR == 8 && GC_VERSION_MINOR < 3
struct GC_calloc_typed_descr_s;
void *GC_valloc(size_t size);
void *GC_pvalloc(size_t size);
int GC_calloc_prepare_explicitly_typed(struct GC_calloc_typed_descr_s *layout, size_t layout_size,
                                       size_t count, size_t size, GC_descr element);
void *GC_calloc_do_explicitly_typed(const struct GC_calloc_typed_descr_s *layout,
                                    size_t layout_size);
struct GC_ms_entry *GC_custom_push_range(void *start, void *end, struct GC_ms_entry *top,
                                         struct GC_ms_entry *limit);
typedef void *gct_boehm_gcj_vtable;
#else
typedef const void *gct_boehm_gcj_vtable;
#endif

#pragma GCC visibility push(hidden)
extern gct_boehm_function gct_boehm_real[GCT_BOEHM_FUNCTION_COUNT];
#pragma GCC visibility pop

#define LIBGC(name) ((__typeof__(&GC_##name))gct_boehm_real[GCT_BOEHM_##name])

/* Sends the program's calls of GC_name to on_name, which must have its type. */
#define GCT_BOEHM_REPLACE(name)                               \
    {                                                         \
        __typeof__(&GC_##name) ours = on_##name;              \
        targets[GCT_BOEHM_##name] = (gct_boehm_function)ours; \
    }

/* In a function that a stub jumps to, the address that libgc's caller will return to. */
#define GCT_BOEHM_CALLER ((uintptr_t)__builtin_return_address(0))

#define GCT_BOEHM_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The addresses from `start` up to, but not including, `end`. */
struct gct_boehm_span {
    uintptr_t start;
    uintptr_t end;
};

typedef void gct_boehm_range_visitor(uintptr_t start, uintptr_t end);

/* libgc's own numbers, which go on with the kinds that a program makes, and then ours. */
enum gct_boehm_kind {
    GCT_KIND_ATOMIC = GC_I_PTRFREE,
    GCT_KIND_NORMAL = GC_I_NORMAL,
    GCT_KIND_UNCOLLECTABLE,
    GCT_KIND_ATOMIC_UNCOLLECTABLE,
    GCT_KIND_TYPED = 64,
    GCT_KIND_GCJ,
    GCT_KIND_FINALIZED,
    GCT_KIND_BATCHED = 128 /* added to any of them */
};

/* The size of libgc's blocks. A free list that it hands out is about one. */
#define GCT_BOEHM_BLOCK_BYTES 4096U

/* The slot that libgc's marker takes `word` to point into, or NULL. Unlike GC_base, the marker also
 * accepts the unused end of a block that holds one large object. */
static inline void *gct_boehm_slot_held_by(uintptr_t word)
{
    if (word < GCT_BOEHM_BLOCK_BYTES)
        return NULL;
    void *slot = LIBGC(base)((void *)word);
    void *block = (void *)(word - word % GCT_BOEHM_BLOCK_BYTES);
    if (slot || LIBGC(base)(block) != block)
        return slot;
    size_t size = 0;
    LIBGC(get_kind_and_size)(block, &size);
    return size > GCT_BOEHM_BLOCK_BYTES / 2 ? block : NULL;
}

#endif
