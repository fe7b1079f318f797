/* The distribution of the ages at which objects were reclaimed. An object that has not been
 * reclaimed when the evidence ends is censored: its age counts as a lower bound, by the estimator
 * of Kaplan and Meier. Ages are kept in bins that are about a tenth as wide as their values. */
#ifndef GCT_ANALYZE_SURVIVORS_AGES_H
#define GCT_ANALYZE_SURVIVORS_AGES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A struct of zeros is empty. */
struct gct_ages {
    GArray *bins; /* only those in use, in order */
};

void gct_ages_add(struct gct_ages *ages, uint64_t age, double bytes, bool is_censored);

/* The ages of the same objects on each of the scales of struct gct_age. Zeros are empty. */
struct gct_age_scales {
    struct gct_ages clock;
    struct gct_ages collections;
    struct gct_ages time;
    uint64_t count; /* of the objects or samples */
};

/* Gives `sum` the distribution that it would have if the objects of `added` had been added too. */
void gct_age_scales_merge(struct gct_age_scales *sum, const struct gct_age_scales *added);
void gct_age_scales_clear(struct gct_age_scales *scales);

/* The age by which some share of a group's bytes had been reclaimed. An object is garbage for some
 * time before that, so this is an upper bound on how long the program used it. */
struct gct_age {
    bool is_known;
    bool is_lower_bound;  /* too few have died, and the others have reached this age */
    uint64_t clock;       /* on the allocation clock */
    uint64_t collections; /* how many collections the objects outlasted */
    uint64_t time_ns;
};

/* Returns the age by which this share of the bytes had been reclaimed. If they never were, it is
 * known only if `rest_is_live`, since objects that nothing has examined may have been garbage for
 * most of their age. */
struct gct_age gct_age_percentile(const struct gct_age_scales *scales, double share,
                                  bool is_sampled, bool rest_is_live);

#endif
