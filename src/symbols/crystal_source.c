/* Finds declarations and calls in Crystal source files; see crystal_source.h. */
#include "symbols/crystal_source.h"

#include "symbols/crystal_symbol.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (16 << 20)
#define CONSTANT_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_:"

struct gct_crystal_sources {
    struct timespec built;
    GHashTable
        *files; /* from a path to a GPtrArray of its lines, which is empty if it is missing */
};

gct_crystal_sources *gct_crystal_sources_new(const char *binary_path)
{
    gct_crystal_sources *sources = g_new0(gct_crystal_sources, 1);
    struct stat binary;
    if (stat(binary_path, &binary) == 0)
        sources->built = binary.st_mtim;
    sources->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return sources;
}

void gct_crystal_sources_free(gct_crystal_sources *sources)
{
    g_hash_table_unref(sources->files);
    g_free(sources);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static GPtrArray *read_lines(const gct_crystal_sources *sources, const char *path)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    struct stat file;
    g_autofree char *text = NULL;
    if (!g_path_is_absolute(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size == 0 || file.st_size > MAX_FILE_BYTES ||
        is_later(file.st_mtim, sources->built) || !g_file_get_contents(path, &text, NULL, NULL))
        return lines;
    for (const char *at = text; *at;) {
        size_t length = strcspn(at, "\n");
        g_ptr_array_add(lines, g_strchomp(g_strndup(at, length)));
        at += length + (at[length] != '\0');
    }
    return lines;
}

const char *gct_crystal_line(gct_crystal_sources *sources, const char *path, unsigned line)
{
    if (!path)
        return NULL;
    GPtrArray *lines = g_hash_table_lookup(sources->files, path);
    if (!lines) {
        lines = read_lines(sources, path);
        g_hash_table_insert(sources->files, g_strdup(path), lines);
    }
    return line >= 1 && line <= lines->len ? lines->pdata[line - 1] : NULL;
}

static size_t indentation(const char *text)
{
    return strspn(text, " \t");
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (character & 0x80);
}

/* Returns what follows the word and the spaces after it, or NULL if the text starts otherwise. */
static const char *after_word(const char *text, const char *word)
{
    if (!g_str_has_prefix(text, word) || is_word_character(text[strlen(word)]))
        return NULL;
    text += strlen(word);
    return text + indentation(text);
}

/* Returns what follows the keyword, if the statement starts with that or with its modifiers. */
static const char *after_keyword(const char *statement, const char *keyword)
{
    static const char *const modifiers[] = {"private", "protected", "abstract"};
    statement += indentation(statement);
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++) {
        const char *rest = after_word(statement, modifiers[i]);
        statement = rest ? rest : statement;
    }
    return after_word(statement, keyword);
}

/* Returns the text from the name of the type that the statement declares, or NULL. */
static const char *type_declaration(const char *statement)
{
    static const char *const keywords[] = {"class", "struct", "module", "enum", "lib"};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        const char *name = after_keyword(statement, keywords[i]);
        if (name && *name != '\0' && (g_ascii_isupper(*name) || strchr(":{", *name)))
            return name;
    }
    /* `record` is a macro, and a program may have a method of that name too. */
    const char *name = after_keyword(statement, "record");
    return name && g_ascii_isupper(*name) && name[strspn(name, CONSTANT_CHARACTERS)] != '.' ? name
                                                                                            : NULL;
}

static char *declared_type(const char *statement)
{
    const char *name = type_declaration(statement);
    return name ? g_strndup(name, strcspn(name, " \t(;<,")) : NULL;
}

static enum gct_crystal_def declared_method(const char *statement, char **name)
{
    const char *text = after_keyword(statement, "def");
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

/* Whether the line's last word before any comment is `word`. */
static bool ends_with_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++) {
        const char *rest = after_word(at, word);
        if (at > text && strchr(" ;", at[-1]) && rest && (!*rest || *rest == '#'))
            return true;
    }
    return false;
}

/* Whether the declaration that begins on this line goes on to the next. */
static bool has_open_body(const char *text)
{
    if (after_keyword(text, "record"))
        return ends_with_word(text, "do");
    return !ends_with_word(text, "end") && !strstr(text, "abstract def ");
}

/* Moves `line` up to the nearest line that opens a body around it, and returns that line's text, or
 * NULL. `depth` starts as the line's indentation. An `end` closes the bodies at its own depth.
 * Other lines are ignored, because they may be part of a string. */
static const char *next_outwards(gct_crystal_sources *sources, const char *path, unsigned *line,
                                 size_t *depth)
{
    while (*depth > 0 && --*line > 0) {
        const char *text = gct_crystal_line(sources, path, *line);
        if (indentation(text) >= *depth)
            continue;
        bool opens = type_declaration(text) || after_keyword(text, "def");
        bool closes = after_keyword(text, "end") || (opens && !has_open_body(text));
        if (opens || closes)
            *depth = indentation(text);
        if (opens && !closes)
            return text;
    }
    return NULL;
}

