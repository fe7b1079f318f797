/* Looks a word up in a list, without allocating. */
#include "base/words.h"

int gct_find_word(const char *const *words, const char *word, size_t length)
{
    /* strncasecmp would depend on the locale of the recorded program. */
    for (int index = 0; words[index]; index++) {
        size_t same = 0;
        while (same < length && words[index][same] &&
               words[index][same] == word[same] + (word[same] >= 'A' && word[same] <= 'Z' ? 32 : 0))
            same++;
        if (same == length && !words[index][same])
            return index;
    }
    return -1;
}
