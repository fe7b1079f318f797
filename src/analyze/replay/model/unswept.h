/* The parts of the heap in which an `empty_space` may find something to free. Without them, each
 * minor collection that empties the whole heap would take time for all the old objects.
 *
 * The unit is a span, which is the range of one region of the object map. A span is unswept if an
 * object has arrived in it or left it since it was last swept, or if a collection may since have
 * found one of its objects dead. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_UNSWEPT_H
#define GCT_ANALYZE_REPLAY_MODEL_UNSWEPT_H

#include "analyze/replay/model/object_map.h"

struct gct_unswept {
    bool has_all; /* every span is unswept, whatever the sets say */
    struct gct_range_set spans;
    GHashTable *with_survivors; /* the starts of swept spans that the next collection may affect */
    /* What the visitor of a sweep has said about the span that it is in. */
    bool keeps_span;
    bool revisits_span;
};

void gct_unswept_init(struct gct_unswept *unswept);
void gct_unswept_clear(struct gct_unswept *unswept);

void gct_unswept_add_span(struct gct_unswept *unswept, uint64_t address);

/* Adds the span that contains the address. This costs nothing until the first sweep. */
static inline void gct_unswept_add(struct gct_unswept *unswept, uint64_t address)
{
    if (!unswept->has_all)
        gct_unswept_add_span(unswept, address);
}

static inline void gct_unswept_add_all(struct gct_unswept *unswept)
{
    unswept->has_all = true;
}

/* Adds the spans for which a visitor has called gct_unswept_revisit_span. */
void gct_unswept_add_survivors(struct gct_unswept *unswept);

/* This is gct_map_sweep for the unswept spans of the range. */
void gct_unswept_sweep(struct gct_unswept *unswept, struct gct_object_map *map,
                       struct gct_address_range range,
                       bool (*visit)(void *user_data, struct gct_object *object), void *user_data);

/* For the visitor: the object is not part of this sweep, so its span stays unswept. */
static inline void gct_unswept_keep_span(struct gct_unswept *unswept)
{
    unswept->keeps_span = true;
}

/* For the visitor: the object stays, but even a minor collection may find it dead. */
static inline void gct_unswept_revisit_span(struct gct_unswept *unswept)
{
    unswept->revisits_span = true;
}

#endif
