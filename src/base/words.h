/* Looks a word up in a list, as for the values of an option or the names in a trace's header. */
#ifndef GCT_BASE_WORDS_H
#define GCT_BASE_WORDS_H

#include <stddef.h>

/* Returns the index in `words` of the `length` bytes at `word`, in any letter case, or -1. The list
 * ends with NULL. */
int gct_find_word(const char *const *words, const char *word, size_t length);

#endif
