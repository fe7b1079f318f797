/* Follows chosen objects through their moves, and hands out each event that concerns one. */
#ifndef GCT_ANALYZE_TRACKING_H
#define GCT_ANALYZE_TRACKING_H

#include "analyze/profile/call_stacks.h"
#include "analyze/scan.h"

struct gct_tracking_query {
    GArray *addresses; /* of uint64_t: any object that is ever at one of these */
    uint64_t
        least_size; /* unless it is 0: any object born at least this large, and of such a type */
    const char *type_part; /* or NULL */
    size_t stack_frames;
};

struct gct_sighting {
    /* A birth or its sample, `copy`, `handle_created` or `snapshot_reference`. */
    const struct gct_event *event;
    uint64_t address;
    const char *type; /* of the object born, or of the one that refers to it; or NULL */
    const struct gct_stack *stack; /* or NULL */
};

/* The scope applies to births and handles. */
void gct_track_objects(const struct gct_subject *subject, const struct gct_tracking_query *query,
                       void (*tell)(void *context, const struct gct_sighting *sighting),
                       void *context);

#endif
