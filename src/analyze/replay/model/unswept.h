/* The parts of the heap in which an `empty_space` may find something to free. Without them, each
 * minor collection that empties the whole heap would take time for all the old objects.
 *
 * The unit is a span, which is the range of one region of the object map. A span is unswept if an
 * object has arrived in it or left it since it was last swept. If a sweep leaves objects in a span,
 * the span waits for an event that could end one of them, and then becomes unswept again. That
 * event is a collection of the object's generation, or the emptying of its own space if the sweep
 * was for another. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_UNSWEPT_H
#define GCT_ANALYZE_REPLAY_MODEL_UNSWEPT_H

#include "analyze/replay/model/guarantees.h"
#include "analyze/replay/model/object_map.h"

struct gct_unswept {
    bool has_all; /* every span is unswept, whatever the sets say */
    struct gct_range_set spans;
    /* The spans that wait, as sets of their starts. */
    GHashTable *by_generation[GCT_LAST_GENERATION + 1];
    GHashTable *by_space; /* from a struct gct_space to such a set */
    /* The last span that was made to wait, and its set. Its next object usually repeats both. */
    uint64_t last_start;
    const GHashTable *last_set;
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

/* These make the span that contains the address wait. */
void gct_unswept_await_collection(struct gct_unswept *unswept, uint64_t address,
                                  uint8_t generation);
void gct_unswept_await_space(struct gct_unswept *unswept, uint64_t address,
                             struct gct_space *space);

/* Adds the spans that wait for a collection of this generation or of a younger one. */
void gct_unswept_add_collected(struct gct_unswept *unswept, uint8_t generation);

/* Adds the spans that wait for this space, or for any if it is NULL. A change to the spaces makes
 * the pointers to them invalid, so it must follow a call with NULL. */
void gct_unswept_add_space(struct gct_unswept *unswept, const struct gct_space *space);

/* This is gct_map_sweep for the unswept spans of the range. */
void gct_unswept_sweep(struct gct_unswept *unswept, struct gct_object_map *map,
                       struct gct_address_range range,
                       bool (*visit)(void *user_data, struct gct_object *object), void *user_data);

#endif
