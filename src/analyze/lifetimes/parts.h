/* Groups the followed samples into parts, and judges each part.
 *
 * A part holds objects of one type. It has one stack, if that has enough samples to be judged
 * alone. Otherwise it has all such stacks that allocate in the same way at the same site, whoever
 * calls that site. So a working set or a table does not hide a leak that is allocated by the same
 * code. */
#ifndef GCT_ANALYZE_LIFETIMES_PARTS_H
#define GCT_ANALYZE_LIFETIMES_PARTS_H

#include "analyze/lifetimes/survival.h"

#define GCT_MIN_SAMPLES_ALONE 12
#define GCT_NEAR_FRAMES 16U

/* The functions of a stack's innermost frames, without the runtime's wrappers. Equal names are the
 * same pointer, and NULL ends the list. */
struct gct_near_frames {
    const char *functions[GCT_NEAR_FRAMES + 1];
};

struct gct_near_frames gct_near_frames_of(const gct_lifetimes *lifetimes, uint64_t stack);

struct gct_part {
    const char *type;
    const char *site; /* beyond any constructors; NULL if it is unknown */
    uint64_t vtable;
    uint64_t stack; /* the one that allocated most of what has piled up */
    struct gct_near_frames near;
    /* Parts share this number if they have the same type, site and frames below the site. */
    uint32_t call_path;
    GArray *origins; /* of uint32_t */
    struct gct_survival survival;
    bool awaits_timeouts; /* see timeouts.h */
    bool may_await_timeouts;
};

/* Returns an array of struct gct_part, for the origins that have survivors, with the largest growth
 * first. */
GArray *gct_parts_of(const gct_lifetimes *lifetimes);

/* Returns an array of uint32_t, with the index of each of the part's samples. */
GArray *gct_samples_of(const gct_lifetimes *lifetimes, const struct gct_part *part);

/* Whether a method of this type allocated the part, or had it allocated. */
bool gct_is_made_by_class(const struct gct_part *part, const char *type);

static inline const struct gct_part *gct_part_at(const GArray *parts, guint index)
{
    return &g_array_index(parts, struct gct_part, index);
}

#endif
