/* Shortens sampled free lists at random; see batch_trimming.h. */
#include "batch_trimming.h"

#include "base/random.h"
#include "libgc.h"

#include <stdatomic.h>

#define MOST_LEFT_OUT 31U

/* A bit for each size and kind of object that has had a long list since the last collection. */
static _Atomic uint64_t has_had_long_list;
static _Atomic uint64_t draws;

static bool is_first_long_list(size_t length, size_t size, unsigned kind)
{
    uint64_t bit = 1ULL << (size / sizeof(void *) + kind) % 64;
    return length * size >= GCT_BOEHM_BLOCK_BYTES / 2 && length > MOST_LEFT_OUT + 1 &&
           !(atomic_fetch_or(&has_had_long_list, bit) & bit);
}

void gct_boehm_trim_batch(void *list, size_t length, size_t size, unsigned kind)
{
    /* An object of another kind might never be collected, or might get a finalizer's call. */
    if (kind != GCT_KIND_NORMAL && kind != GCT_KIND_ATOMIC)
        return;
    size_t most = length / 4 < MOST_LEFT_OUT ? length / 4 : MOST_LEFT_OUT;
    if (is_first_long_list(length, size, kind))
        most = length - 1;
    for (uint64_t count = gct_random_at(0, draws++) % (most + 1); count > 0; count--) {
        void *left_out = GC_NEXT(list);
        GC_NEXT(list) = GC_NEXT(left_out);
        GC_NEXT(left_out) = NULL;
    }
}

void gct_boehm_forget_long_lists(void)
{
    has_had_long_list = 0;
}
