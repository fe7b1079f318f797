/* Creates and grows the hash table of numbering.h, which uses linear probing. */
#include "base/numbering.h"

#include <string.h>

#define FIRST_BITS 6U
/* A table smaller than this is kept at most an eighth full. That takes little memory, and avoids
 * second probes, each of which costs a mispredicted branch. */
#define SPARSE_BELOW_BITS 15U

static struct gct_numbered *new_slots(unsigned bits)
{
    size_t count = (size_t)1 << bits;
    return memset(GCT_NEW_ARRAY(struct gct_numbered, count), 0xff,
                  count * sizeof(struct gct_numbered));
}

struct gct_numbering gct_numbering_new(void)
{
    return (struct gct_numbering){new_slots(FIRST_BITS), FIRST_BITS, 0};
}

void gct_numbering_clear(struct gct_numbering *numbering)
{
    g_clear_pointer(&numbering->slots, g_free);
}

static void grow(struct gct_numbering *numbering)
{
    g_autofree struct gct_numbered *old = numbering->slots;
    size_t old_count = (size_t)1 << numbering->bits;
    numbering->slots = new_slots(++numbering->bits);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].number != GCT_NONE)
            *gct_numbering_slot(numbering, old[i].key) = old[i];
}

uint32_t gct_numbering_add(struct gct_numbering *numbering, uint64_t key)
{
    unsigned spare_bits = numbering->bits < SPARSE_BELOW_BITS ? 3 : 1;
    if (numbering->count >= (size_t)1 << (numbering->bits - spare_bits))
        grow(numbering);
    *gct_numbering_slot(numbering, key) = (struct gct_numbered){key, numbering->count};
    return numbering->count++;
}

uint32_t *gct_new_nones(size_t count)
{
    return memset(GCT_NEW_ARRAY(uint32_t, count), 0xff, count * sizeof(uint32_t));
}

gct_keyed_array gct_keyed_array_new(size_t item_size)
{
    return (gct_keyed_array){gct_numbering_new(), g_array_new(FALSE, TRUE, (guint)item_size),
                             item_size};
}

void gct_keyed_array_clear(gct_keyed_array *array)
{
    gct_numbering_clear(&array->keys);
    g_clear_pointer(&array->items, g_array_unref);
}
