/* Keeps executable files open from one trace to the next. The workers of a server each leave a
 * trace, and reading a large program's debug information for every one would take seconds.
 *
 * Threads may share a cache. libdw cannot serve two of them from one binary, so a binary leaves the
 * cache while it is in use, and another thread that needs it then opens its own. */
#ifndef GCT_SYMBOLS_BINARY_CACHE_H
#define GCT_SYMBOLS_BINARY_CACHE_H

#include "symbols/binary.h"

typedef struct gct_binary_cache gct_binary_cache;

/* The cache holds the files of the last `traces` traces, which bounds its memory. */
gct_binary_cache *gct_binary_cache_new(unsigned traces);
void gct_binary_cache_free(gct_binary_cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_binary_cache, gct_binary_cache_free)

/* Adds a file that is open as this descriptor, for a mapping whose path no longer leads to it. Call
 * this before any other thread has the cache. The caller keeps the descriptor open. */
void gct_binary_cache_offer(gct_binary_cache *cache, int fd);

/* Opens the mapping's file if it has been offered, and otherwise returns NULL. */
gct_binary *gct_binary_cache_open_offered(const gct_binary_cache *cache,
                                          const struct gct_mapping *mapping);

/* Returns NULL if the cache does not have the mapping's file. */
gct_binary *gct_binary_cache_take(gct_binary_cache *cache, const struct gct_mapping *mapping);

/* Takes over all the binaries that one trace has used. */
void gct_binary_cache_put(gct_binary_cache *cache, const GPtrArray *binaries);

#endif
