/* Disjoint sets of the numbers below some count (union-find). The sets are an array that has a
 * parent for each number, and each set is known by its lowest number. */
#ifndef GCT_BASE_DISJOINT_SETS_H
#define GCT_BASE_DISJOINT_SETS_H

#include "base/arrays.h"

#include <glib.h>
#include <stdint.h>

/* Puts each number in a set of its own. Free the result with g_free. */
static inline uint32_t *gct_disjoint_sets_new(uint32_t count)
{
    uint32_t *parents = GCT_NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i <= count; i++)
        parents[i] = i;
    return parents;
}

static inline uint32_t gct_find_set(uint32_t *parents, uint32_t number)
{
    for (; parents[number] != number; number = parents[number])
        parents[number] = parents[parents[number]];
    return number;
}

static inline void gct_unite_sets(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = gct_find_set(parents, a);
    b = gct_find_set(parents, b);
    parents[MAX(a, b)] = MIN(a, b);
}

#endif
