/* The blocks of the modelled heap. A block is a piece of memory that the collector allocates as a
 * whole and then fills with objects. This file knows which blocks are in use and what state each
 * is in; it knows nothing about the objects in them. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_BLOCKS_H
#define GCT_ANALYZE_REPLAY_MODEL_BLOCKS_H

#include "analyze/replay/model/guarantees.h"

enum gct_block_violation {
    GCT_BLOCK_VALID,
    GCT_BLOCK_ABSENT,     /* the event needs a block where none is allocated */
    GCT_BLOCK_OVERLAPS,   /* a new block overlaps one that is in use */
    GCT_BLOCK_OCCUPIED,   /* a block is freed with an object still in it */
    GCT_BLOCK_WRONG_STATE /* a block leaves a state that it was not in */
};

struct gct_heap_block {
    struct gct_address_range extent;
    uint64_t arrived_at; /* the entry that first showed the block */
    bool has_state;
    int64_t state;
    uint64_t state_entry;
    uint8_t *freed; /* a bit for every 8 bytes, set by gct_blocks_note_freed; or NULL */
};

struct gct_heap_blocks {
    struct gct_range_set set;
    bool knows_all; /* the set has every block that is in use */
};

void gct_blocks_init(struct gct_heap_blocks *blocks, bool knows_all);
void gct_blocks_clear(struct gct_heap_blocks *blocks);

static inline struct gct_heap_block *gct_block_around(const struct gct_heap_blocks *blocks,
                                                      uint64_t address)
{
    return gct_range_set_find(&blocks->set, address);
}

/* These two take a `block_alloc`, `block_free` or `block_set_state` event. */
enum gct_block_violation gct_blocks_resolve(const struct gct_heap_blocks *blocks,
                                            const struct gct_guarantees *guarantees,
                                            const struct gct_event *event);
void gct_blocks_apply(struct gct_heap_blocks *blocks, const struct gct_event *event);

/* Records that the object that began at `address` has been freed, while its block stays in use. */
void gct_blocks_note_freed(struct gct_heap_blocks *blocks, uint64_t address);
bool gct_block_has_freed(const struct gct_heap_block *block, uint64_t address);

#endif
