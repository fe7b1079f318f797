/* Mono's size limit leaves FILE.N and FILE.N+1 in place of FILE. */
#ifndef GCT_FORMAT_PIECES_H
#define GCT_FORMAT_PIECES_H

#include <glib.h>
#include <stdbool.h>

/* The paths of the pieces of `base`, plain or with .gz or .zst added, in order. `consecutive` is
 * false if their numbers show that they are not all of one recording. */
GPtrArray *gct_find_pieces(const char *base, bool *consecutive);

#endif
