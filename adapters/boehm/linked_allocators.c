/* Compares sampled functions with the allocators' addresses; see linked_allocators.h. */
#include "linked_allocators.h"

#include "libgc.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static bool is_linked;

void gct_boehm_find_linked_allocators(void)
{
    struct dl_find_object module;
    is_linked = _dl_find_object((void *)(uintptr_t)LIBGC(gcollect), &module) == 0 &&
                !strstr(module.dlfo_link_map->l_name, "libgc.so");
}

void gct_boehm_note_sampled_function(uintptr_t function, struct gct_frames *frames)
{
    if (!is_linked || frames->role != GCT_ROLE_UNSTATED)
        return;
    for (size_t i = 0; i < GCT_BOEHM_ALLOCATOR_COUNT; i++)
        if (function == (uintptr_t)gct_boehm_real[i])
            frames->role = GCT_ROLE_COLLECTOR;
}
