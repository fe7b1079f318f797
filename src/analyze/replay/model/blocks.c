/* Checks block events against the set of blocks in use, and applies them to it. */
#include "analyze/replay/model/blocks.h"

#define BYTES_PER_BIT 8U
#define MAX_NOTED_BYTES 65536U /* freed objects are not recorded in a bigger block */

static void free_block(void *data)
{
    struct gct_heap_block *block = data;
    g_free(block->freed);
    g_free(block);
}

void gct_blocks_init(struct gct_heap_blocks *blocks, bool knows_all)
{
    gct_range_set_init(&blocks->set, free_block);
    blocks->knows_all = knows_all;
}

void gct_blocks_clear(struct gct_heap_blocks *blocks)
{
    gct_range_set_clear(&blocks->set);
}

static struct gct_address_range extent_of(const struct gct_event *event)
{
    return gct_range_of(event->as.block_alloc.addr, event->as.block_alloc.size);
}

enum gct_block_violation gct_blocks_resolve(const struct gct_heap_blocks *blocks,
                                            const struct gct_guarantees *guarantees,
                                            const struct gct_event *event)
{
    struct gct_address_range extent = extent_of(event);
    if (!guarantees->promised[GCT_EV_block_alloc] || !guarantees->promised[GCT_EV_block_free])
        return GCT_BLOCK_VALID;
    if (event->kind == GCT_EV_block_alloc)
        return gct_range_set_overlapping(&blocks->set, extent) ? GCT_BLOCK_OVERLAPS
                                                               : GCT_BLOCK_VALID;
    const struct gct_heap_block *block = gct_block_around(blocks, extent.start);
    if (!block)
        return blocks->knows_all ? GCT_BLOCK_ABSENT : GCT_BLOCK_VALID;
    return event->kind == GCT_EV_block_set_state && guarantees->promised[GCT_EV_block_set_state] &&
                   block->has_state && block->state != event->as.block_set_state.old
               ? GCT_BLOCK_WRONG_STATE
               : GCT_BLOCK_VALID;
}

void gct_blocks_apply(struct gct_heap_blocks *blocks, const struct gct_event *event)
{
    struct gct_address_range extent = extent_of(event);
    bool sets_state = event->kind == GCT_EV_block_set_state;
    struct gct_heap_block *block = sets_state ? gct_block_around(blocks, extent.start) : NULL;
    if (!block) {
        gct_range_set_remove_overlapping(&blocks->set, extent);
        if (event->kind == GCT_EV_block_free || extent.size == 0)
            return;
        block = g_new(struct gct_heap_block, 1);
        *block = (struct gct_heap_block){.extent = extent, .arrived_at = event->entry};
        gct_range_set_add(&blocks->set, &block->extent);
    }
    if (sets_state) {
        block->has_state = true;
        block->state = event->as.block_set_state.new_;
        block->state_entry = event->entry;
    }
}

void gct_blocks_note_freed(struct gct_heap_blocks *blocks, uint64_t address)
{
    struct gct_heap_block *block = gct_block_around(blocks, address);
    if (!block || block->extent.size > MAX_NOTED_BYTES)
        return;
    if (!block->freed)
        block->freed = g_malloc0(block->extent.size / BYTES_PER_BIT / 8 + 1);
    uint64_t bit = (address - block->extent.start) / BYTES_PER_BIT;
    block->freed[bit / 8] |= (uint8_t)(1U << bit % 8);
}

bool gct_block_has_freed(const struct gct_heap_block *block, uint64_t address)
{
    uint64_t bit = (address - block->extent.start) / BYTES_PER_BIT;
    return block->freed && block->freed[bit / 8] >> bit % 8 & 1;
}
