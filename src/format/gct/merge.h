/* Puts the committed events of many rings into one order, and feeds them to an encoder. The drain
 * does this while recording, and the reader does it for what a killed process left behind. */
#ifndef GCT_FORMAT_GCT_MERGE_H
#define GCT_FORMAT_GCT_MERGE_H

#include "format/gct/encoder.h"
#include "format/gct/ring.h"

/* The merge's hold on one ring. Positions are in words. */
struct gct_ring_view {
    const uint64_t *words;
    size_t capacity;
    size_t head;
    size_t position;
    struct gct_mark mark; /* the last one before `position` */
    bool damaged;         /* set if records had to be skipped */
};

struct gct_merge {
    gct_encoder *encoder;
    uint64_t highest_key; /* of the events taken so far */
    uint64_t latest_ns;   /* their latest time */
    /* Events past either of these are left in their rings. */
    uint64_t last_key;
    uint64_t last_ns;
    struct gct_ring_view **heap; /* room for every ring; those with events, the earliest first */
    size_t heap_size;
    uint64_t
        announced[GCT_FAMILY_LIMIT]; /* drops, by the `lost` events that this merge has added */
};

/* Sets the view's head from a ring's state. False if it lies outside the ring. */
bool gct_ring_view_set_head(struct gct_ring_view *view, uint64_t base, uint64_t head_address);

void gct_merge_add(struct gct_merge *merge, struct gct_ring_view *view);

/* Adds a `lost` event. Call it at the start of a round, when the encoder has room. */
void gct_merge_announce_loss(struct gct_merge *merge, enum gct_family family, uint64_t count,
                             uint64_t until_ns);

/* Feeds the encoder one round. Returns whether events remain for another. */
bool gct_merge_fill(struct gct_merge *merge);

#endif
