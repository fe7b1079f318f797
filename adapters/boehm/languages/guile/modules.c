/* Finds the tree of modules in the heap, and walks their hash tables; see modules.h. */
#include "modules.h"

#include "../../address_map.h"
#include "../../libgc.h"
#include "../language.h"
#include "../names.h"
#include "../reading.h"
#include "layout.h"
#include "shapes.h"
#include "source_files.h"

#include <string.h>

/* The words of a module, which is the record that boot-9.scm defines. */
enum { OBARRAY = 1, IS_DECLARATIVE = 4, NAME = 6, SUBMODULES = 13, MODULE_WORDS };

#define MAX_DEPTH 16U
/* A bucket is a list that the program can change, so it could be a circle. */
#define MAX_BUCKET_LENGTH 4096U

static const uintptr_t *module_tag; /* the first word of every module, once Guile has booted */
static uintptr_t hidden_root;       /* inverted, so that libgc does not take it for a root */

void gct_guile_start_modules(void)
{
    module_tag = gct_language_find_symbol("scm_module_tag");
}

static const uintptr_t *as_module(uintptr_t value)
{
    const uintptr_t *module = gct_language_slot(value, MODULE_WORDS * sizeof value);
    return module && module[0] == *module_tag ? module : NULL;
}

/* The root is the one module whose name is the empty list. Guile holds it only in a closure. */
static void note_root(void *slot, size_t size, void *data)
{
    (void)data;
    const uintptr_t *words = slot;
    if (hidden_root == 0 && size >= MODULE_WORDS * sizeof *words && words[0] == *module_tag &&
        words[NAME] == GCT_GUILE_EMPTY_LIST)
        hidden_root = ~(uintptr_t)slot;
}

void gct_guile_find_modules(void)
{
    if (hidden_root == 0 && module_tag && *module_tag != 0)
        LIBGC(enumerate_reachable_objects_inner)(note_root, NULL);
}

/* A position in a hash table. */
struct cursor {
    const uintptr_t *buckets;
    size_t begun; /* how many buckets have been entered */
    uintptr_t rest;
    unsigned steps;
};

static struct cursor open_table(uintptr_t value)
{
    const uintptr_t *table = gct_guile_as(GCT_GUILE_HASH_TABLE, value);
    return (struct cursor){.buckets = table ? gct_guile_as(GCT_GUILE_VECTOR, table[1]) : NULL};
}

/* Returns the next pair of a key and a value, or NULL at the end. */
static const uintptr_t *next_entry(struct cursor *cursor)
{
    while (cursor->buckets) {
        const uintptr_t *link =
            cursor->steps++ < MAX_BUCKET_LENGTH ? gct_guile_as(GCT_GUILE_PAIR, cursor->rest) : NULL;
        if (link) {
            cursor->rest = link[1];
            const uintptr_t *entry = gct_guile_as(GCT_GUILE_PAIR, link[0]);
            if (entry)
                return entry;
        } else if (cursor->begun < gct_guile_vector_length(cursor->buckets)) {
            cursor->rest = cursor->buckets[++cursor->begun];
            cursor->steps = 0;
        } else {
            break;
        }
    }
    return NULL;
}

struct walk {
    enum gct_guile_module_set set;
    gct_guile_binding_visitor *visit;
    void *data;
    struct gct_boehm_address_map seen;
    char name[GCT_LANGUAGE_NAME_BYTES]; /* of the current module */
};

/* Guile loads the module (web uri) from the file web/uri.scm. Only (guile) has no such file. */
static enum gct_guile_module_set set_of(const char *module)
{
    char file[GCT_LANGUAGE_NAME_BYTES + sizeof ".scm"] = "";
    gct_language_append(file, sizeof file, module);
    gct_language_append(file, sizeof file, ".scm");
    for (char *space = file; (space = strchr(space, ' '));)
        *space = '/';
    bool is_standard = strcmp(module, "guile") == 0 || gct_guile_is_library_file(file);
    return is_standard ? GCT_GUILE_STANDARD_MODULES : GCT_GUILE_PROGRAM_MODULES;
}

static void visit_variables(const struct walk *walk, const uintptr_t *module)
{
    /* Guile names an anonymous module with a gensym that begins with a space. */
    struct gct_guile_binding binding = {.module = walk->name[0] == ' ' ? NULL : walk->name,
                                        .is_declarative = module[IS_DECLARATIVE] == GCT_GUILE_TRUE};
    struct cursor cursor = open_table(module[OBARRAY]);
    for (const uintptr_t *entry; (entry = next_entry(&cursor));) {
        binding.name = entry[0];
        binding.variable = gct_guile_as(GCT_GUILE_VARIABLE, entry[1]);
        if (binding.variable)
            walk->visit(&binding, walk->data);
    }
}

/* `length` is that of the parent's name. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void visit_submodules(struct walk *walk, const uintptr_t *parent, size_t length,
                             unsigned depth)
{
    size_t start = depth > 0 ? length + 1 : 0;
    if (depth == MAX_DEPTH || start >= sizeof walk->name)
        return;
    struct cursor cursor = open_table(parent[SUBMODULES]);
    for (const uintptr_t *entry; (entry = next_entry(&cursor));) {
        const uintptr_t *module = as_module(entry[1]);
        walk->name[length] = ' ';
        if (!module ||
            !gct_guile_symbol_text(entry[0], walk->name + start, sizeof walk->name - start) ||
            gct_boehm_map_get(&walk->seen, entry[1]) ||
            !gct_boehm_map_add(&walk->seen, entry[1], true))
            continue;
        if (set_of(walk->name) == walk->set)
            visit_variables(walk, module);
        visit_submodules(walk, module, strlen(walk->name), depth + 1);
    }
}

void gct_guile_visit_bindings(enum gct_guile_module_set set, gct_guile_binding_visitor *visit,
                              void *data)
{
    const uintptr_t *root = hidden_root != 0 ? as_module(~hidden_root) : NULL;
    struct walk walk = {.set = set, .visit = visit, .data = data};
    if (root)
        visit_submodules(&walk, root, 0, 0);
    gct_boehm_map_clear(&walk.seen);
}
