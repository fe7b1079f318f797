/* Compares sampled functions with the allocators' addresses; see linked_allocators.h. */
#include "linked_allocators.h"

#include "libgc.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static bool is_linked;

bool gct_boehm_is_libgc_linked(void)
{
    struct dl_find_object module;
    return _dl_find_object((void *)(uintptr_t)LIBGC(gcollect), &module) == 0 &&
           !strstr(module.dlfo_link_map->l_name, "libgc.so");
}

void gct_boehm_find_linked_allocators(void)
{
    is_linked = gct_boehm_is_libgc_linked();
}

void gct_boehm_note_sampled_function(uintptr_t function, struct gct_frames *frames)
{
    if (!is_linked || frames->role != GCT_ROLE_UNSTATED)
        return;
    /* A collection sweeps and clears marks before its pause, so the pause does not cover it. */
    bool is_libgcs =
        function == (uintptr_t)LIBGC(gcollect) || function == (uintptr_t)LIBGC(try_to_collect);
    for (size_t i = 0; i < GCT_BOEHM_ALLOCATOR_COUNT; i++)
        is_libgcs |= function == (uintptr_t)gct_boehm_real[i];
    if (is_libgcs)
        frames->role = GCT_ROLE_COLLECTOR;
}
