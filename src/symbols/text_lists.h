/* Tests a text against a list of texts that ends with NULL. */
#ifndef GCT_SYMBOLS_TEXT_LISTS_H
#define GCT_SYMBOLS_TEXT_LISTS_H

#include <glib.h>
#include <stdbool.h>

#define GCT_TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline bool gct_has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

#endif
