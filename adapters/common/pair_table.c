/* The hash table of pair_table.h, with open addressing and linear probing. Its memory comes
 * directly from the kernel, because malloc would keep what a growing table has given back. */
#include "pair_table.h"

#include <sys/mman.h>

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
    /* Each page is read before it is written, which would otherwise take two faults. */
    larger.entries = mmap(NULL, larger.capacity * sizeof *larger.entries, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (larger.entries == MAP_FAILED)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value != 0)
            *find(&larger, table->entries[i].key) = table->entries[i];
    gct_pair_table_clear(table);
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
    if (table->entries)
        munmap(table->entries, table->capacity * sizeof *table->entries);
    *table = (struct gct_pair_table){0};
}
