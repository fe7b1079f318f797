/* The objects that have lain at an address. */
#ifndef GCT_ANALYZE_LIFE_TENANTS_H
#define GCT_ANALYZE_LIFE_TENANTS_H

#include "analyze/model/replay.h"

enum gct_leaving {
    GCT_STAYED, /* as far as the trace shows */
    GCT_MOVED_AWAY,
    GCT_WAS_FREED,
    GCT_WAS_UNLOADED,
    GCT_WAS_REPLACED, /* by another object, with no word of its own end */
    GCT_WAS_MISSED,   /* by a whole snapshot; see unmoving.h */
    GCT_LOST_SIGHT
};

/* How the step ends the stay of an object that it removes. */
enum gct_leaving gct_leaving_by(const struct gct_heap *heap, const struct gct_step *step);

struct gct_tenant {
    struct gct_object object; /* as it arrived */
    bool has_moved_in;
    uint64_t came_from;
    uint64_t there_from; /* before `object.since`, if it must have been there unseen */
    enum gct_leaving leaving;
    uint64_t left_at;
    uint64_t moved_to;
};

struct gct_tenancy {
    GArray *tenants; /* of struct gct_tenant, in order; to be freed */
    GArray *gaps;    /* of uint64_t: the entries before which events are missing; to be freed */
};

/* Adds the replay's notices to `result`. */
struct gct_tenancy gct_find_tenants(const struct gct_subject *subject,
                                    const struct gct_terms *terms, uint64_t address,
                                    struct gct_result *result);

/* Where the trace first shows an object. */
struct gct_origin {
    uint64_t entry;
    struct gct_extent extent; /* empty if it was not found out */
};

struct gct_origin gct_find_origin(const struct gct_subject *subject, const struct gct_terms *terms,
                                  const struct gct_tenant *tenant, bool has_gaps);

#endif
