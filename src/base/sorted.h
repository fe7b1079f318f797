/* Comparison and binary search for sorted arrays. Everything here is inline and allocates nothing,
 * so the recorder and the adapters can use it in a signal handler. */
#ifndef GCT_BASE_SORTED_H
#define GCT_BASE_SORTED_H

#include <stddef.h>
#include <stdint.h>

/* Returns a negative number, zero or a positive number if `a` is below, equal to or above `b`. */
static inline int gct_order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline int gct_order_doubles(double a, double b)
{
    return (a > b) - (a < b);
}

/* Compares two items whose first member is a uint64_t key. */
static inline int gct_compare_keys(const void *left, const void *right)
{
    return gct_order(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Returns how many of the sorted `items` do not come after `key`. The last of those, if there is
 * one, has the index one below the result. `compare` gets an item first and the key second. */
static inline size_t gct_count_up_to(const void *items, size_t count, size_t item_size,
                                     const void *key, int (*compare)(const void *, const void *))
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * item_size, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The search only asks whether an item comes after the key. GCC does not reduce gct_order to that
 * one test, and the extra work slows a search of a trace for 100 addresses by several percent. */
static inline int gct_key_is_after(const void *item, const void *key)
{
    return *(const uint64_t *)item > *(const uint64_t *)key;
}

/* gct_count_up_to for items that are sorted by their first member, which is a uint64_t. */
static inline size_t gct_count_keys_up_to(const void *items, size_t count, size_t item_size,
                                          uint64_t key)
{
    return gct_count_up_to(items, count, item_size, &key, gct_key_is_after);
}

#endif
