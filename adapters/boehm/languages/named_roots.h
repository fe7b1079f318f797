/* Describes a language's roots to the trace. Each name has a pseudo slot (see ../root_ranges.h)
 * for the whole run. Call these functions under libgc's lock. */
#ifndef GCT_BOEHM_LANGUAGE_NAMED_ROOTS_H
#define GCT_BOEHM_LANGUAGE_NAMED_ROOTS_H

#include "language.h"

/* Returns the root's pseudo slot, after defining it if it is new. Returns 0 if a module uses too
 * many kinds. */
uint64_t gct_language_slot_of_root(const struct gct_language_root *root);

/* Returns the pseudo slot for the roots in a range, or 0 if the language does not know it. */
uint64_t gct_language_slot_of_range(uintptr_t start, uintptr_t end);

/* These call the hooks of the same names, if the module has them. */
void gct_language_visit_roots(gct_language_root_visitor *visit);
bool gct_language_replaces_marked_root(uintptr_t value);

#endif
