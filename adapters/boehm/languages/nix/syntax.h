/* Walks a syntax tree that Nix has just parsed, and gives each of its expressions a place.
 *
 * A place is found from where the expression is written, and not from the calls that lead to its
 * evaluation. So a thunk keeps the name of its own function, wherever it is forced. */
#ifndef GCT_NIX_SYNTAX_H
#define GCT_NIX_SYNTAX_H

#include "places.h"

enum gct_nix_outcome { GCT_NIX_DONE, GCT_NIX_NO_MEMORY, GCT_NIX_UNEXPECTED_LAYOUT };

/* Call this before Nix parses anything. */
void gct_nix_prepare_syntax(void);

/* It calls malloc, and uses the same amount of stack for any tree. */
enum gct_nix_outcome gct_nix_place_tree(uintptr_t root, const struct gct_nix_file *file);

#endif
