/* Keeps a table of the names that a program declares; see constants.h. */
#include "symbols/crystal/constants.h"

#include "symbols/crystal/declarations.h"
#include "symbols/crystal/requires.h"

#include <string.h>

/* Lines that are misread could make a cycle of ancestors or aliases, so each search has a limit. */
#define MAX_STEPS 2000

enum meaning {
    NAMESPACE, /* it is only the prefix of a declaration, as A is in `class A::B` */
    TYPE,
    ALIAS,
    UNKNOWN, /* a value, a type parameter, or a name that private declarations use differently */
};

/* A name as it is written, and the full name of the type in whose body it is. */
struct reference {
    const char *scope;
    const char *written;
};

struct constant {
    const char *name; /* empty for the top level */
    struct constant *outer;
    enum meaning meaning;
    struct reference target; /* of an alias */
    GArray *parents;         /* of struct reference: the superclass and the included modules */
    bool has_new_macro;
    bool is_being_searched;
};

struct gct_crystal_constants {
    gct_crystal_sources *sources;
    GHashTable *by_name;
    GHashTable *read_files;
    GStringChunk *texts;
    unsigned steps_left;
};

static void free_constant(void *data)
{
    struct constant *constant = data;
    g_array_unref(constant->parents);
    g_free(constant);
}

gct_crystal_constants *gct_crystal_constants_new(gct_crystal_sources *sources)
{
    gct_crystal_constants *constants = g_new(gct_crystal_constants, 1);
    *constants = (gct_crystal_constants){
        .sources = sources,
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_constant),
        .read_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .texts = g_string_chunk_new(4096)};
    return constants;
}

void gct_crystal_constants_free(gct_crystal_constants *constants)
{
    g_hash_table_unref(constants->by_name);
    g_hash_table_unref(constants->read_files);
    g_string_chunk_free(constants->texts);
    g_free(constants);
}

static char *join(const char *scope, const char *name)
{
    return g_strconcat(scope, *scope ? "::" : "", name, NULL);
}

static struct constant *add_inside(gct_crystal_constants *constants, struct constant *outer,
                                   const char *name)
{
    g_autofree char *full_name = join(outer ? outer->name : "", name);
    struct constant *constant = g_hash_table_lookup(constants->by_name, full_name);
    if (constant)
        return constant;
    constant = g_new(struct constant, 1);
    *constant = (struct constant){.name = g_string_chunk_insert(constants->texts, full_name),
                                  .outer = outer,
                                  .parents = g_array_new(FALSE, FALSE, sizeof(struct reference))};
    g_hash_table_insert(constants->by_name, (void *)constant->name, constant);
    return constant;
}

/* Returns the entry for a full name, which it adds with its namespaces if necessary. */
static struct constant *entry_of(gct_crystal_constants *constants, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "::", -1);
    struct constant *constant = add_inside(constants, NULL, "");
    for (char **part = parts; *part; part++)
        constant = add_inside(constants, constant, *part);
    return constant;
}

static void declare(gct_crystal_constants *constants, const char *name, enum meaning meaning,
                    struct reference target)
{
    struct constant *constant = entry_of(constants, name);
    bool is_reopened = constant->meaning == TYPE && meaning == TYPE;
    constant->meaning = constant->meaning == NAMESPACE || is_reopened ? meaning : UNKNOWN;
    constant->target = target;
}

static void add_declaration(const struct gct_crystal_declaration *found, void *data)
{
    gct_crystal_constants *constants = data;
    struct reference other = {g_string_chunk_insert_const(constants->texts, found->scope),
                              g_string_chunk_insert_const(constants->texts, found->other)};
    g_autofree char *inner_name = join(found->scope, found->name);
    switch (found->kind) {
    case GCT_CRYSTAL_TYPE:
        declare(constants, found->name, TYPE, other);
        break;
    case GCT_CRYSTAL_PARENT:
        g_array_append_val(entry_of(constants, found->name)->parents, other);
        break;
    case GCT_CRYSTAL_ALIAS:
        declare(constants, inner_name, ALIAS, other);
        break;
    case GCT_CRYSTAL_VALUE:
        declare(constants, inner_name, UNKNOWN, other);
        break;
    case GCT_CRYSTAL_NEW_MACRO:
        entry_of(constants, found->scope)->has_new_macro = true;
        break;
    }
}

