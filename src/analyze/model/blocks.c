#include "analyze/model/blocks.h"

#define BYTES_A_BIT 8U
#define MAX_NOTED_BYTES 65536U /* of a block whose freed parts are noted */

static void free_block(void *data)
{
    struct gct_block *block = data;
    g_free(block->freed);
    g_free(block);
}

void gct_blocks_init(struct gct_blocks *blocks, bool are_known)
{
    gct_extents_init(&blocks->set, free_block);
    blocks->are_known = are_known;
}

void gct_blocks_clear(struct gct_blocks *blocks)
{
    gct_extents_clear(&blocks->set);
}

static struct gct_extent extent_of(const struct gct_event *event)
{
    return gct_extent_of(event->as.block_alloc.addr, event->as.block_alloc.size);
}

enum gct_block_misfit gct_blocks_resolve(const struct gct_blocks *blocks,
                                         const struct gct_terms *terms,
                                         const struct gct_event *event)
{
    struct gct_extent extent = extent_of(event);
    if (!terms->promised[GCT_EV_block_alloc] || !terms->promised[GCT_EV_block_free])
        return GCT_BLOCK_FITS;
    if (event->kind == GCT_EV_block_alloc)
        return gct_extents_overlapping(&blocks->set, extent) ? GCT_BLOCK_TAKEN : GCT_BLOCK_FITS;
    const struct gct_block *block = gct_block_around(blocks, extent.start);
    if (!block)
        return blocks->are_known ? GCT_BLOCK_ABSENT : GCT_BLOCK_FITS;
    return event->kind == GCT_EV_block_set_state && terms->promised[GCT_EV_block_set_state] &&
                   block->has_state && block->state != event->as.block_set_state.old
               ? GCT_BLOCK_STATE
               : GCT_BLOCK_FITS;
}

void gct_blocks_apply(struct gct_blocks *blocks, const struct gct_event *event)
{
    struct gct_extent extent = extent_of(event);
    bool sets_state = event->kind == GCT_EV_block_set_state;
    struct gct_block *block = sets_state ? gct_block_around(blocks, extent.start) : NULL;
    if (!block) {
        gct_extents_remove_overlapping(&blocks->set, extent);
        if (event->kind == GCT_EV_block_free || extent.size == 0)
            return;
        block = g_new(struct gct_block, 1);
        *block = (struct gct_block){.extent = extent, .since = event->entry};
        gct_extents_add(&blocks->set, &block->extent);
    }
    if (sets_state) {
        block->has_state = true;
        block->state = event->as.block_set_state.new_;
        block->state_entry = event->entry;
    }
}

void gct_blocks_note_freed(struct gct_blocks *blocks, uint64_t address)
{
    struct gct_block *block = gct_block_around(blocks, address);
    if (!block || block->extent.size > MAX_NOTED_BYTES)
        return;
    if (!block->freed)
        block->freed = g_malloc0(block->extent.size / BYTES_A_BIT / 8 + 1);
    uint64_t bit = (address - block->extent.start) / BYTES_A_BIT;
    block->freed[bit / 8] |= (uint8_t)(1U << bit % 8);
}

bool gct_block_has_freed(const struct gct_block *block, uint64_t address)
{
    uint64_t bit = (address - block->extent.start) / BYTES_A_BIT;
    return block->freed && block->freed[bit / 8] >> bit % 8 & 1;
}
