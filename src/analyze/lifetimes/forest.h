/* Gives each part its likeliest holder, so that the parts of one leak form a tree, and chooses the
 * part after which each tree is named. That is the topmost of the program's own types in it. */
#ifndef GCT_ANALYZE_LIFETIMES_FOREST_H
#define GCT_ANALYZE_LIFETIMES_FOREST_H

#include "analyze/lifetimes/kinship.h"

/* Joining takes quadratic time, so only this many parts can take part in it. */
#define GCT_MAX_JOINED 256U

struct gct_tree_place {
    uint32_t named; /* the index of the part that names this one's tree */
    /* If this is not NULL, it is a type that owns the part's objects, but has no part in the tree.
     */
    const char *owner;
};

/* `parts` must have the largest growth first. This fills in an item of `places` for each. */
void gct_join_parts(const gct_lifetimes *lifetimes, const gct_kinship *kinship,
                    const struct gct_part *const *parts, uint32_t count,
                    struct gct_tree_place *places);

#endif
