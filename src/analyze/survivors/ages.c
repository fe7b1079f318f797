/* Keeps the bins of ages, and estimates quantiles from them. */
#include "analyze/survivors/ages.h"

#include "base/sorted.h"

#define SIGNIFICANT_BITS 4U
/* Rounding must not hide that exactly the wanted share was reclaimed. */
#define TOLERANCE 1e-9
/* An estimated age is given only if this many samples are expected on each side of it. */
#define MIN_SAMPLES_BESIDE_AGE 2

struct bin {
    uint64_t lowest_age;
    uint64_t highest_age; /* of those that were added */
    double reclaimed;
    double censored;
};

static struct bin *bin_at(const GArray *bins, guint index)
{
    return &g_array_index(bins, struct bin, index);
}

void gct_ages_add(struct gct_ages *ages, uint64_t age, double bytes, bool is_censored)
{
    if (!ages->bins)
        ages->bins = g_array_new(FALSE, FALSE, sizeof(struct bin));
    unsigned bits = 64U - (unsigned)__builtin_clzll(age | 1);
    unsigned dropped = MAX(bits, SIGNIFICANT_BITS) - SIGNIFICANT_BITS;
    const struct bin wanted = {.lowest_age = age >> dropped << dropped};
    guint count = (guint)gct_count_keys_up_to(ages->bins->data, ages->bins->len, sizeof wanted,
                                              wanted.lowest_age);
    if (count == 0 || bin_at(ages->bins, count - 1)->lowest_age != wanted.lowest_age)
        g_array_insert_vals(ages->bins, count++, &wanted, 1);
    struct bin *bin = bin_at(ages->bins, count - 1);
    bin->highest_age = MAX(bin->highest_age, age);
    *(is_censored ? &bin->censored : &bin->reclaimed) += bytes;
}

static void merge(struct gct_ages *sum, const struct gct_ages *added)
{
    for (guint i = 0; added->bins && i < added->bins->len; i++) {
        const struct bin *bin = bin_at(added->bins, i);
        gct_ages_add(sum, bin->highest_age, bin->reclaimed, false);
        gct_ages_add(sum, bin->highest_age, bin->censored, true);
    }
}

void gct_age_scales_merge(struct gct_age_scales *sum, const struct gct_age_scales *added)
{
    merge(&sum->clock, &added->clock);
    merge(&sum->collections, &added->collections);
    merge(&sum->time, &added->time);
    sum->count += added->count;
}

void gct_age_scales_clear(struct gct_age_scales *scales)
{
    g_clear_pointer(&scales->clock.bins, g_array_unref);
    g_clear_pointer(&scales->collections.bins, g_array_unref);
    g_clear_pointer(&scales->time.bins, g_array_unref);
}

/* If the share was never reclaimed, this returns false and gives the highest age that was seen. */
static bool find_age(const struct gct_ages *ages, double share, uint64_t *age)
{
    guint count = ages->bins ? ages->bins->len : 0;
    double at_risk = 0;
    for (guint i = 0; i < count; i++)
        at_risk += bin_at(ages->bins, i)->reclaimed + bin_at(ages->bins, i)->censored;
    double remaining = 1;
    *age = 0;
    for (guint i = 0; i < count; i++) {
        const struct bin *bin = bin_at(ages->bins, i);
        *age = bin->highest_age;
        if (bin->reclaimed > 0)
            remaining *= 1 - bin->reclaimed / MAX(at_risk, bin->reclaimed);
        if (remaining <= 1 - share + TOLERANCE)
            return true;
        at_risk -= bin->reclaimed + bin->censored;
    }
    return false;
}

struct gct_age gct_age_percentile(const struct gct_age_scales *scales, double share,
                                  bool is_sampled, bool rest_is_live)
{
    struct gct_age age = {0};
    bool is_reached = find_age(&scales->clock, share, &age.clock);
    is_reached &= find_age(&scales->collections, share, &age.collections);
    is_reached &= find_age(&scales->time, share, &age.time_ns);
    age.is_lower_bound = !is_reached;
    bool has_enough = is_sampled ? (double)scales->count * (1 - share) >= MIN_SAMPLES_BESIDE_AGE
                                 : scales->count > 0;
    age.is_known = has_enough && (is_reached || rest_is_live);
    return age;
}
