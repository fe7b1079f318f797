/* The old space, whose objects never move. It consists of blocks, each divided into cells of one
 * size. A sweep pushes dead cells onto their block's free list, so over time those lists lose their
 * address order. */
#include "heap.h"

enum { BLOCK_BYTES = 16384 };

static const uint32_t cell_sizes[] = {
    32, 40, 48, 56, 64, 96, 128, 192, 256, 384, 512, 1016, 2040, 4088, MAX_SMALL_BYTES,
};
#define SIZE_CLASSES (sizeof cell_sizes / sizeof cell_sizes[0])

struct block {
    struct block *next;
    struct gc_object *free_cells;
    uint32_t size_class;
    uint32_t cell_count; /* 0 while the block is unused */
};

static struct block *blocks_with_room[SIZE_CLASSES];
static struct block *unused_blocks;
static size_t blocks_touched, blocks_in_use;

static struct block *block_at(size_t index)
{
    return (struct block *)(old_space.start + index * BLOCK_BYTES);
}

static struct gc_object *cell_at(struct block *block, size_t index)
{
    return (struct gc_object *)((char *)(block + 1) + index * cell_sizes[block->size_class]);
}

static void push_block(struct block **list, struct block *block)
{
    block->next = *list;
    *list = block;
}

static void free_cell(struct block *block, struct gc_object *cell)
{
    cell->state = FREE;
    cell->next_free = block->free_cells;
    block->free_cells = cell;
}

static struct block *new_block(uint32_t size_class)
{
    struct block *block = unused_blocks;
    if (block)
        unused_blocks = block->next;
    else if (blocks_touched < range_bytes(old_space) / BLOCK_BYTES)
        block = block_at(blocks_touched++);
    else
        die("the old space is full");
    gct_emit_block_alloc(block, BLOCK_BYTES);
    blocks_in_use++;

    *block = (struct block){
        .size_class = size_class,
        .cell_count = (uint32_t)(BLOCK_BYTES - sizeof *block) / cell_sizes[size_class],
    };
    for (size_t i = block->cell_count; i > 0; i--)
        free_cell(block, cell_at(block, i - 1));
    return block;
}

struct gc_object *old_space_take(size_t size)
{
    uint32_t size_class = 0;
    while (cell_sizes[size_class] < size)
        size_class++;
    struct block **list = &blocks_with_room[size_class];
    if (!*list)
        *list = new_block(size_class);

    struct block *block = *list;
    struct gc_object *cell = block->free_cells;
    block->free_cells = cell->next_free;
    if (!block->free_cells)
        *list = block->next;
    return cell;
}

static bool has_survivors(struct block *block)
{
    for (size_t i = 0; i < block->cell_count; i++)
        if (cell_at(block, i)->state == MARKED)
            return true;
    return false;
}

static void free_block(struct block *block)
{
    /* Both events are needed: `empty` says that the objects are dead, and `block_free` only that
     * the block is unused. */
    gct_emit_empty(block, BLOCK_BYTES);
    gct_emit_block_free(block, BLOCK_BYTES);
    block->cell_count = 0;
    blocks_in_use--;
    push_block(&unused_blocks, block);
}

static void sweep_cells(struct block *block)
{
    for (size_t i = 0; i < block->cell_count; i++) {
        struct gc_object *cell = cell_at(block, i);
        if (cell->state == MARKED) {
            cell->state = UNMARKED;
        } else if (cell->state == UNMARKED) {
            gct_emit_empty(cell, cell_sizes[block->size_class]);
            free_cell(block, cell);
        }
    }
    if (block->free_cells)
        push_block(&blocks_with_room[block->size_class], block);
}

void old_space_sweep(void)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        blocks_with_room[i] = NULL;
    for (size_t i = 0; i < blocks_touched; i++) {
        struct block *block = block_at(i);
        if (has_survivors(block))
            sweep_cells(block);
        else if (block->cell_count > 0)
            free_block(block);
    }
}

size_t old_space_bytes(void)
{
    return blocks_in_use * BLOCK_BYTES;
}
