/* Writes a list of words as a sentence would. */
#ifndef GCT_BASE_WORD_LIST_H
#define GCT_BASE_WORD_LIST_H

/* Returns a text such as "text, json or csv", in which "or" is the `conjunction`. The list has at
 * least one word, and ends with NULL. The caller frees the text with g_free. */
char *gct_list_words(const char *const *words, const char *conjunction);

#endif
