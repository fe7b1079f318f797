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
void gct_ages_clear(struct gct_ages *ages);

/* Finds the age by which this share of the bytes had been reclaimed. If they never were, it returns
 * false and gives the highest age that was seen. */
bool gct_age_at_share(const struct gct_ages *ages, double share, uint64_t *age);

#endif
