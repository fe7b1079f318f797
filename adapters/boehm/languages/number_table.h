/* Gives small numbers to keys. The table has a fixed size and takes no lock, so it can be used in a
 * signal handler or with the world stopped. */
#ifndef GCT_BOEHM_NUMBER_TABLE_H
#define GCT_BOEHM_NUMBER_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Numbers are from 1 to this limit. */
#define GCT_NUMBER_LIMIT (1U << 18)

/* A table that is all zeros is empty, and takes no memory until it is used. */
struct gct_number_table {
    _Atomic uint64_t *_Atomic keys;
    _Atomic uint32_t count;
    _Atomic bool overflow_flag;
};

/* Returns the number of `key`, which is not 0. Sets `*is_new` for the one call that adds the key.
 * Returns 0 if the table is full or there is no memory. */
uint32_t gct_number_of(struct gct_number_table *table, uint64_t key, bool *is_new);

/* Returns a flag that the caller may use for a result of gct_number_of, including 0. It starts out
 * false. */
_Atomic bool *gct_number_flag(struct gct_number_table *table, uint32_t number);

/* Returns a key for a text and a further word. */
uint64_t gct_key_of_text(const char *text, uint64_t word);

#endif