void gct_crystal_constants_read(gct_crystal_constants *constants, const char *path)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_canonicalize_filename(path, "/"));
    for (guint i = 0; i < paths->len; i++) {
        if (!g_hash_table_add(constants->read_files, g_strdup(paths->pdata[i])))
            continue;
        gct_crystal_visit_declarations(constants->sources, paths->pdata[i], add_declaration,
                                       constants);
        gct_crystal_add_required_files(constants->sources, paths->pdata[i], paths);
    }
}

static struct constant *resolve(gct_crystal_constants *constants, struct reference reference);

/* Appends the type and then its ancestors, the nearest first. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_ancestors(gct_crystal_constants *constants, struct constant *type, GPtrArray *found)
{
    g_ptr_array_add(found, type);
    /* The name of an included module is itself looked up in the type that includes it. */
    if (type->is_being_searched)
        return;
    type->is_being_searched = true;
    for (guint i = type->parents->len; i-- > 0;) {
        struct constant *parent =
            resolve(constants, g_array_index(type->parents, struct reference, i));
        if (parent)
            add_ancestors(constants, parent, found);
    }
    type->is_being_searched = false;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct constant *find_inside(gct_crystal_constants *constants, struct constant *type,
                                    const char *name)
{
    g_autoptr(GPtrArray) ancestors = g_ptr_array_new();
    add_ancestors(constants, type, ancestors);
    struct constant *found = NULL;
    for (guint i = 0; !found && i < ancestors->len; i++) {
        g_autofree char *full_name = join(((struct constant *)ancestors->pdata[i])->name, name);
        found = g_hash_table_lookup(constants->by_name, full_name);
    }
    return found;
}

/* Looks in the scope and then in the namespaces around it. */
// NOLINTNEXTLINE(misc-no-recursion)
static struct constant *find_around(gct_crystal_constants *constants, struct constant *scope,
                                    const char *name)
{
    struct constant *found = NULL;
    for (; scope && (!found || found->meaning == NAMESPACE); scope = scope->outer) {
        struct constant *next = find_inside(constants, scope, name);
        /* Compilers differ in whether `class A::B` creates an A if there is one further out. */
        if (found && next && next != found)
            return NULL;
        found = next ? next : found;
    }
    return found;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct constant *resolve(gct_crystal_constants *constants, struct reference reference)
{
    if (constants->steps_left == 0)
        return NULL;
    constants->steps_left--;
    g_auto(GStrv) parts = g_strsplit(reference.written + strspn(reference.written, ":"), "::", -1);
    struct constant *found = entry_of(constants, *reference.written == ':' ? "" : reference.scope);
    for (char **part = parts; found && *part; part++) {
        found = part == parts ? find_around(constants, found, *part)
                              : find_inside(constants, found, *part);
        if (found && found->meaning == ALIAS)
            found = resolve(constants, found->target);
        else if (found && found->meaning == UNKNOWN)
            found = NULL;
    }
    return *parts ? found : NULL;
}

const char *gct_crystal_resolve(gct_crystal_constants *constants, const char *scope,
                                const char *written)
{
    constants->steps_left = MAX_STEPS;
    const struct constant *found = resolve(constants, (struct reference){scope, written});
    return found && found->meaning == TYPE && constants->steps_left > 0 ? found->name : NULL;
}

bool gct_crystal_has_new_of(gct_crystal_constants *constants, const char *type, const char *owner)
{
    constants->steps_left = MAX_STEPS;
    g_autoptr(GPtrArray) ancestors = g_ptr_array_new();
    add_ancestors(constants, entry_of(constants, type), ancestors);
    bool is_inherited = !*owner;
    for (guint i = 0; i < ancestors->len; i++) {
        const struct constant *ancestor = ancestors->pdata[i];
        if (ancestor->has_new_macro)
            return false;
        is_inherited = is_inherited || g_str_equal(ancestor->name, owner);
    }
    return is_inherited;
}
