/* Tries a pattern on each part of a name. The helpers shorten their copy of the name as they go. */
#include "trace/name_pattern.h"

#include "symbols/found_names.h"

#include <string.h>

static char *fold_case(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_DEFAULT_COMPOSE);
    return g_utf8_casefold(normal, -1);
}

GPatternSpec *gct_name_pattern_new(const char *text)
{
    g_autofree char *folded = fold_case(text);
    return g_pattern_spec_new(folded);
}

/* Removes a final part such as " (int)" or " (atomic)". */
static char *cut_parentheses(char *name)
{
    char *start = g_strrstr(name, " (");
    if (start)
        *start = '\0';
    return name;
}

/* A dot inside the arguments of a generic type does not end the namespace, so
 * "System.Collections.Generic.List<System.Int32>" becomes "List<System.Int32>". */
static const char *without_namespace(const char *type)
{
    const char *dot = memrchr(type, '.', strcspn(type, "<["));
    return dot ? dot + 1 : type;
}

static bool matches_method(GPatternSpec *pattern, const char *name)
{
    const char *colon = strrchr(name, ':');
    const char *dot =
        memrchr(name, '.', MIN(strcspn(name, "<"), colon ? (size_t)(colon - name) : 0));
    return g_pattern_spec_match_string(pattern, name) ||
           (dot && g_pattern_spec_match_string(pattern, dot + 1)) ||
           (colon && g_pattern_spec_match_string(pattern, colon + 1));
}

static bool matches_path(GPatternSpec *pattern, const char *path)
{
    while ((path = strchr(path, '/')))
        if (g_pattern_spec_match_string(pattern, ++path))
            return true;
    return false;
}

static bool matches_call(GPatternSpec *pattern, char *name)
{
    bool matches = g_pattern_spec_match_string(pattern, name);
    char *place = g_strrstr(name, GCT_PLACE_SEPARATOR);
    if (place) {
        matches |= g_pattern_spec_match_string(pattern, place + strlen(GCT_PLACE_SEPARATOR)) ||
                   matches_path(pattern, place);
        *place = '\0';
    }
    matches |= g_pattern_spec_match_string(pattern, name);
    name[strcspn(name, "(")] = '\0';
    const char *scope = g_strrstr(name, "::");
    return matches || g_pattern_spec_match_string(pattern, name) ||
           (scope && g_pattern_spec_match_string(pattern, scope + strlen("::")));
}

static bool matches_type(GPatternSpec *pattern, char *name)
{
    char *last = name + MAX(strlen(name), 1) - 1;
    char *kind = *last == ')' ? g_strrstr(name, " (") : NULL;
    if (kind) {
        *kind = *last = '\0';
        return g_pattern_spec_match_string(pattern, kind + strlen(" (")) ||
               matches_call(pattern, name);
    }
    if (*name != '<' || *last != '>')
        return g_pattern_spec_match_string(pattern, without_namespace(name));
    *last = '\0';
    return g_pattern_spec_match_string(pattern, name + 1);
}

bool gct_name_matches(GPatternSpec *pattern, const char *name, enum gct_name_form form)
{
    g_autofree char *folded = fold_case(name);
    if (g_pattern_spec_match_string(pattern, folded))
        return true;
    switch (form) {
    case GCT_TYPE_NAME:
        return matches_type(pattern, folded);
    case GCT_FUNCTION_NAME:
        /* Only a managed method has a space before its parameters. */
        return strstr(folded, " (") && !strstr(folded, GCT_PLACE_SEPARATOR)
                   ? matches_method(pattern, cut_parentheses(folded))
                   : matches_call(pattern, folded) || matches_method(pattern, folded);
    case GCT_FILE_NAME:
        return matches_path(pattern, folded);
    default:
        return false;
    }
}
