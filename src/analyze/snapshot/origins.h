/* Adds up allocations by their stack, for a set of objects. */
#ifndef GCT_ANALYZE_SNAPSHOT_ORIGINS_H
#define GCT_ANALYZE_SNAPSHOT_ORIGINS_H

#include "analyze/snapshot/births.h"

struct gct_origin {
    uint64_t stack;
    const char *site;
    char *frames; /* innermost first, without the runtime's wrappers */
    double count;
    double bytes;
};

struct gct_origins {
    struct gct_numbering stacks;
    GArray *list; /* of struct gct_origin */
    bool is_estimated;
    const char *site; /* of the most bytes, once they are settled; NULL if none is known */
};

struct gct_origins gct_origins_new(void);
void gct_origins_clear(struct gct_origins *origins);

void gct_origins_add(struct gct_origins *origins, const struct gct_birth *birth);

/* Names the stacks, merges those that read the same, and puts the most bytes first. Nothing can be
 * added after it. */
void gct_origins_settle(struct gct_origins *origins, const gct_names *names);

#endif
