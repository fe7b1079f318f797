/* Shortens C++ names by leaving out what stands between brackets; see cxx_names.h. */
#include "symbols/cxx_names.h"

#include "symbols/text_lists.h"

#include <string.h>

#define READABLE_LENGTH 64U
#define ANONYMOUS "(anonymous namespace)::"

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Returns the length of the operator's name at `at`, or 0 if there is none. The characters of
 * "operator<" and "operator()" are not brackets. */
static size_t operator_length(const char *name, const char *at)
{
    size_t length = strlen("operator");
    if (*at != 'o' || strncmp(at, "operator", length) != 0 || is_word_character(at[length]) ||
        (at > name && is_word_character(at[-1])))
        return 0;
    if (gct_has_any_prefix(at + length, GCT_TEXTS("<=>", "<<=", ">>=", "->*")))
        return length + 3;
    if (gct_has_any_prefix(at + length, GCT_TEXTS("()", "<<", ">>", "<=", ">=", "->")))
        return length + 2;
    return length + (at[length] == '<' || at[length] == '>');
}

/* Returns the place after the bracket that closes the one at `at`. */
static const char *skip_brackets(const char *name, const char *at)
{
    /* Between parentheses, "<" and ">" may be comparisons. */
    size_t angles = 0;
    size_t parentheses = 0;
    do {
        size_t length = operator_length(name, at);
        if (*at == '(')
            parentheses++;
        else if (*at == ')' && parentheses > 0)
            parentheses--;
        else if (*at == '<' && parentheses == 0)
            angles++;
        else if (*at == '>' && parentheses == 0)
            angles--;
        at += MAX(length, 1);
    } while (*at && angles + parentheses > 0);
    return at;
}

/* Returns the part of the name after its return type, which only a template has. */
static const char *skip_return_type(const char *name)
{
    const char *start = name;
    for (const char *at = name; *at && !operator_length(name, at);) {
        if (*at == '(' && at > name && at[-1] != ' ')
            break; /* the parameters */
        if (*at == ' ' && at[1] != '(')
            start = at + 1;
        at = *at == '<' || *at == '(' ? skip_brackets(name, at) : at + 1;
    }
    return start;
}

/* Keeps `levels` of template arguments, and replaces deeper ones with `gap`. */
static char *abbreviate(const char *name, unsigned levels, bool keeps_parameters, const char *gap)
{
    GString *text = g_string_new(NULL);
    unsigned level = 0;
    for (const char *at = name; *at;) {
        bool is_cut = (*at == '<' && level >= levels) || (*at == '(' && !keeps_parameters);
        if (is_cut) {
            const char *end = skip_brackets(name, at);
            if (*gap)
                g_string_append_printf(text, "%c%s%c", *at, end - at > 2 ? gap : "", end[-1]);
            at = end;
            continue;
        }
        if (*at == '<')
            level++;
        else if (*at == '>' && level > 0)
            level--;
        size_t length = MAX(operator_length(name, at), 1);
        g_string_append_len(text, at, (gssize)length);
        at += length;
    }
    return g_string_free(text, FALSE);
}

/* Removes what a programmer would not have written. */
static GString *tidy(const char *name)
{
    static const char *const replacements[][2] = {
        {"std::__cxx11::", "std::"},
        {"std::__1::", "std::"},
        {"[abi:cxx11]", ""},
        {"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
        {"std::basic_string_view<char, std::char_traits<char> >", "std::string_view"},
        {"std::basic_ostream<char, std::char_traits<char> >", "std::ostream"},
        {"std::basic_istream<char, std::char_traits<char> >", "std::istream"},
    };
    GString *text = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        g_string_replace(text, replacements[i][0], replacements[i][1], 0);
    return text;
}

char *gct_readable_name(const char *name)
{
    g_autoptr(GString) text = tidy(name);
    if (text->len <= READABLE_LENGTH)
        return g_strdup(text->str);
    g_string_replace(text, ANONYMOUS, "", 0);
    const char *function = skip_return_type(text->str);
    for (unsigned levels = 3; levels-- > 0;) {
        g_autofree char *shorter = abbreviate(function, levels, true, "...");
        if (strlen(shorter) <= READABLE_LENGTH)
            return g_steal_pointer(&shorter);
    }
    return abbreviate(function, 0, false, "...");
}

char *gct_bare_name(const char *name)
{
    g_autoptr(GString) text = tidy(name);
    g_string_replace(text, ANONYMOUS, "", 0);
    char *bare = abbreviate(skip_return_type(text->str), 0, false, "");
    if (g_str_has_suffix(bare, " const"))
        bare[strlen(bare) - strlen(" const")] = '\0';
    return bare;
}

/* Returns the end of the template argument that starts at `at`. */
static const char *skip_argument(const char *name, const char *at)
{
    while (*at && *at != ',' && *at != '>')
        at = *at == '<' || *at == '(' ? skip_brackets(name, at)
                                      : at + MAX(operator_length(name, at), 1);
    return at;
}

char *gct_invoked_lambda(const char *name)
{
    const char *function = "std::_Function_handler<";
    const char *thread = "std::thread::_State_impl<std::thread::_Invoker<std::tuple<";
    const char *start = NULL;
    if (g_str_has_prefix(name, thread) && g_str_has_suffix(name, ">::_M_run()"))
        start = name + strlen(thread);
    else if (g_str_has_prefix(name, function) && strstr(name, ">::_M_invoke("))
        start = skip_argument(name, name + strlen(function));
    if (!start)
        return NULL;
    start += strspn(start, ", ");
    g_autofree char *type =
        g_strchomp(g_strndup(start, (size_t)(skip_argument(name, start) - start)));
    /* GCC calls a lambda {lambda(int)#1}, and Clang calls one that is local to its file $_0. */
    const char *clangs = g_strrstr(type, "$_");
    bool is_lambda = g_str_has_suffix(type, "}") ||
                     (clangs && clangs[2 + strspn(clangs + 2, G_CSET_DIGITS)] == '\0');
    return is_lambda ? g_steal_pointer(&type) : NULL;
}
