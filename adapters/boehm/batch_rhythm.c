/* Shortens sampled free lists at random; see batch_rhythm.h. */
#include "batch_rhythm.h"

#include "base/random.h"
#include "libgc.h"

#include <stdatomic.h>

#define MOST_LEFT_OUT 31U

/* A bit for each size and kind of object that has had a long list since the last collection. */
static _Atomic uint64_t shifted;
static _Atomic uint64_t draws;

/* The first long list after a collection may lose any number of objects. */
static bool is_first_long_list(size_t length, size_t size, unsigned kind)
{
    uint64_t bit = 1ULL << (size / sizeof(void *) + kind) % 64;
    return length * size >= GCT_BOEHM_BLOCK_BYTES / 2 && length > MOST_LEFT_OUT + 1 &&
           !(atomic_fetch_or(&shifted, bit) & bit);
}

void gct_boehm_break_rhythm(void *list, size_t length, size_t size, unsigned kind)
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

void gct_boehm_note_rhythm_restored(void)
{
    shifted = 0;
}
