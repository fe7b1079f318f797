/* The rare path of the sampler by type; see type_sampler.h. It takes no lock. */
#include "type_sampler.h"

#include "clock.h"
#include "random.h"

#include <gctrail/record.h>

#include <math.h>

/* A pick takes one part in this many off the rate of its type. */
#define RATE_DECAY 16U
#define LEAST_MEAN_DISTANCE (4.0 * UINT32_MAX)

/* A pick adds to a debt, which the passing of time pays off. Beyond the free picks, the mean
 * distance doubles with each PICKS_PER_DOUBLING that are owed. A pick takes about 15 microseconds.
 */
#define DEBT_PER_PICK_NS 20000000
#define FREE_PICKS 256.0
#define PICKS_PER_DOUBLING 32.0
#define MAX_DOUBLINGS 20.0

__thread int64_t gct_mono_type_distance;

static _Atomic int64_t debt_ends_ns;

static __thread struct {
    uint64_t random;
    double mean_distance; /* of the distance drawn last; 0 before the first */
} sampler __attribute__((tls_model("initial-exec")));

/* Returns a number above 0 and at most 1. */
static double random_fraction(void)
{
    if (sampler.random == 0)
        sampler.random = gct_mono_scramble((uint64_t)gct_mono_now_ns()) + (uintptr_t)&sampler;
    return (double)((gct_mono_next_random(&sampler.random) >> 11) + 1) * 0x1p-53;
}

/* Returns how many picks are owed. Threads may overwrite each other's debts, which does no harm. */
static double update_debt(bool has_picked)
{
    int64_t now = gct_mono_now_ns();
    int64_t end = atomic_load(&debt_ends_ns);
    if (has_picked) {
        end = (end > now ? end : now) + DEBT_PER_PICK_NS;
        atomic_store(&debt_ends_ns, end);
    }
    return (double)(end - now) / DEBT_PER_PICK_NS;
}

static void draw_distance(double picks_owed)
{
    double doublings = (picks_owed - FREE_PICKS) / PICKS_PER_DOUBLING;
    sampler.mean_distance = LEAST_MEAN_DISTANCE * exp2(fmin(fmax(doublings, 0), MAX_DOUBLINGS));
    gct_mono_type_distance = (int64_t)(-log(random_fraction()) * sampler.mean_distance);
}

uint64_t gct_mono_followed_weight(const void *vtable, uint64_t size, uint32_t rate,
                                  uint64_t byte_weight)
{
    bool has_begun = sampler.mean_distance > 0;
    bool by_type = has_begun && gct_mono_type_distance < 0;
    double type_chance = has_begun ? -expm1(-(double)rate / sampler.mean_distance) : 0;
    double byte_chance = (double)size / GCT_SAMPLE_BYTES;
    /* With `stacks=all` every object is a sample, which is too many to follow. */
    uint64_t byte_hits =
        byte_weight == size ? random_fraction() <= byte_chance : byte_weight / GCT_SAMPLE_BYTES;
    if (has_begun && !by_type && byte_hits == 0)
        return 0;

    if (by_type)
        atomic_store(&gct_mono_vtable_slot(vtable)->rate_complement, ~(rate - rate / RATE_DECAY));
    draw_distance(update_debt(by_type && byte_hits == 0));
    if (size >= GCT_SAMPLE_BYTES)
        return size;
    /* The divisor is the expected number of hits, so the expected weight is the size. */
    return (uint64_t)llround((double)(size * (byte_hits + by_type)) / (byte_chance + type_chance));
}
