/* Recognises words and keywords; see syntax.h. */
#include "symbols/crystal/syntax.h"

#include <string.h>

size_t gct_crystal_indentation(const char *text)
{
    /* The run is usually empty, and strspn takes several times as long to find that out. */
    size_t count = 0;
    while (text[count] == ' ' || text[count] == '\t')
        count++;
    return count;
}

bool gct_crystal_is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (character & 0x80);
}

const char *gct_crystal_after_word(const char *text, const char *word)
{
    /* Most lines fail at the first character, and testing it alone makes naming a fifth faster. */
    if (*text != *word || !g_str_has_prefix(text, word) ||
        gct_crystal_is_word_character(text[strlen(word)]))
        return NULL;
    text += strlen(word);
    return text + gct_crystal_indentation(text);
}

const char *gct_crystal_after_keyword(const char *statement, const char *keyword)
{
    static const char *const modifiers[] = {"private", "protected", "abstract"};
    statement += gct_crystal_indentation(statement);
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++) {
        const char *rest = gct_crystal_after_word(statement, modifiers[i]);
        statement = rest ? rest : statement;
    }
    return gct_crystal_after_word(statement, keyword);
}

const char *gct_crystal_type_declaration(const char *statement)
{
    static const char *const keywords[] = {"class", "struct", "module", "enum", "lib"};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        const char *name = gct_crystal_after_keyword(statement, keywords[i]);
        if (name && *name != '\0' && (g_ascii_isupper(*name) || strchr(":{", *name)))
            return name;
    }
    /* `record` is a macro, and a program may have a method of that name too. */
    const char *name = gct_crystal_after_keyword(statement, "record");
    return name && g_ascii_isupper(*name) &&
                   name[strspn(name, GCT_CRYSTAL_CONSTANT_CHARACTERS)] != '.'
               ? name
               : NULL;
}

/* Whether the line's last word before any comment is `word`. */
static bool ends_with_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++) {
        const char *rest = gct_crystal_after_word(at, word);
        if (at > text && strchr(" ;", at[-1]) && rest && (!*rest || *rest == '#'))
            return true;
    }
    return false;
}

bool gct_crystal_has_open_body(const char *text)
{
    if (gct_crystal_after_keyword(text, "record"))
        return ends_with_word(text, "do");
    return !ends_with_word(text, "end") && !strstr(text, "abstract def ");
}

const char *gct_crystal_skip_type_arguments(const char *text)
{
    for (int depth = 0; *text && (depth > 0 || *text == '('); text++)
        depth += (*text == '(') - (*text == ')');
    return text;
}
