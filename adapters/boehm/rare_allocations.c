/* Keeps the counts that say what is rare; see rare_allocations.h. Sites may share a slot, and
 * threads may overwrite each other's counts. That changes which objects are sampled but makes no
 * weight wrong, so relaxed order is enough. */
#include "rare_allocations.h"

#include "base/random.h"

#define SLOT_BITS 10
#define MIN_RARE_GAP 256U
#define BATCHES_PER_PICK 128U
#define MAX_SAVED_PICKS 16U
#define MAX_SHIFT 4U
#define WINDOW_BYTES (4U << 20)

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

/* These are times, measured by the number of batches so far. */
static _Atomic uint32_t batches;
static _Atomic uint32_t last_batches[1U << SLOT_BITS];
/* Picks are limited to one for every BATCHES_PER_PICK batches. The batches after this time have not
 * yet been counted towards a pick. */
static _Atomic uint32_t counted_until;

/* These two are halved whenever they add up to a window. */
static _Atomic uint64_t single_bytes;
static _Atomic uint64_t batch_bytes;

_Atomic unsigned char gct_boehm_density_shift;

bool gct_boehm_picks_batch(uintptr_t site)
{
    uint32_t now = LOAD(batches) + 1;
    STORE(batches, now);
    _Atomic uint32_t *last = &last_batches[site * GCT_RANDOM_STEP >> (64 - SLOT_BITS)];
    uint32_t gap = now - LOAD(*last);
    STORE(*last, now);
    uint32_t uncounted = now - LOAD(counted_until);
    if (gap < MIN_RARE_GAP || uncounted < BATCHES_PER_PICK)
        return false;
    if (uncounted > MAX_SAVED_PICKS * BATCHES_PER_PICK)
        uncounted = MAX_SAVED_PICKS * BATCHES_PER_PICK;
    STORE(counted_until, now - uncounted + BATCHES_PER_PICK);
    return true;
}

void gct_boehm_adapt_density(uint64_t weight, bool is_batch)
{
    uint64_t single = LOAD(single_bytes);
    uint64_t batched = LOAD(batch_bytes);
    *(is_batch ? &batched : &single) += weight < WINDOW_BYTES ? weight : WINDOW_BYTES;
    unsigned halvings = single + batched >= WINDOW_BYTES;
    STORE(single_bytes, single >> halvings);
    STORE(batch_bytes, batched >> halvings);
    unsigned char shift = 0;
    while (shift < MAX_SHIFT && single << (shift + 1) < batched / 8)
        shift++;
    /* Every allocation reads the shift, so its cache line should seldom be written. */
    if (shift != gct_boehm_density())
        STORE(gct_boehm_density_shift, shift);
}
