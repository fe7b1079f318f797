/* Asks for huge pages for large arrays. */
#include "base/arrays.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (2U << 20)

void *gct_prefer_huge_pages(void *block)
{
    size_t size = malloc_usable_size(block);
    /* Advise on the whole of malloc's mapping. Advice on a part would split the mapping in two, and
     * realloc would then have to copy the block instead of remapping it. */
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    if (size >= HUGE_PAGE_BYTES)
        madvise((void *)((uintptr_t)block - before), before + size, MADV_HUGEPAGE);
    return block;
}
