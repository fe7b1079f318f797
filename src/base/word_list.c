/* Joins words with commas, and with a conjunction before the last. */
#include "base/word_list.h"

#include <glib.h>

char *gct_list_words(const char *const *words, const char *conjunction)
{
    GString *list = g_string_new(words[0]);
    for (size_t i = 1; words[i]; i++) {
        if (words[i + 1])
            g_string_append_printf(list, ", %s", words[i]);
        else
            g_string_append_printf(list, " %s %s", conjunction, words[i]);
    }
    return g_string_free(list, FALSE);
}
