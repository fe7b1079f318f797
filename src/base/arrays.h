/* Allocates large arrays, such as those with an item for each object or reference of a snapshot.
 * They are read in random order, so they ask for huge pages to save TLB misses. Free them with
 * g_free. */
#ifndef GCT_BASE_ARRAYS_H
#define GCT_BASE_ARRAYS_H

#include <glib.h>

/* Asks the kernel to back `block` with huge pages if it is large, and returns `block`. The block
 * must come from malloc. */
void *gct_prefer_huge_pages(void *block);

/* These work like g_new, g_new0 and g_renew, but make room for `count + 1` items. */
#define GCT_NEW_ARRAY(type, count) ((type *)gct_prefer_huge_pages(g_new(type, (size_t)(count) + 1)))
#define GCT_NEW_ARRAY0(type, count) \
    ((type *)gct_prefer_huge_pages(g_new0(type, (size_t)(count) + 1)))
#define GCT_RENEW_ARRAY(type, block, count) \
    ((type *)gct_prefer_huge_pages(g_renew(type, block, (size_t)(count) + 1)))

/* A loop that reads memory in random order prefetches this many iterations ahead, so that its cache
 * misses overlap. */
#define GCT_PREFETCH_DISTANCE 16U

#endif
