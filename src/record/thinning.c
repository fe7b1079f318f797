/* Finds the threshold at which the expected number of kept samples is the target. */
#include "record/thinning.h"

#include "base/random.h"
#include "record/os.h"

struct gct_thinning gct_thinning_begin(size_t capacity)
{
    return (struct gct_thinning){
        .target = capacity * 3 / 4, .threshold = UINT64_MAX, .seed = gct_monotonic_ns()};
}

void gct_thinning_count(struct gct_thinning *thinning, uint64_t weight)
{
    if (weight < thinning->threshold)
        thinning->light_weight += (double)weight;
    else
        thinning->heavy_count++;
}

/* The light samples share the places that the heavy ones leave. Each round lowers the threshold,
 * which may make more samples heavy, and it never falls below the one that is sought. */
bool gct_thinning_refine(struct gct_thinning *thinning)
{
    if (thinning->heavy_count >= thinning->target)
        return false;
    double lower = thinning->light_weight / (double)(thinning->target - thinning->heavy_count) + 1;
    if (lower >= (double)thinning->threshold || (uint64_t)lower == thinning->threshold)
        return false;
    thinning->threshold = (uint64_t)lower;
    thinning->light_weight = 0;
    thinning->heavy_count = 0;
    return true;
}

uint64_t gct_thinning_apply(struct gct_thinning *thinning, uint64_t weight)
{
    if (weight >= thinning->threshold)
        return weight;
    uint64_t draw = gct_random_at(thinning->seed, ++thinning->draws);
    return draw % thinning->threshold < weight ? thinning->threshold : 0;
}
