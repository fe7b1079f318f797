/* A hash table from a pair of words to a word that is not 0. It has no lock of its own. Every frame
 * of every stack is looked up in one, and libc's search trees would cost several times as much. */
#ifndef GCT_ADAPTERS_PAIR_TABLE_H
#define GCT_ADAPTERS_PAIR_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gct_pair {
    uint64_t first;
    uint64_t second;
};

static inline bool gct_same_pair(struct gct_pair a, struct gct_pair b)
{
    return a.first == b.first && a.second == b.second;
}

struct gct_pair_entry {
    struct gct_pair key;
    uint64_t value; /* 0 if the entry is free */
};

/* A table that is all zeros is empty. */
struct gct_pair_table {
    struct gct_pair_entry *entries;
    size_t capacity; /* 0, or a power of two and at least twice the count */
    size_t count;
};

/* Returns 0 if the key is not in the table. */
uint64_t gct_pair_table_get(const struct gct_pair_table *table, struct gct_pair key);

/* Does nothing if there is no memory. */
void gct_pair_table_put(struct gct_pair_table *table, struct gct_pair key, uint64_t value);

void gct_pair_table_clear(struct gct_pair_table *table);

#endif
