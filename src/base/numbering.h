/* A hash table that numbers 64-bit keys from 0, in the order in which they are first added. Callers
 * use the numbers as indexes into arrays of their own. A look-up is inline, because it runs once or
 * twice for each object and reference of a snapshot, and GHashTable is too slow for that.
 *
 * A keyed array is such a table together with the array that its numbers index. */
#ifndef GCT_BASE_NUMBERING_H
#define GCT_BASE_NUMBERING_H

#include "base/arrays.h"
#include "base/sorted.h"

#include <stdbool.h>
#include <stdint.h>

/* Stands for "none" wherever a 32-bit number or index is expected. */
#define GCT_NONE UINT32_MAX

struct gct_numbered {
    uint64_t key;
    uint32_t number;
};

struct gct_numbering {
    struct gct_numbered *slots; /* there are 2^bits slots, and at most half are in use */
    unsigned bits;
    uint32_t count;
};

struct gct_numbering gct_numbering_new(void);
void gct_numbering_clear(struct gct_numbering *numbering);

/* Adds a key, which must be new. Returns its number, which is the count of keys before it. */
uint32_t gct_numbering_add(struct gct_numbering *numbering, uint64_t key);

static inline struct gct_numbered *gct_numbering_slot(const struct gct_numbering *numbering,
                                                      uint64_t key)
{
    size_t mask = ((size_t)1 << numbering->bits) - 1;
    size_t at = (size_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> (64 - numbering->bits));
    while (numbering->slots[at].number != GCT_NONE && numbering->slots[at].key != key)
        at = (at + 1) & mask;
    return &numbering->slots[at];
}

/* Returns the number of the key, or GCT_NONE if the key has not been added. */
static inline uint32_t gct_numbering_find(const struct gct_numbering *numbering, uint64_t key)
{
    return gct_numbering_slot(numbering, key)->number;
}

/* Returns the number of the key, and adds the key first if it is new. */
static inline uint32_t gct_number(struct gct_numbering *numbering, uint64_t key)
{
    uint32_t number = gct_numbering_find(numbering, key);
    return number != GCT_NONE ? number : gct_numbering_add(numbering, key);
}

static inline uint64_t gct_pair_key(uint32_t high, uint32_t low)
{
    return high * (UINT64_C(1) << 32) + low;
}

/* Returns an array of `count` items that are all GCT_NONE. The caller frees it. */
uint32_t *gct_new_nones(size_t count);

/* Has one item for each key, in the order in which the keys were added. A pointer to an item is
 * valid until the next key is added. */
typedef struct {
    struct gct_numbering keys;
    GArray *items;
    size_t item_size;
} gct_keyed_array;

gct_keyed_array gct_keyed_array_new(size_t item_size);
void gct_keyed_array_clear(gct_keyed_array *array);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_keyed_array, gct_keyed_array_clear)

/* Returns the item of the key, or NULL if the key has not been added. */
static inline void *gct_keyed_find(const gct_keyed_array *array, uint64_t key)
{
    uint32_t number = gct_numbering_find(&array->keys, key);
    return number == GCT_NONE ? NULL : array->items->data + number * array->item_size;
}

/* Returns the item of the key. If the key is new, this adds an item that is filled with zeros. */
static inline void *gct_keyed_item(gct_keyed_array *array, uint64_t key)
{
    uint32_t number = gct_number(&array->keys, key);
    if (number == array->items->len)
        g_array_set_size(array->items, number + 1);
    return array->items->data + number * array->item_size;
}

#endif
