/* The list of language modules. The line L(name) stands for the `struct gct_language` that is
 * called gct_language_name. The first module that recognises the process is the one that is used.
 */
#ifndef GCT_BOEHM_LANGUAGE_LIST_H
#define GCT_BOEHM_LANGUAGE_LIST_H

#include "language.h"

/* clang-format off */
#define GCT_LANGUAGES(L) \
    L(guile) \
    L(nix) \
    L(crystal) \
    /* the end of the list */
/* clang-format on */

#define GCT_DECLARE_LANGUAGE(name) extern const struct gct_language gct_language_##name;
GCT_LANGUAGES(GCT_DECLARE_LANGUAGE)

#endif
