/* Groups the followed samples into parts, and judges each part.
 *
 * A part holds the objects of one type that one site allocates in one way, whoever calls that site.
 * A stack whose own samples show it to be healthy is kept apart from the others of its site, so
 * that a working set or a table does not hide a leak that is allocated by the same code. */
#ifndef GCT_ANALYZE_LIFETIMES_PARTS_H
#define GCT_ANALYZE_LIFETIMES_PARTS_H

#include "analyze/lifetimes/survival.h"

#define GCT_NEAR_FRAMES 16U

struct gct_part {
    const char *type;
    const char *site; /* NULL if it is unknown */
    uint64_t vtable;
    uint64_t stack; /* the one that allocated most of what has piled up */
    /* The innermost frames of that stack, without the runtime's wrappers. NULL ends the list. */
    const char *frames[GCT_NEAR_FRAMES + 1];
    GArray *origins; /* of uint32_t */
    struct gct_survival survival;
};

/* Returns an array of struct gct_part, for the origins that have survivors, with the largest growth
 * first. */
GArray *gct_parts_of(const gct_lifetimes *lifetimes);

static inline const struct gct_part *gct_part_at(const GArray *parts, guint index)
{
    return &g_array_index(parts, struct gct_part, index);
}

#endif
