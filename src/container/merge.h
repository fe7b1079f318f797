/* Merges the committed events of many rings into one order, and feeds them to an encoder. The drain
 * does this while recording, and the reader does it with the rings that a killed process left
 * behind. ring.h defines the terms. Nothing here allocates or takes a lock. */
#ifndef GCT_CONTAINER_MERGE_H
#define GCT_CONTAINER_MERGE_H

#include "container/encoder.h"
#include "container/ring.h"

/* How far the merge has read one ring. Positions count words. */
struct gct_ring_view {
    const uint64_t *words;
    size_t capacity;
    size_t head;
    size_t position;
    struct gct_context_record context; /* the last context record before `position` */
    bool damaged;                      /* whether invalid records were skipped */
};

struct gct_merge {
    gct_encoder *encoder;
    uint64_t highest_sequence; /* among the events merged so far */
    uint64_t latest_ns;        /* among the events merged so far */
    /* The cutoff. An event with a higher sequence number or a later time stays in its ring. */
    uint64_t last_sequence;
    uint64_t last_ns;
    /* A binary heap of the rings that have events, with the earliest event on top. The caller
     * provides room for every ring. */
    struct gct_ring_view **heap;
    size_t heap_size;
    uint64_t announced[GCT_FAMILY_LIMIT]; /* how many drops its `lost` events have reported */
};

/* Sets the view's head from the addresses in a ring's state. Returns false if the head lies outside
 * the ring. */
bool gct_ring_view_set_head(struct gct_ring_view *view, uint64_t base, uint64_t head_address);

/* Includes the ring in the merge, if it has an event before the cutoff. */
void gct_merge_add(struct gct_merge *merge, struct gct_ring_view *view);

/* Adds a `lost` event. Call it at the start of a block set, when the encoder is sure to have
 * room. */
void gct_merge_announce_loss(struct gct_merge *merge, enum gct_family family, uint64_t count,
                             uint64_t until_ns);

/* Feeds events to the encoder until its block set is full. Returns whether events remain. */
bool gct_merge_fill(struct gct_merge *merge);

#endif
