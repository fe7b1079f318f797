/* Takes the most precise name that is certain: from debug information, or else from the symbols.
 * See frames.h. */
#include "symbols/frames.h"

#include "symbols/cxx_names.h"
#include "symbols/demangle.h"
#include "symbols/missing_names.h"
#include "symbols/roles.h"

#include <string.h>

struct function_names {
    const char *readable;
    const char *bare;
};

struct gct_frame_finder {
    gct_address_space *space;
    struct gct_native_names *names;
    GHashTable *explained; /* the modules that have a missing_names event */
    GArray *frames;
    GStringChunk *texts;
    /* Of struct function_names, by symbol. Many addresses have the same functions, and a C++ name
     * can be thousands of characters long. */
    GHashTable *functions;
};

/* The code that is being looked up. */
struct code {
    const struct gct_module *module;
    uint64_t offset;
    enum gct_role role; /* GCT_ROLE_PROGRAM unless it is known without looking at the function */
};

gct_frame_finder *gct_frame_finder_new(gct_address_space *space, struct gct_native_names *names)
{
    gct_frame_finder *finder = g_new(gct_frame_finder, 1);
    *finder =
        (gct_frame_finder){.space = space,
                           .names = names,
                           .explained = g_hash_table_new(NULL, NULL),
                           .frames = g_array_new(FALSE, FALSE, sizeof(struct gct_source_place)),
                           .texts = g_string_chunk_new(4096),
                           .functions = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return finder;
}

void gct_frame_finder_free(gct_frame_finder *finder)
{
    g_array_unref(finder->frames);
    g_string_chunk_free(finder->texts);
    g_hash_table_unref(finder->functions);
    g_hash_table_unref(finder->explained);
    g_free(finder);
}

/* Demangles a symbol, after removing the suffix that marks a compiler's copy or piece of a
 * function. Such a suffix either ends the symbol or is followed by a dot, which distinguishes it
 * from a name such as Go's cache.coldest. */
static char *plain_name(const char *symbol)
{
    static const char *const marks[] = {".constprop", ".isra",       ".part", ".cold",
                                        ".lto_priv",  ".localalias", ".llvm", ".__uniq"};
    g_autofree char *name = g_strdup(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        char *mark = strstr(name, marks[i]);
        const char *rest = mark ? mark + strlen(marks[i]) : NULL;
        if (rest && (*rest == '\0' || *rest == '.'))
            *mark = '\0';
    }
    return gct_demangle(name);
}

static const struct function_names *names_of(gct_frame_finder *finder,
                                             const struct gct_source_place *place)
{
    const char *symbol = place->symbol;
    struct function_names *names = g_hash_table_lookup(finder->functions, symbol);
    if (names)
        return names;
    g_autofree char *plain = plain_name(symbol);
    /* A lambda is usually inlined into its invoker, and only debug information would show that. */
    g_autofree char *lambda = place->die.addr ? NULL : gct_invoked_lambda(plain);
    const char *name = lambda ? lambda : plain;
    /* Other languages put brackets and spaces into their symbols, with other meanings. */
    bool is_cxx = g_ascii_isalpha(*symbol) || *symbol == '_';
    g_autofree char *readable = is_cxx ? gct_readable_name(name) : g_strdup(name);
    g_autofree char *bare = is_cxx ? gct_bare_name(name) : g_strdup(name);
    names = g_new(struct function_names, 1);
    *names = (struct function_names){g_string_chunk_insert_const(finder->texts, readable),
                                     g_string_chunk_insert_const(finder->texts, bare)};
    g_hash_table_insert(finder->functions, (void *)symbol, names);
    return names;
}

/* Gives the frames their names and roles. */
static void describe(gct_frame_finder *finder, const struct code *code, GArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        struct gct_source_place *place = &g_array_index(frames, struct gct_source_place, i);
        const struct function_names *names = place->symbol ? names_of(finder, place) : NULL;
        place->function = names ? names->readable : place->function;
        place->role = code->role == GCT_ROLE_PROGRAM && names
                          ? gct_role_of_function(names->bare, place)
                          : code->role;
    }
    const struct gct_binary_language *language = code->module->language;
    if (language && language->describe_frames)
        language->describe_frames(code->module->state, code->offset, frames, finder->texts);
}

