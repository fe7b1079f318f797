/* Finds the files that a Crystal source file requires. The debug information lists only files that
 * have code. */
#ifndef GCT_SYMBOLS_CRYSTAL_REQUIRES_H
#define GCT_SYMBOLS_CRYSTAL_REQUIRES_H

#include "symbols/crystal/source.h"

/* Appends the full paths of the files that this one requires by a relative path. The array must own
 * its texts. Some of the files may not exist. */
void gct_crystal_add_required_files(gct_crystal_sources *sources, const char *path,
                                    GPtrArray *paths);

#endif
