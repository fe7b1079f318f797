/* Takes apart single lines of Crystal source. This is no parser: it knows only how a statement
 * begins and ends. */
#ifndef GCT_SYMBOLS_CRYSTAL_SYNTAX_H
#define GCT_SYMBOLS_CRYSTAL_SYNTAX_H

#include <glib.h>
#include <stdbool.h>

#define GCT_CRYSTAL_CONSTANT_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_:"

size_t gct_crystal_indentation(const char *text);
bool gct_crystal_is_word_character(char character);

/* Returns what follows the word and the spaces after it, or NULL if the text starts otherwise. */
const char *gct_crystal_after_word(const char *text, const char *word);

/* Returns what follows the keyword, if the statement starts with that or with its modifiers. */
const char *gct_crystal_after_keyword(const char *statement, const char *keyword);

/* Returns what follows the parentheses at the start of the text, or the text if there are none. */
const char *gct_crystal_skip_type_arguments(const char *text);

/* Returns the text from the name of the type that the statement declares, or NULL. */
const char *gct_crystal_type_declaration(const char *statement);

/* Whether the declaration that begins on this line goes on to the next. */
bool gct_crystal_has_open_body(const char *text);

#endif
