/* A table that holds an item for each object of the heap model, by the object's id.
 *
 * An id is an entry, and most objects are born, moved and freed in about the order of their ids.
 * The table keeps close ids in close buckets, and items of one age in the same blocks of memory.
 * GHashTable scatters both, and its cache misses took a fifth of the time of following objects. */
#ifndef GCT_ANALYZE_SURVIVORS_ID_TABLE_H
#define GCT_ANALYZE_SURVIVORS_ID_TABLE_H

#include <glib.h>
#include <stdint.h>

/* Every item begins with this. */
struct gct_id_link {
    uint64_t id;
    struct gct_id_link *next; /* in its bucket, or among the spare items */
};

struct gct_id_table {
    size_t item_size;
    uint64_t highest_id; /* of all that were ever added */
    struct gct_id_link **buckets;
    size_t bucket_count; /* a power of two */
    struct gct_id_link *spare;
    GPtrArray *blocks;
};

struct gct_id_table gct_id_table_new(size_t item_size);
void gct_id_table_clear(struct gct_id_table *table);

/* The id must be new. The caller fills in all of the item but its link. An item never moves. */
void *gct_id_table_add(struct gct_id_table *table, uint64_t id);
void gct_id_table_remove(struct gct_id_table *table, struct gct_id_link *item);

/* Each run of 1024 ids gets its own offset, so ids at a regular distance still use all buckets. */
static inline struct gct_id_link **gct_id_bucket(const struct gct_id_table *table, uint64_t id)
{
    uint64_t offset = (id >> 10) * 0x9e3779b97f4a7c15U >> 32;
    return &table->buckets[(id + offset) & (table->bucket_count - 1)];
}

/* Returns NULL if no item has the id. */
static inline void *gct_id_table_find(const struct gct_id_table *table, uint64_t id)
{
    struct gct_id_link *item = id <= table->highest_id ? *gct_id_bucket(table, id) : NULL;
    while (item && item->id != id)
        item = item->next;
    return item;
}

#endif
