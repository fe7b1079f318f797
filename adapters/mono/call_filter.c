/* Parses the filter of `--calls`, and matches methods against it. */
#include "call_filter.h"

#include <mono/metadata/class.h>
#include <mono/metadata/debug-helpers.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum test { ALL, PROGRAM, WRAPPER, ASSEMBLY, NAMESPACE, TYPE, METHOD };

struct term {
    bool excludes;
    enum test test;
    const char *name;
    MonoMethodDesc *method;
};

/* These are never freed, because Mono compiles methods until the process ends. The names in `terms`
 * point into `words`. */
static char *words;
static struct term *terms;
static size_t term_count;

static bool parse_term(const char *text, struct term *term)
{
    static const char *const keywords[] = {
        [ALL] = "all", [PROGRAM] = "program", [WRAPPER] = "wrapper"};
    *term = (struct term){.excludes = *text == '-', .test = ASSEMBLY};
    term->name = text += *text == '-' || *text == '+';
    for (enum test test = ALL; test <= WRAPPER; test++)
        if (strcmp(text, keywords[test]) == 0)
            term->test = test;
    if (!strchr(text, ':'))
        return *text != '\0';
    if (text[1] != ':')
        return false;
    term->name = text + 2;
    switch (*text) {
    case 'N':
        term->test = NAMESPACE;
        return true;
    case 'T':
        term->test = TYPE;
        return *term->name != '\0';
    case 'M':
        term->test = METHOD;
        term->method = mono_method_desc_new(term->name, true);
        return term->method != NULL;
    default:
        return false;
    }
}

/* Removes the next term from `rest` and returns it. A comma within a method's parameters does not
 * end the term. */
static char *take_term(char **rest)
{
    char *term = *rest;
    char *end = term + strcspn(term, ",(");
    if (*end == '(')
        end += strcspn(end, ")");
    end += strcspn(end, ",");
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return term;
}

bool gct_mono_call_filter_set(const char *text)
{
    char *rest = words = strdup(text);
    terms = calloc(strlen(text) / 2 + 2, sizeof *terms);
    while (rest && terms) {
        const char *term = take_term(&rest);
        if (!parse_term(term, &terms[term_count++])) {
            fprintf(stderr,
                    "gctrail: not recording calls: \"%s\" is none of all, program, wrapper, "
                    "ASSEMBLY, N:NAMESPACE, T:TYPE and M:TYPE:METHOD\n",
                    term);
            return false;
        }
    }
    return term_count > 0;
}

static MonoClass *outermost(MonoClass *class)
{
    while (mono_class_get_nesting_type(class))
        class = mono_class_get_nesting_type(class);
    return class;
}

static bool is_type(MonoClass *class, const char *wanted)
{
    const char *space = mono_class_get_namespace(class);
    size_t length = strlen(space);
    if (length > 0 && (strncmp(wanted, space, length) != 0 || wanted[length++] != '.'))
        return false;
    return strcmp(wanted + length, mono_class_get_name(class)) == 0;
}

/* Whether the method is a wrapper between managed and native code. The public API shows this only
 * in the method's name. */
static bool crosses_to_native(MonoMethod *method)
{
    char *name = mono_method_full_name(method, false);
    bool crosses = strstr(name, "(wrapper managed-to-native)") == name ||
                   strstr(name, "(wrapper native-to-managed)") == name;
    mono_free(name);
    return crosses;
}

static bool matches(const struct term *term, MonoMethod *method)
{
    MonoClass *class = mono_method_get_class(method);
    switch (term->test) {
    case PROGRAM:
        return !mono_image_is_dynamic(mono_class_get_image(class)) &&
               mono_image_get_entry_point(mono_class_get_image(class)) != 0;
    case WRAPPER:
        return crosses_to_native(method);
    case ASSEMBLY: {
        const char *assembly = mono_image_get_name(mono_class_get_image(class));
        return assembly && strcmp(assembly, term->name) == 0;
    }
    case NAMESPACE:
        return strcmp(mono_class_get_namespace(outermost(class)), term->name) == 0;
    case TYPE:
        return is_type(class, term->name);
    case METHOD:
        return mono_method_desc_is_full(term->method)
                   ? mono_method_desc_full_match(term->method, method)
                   : mono_method_desc_match(term->method, method);
    default:
        return true;
    }
}

bool gct_mono_call_filter_passes(MonoMethod *method)
{
    for (size_t i = term_count; i-- > 0;)
        if (matches(&terms[i], method))
            return !terms[i].excludes;
    /* No term matches. If the first term excludes something, the filter includes all other
     * methods. */
    return terms[0].excludes;
}
