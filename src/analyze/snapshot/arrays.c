#include "analyze/snapshot/arrays.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define LEAST_BYTES (2U << 20)

void *gct_prefer_huge_pages(void *block)
{
    size_t size = malloc_usable_size(block);
    /* The whole of malloc's mapping, since realloc must copy one that advice has split. */
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    if (size >= LEAST_BYTES)
        madvise((void *)((uintptr_t)block - before), before + size, MADV_HUGEPAGE);
    return block;
}
