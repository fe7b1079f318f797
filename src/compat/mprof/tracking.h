/* The options --track and --find. They follow chosen objects through their moves, and print a line
 * for each allocation, move, handle and snapshot reference of such an object. */
#ifndef GCT_COMPAT_MPROF_TRACKING_H
#define GCT_COMPAT_MPROF_TRACKING_H

#include "compat/mprof/mprof.h"

struct gct_tracking_query {
    GArray *addresses; /* of uint64_t; any object that is ever at one of these is chosen */
    /* If either of these two is set, an object is also chosen if it meets all that are set. */
    uint64_t min_size; /* or 0 */
    char *type_part;   /* a part of the type's name, or NULL */
};

/* Reads the trace, and prints as it goes. The scope applies only to allocations and handles. */
void gct_mprof_track_objects(struct gct_mprof *mprof, const struct gct_tracking_query *query);

#endif
