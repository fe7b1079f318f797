/* Lets the adapter call libgc's real functions with their proper types, as in LIBGC(malloc)(size).
 * The adapter does not link to libgc, because it must use the same copy as the program. */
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

/* The program may run with a later version of libgc than the one that we are compiled against. */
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

/* Sends the program's calls of GC_name to on_name, which must have the same type. */
#define GCT_BOEHM_REPLACE(name)                               \
    {                                                         \
        __typeof__(&GC_##name) ours = on_##name;              \
        targets[GCT_BOEHM_##name] = (gct_boehm_function)ours; \
    }

/* In a function that a stub jumps to, this is the return address in the code that called libgc. */
#define GCT_BOEHM_CALLER ((uintptr_t)__builtin_return_address(0))

#define GCT_BOEHM_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The addresses from `start` up to, but not including, `end`. */
struct gct_boehm_span {
    uintptr_t start;
    uintptr_t end;
};

typedef void gct_boehm_range_visitor(uintptr_t start, uintptr_t end);

/* The first four are libgc's own numbers, and libgc numbers the kinds that a program creates after
 * them. Those from 64 on are ours. */
enum gct_boehm_kind {
    GCT_KIND_ATOMIC = GC_I_PTRFREE,
    GCT_KIND_NORMAL = GC_I_NORMAL,
    GCT_KIND_UNCOLLECTABLE,
    GCT_KIND_ATOMIC_UNCOLLECTABLE,
    GCT_KIND_TYPED = 64,
    GCT_KIND_GCJ,
    GCT_KIND_FINALIZED,
    GCT_KIND_BATCHED = 128, /* a flag added to any kind, for objects from GC_malloc_many */
    GCT_KIND_ALONE = 256    /* a further flag, if the list has only that object */
};

static inline bool gct_boehm_is_uncollectable(int kind)
{
    return kind == GCT_KIND_UNCOLLECTABLE || kind == GCT_KIND_ATOMIC_UNCOLLECTABLE;
}

#define GCT_WORD_BYTES sizeof(uintptr_t)

/* The size of libgc's heap blocks. A list from GC_malloc_many holds about this many bytes. */
#define GCT_BOEHM_BLOCK_BYTES 4096U

/* Returns the slot that libgc's marker would keep alive for `word`, or NULL. Unlike GC_base, the
 * marker also accepts a pointer into the unused end of a block that holds one large object. */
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
