/* Chains the items of each bucket, and reuses the memory of removed ones; see id_table.h. */
#include "analyze/survivors/id_table.h"

#define FIRST_BUCKETS 1024U
#define BLOCK_ITEMS 1024U

struct gct_id_table gct_id_table_new(size_t item_size)
{
    return (struct gct_id_table){.item_size = item_size,
                                 .buckets = g_new0(struct gct_id_link *, FIRST_BUCKETS),
                                 .bucket_count = FIRST_BUCKETS,
                                 .blocks = g_ptr_array_new_with_free_func(g_free)};
}

void gct_id_table_clear(struct gct_id_table *table)
{
    g_ptr_array_unref(table->blocks);
    g_free((void *)table->buckets);
}

static void push(struct gct_id_link **list, struct gct_id_link *item)
{
    item->next = *list;
    *list = item;
}

static struct gct_id_link *item_in(const struct gct_id_table *table, char *block, size_t index)
{
    return (void *)(block + index * table->item_size);
}

/* No item is spare at this point, so the blocks list exactly the items, in the order of memory. */
static void double_buckets(struct gct_id_table *table)
{
    g_free((void *)table->buckets);
    table->bucket_count *= 2;
    table->buckets = g_new0(struct gct_id_link *, table->bucket_count);
    for (guint block = 0; block < table->blocks->len; block++) {
        for (size_t i = 0; i < BLOCK_ITEMS; i++) {
            struct gct_id_link *item = item_in(table, table->blocks->pdata[block], i);
            push(gct_id_bucket(table, item->id), item);
        }
    }
}

static void add_block(struct gct_id_table *table)
{
    if (2 * (size_t)table->blocks->len * BLOCK_ITEMS >= table->bucket_count)
        double_buckets(table);
    char *block = g_malloc_n(BLOCK_ITEMS, table->item_size);
    g_ptr_array_add(table->blocks, block);
    for (size_t i = BLOCK_ITEMS; i-- > 0;)
        push(&table->spare, item_in(table, block, i));
}

void *gct_id_table_add(struct gct_id_table *table, uint64_t id)
{
    if (!table->spare)
        add_block(table);
    struct gct_id_link *item = table->spare;
    table->spare = item->next;
    item->id = id;
    push(gct_id_bucket(table, id), item);
    table->highest_id = MAX(table->highest_id, id);
    return item;
}

void gct_id_table_remove(struct gct_id_table *table, struct gct_id_link *item)
{
    struct gct_id_link **link = gct_id_bucket(table, item->id);
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
    push(&table->spare, item);
}
