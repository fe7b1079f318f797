/* Indexes the methods by file; see methods.h. */
#include "symbols/crystal/methods.h"

#include "symbols/crystal/entries.h"
#include "symbols/crystal/scopes.h"
#include "symbols/crystal/syntax.h"

#include <dwarf.h>
#include <string.h>

struct method {
    const char *name;
    unsigned line;
};

struct gct_crystal_methods {
    GHashTable *files; /* from a path to a GArray of struct method */
};

static void add_method(Dwarf_Die *entry, uint64_t header_address, void *files)
{
    (void)header_address;
    const char *name = dwarf_tag(entry) == DW_TAG_subprogram ? dwarf_diename(entry) : NULL;
    const char *file = name ? dwarf_decl_file(entry) : NULL;
    int line = 0;
    if (!file || strchr("~*", *name) || g_str_equal(name, "->") ||
        dwarf_decl_line(entry, &line) != 0 || line <= 0)
        return;
    GArray *methods = g_hash_table_lookup(files, file);
    if (!methods) {
        methods = g_array_new(FALSE, FALSE, sizeof(struct method));
        g_hash_table_insert(files, (void *)file, methods);
    }
    g_array_append_vals(methods, &(struct method){name, (unsigned)line}, 1);
}

gct_crystal_methods *gct_crystal_methods_load(gct_binary *binary)
{
    gct_crystal_methods *methods = g_new(gct_crystal_methods, 1);
    methods->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    gct_visit_entries(binary, 1, add_method, methods->files);
    return methods;
}

void gct_crystal_methods_free(gct_crystal_methods *methods)
{
    g_hash_table_unref(methods->files);
    g_free(methods);
}

GList *gct_crystal_files_with_methods(const gct_crystal_methods *methods)
{
    return g_hash_table_get_keys(methods->files);
}

bool gct_crystal_has_method_between(const gct_crystal_methods *methods, const char *path,
                                    unsigned first, unsigned last)
{
    const GArray *all = g_hash_table_lookup(methods->files, path);
    for (guint i = 0; all && i < all->len; i++) {
        unsigned line = g_array_index(all, struct method, i).line;
        if (line > first && line <= last)
            return true;
    }
    return false;
}

/* A method that a macro generates has the line of the macro's call, which may be any statement
 * outside a method. */
static bool can_be_declared_at(gct_crystal_sources *sources, const char *path,
                               const struct method *method)
{
    const char *text = gct_crystal_line(sources, path, method->line);
    text = text ? text + gct_crystal_indentation(text) : "";
    if (!*text || *text == '#' || gct_crystal_after_word(text, "end"))
        return false;
    g_autofree char *name = g_strndup(method->name, strcspn(method->name, ":"));
    if (strstr(text, name) || strstr(text, "{{") || strstr(text, "{%") ||
        (g_str_equal(name, "new") && strstr(text, "initialize")))
        return true;
    unsigned def_line = 0;
    g_autofree char *other = gct_crystal_method_around(sources, path, method->line, &def_line);
    return !other;
}

/* The lines of the methods in a macro's block, as in `record Key do`, can be off by one or two. */
static bool is_in_block_of_macro(gct_crystal_sources *sources, const char *path, unsigned line)
{
    size_t depth = SIZE_MAX;
    for (const char *text = NULL; depth > 0 && (text = gct_crystal_line(sources, path, line));
         line--) {
        if (!*text || gct_crystal_indentation(text) >= depth)
            continue;
        depth = gct_crystal_indentation(text);
        unsigned def_line = 0;
        g_autofree char *method = gct_crystal_method_around(sources, path, line, &def_line);
        if (!method && g_str_has_suffix(text, " do"))
            return true;
    }
    return false;
}

bool gct_crystal_source_has_methods(gct_crystal_sources *sources, const char *path, void *methods)
{
    const GArray *all = g_hash_table_lookup(((gct_crystal_methods *)methods)->files, path);
    for (guint i = 0; all && i < all->len; i++) {
        const struct method *method = &g_array_index(all, struct method, i);
        if (!can_be_declared_at(sources, path, method) &&
            !is_in_block_of_macro(sources, path, method->line))
            return false;
    }
    return true;
}
