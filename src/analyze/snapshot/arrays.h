/* Arrays with an item for each object, reference, shape or type. They are read at random, so large
 * ones ask for huge pages. g_free frees them. */
#ifndef GCT_ANALYZE_SNAPSHOT_ARRAYS_H
#define GCT_ANALYZE_SNAPSHOT_ARRAYS_H

#include <glib.h>

/* Returns `block`, which must come from malloc. */
void *gct_prefer_huge_pages(void *block);

/* Like GLib's, with room for one item more. */
#define GCT_NEW_ARRAY(type, count) ((type *)gct_prefer_huge_pages(g_new(type, (size_t)(count) + 1)))
#define GCT_NEW_ARRAY0(type, count) \
    ((type *)gct_prefer_huge_pages(g_new0(type, (size_t)(count) + 1)))
#define GCT_RENEW_ARRAY(type, block, count) \
    ((type *)gct_prefer_huge_pages(g_renew(type, block, (size_t)(count) + 1)))

/* How many items before its use a random one is fetched, so that the waits for memory overlap. */
#define GCT_AHEAD 16U

#endif
