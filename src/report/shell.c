/* Chooses the simplest of three ways to write a word: bare, in quotes, or through printf. */
#include "report/shell.h"

#include "report/cell_text.h"

#include <string.h>

#define BARE_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,/:@"

static bool is_printable(const char *word)
{
    g_autoptr(GString) inert = g_string_new(NULL);
    gct_append_inert(inert, word);
    return g_str_equal(inert->str, word);
}

/* Not every sh has $'...', so printf makes the bytes that cannot be shown. A dash is escaped as
 * well, because printf would take a leading one for an option. */
static void append_through_printf(GString *line, const char *word)
{
    g_string_append(line, "\"$(printf '");
    for (const char *at = word; *at; at++) {
        if (g_ascii_isalnum(*at) || strchr(" _./:", *at))
            g_string_append_c(line, *at);
        else
            g_string_append_printf(line, "\\%03o", (unsigned char)*at);
    }
    g_string_append(line, "')\"");
}

void gct_append_shell_word(GString *line, const char *word)
{
    g_string_append_c(line, ' ');
    if (*word && word[strspn(word, BARE_CHARACTERS)] == '\0') {
        g_string_append(line, word);
    } else if (is_printable(word)) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append(line, quoted);
    } else {
        append_through_printf(line, word);
    }
}
