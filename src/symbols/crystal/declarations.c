/* Finds declarations line by line; see declarations.h. */
#include "symbols/crystal/declarations.h"

#include "symbols/crystal/scopes.h"
#include "symbols/crystal/syntax.h"

#include <string.h>

/* The line whose declarations are being visited. */
struct visit {
    gct_crystal_sources *sources;
    const char *path;
    unsigned line;
    gct_crystal_declaration_visitor *function;
    void *data;
};

static char *leading_constant(const char *text)
{
    return g_strndup(text, strspn(text, GCT_CRYSTAL_CONSTANT_CHARACTERS));
}

static const char *after_constant(const char *text)
{
    text = gct_crystal_skip_type_arguments(text + strspn(text, GCT_CRYSTAL_CONSTANT_CHARACTERS));
    return text + gct_crystal_indentation(text);
}

/* `name` and `other` are texts that begin with the constants. */
static void report(const struct visit *visit, enum gct_crystal_declaration_kind kind,
                   const char *name, const char *other)
{
    g_autofree char *type = gct_crystal_type_around(visit->sources, visit->path, visit->line);
    g_autofree char *first = leading_constant(name);
    g_autofree char *second = leading_constant(other);
    struct gct_crystal_declaration found = {kind, type, kind == GCT_CRYSTAL_PARENT ? type : first,
                                            second};
    visit->function(&found, visit->data);
}

/* Reports the type parameters in a list such as "K, *V". */
static void report_parameters(const struct visit *visit, const char *list)
{
    for (list += strspn(list, " *"); g_ascii_isupper(*list); list += strspn(list, " ,*")) {
        report(visit, GCT_CRYSTAL_VALUE, list, "");
        list += strspn(list, GCT_CRYSTAL_CONSTANT_CHARACTERS);
    }
}

static void visit_type(const struct visit *visit, const char *declaration)
{
    g_autofree char *name = gct_crystal_type_around(visit->sources, visit->path, visit->line);
    unsigned outer = gct_crystal_outer_line(visit->sources, visit->path, visit->line);
    g_autofree char *scope = gct_crystal_type_around(visit->sources, visit->path, outer);
    if (!*name)
        return;
    visit->function(&(struct gct_crystal_declaration){GCT_CRYSTAL_TYPE, scope, name, ""},
                    visit->data);
    const char *parameters = declaration + strspn(declaration, GCT_CRYSTAL_CONSTANT_CHARACTERS);
    if (*parameters == '(')
        report_parameters(visit, parameters + 1);
    const char *rest = after_constant(declaration);
    g_autofree char *parent = *rest == '<' ? leading_constant(rest + strspn(rest, "< ")) : NULL;
    if (parent)
        visit->function(&(struct gct_crystal_declaration){GCT_CRYSTAL_PARENT, scope, name, parent},
                        visit->data);
}

static void visit_alias(const struct visit *visit, const char *name)
{
    const char *target = after_constant(name);
    target += strspn(target, "= ");
    const char *rest = after_constant(target);
    report(visit, GCT_CRYSTAL_ALIAS, name, !*rest || strchr("#;", *rest) ? target : "");
}

static void visit_statement(const struct visit *visit, const char *statement)
{
    const char *included = gct_crystal_after_keyword(statement, "include");
    const char *alias = gct_crystal_after_keyword(statement, "alias");
    const char *macro = gct_crystal_after_keyword(statement, "macro");
    const char *hidden = gct_crystal_after_word(statement, "private");
    const char *constant = hidden ? hidden : statement;
    if (included)
        report(visit, GCT_CRYSTAL_PARENT, "", included);
    else if (alias && g_ascii_isupper(*alias))
        visit_alias(visit, alias);
    else if (macro && gct_crystal_after_word(macro, "new"))
        report(visit, GCT_CRYSTAL_NEW_MACRO, "", "");
    else if (g_ascii_isupper(*constant) && after_constant(constant)[0] == '=' &&
             after_constant(constant)[1] != '=')
        report(visit, GCT_CRYSTAL_VALUE, constant, "");
}

void gct_crystal_visit_declarations(gct_crystal_sources *sources, const char *path,
                                    gct_crystal_declaration_visitor *visit, void *data)
{
    struct visit at = {sources, path, 1, visit, data};
    for (const char *text = NULL; (text = gct_crystal_line(sources, path, at.line)); at.line++) {
        if (text[gct_crystal_indentation(text)] == '#')
            continue;
        const char *type = gct_crystal_type_declaration(text);
        if (type)
            visit_type(&at, type);
        const char *free_variables = strstr(text, " forall ");
        if (free_variables)
            report_parameters(&at, free_variables + strlen(" forall "));
        for (; text; text = strchr(text, ';')) {
            text += strspn(text, "; \t");
            visit_statement(&at, text);
        }
    }
}
