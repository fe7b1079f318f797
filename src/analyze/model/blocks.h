/* The blocks in use, and their states. */
#ifndef GCT_ANALYZE_MODEL_BLOCKS_H
#define GCT_ANALYZE_MODEL_BLOCKS_H

#include "analyze/model/terms.h"

enum gct_block_misfit {
    GCT_BLOCK_FITS,
    GCT_BLOCK_ABSENT,
    GCT_BLOCK_TAKEN, /* a new one overlaps another */
    GCT_BLOCK_OCCUPIED,
    GCT_BLOCK_STATE
};

struct gct_block {
    struct gct_extent extent;
    uint64_t since;
    bool has_state;
    int64_t state;
    uint64_t state_entry;
    uint8_t *freed; /* a bit for each 8 bytes, set by gct_blocks_note_freed; or NULL */
};

struct gct_blocks {
    struct gct_extents set;
    bool are_known; /* the set has every block */
};

void gct_blocks_init(struct gct_blocks *blocks, bool are_known);
void gct_blocks_clear(struct gct_blocks *blocks);

static inline struct gct_block *gct_block_around(const struct gct_blocks *blocks, uint64_t address)
{
    return gct_extents_find(&blocks->set, address);
}

/* For `block_alloc`, `block_free` and `block_set_state`. Neither looks at objects. */
enum gct_block_misfit gct_blocks_resolve(const struct gct_blocks *blocks,
                                         const struct gct_terms *terms,
                                         const struct gct_event *event);
void gct_blocks_apply(struct gct_blocks *blocks, const struct gct_event *event);

/* That an object which began at this address has been freed, while its block stays in use. */
void gct_blocks_note_freed(struct gct_blocks *blocks, uint64_t address);
bool gct_block_has_freed(const struct gct_block *block, uint64_t address);

#endif
