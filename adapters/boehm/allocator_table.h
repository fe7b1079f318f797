/* Describes the functions of libgc that allocate one object. A row is
 *
 *     A(name, result, parameters, arguments, size, kind)
 *
 * where `size` and `kind` are expressions of the parameters. */
#ifndef GCT_BOEHM_ALLOCATOR_TABLE_H
#define GCT_BOEHM_ALLOCATOR_TABLE_H

#include "libgc.h"

#include <string.h>
#include <wchar.h>

#ifdef GC_ADD_CALLER
#define GCT_BOEHM_EXTRAS ra, s, i
#else
#define GCT_BOEHM_EXTRAS s, i
#endif

/* clang-format off */

#define GCT_PLAIN_ROW(A, name, kind) A(name, void *, (size_t size), (size), size, kind)
#define GCT_KIND_ROW(A, name) A(name, void *, (size_t size, int kind), (size, kind), size, kind)
#define GCT_LAYOUT_ROW(A, name, layout_type, kind) \
    A(name, void *, (size_t size, layout_type layout), (size, layout), size, kind)
#define GCT_DEBUG_ROW(A, name, kind) \
    A(name, void *, (size_t size, GC_EXTRA_PARAMS), (size, GCT_BOEHM_EXTRAS), size, kind)

/* These return the new object. */
#define GCT_BOEHM_USUAL_ALLOCATORS(A) \
    GCT_PLAIN_ROW(A, malloc, GCT_KIND_NORMAL) \
    GCT_PLAIN_ROW(A, malloc_atomic, GCT_KIND_ATOMIC) \
    GCT_PLAIN_ROW(A, malloc_uncollectable, GCT_KIND_UNCOLLECTABLE) \
    GCT_PLAIN_ROW(A, malloc_atomic_uncollectable, GCT_KIND_ATOMIC_UNCOLLECTABLE) \
    GCT_PLAIN_ROW(A, malloc_ignore_off_page, GCT_KIND_NORMAL) \
    GCT_PLAIN_ROW(A, malloc_atomic_ignore_off_page, GCT_KIND_ATOMIC) \
    GCT_PLAIN_ROW(A, malloc_stubborn, GCT_KIND_NORMAL) \
    GCT_PLAIN_ROW(A, valloc, GCT_KIND_NORMAL) \
    GCT_PLAIN_ROW(A, pvalloc, GCT_KIND_NORMAL) \
    GCT_PLAIN_ROW(A, debug_malloc_replacement, GCT_KIND_NORMAL) \
    GCT_KIND_ROW(A, malloc_kind) \
    GCT_KIND_ROW(A, malloc_kind_global) \
    GCT_KIND_ROW(A, generic_malloc) \
    GCT_KIND_ROW(A, generic_malloc_uncollectable) \
    GCT_KIND_ROW(A, generic_malloc_ignore_off_page) \
    GCT_KIND_ROW(A, generic_or_special_malloc) \
    GCT_LAYOUT_ROW(A, malloc_explicitly_typed, GC_descr, GCT_KIND_TYPED) \
    GCT_LAYOUT_ROW(A, malloc_explicitly_typed_ignore_off_page, GC_descr, GCT_KIND_TYPED) \
    GCT_LAYOUT_ROW(A, gcj_malloc, gct_boehm_gcj_vtable, GCT_KIND_GCJ) \
    GCT_LAYOUT_ROW(A, gcj_malloc_ignore_off_page, gct_boehm_gcj_vtable, GCT_KIND_GCJ) \
    GCT_LAYOUT_ROW(A, finalized_malloc, const struct GC_finalizer_closure *, GCT_KIND_FINALIZED) \
    GCT_DEBUG_ROW(A, debug_malloc, GCT_KIND_NORMAL) \
    GCT_DEBUG_ROW(A, debug_malloc_atomic, GCT_KIND_ATOMIC) \
    GCT_DEBUG_ROW(A, debug_malloc_uncollectable, GCT_KIND_UNCOLLECTABLE) \
    GCT_DEBUG_ROW(A, debug_malloc_atomic_uncollectable, GCT_KIND_ATOMIC_UNCOLLECTABLE) \
    GCT_DEBUG_ROW(A, debug_malloc_ignore_off_page, GCT_KIND_NORMAL) \
    GCT_DEBUG_ROW(A, debug_malloc_atomic_ignore_off_page, GCT_KIND_ATOMIC) \
    GCT_DEBUG_ROW(A, debug_malloc_stubborn, GCT_KIND_NORMAL) \
    A(debug_generic_or_special_malloc, void *, (size_t size, int kind, GC_EXTRA_PARAMS), \
      (size, kind, GCT_BOEHM_EXTRAS), size, kind) \
    A(debug_gcj_malloc, void *, (size_t size, gct_boehm_gcj_vtable layout, GC_EXTRA_PARAMS), \
      (size, layout, GCT_BOEHM_EXTRAS), size, GCT_KIND_GCJ) \
    A(calloc_explicitly_typed, void *, (size_t count, size_t size, GC_descr layout), \
      (count, size, layout), count * size, GCT_KIND_TYPED) \
    A(memalign, void *, (size_t alignment, size_t size), (alignment, size), size, GCT_KIND_NORMAL) \
    A(strdup, char *, (const char *text), (text), text ? strlen(text) + 1 : 0, GCT_KIND_ATOMIC) \
    A(strndup, char *, (const char *text, size_t most), (text, most), strnlen(text, most) + 1, \
      GCT_KIND_ATOMIC) \
    A(debug_strdup, char *, (const char *text, GC_EXTRA_PARAMS), (text, GCT_BOEHM_EXTRAS), \
      text ? strlen(text) + 1 : 0, GCT_KIND_ATOMIC) \
    A(debug_strndup, char *, (const char *text, size_t most, GC_EXTRA_PARAMS), \
      (text, most, GCT_BOEHM_EXTRAS), strnlen(text, most) + 1, GCT_KIND_ATOMIC) \
    A(wcsdup, wchar_t *, (const wchar_t *text), (text), (wcslen(text) + 1) * sizeof *text, \
      GCT_KIND_ATOMIC) \
    A(debug_wcsdup, wchar_t *, (const wchar_t *text, GC_EXTRA_PARAMS), (text, GCT_BOEHM_EXTRAS), \
      (wcslen(text) + 1) * sizeof *text, GCT_KIND_ATOMIC)

/* These resize `object`, which keeps its kind. The kind in the row is for an `object` of NULL. */
#define GCT_BOEHM_REALLOCATORS(A) \
    A(realloc, void *, (void *object, size_t size), (object, size), size, GCT_KIND_NORMAL) \
    A(debug_realloc_replacement, void *, (void *object, size_t size), (object, size), size, \
      GCT_KIND_NORMAL) \
    A(debug_realloc, void *, (void *object, size_t size, GC_EXTRA_PARAMS), \
      (object, size, GCT_BOEHM_EXTRAS), size, GCT_KIND_NORMAL)

#define GCT_BOEHM_OBJECT_ALLOCATORS(A) \
    GCT_BOEHM_USUAL_ALLOCATORS(A) \
    GCT_BOEHM_REALLOCATORS(A) \
    A(posix_memalign, int, (void **object, size_t alignment, size_t size), \
      (object, alignment, size), size, GCT_KIND_NORMAL)

/* clang-format on */

/* Removes the parentheses from a row's parameters or arguments. */
#define GCT_UNPACK(...) __VA_ARGS__

#endif
