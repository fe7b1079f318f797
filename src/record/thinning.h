/* Thins a set of weighted samples by threshold sampling (Duffield, Lund and Thorup, 2005). A sample
 * that weighs at least the threshold stays as it is. A lighter one is kept with the probability
 * weight / threshold, and then weighs as much as the threshold. So its expected weight does not
 * change, and every sum of weights stays an unbiased estimate.
 *
 * The caller goes through its samples a few times to find the threshold, and once to apply it:
 *
 *     struct gct_thinning thinning = gct_thinning_begin(capacity);
 *     do {
 *         for (each sample) gct_thinning_count(&thinning, weight);
 *     } while (gct_thinning_refine(&thinning));
 *     for (each sample) weight = gct_thinning_apply(&thinning, weight);
 *
 * The number that is kept is random, so the caller repeats this while there are too many. */
#ifndef GCT_RECORD_THINNING_H
#define GCT_RECORD_THINNING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gct_thinning {
    size_t target;
    uint64_t threshold;
    uint64_t seed;
    uint64_t draws;
    /* What the current round has counted, below the threshold and from it upwards. */
    double light_weight;
    size_t heavy_count;
};

/* Aims at three quarters of `capacity`. There must be more than `capacity` samples. */
struct gct_thinning gct_thinning_begin(size_t capacity);

void gct_thinning_count(struct gct_thinning *thinning, uint64_t weight);

/* Ends a round of counting. Returns whether another is needed. */
bool gct_thinning_refine(struct gct_thinning *thinning);

/* Returns the sample's new weight, which is 0 if it is dropped. */
uint64_t gct_thinning_apply(struct gct_thinning *thinning, uint64_t weight);

#endif
