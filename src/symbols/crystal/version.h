/* Finds which version of the Crystal compiler has built a binary. */
#ifndef GCT_SYMBOLS_CRYSTAL_VERSION_H
#define GCT_SYMBOLS_CRYSTAL_VERSION_H

#include "symbols/binary.h"
#include "symbols/crystal/source.h"

/* The versions of Crystal 1 that are known. */
#define GCT_CRYSTAL_OLDEST_MINOR 6
#define GCT_CRYSTAL_NEWEST_MINOR 21

/* `library` is the standard library's folder, or NULL. Returns NULL or a text for g_free. */
char *gct_crystal_find_version(const gct_binary *binary, gct_crystal_sources *sources,
                               const char *library);

/* `version` may be NULL. */
bool gct_crystal_is_known_version(const char *version);

#endif
