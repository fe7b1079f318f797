/* The hash table of pair_table.h, with open addressing and linear probing. */
#include "pair_table.h"

#include <stdlib.h>

#define FIRST_CAPACITY 256U

/* Returns the key's entry, or else the free entry where the key belongs. */
static struct gct_pair_entry *find(const struct gct_pair_table *table, struct gct_pair key)
{
    uint64_t hash = (key.first * 0xbf58476d1ce4e5b9ULL + key.second) * 0x9e3779b97f4a7c15ULL;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        struct gct_pair_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (entry->value == 0 || gct_same_pair(entry->key, key))
            return entry;
    }
}

uint64_t gct_pair_table_get(const struct gct_pair_table *table, struct gct_pair key)
{
    return table->capacity > 0 ? find(table, key)->value : 0;
}

static bool grow(struct gct_pair_table *table)
{
    struct gct_pair_table larger = *table;
    larger.capacity = table->capacity > 0 ? 2 * table->capacity : FIRST_CAPACITY;
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value != 0)
            *find(&larger, table->entries[i].key) = table->entries[i];
    free(table->entries);
    *table = larger;
    return true;
}

void gct_pair_table_put(struct gct_pair_table *table, struct gct_pair key, uint64_t value)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return;
    struct gct_pair_entry *entry = find(table, key);
    table->count += entry->value == 0;
    *entry = (struct gct_pair_entry){key, value};
}

void gct_pair_table_clear(struct gct_pair_table *table)
{
    free(table->entries);
    *table = (struct gct_pair_table){0};
}
