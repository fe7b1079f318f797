/* libgc's real functions, with their own types: LIBGC(malloc)(size). The adapter does not link to
 * libgc, since it must use the very copy that the program does. */
#ifndef GCT_BOEHM_LIBGC_H
#define GCT_BOEHM_LIBGC_H

#include "functions.h"

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#define GC_ATTR_DEPRECATED
#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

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

#define GCT_BOEHM_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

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

#endif
