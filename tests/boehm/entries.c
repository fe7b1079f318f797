/* Keeps one object from each allocator that libgc 8.3 adds, and prints which of them it has found.
 * Unless it is compiled with REQUIRE_NEWER, it also runs with 8.2.
 *
 * With "unpadded", libgc scans the last word of every object, as if it had been built with
 * DONT_ADD_BYTE_AT_END. libgc decides this at start-up, from the setting for interior pointers. */
#include "newer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef REQUIRE_NEWER
#pragma weak GC_valloc
#pragma weak GC_pvalloc
#pragma weak GC_wcsdup
#pragma weak GC_debug_wcsdup
#pragma weak GC_calloc_prepare_explicitly_typed
#pragma weak GC_calloc_do_explicitly_typed
#pragma weak GC_custom_push_range
#endif

#define APART static __attribute__((noinline))
#define LINKS 100

static void *volatile kept[16];
static size_t kept_count;
static void **outside;

#define MAKER(name, function, arguments)                 \
    APART void name(void)                                \
    {                                                    \
        __typeof__(&function) volatile found = function; \
        if (found) {                                     \
            kept[kept_count++] = found arguments;        \
            puts(#name);                                 \
        }                                                \
    }
MAKER(make_valloc, GC_valloc, (7001))
MAKER(make_pvalloc, GC_pvalloc, (7002))
MAKER(make_wcsdup, GC_wcsdup, (L"four"))
MAKER(make_debug_wcsdup, GC_debug_wcsdup, (L"eleven long", GC_EXTRAS))

APART void make_typed_array(void)
{
    __typeof__(&GC_calloc_do_explicitly_typed) volatile found = GC_calloc_do_explicitly_typed;
    if (!found)
        return;
    struct GC_calloc_typed_descr_s layouts[2] = {0};
    GC_descr element = GC_make_descriptor((GC_word[]){1}, 1);
    GC_calloc_prepare_explicitly_typed(&layouts[0], sizeof *layouts, 70, 24, element);
    layouts[1] = layouts[0];
    kept[kept_count++] = GC_calloc_do_explicitly_typed(&layouts[1], sizeof *layouts);
    puts("make_typed_array");
}

/* Looks the function up with dlsym, as a plugin that is loaded later would. */
APART void make_looked_up(void)
{
    void *(*found)(size_t) = NULL;
    *(void **)&found = dlsym(RTLD_DEFAULT, "GC_valloc");
    if (found) {
        kept[kept_count++] = found(7003);
        puts("make_looked_up");
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libgc gives the type */
static struct GC_ms_entry *mark_outside(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word environment)
{
    (void)object, (void)environment;
    return GC_custom_push_range(outside, outside + 1, top, limit);
}

APART void behind_range(void)
{
    __typeof__(&GC_custom_push_range) volatile found = GC_custom_push_range;
    if (!found)
        return;
    outside = malloc(sizeof *outside);
    *outside = GC_malloc_atomic(7004);
    GC_word descriptor = GC_MAKE_PROC(GC_new_proc(mark_outside), 0);
    unsigned kind = GC_new_kind(GC_new_free_list(), descriptor, 0, 1);
    kept[kept_count++] = GC_generic_malloc(16, (int)kind);
}

/* Each pointer to the next object is in the last word of its slot. */
APART void link_by_last_word(void)
{
    void *volatile *head = &kept[kept_count++];
    for (int i = 0; i < LINKS; i++) {
        void **link = GC_malloc(16);
        link[GC_size(link) / sizeof *link - 1] = *head;
        *head = link;
    }
}

APART void wipe_stack(void)
{
    char area[32768];
    explicit_bzero(area, sizeof area);
}

int main(int argc, char **argv)
{
    int is_unpadded = argc > 1 && strcmp(argv[1], "unpadded") == 0;
    GC_set_all_interior_pointers(!is_unpadded);
    GC_INIT();
    GC_set_all_interior_pointers(1);
    make_valloc();
    make_pvalloc();
    make_wcsdup();
    make_debug_wcsdup();
    make_typed_array();
    make_looked_up();
    behind_range();
    if (is_unpadded)
        link_by_last_word();
    wipe_stack();
    GC_gcollect();
    puts("done");
}