static struct gct_source_place describe_symbol(gct_frame_finder *finder, const struct code *code,
                                               const char *symbol)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct gct_source_place));
    g_array_append_vals(frames, &(struct gct_source_place){.symbol = symbol}, 1);
    describe(finder, code, frames);
    return g_array_index(frames, struct gct_source_place, frames->len - 1);
}

/* Compilers and linkers fold functions that have identical code into one, so that code could belong
 * to any of them. Adds a frame such as "new_apple or new_pear", or returns false if the function
 * was not folded. */
static bool add_folded_functions(gct_frame_finder *finder, const struct code *code,
                                 const struct gct_symbol *function)
{
    enum { MAX_NAMED = 3 };
    g_autoptr(GPtrArray) symbols = gct_binary_names_of(code->module->binary, function);
    g_autoptr(GPtrArray) folded = g_ptr_array_new();
    enum gct_role role = GCT_ROLE_UNSTATED;
    for (guint i = 0; symbols->len > 1 && i < symbols->len && folded->len <= MAX_NAMED; i++) {
        struct gct_source_place place = describe_symbol(finder, code, symbols->pdata[i]);
        const char *name = place.function;
        /* Skip a library's internal alias for the function, which sorts after the plain name. */
        bool is_alias = folded->len > 0 && *name == '_' && g_str_has_suffix(name, folded->pdata[0]);
        if (is_alias || g_ptr_array_find_with_equal_func(folded, name, g_str_equal, NULL))
            continue;
        g_ptr_array_add(folded, (void *)(folded->len < MAX_NAMED ? name : "others"));
        role = folded->len == 1 || place.role == GCT_ROLE_PROGRAM ? place.role : role;
    }
    if (folded->len < 2)
        return false;
    g_ptr_array_add(folded, NULL);
    g_autofree char *name = g_strjoinv(" or ", (char **)folded->pdata);
    struct gct_source_place place = {.symbol = function->name,
                                     .function = g_string_chunk_insert_const(finder->texts, name),
                                     .role = role};
    g_array_append_val(finder->frames, place);
    return true;
}

/* Makes sure that there is a frame, and that each has a symbol or a name. */
static void fill_in_symbols(GArray *frames, const char *symbol, const char *unnamed)
{
    if (frames->len == 0)
        g_array_append_vals(frames, &(struct gct_source_place){0}, 1);
    for (guint i = 0; i < frames->len; i++) {
        struct gct_source_place *place = &g_array_index(frames, struct gct_source_place, i);
        /* For a C++ function without linkage, only the symbol has the parameters. */
        if (symbol && !place->is_inlined &&
            (!place->symbol ||
             (g_str_has_prefix(symbol, "_Z") && !g_str_has_prefix(place->symbol, "_Z"))))
            place->symbol = symbol;
        place->function = unnamed;
    }
}

const GArray *gct_find_frames(gct_frame_finder *finder, const struct gct_mapping *mapping,
                              uint64_t offset, const char *unnamed)
{
    struct code code = {gct_address_space_module(finder->space, mapping), offset,
                        gct_role_of_file(mapping->path)};
    gct_binary *binary = code.module->binary;
    const struct gct_symbol *function = gct_binary_function_at(binary, offset);
    g_array_set_size(finder->frames, 0);
    /* Symbols are enough for the standard libraries, libgc and the recorder. They are in nearly
     * every stack, and reading the C library's debug file alone takes 0.1 s. */
    if (binary && code.role == GCT_ROLE_PROGRAM) {
        code.role = gct_role_of_linked_code(binary, offset);
        if (function && code.role == GCT_ROLE_PROGRAM &&
            add_folded_functions(finder, &code, function))
            return finder->frames;
        gct_binary_source_at(binary, offset, finder->frames);
    }
    fill_in_symbols(finder->frames, function ? function->name : NULL,
                    g_string_chunk_insert_const(finder->texts, unnamed));
    describe(finder, &code, finder->frames);
    if (gct_is_identified_file(mapping) &&
        gct_lacks_names(binary, (const void *)finder->frames->data) &&
        g_hash_table_add(finder->explained, (void *)code.module))
        gct_explain_missing_names(mapping, binary, finder->names);
    return finder->frames;
}
