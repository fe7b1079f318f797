/* Adds allocations up, and moves the ring of steps on; see sums.h. */
#include "analyze/live/sums.h"

#include "base/arithmetic.h"

static void add_to_rate(struct gct_live_sums *sums, uint64_t step, uint64_t bytes)
{
    uint64_t last = sums->last_ns / GCT_RATE_STEP_NS;
    for (uint64_t i = last + 1; i <= MIN(step, last + GCT_RATE_STEPS); i++)
        sums->step_bytes[i % GCT_RATE_STEPS] = 0;
    if (step + GCT_RATE_STEPS > last)
        sums->step_bytes[step % GCT_RATE_STEPS] += bytes;
}

void gct_live_sums_add(struct gct_live_sums *sums, const struct gct_added_allocation *added,
                       uint64_t time_ns)
{
    sums->events++;
    sums->bytes += added->bytes;
    sums->objects = gct_capped_sum(sums->objects, added->objects);
    sums->object_fractions += added->object_fractions;
    add_to_rate(sums, time_ns / GCT_RATE_STEP_NS, added->bytes);
    sums->last_ns = MAX(sums->last_ns, time_ns);
}

void gct_live_sums_merge(struct gct_live_sums *sums, const struct gct_live_sums *added)
{
    uint64_t last = added->last_ns / GCT_RATE_STEP_NS;
    sums->events += added->events;
    sums->bytes += added->bytes;
    sums->objects = gct_capped_sum(sums->objects, added->objects);
    sums->object_fractions += added->object_fractions;
    for (uint64_t age = 0; age < GCT_RATE_STEPS && age <= last; age++) {
        add_to_rate(sums, last - age, added->step_bytes[(last - age) % GCT_RATE_STEPS]);
        sums->last_ns = MAX(sums->last_ns, added->last_ns);
    }
}

uint64_t gct_recent_bytes_of(const struct gct_live_sums *sums, uint64_t now_ns)
{
    uint64_t last = sums->last_ns / GCT_RATE_STEP_NS;
    uint64_t now = now_ns / GCT_RATE_STEP_NS;
    uint64_t bytes = 0;
    for (uint64_t age = 0; age < GCT_RATE_STEPS && age <= last && last - age + GCT_RATE_STEPS > now;
         age++)
        bytes += sums->step_bytes[(last - age) % GCT_RATE_STEPS];
    return bytes;
}
