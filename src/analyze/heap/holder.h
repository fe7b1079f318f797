/* One holder of a set of objects. holders.h defines the term. */
#ifndef GCT_ANALYZE_HEAP_HOLDER_H
#define GCT_ANALYZE_HEAP_HOLDER_H

#include "analyze/heap/route.h"

/* Either some roots that have the route's name, or some references of objects of one type. */
struct gct_cut {
    const char *owner;    /* the type of the objects that have the references; NULL for roots */
    uint32_t owner_count; /* how many such objects there are */
    uint64_t address;     /* of one of them */
    GPtrArray *fields;    /* the names of the references; empty if they have none */
    const char *target;   /* the type that the route reaches by way of the cut */
    bool is_below_stack;  /* a stack also points into the route, above the cut */
    GArray *indexes;      /* of uint32_t: the graph's roots, or its references */
};

struct gct_holder {
    struct gct_route route;
    struct gct_cut cut;
    uint32_t held_count;  /* how many of the objects it holds, alone or not */
    uint64_t freed_bytes; /* of all objects that no root reaches if only this holder is cut */
    bool is_stack;        /* the route starts at a stack */
    bool is_ambiguous;    /* the route has an ambiguous step */
};

#endif
