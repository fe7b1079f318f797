/* Reads the lines around a line; see scopes.h. */
#include "symbols/crystal/scopes.h"

#include "symbols/crystal/symbol.h"
#include "symbols/crystal/syntax.h"

#include <string.h>

static char *declared_type(const char *statement)
{
    const char *name = gct_crystal_type_declaration(statement);
    return name ? g_strndup(name, strcspn(name, " \t(;<,")) : NULL;
}

static enum gct_crystal_def declared_method(const char *statement, char **name)
{
    const char *text = gct_crystal_after_keyword(statement, "def");
    if (!text)
        return GCT_CRYSTAL_NO_DEF;
    bool is_class_method = g_str_has_prefix(text, "self.");
    text += is_class_method ? strlen("self.") : 0;
    *name = g_strndup(text, strcspn(text, " \t(;:"));
    return is_class_method ? GCT_CRYSTAL_CLASS_DEF : GCT_CRYSTAL_INSTANCE_DEF;
}

enum gct_crystal_def gct_crystal_def_at(gct_crystal_sources *sources, const char *path,
                                        unsigned line, const char *name)
{
    for (const char *statement = gct_crystal_line(sources, path, line); statement;) {
        g_autofree char *declared = NULL;
        enum gct_crystal_def def = declared_method(statement, &declared);
        if (def != GCT_CRYSTAL_NO_DEF && g_str_equal(declared, name))
            return def;
        statement = strchr(statement, ';');
        statement = statement ? statement + 1 : NULL;
    }
    return GCT_CRYSTAL_NO_DEF;
}

char *gct_crystal_type_around(gct_crystal_sources *sources, const char *path, unsigned line)
{
    GString *name = g_string_new(NULL);
    for (const char *text = NULL;
         *name->str != ':' && (text = gct_crystal_line(sources, path, line));
         line = gct_crystal_outer_line(sources, path, line)) {
        g_autofree char *type = declared_type(text);
        if (type && name->len > 0)
            g_string_prepend(name, "::");
        if (type)
            g_string_prepend(name, type);
    }
    /* A macro can compute the name of a type. */
    if (strspn(name->str, GCT_CRYSTAL_CONSTANT_CHARACTERS) < name->len)
        g_string_truncate(name, 0);
    g_string_erase(name, 0, (gssize)strspn(name->str, ":"));
    return g_string_free(name, FALSE);
}

/* Returns the first method that one of the line's statements defines. */
static enum gct_crystal_def method_on_line(const char *text, char **name)
{
    enum gct_crystal_def def = declared_method(text, name);
    while (def == GCT_CRYSTAL_NO_DEF && (text = strchr(text, ';')))
        def = declared_method(++text, name);
    return def;
}

char *gct_crystal_method_around(gct_crystal_sources *sources, const char *path, unsigned line,
                                unsigned *def_line)
{
    for (const char *text = NULL; (text = gct_crystal_line(sources, path, line));
         line = gct_crystal_outer_line(sources, path, line)) {
        g_autofree char *name = NULL;
        enum gct_crystal_def def = method_on_line(text, &name);
        if (def == GCT_CRYSTAL_NO_DEF)
            continue;
        *def_line = line;
        g_autofree char *owner = gct_crystal_type_around(sources, path, line);
        return gct_crystal_method_name(owner, def == GCT_CRYSTAL_CLASS_DEF, name);
    }
    return NULL;
}

/* Whether the text is one call of `method`. In `Pool.new(1).class.new`, both calls begin at the
 * same column, so a second call of the same name makes the receiver uncertain. */
static bool is_only_call(const char *text, const char *method)
{
    const char *rest = gct_crystal_after_word(text, method);
    if (!rest)
        return false;
    g_autofree char *again = g_strconcat(".", method, NULL);
    for (rest = gct_crystal_skip_type_arguments(rest); *rest == '.';) {
        if (gct_crystal_after_word(rest, again))
            return false;
        do
            rest++;
        while (gct_crystal_is_word_character(*rest) || *rest == '?' || *rest == '!');
        rest = gct_crystal_skip_type_arguments(rest);
    }
    return true;
}

char *gct_crystal_receiver_at(gct_crystal_sources *sources, const char *path, unsigned line,
                              unsigned column, const char *method)
{
    const char *text = gct_crystal_line(sources, path, line);
    if (!text || !g_utf8_validate(text, -1, NULL) || column == 0 ||
        column > g_utf8_strlen(text, -1))
        return NULL;
    text = g_utf8_offset_to_pointer(text, column - 1);
    if (is_only_call(g_str_has_prefix(text, "self.") ? text + strlen("self.") : text, method))
        return g_strdup("");
    size_t length = g_ascii_isupper(text[strspn(text, ":")])
                        ? strspn(text, GCT_CRYSTAL_CONSTANT_CHARACTERS)
                        : 0;
    const char *dot = gct_crystal_skip_type_arguments(text + length);
    return length > 0 && *dot == '.' && is_only_call(dot + 1, method) ? g_strndup(text, length)
                                                                      : NULL;
}
