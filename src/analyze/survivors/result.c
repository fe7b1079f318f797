/* The arithmetic of amounts and fates, and the look-up of a pause. */
#include "analyze/survivors/result.h"

#include "base/sorted.h"

#include <math.h>

/* A normal variable lies within this many standard deviations of its mean 95 times in 100. */
#define DEVIATIONS 1.96

const struct gct_pause_survivors *gct_survivors_of_pause(const gct_survivors *survivors,
                                                         uint64_t entry)
{
    const struct gct_pause_survivors *pauses = (const void *)survivors->pauses->data;
    size_t count = gct_count_keys_up_to(pauses, survivors->pauses->len, sizeof *pauses, entry);
    return count > 0 && pauses[count - 1].entry == entry ? &pauses[count - 1] : NULL;
}

/* The variance is itself an estimate, and is too low whenever the bytes are. So this returns the
 * distance to the upper end of Wilson's score interval, which allows for that and is the farther
 * end. With no sample at all, it comes to nearly four times the resolution. */
static double error_at(double resolution, struct gct_amount amount)
{
    double offset = DEVIATIONS * resolution / 2;
    return DEVIATIONS * (offset + sqrt(amount.variance + offset * offset));
}

double gct_error_of(const gct_survivors *survivors, struct gct_amount amount)
{
    return error_at(survivors->resolution, amount);
}

double gct_error_of_survived(const gct_survivors *survivors, const struct gct_fates *fates)
{
    if (fates->unseen.bytes > 0 && survivors->estimates_unseen)
        return error_at(survivors->live_resolution, fates->survived);
    return gct_error_of(survivors, fates->survived) + fates->unseen.bytes;
}

double gct_error_of_live(const gct_survivors *survivors, struct gct_amount live)
{
    return error_at(survivors->live_resolution, live);
}

void gct_add_fates(struct gct_fates *sum, const struct gct_fates *added)
{
    gct_add_amount(&sum->allocated, added->allocated);
    gct_add_amount(&sum->survived, added->survived);
    gct_add_amount(&sum->promoted, added->promoted);
    gct_add_amount(&sum->finalizable, added->finalizable);
    gct_add_amount(&sum->live, added->live);
    gct_add_amount(&sum->undecided, added->undecided);
    gct_add_amount(&sum->unproven, added->unproven);
    gct_add_amount(&sum->unseen, added->unseen);
}

void gct_cap_fates(struct gct_fates *fates)
{
    double allocated = fates->allocated.bytes;
    fates->survived.bytes = MIN(fates->survived.bytes, allocated);
    fates->promoted.bytes = MIN(fates->promoted.bytes, fates->survived.bytes);
    fates->undecided.bytes = MIN(fates->undecided.bytes, allocated - fates->survived.bytes);
    fates->live.bytes = MIN(fates->live.bytes, allocated);
    fates->unproven.bytes = MIN(fates->unproven.bytes, allocated - fates->live.bytes);
}
