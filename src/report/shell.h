/* Quotes words for a POSIX shell. A name from a trace may hold any bytes, and it must stay text
 * when a user pastes a command that contains it. */
#ifndef GCT_REPORT_SHELL_H
#define GCT_REPORT_SHELL_H

#include <glib.h>
#include <stdbool.h>

/* Appends a space and `word`, so that a shell reads it as one argument with exactly these bytes.
 * What is appended has only printable characters. */
void gct_append_shell_word(GString *line, const char *word);

/* Whether gct_append_shell_word can keep the word. It loses the newlines at a word's end. */
static inline bool gct_is_quotable(const char *word)
{
    return !g_str_has_suffix(word, "\n");
}

#endif