/* `own_line` says whether a type that is declared on the line itself counts. */
static char *type_around(gct_crystal_sources *sources, const char *path, unsigned line,
                         bool own_line)
{
    GString *name = g_string_new(NULL);
    const char *text = gct_crystal_line(sources, path, line);
    size_t depth = text ? indentation(text) : 0;
    if (!own_line)
        text = next_outwards(sources, path, &line, &depth);
    for (; text && *name->str != ':'; text = next_outwards(sources, path, &line, &depth)) {
        g_autofree char *type = declared_type(text);
        if (type && name->len > 0)
            g_string_prepend(name, "::");
        if (type)
            g_string_prepend(name, type);
    }
    /* A macro can compute the name of a type. */
    if (strspn(name->str, CONSTANT_CHARACTERS) < name->len)
        g_string_truncate(name, 0);
    g_string_erase(name, 0, (gssize)strspn(name->str, ":"));
    return g_string_free(name, FALSE);
}

char *gct_crystal_type_around(gct_crystal_sources *sources, const char *path, unsigned line)
{
    return type_around(sources, path, line, true);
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
    const char *text = gct_crystal_line(sources, path, line);
    size_t depth = text ? indentation(text) : 0;
    for (; text; text = next_outwards(sources, path, &line, &depth)) {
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

static const char *skip_type_arguments(const char *text)
{
    for (int depth = 0; *text && (depth > 0 || *text == '('); text++)
        depth += (*text == '(') - (*text == ')');
    return text;
}

/* Whether the text is one call of `method`. In `Pool.new(1).class.new`, both calls begin at the
 * same column, so a second call of the same name makes the receiver uncertain. */
static bool is_only_call(const char *text, const char *method)
{
    const char *rest = after_word(text, method);
    if (!rest)
        return false;
    g_autofree char *again = g_strconcat(".", method, NULL);
    for (rest = skip_type_arguments(rest); *rest == '.';) {
        if (after_word(rest, again))
            return false;
        do
            rest++;
        while (is_word_character(*rest) || *rest == '?' || *rest == '!');
        rest = skip_type_arguments(rest);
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
    size_t length =
        g_ascii_isupper(text[strspn(text, ":")]) ? strspn(text, CONSTANT_CHARACTERS) : 0;
    const char *dot = skip_type_arguments(text + length);
    return length > 0 && *dot == '.' && is_only_call(dot + 1, method) ? g_strndup(text, length)
                                                                      : NULL;
}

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
    return g_strndup(text, strspn(text, CONSTANT_CHARACTERS));
}

static const char *after_constant(const char *text)
{
    text = skip_type_arguments(text + strspn(text, CONSTANT_CHARACTERS));
    return text + indentation(text);
}

/* `name` and `other` are texts that begin with the constants. */
static void report(const struct visit *visit, enum gct_crystal_declaration_kind kind,
                   const char *name, const char *other)
{
    g_autofree char *type = type_around(visit->sources, visit->path, visit->line, true);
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
        list += strspn(list, CONSTANT_CHARACTERS);
    }
}

static void visit_type(const struct visit *visit, const char *declaration)
{
    g_autofree char *name = type_around(visit->sources, visit->path, visit->line, true);
    g_autofree char *scope = type_around(visit->sources, visit->path, visit->line, false);
    if (!*name)
        return;
    visit->function(&(struct gct_crystal_declaration){GCT_CRYSTAL_TYPE, scope, name, ""},
                    visit->data);
    const char *parameters = declaration + strspn(declaration, CONSTANT_CHARACTERS);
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
    const char *included = after_keyword(statement, "include");
    const char *alias = after_keyword(statement, "alias");
    const char *macro = after_keyword(statement, "macro");
    const char *hidden = after_word(statement, "private");
    const char *constant = hidden ? hidden : statement;
    if (included)
        report(visit, GCT_CRYSTAL_PARENT, "", included);
    else if (alias && g_ascii_isupper(*alias))
        visit_alias(visit, alias);
    else if (macro && after_word(macro, "new"))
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
        if (text[indentation(text)] == '#')
            continue;
        const char *type = type_declaration(text);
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

// NOLINTNEXTLINE(misc-no-recursion)
static void add_files_in(const char *folder, bool is_recursive, GPtrArray *paths)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".cr"))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (is_recursive && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_files_in(path, true, paths);
    }
}

void gct_crystal_add_required_files(gct_crystal_sources *sources, const char *path,
                                    GPtrArray *paths)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *text = NULL;
    for (unsigned line = 1; (text = gct_crystal_line(sources, path, line)); line++) {
        const char *quoted = after_word(text, "require");
        if (!quoted || !g_str_has_prefix(quoted, "\"."))
            continue;
        g_autofree char *written = g_strndup(quoted + 1, strcspn(quoted + 1, "\"*"));
        g_autofree char *stem = g_canonicalize_filename(written, folder);
        const char *stars = quoted + 1 + strlen(written);
        g_autofree char *file = g_strconcat(stem, g_str_has_suffix(stem, ".cr") ? "" : ".cr", NULL);
        if (*stars == '*')
            add_files_in(stem, stars[1] == '*', paths);
        else if (g_file_test(file, G_FILE_TEST_EXISTS))
            g_ptr_array_add(paths, g_steal_pointer(&file));
        else
            g_ptr_array_add(paths, g_build_filename(stem, basename(file), NULL));
    }
}
