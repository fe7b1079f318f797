/* The table of number_table.h. It uses linear probing, and a key's number is its position. */
#include "number_table.h"

#include "../buffer.h"

#include <stdatomic.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The flags follow the keys. */
#define TABLE_BYTES (GCT_NUMBER_LIMIT * (sizeof(uint64_t) + sizeof(_Atomic bool)))
#define MAX_KEYS (GCT_NUMBER_LIMIT / 4 * 3)

static _Atomic uint64_t *keys_of(struct gct_number_table *table)
{
    _Atomic uint64_t *keys = table->keys;
    if (keys)
        return keys;
    void *pages = gct_boehm_take_pages(TABLE_BYTES);
    if (!atomic_compare_exchange_strong(&table->keys, &keys, pages))
        gct_boehm_return_pages(pages, TABLE_BYTES);
    return table->keys;
}

uint32_t gct_number_of(struct gct_number_table *table, uint64_t key, bool *is_new)
{
    *is_new = false;
    _Atomic uint64_t *keys = keys_of(table);
    for (uint64_t probe = key * 0x9e3779b97f4a7c15U >> 40; keys; probe++) {
        uint32_t index = probe % GCT_NUMBER_LIMIT;
        uint64_t found = keys[index];
        if (found == 0 && table->count >= MAX_KEYS)
            break;
        *is_new = found == 0 && atomic_compare_exchange_strong(&keys[index], &found, key);
        if (*is_new)
            table->count++;
        if (*is_new || found == key)
            return index + 1;
    }
    return 0;
}

_Atomic bool *gct_number_flag(struct gct_number_table *table, uint32_t number)
{
    if (number == 0)
        return &table->overflow_flag;
    return (_Atomic bool *)(table->keys + GCT_NUMBER_LIMIT) + (number - 1);
}

uint64_t gct_key_of_text(const char *text, uint64_t word)
{
    return XXH3_64bits_withSeed(text, strlen(text), word) | 1;
}
