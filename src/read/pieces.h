/* Finds the pieces of a rotated recording. When Mono limits the size of an SGen trace, it leaves
 * the files FILE.N and FILE.N+1 in place of FILE. */
#ifndef GCT_READ_PIECES_H
#define GCT_READ_PIECES_H

#include <glib.h>
#include <stdbool.h>

/* Returns the paths of the pieces of `base`, in order. A path may end in .gz or .zst. Sets
 * *consecutive to false if the numbers show that the pieces are not all from one recording. */
GPtrArray *gct_find_pieces(const char *base, bool *consecutive);

#endif
