/* Names the calls of stacks and sites, by debug information or symbols; see call_names.h. */
#include "symbols/call_names.h"

#include "symbols/demangle.h"
#include "symbols/each_event.h"

#include <inttypes.h>
#include <string.h>

/* A function into which a call was inlined has no address of its own, so it gets an id from here
 * on. No code has such an address. */
#define FIRST_INLINING_METHOD (1ULL << 63)

struct search {
    gct_address_space *space;
    struct gct_native_names *names;
    GHashTable *calls; /* from the `method` of each native_frame so far to its name */
};

/* Demangles a symbol, after removing the suffix that marks a compiler's copy or piece of a
 * function. Such a suffix either ends the symbol or is followed by a dot, which distinguishes it
 * from a name such as Go's cache.coldest. */
static char *plain_name(const char *symbol)
{
    static const char *const marks[] = {".constprop", ".isra",     ".part",
                                        ".cold",      ".lto_priv", ".localalias"};
    g_autofree char *name = g_strdup(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        char *mark = strstr(name, marks[i]);
        const char *rest = mark ? mark + strlen(marks[i]) : NULL;
        if (rest && (*rest == '\0' || *rest == '.'))
            *mark = '\0';
    }
    return gct_demangle(name);
}

/* We skip the C library's debug information. The library is in every stack but never allocates from
 * a collector, and reading its debug file takes 0.1 s. */
static bool is_c_library(const char *path)
{
    return g_str_has_prefix(basename(path), "libc.so");
}

/* Returns a name such as "parse at lexer.c:12". `symbol` is the symbol that contains the call, or
 * NULL. */
static char *name_place(const struct gct_source_place *place, const char *symbol)
{
    /* For a C++ function without linkage, DWARF gives only the unqualified name. */
    bool prefers_symbol = symbol && !place->is_inlined && g_str_has_prefix(symbol, "_Z") &&
                          !g_str_has_prefix(place->function, "_Z");
    g_autofree char *name = plain_name(prefers_symbol ? symbol : place->function);
    return g_strdup_printf("%s" GCT_PLACE_SEPARATOR "%s:%d", name, basename(place->file),
                           place->line);
}

/* Compilers and linkers fold functions that have identical code into one, so a call in that code
 * could belong to any of them. Returns a name such as "new_apple or new_pear", or NULL if the
 * function was not folded. */
static char *name_folded_functions(const gct_binary *binary, const struct gct_symbol *function)
{
    enum { MAX_NAMED = 3 };
    g_autoptr(GPtrArray) symbols = gct_binary_names_of(binary, function);
    g_autoptr(GPtrArray) folded = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < symbols->len && folded->len <= MAX_NAMED; i++) {
        g_autofree char *name = plain_name(symbols->pdata[i]);
        /* Skip a library's internal alias for the function, which sorts after the plain name. */
        bool is_alias = folded->len > 0 && *name == '_' && g_str_has_suffix(name, folded->pdata[0]);
        if (!is_alias && !g_ptr_array_find_with_equal_func(folded, name, g_str_equal, NULL))
            g_ptr_array_add(folded, folded->len < MAX_NAMED ? g_strdup(name) : g_strdup("others"));
    }
    g_ptr_array_add(folded, NULL);
    return folded->len > 2 ? g_strjoinv(" or ", (char **)folded->pdata) : NULL;
}

/* Adds the most precise name that is certain for the call, and then one for each function into
 * which it was inlined. */
static void name_call(gct_address_space *space, const struct gct_event *event, GPtrArray *texts)
{
    uint64_t address = event->as.native_frame.addr;
    const struct gct_mapping *mapping = gct_address_space_at_entry(space, address, event->entry);
    if (!mapping || !*mapping->path) {
        g_ptr_array_add(texts, g_strdup(address ? "[generated code]" : "[unknown code]"));
        return;
    }
    uint64_t offset = address - mapping->address;
    const gct_binary *binary = gct_address_space_binary(space, mapping);
    const struct gct_symbol *function = gct_binary_function_at(binary, offset);
    const char *symbol = function ? function->name : NULL;
    bool wants_details = binary && !is_c_library(mapping->path);
    char *folded = function && wants_details ? name_folded_functions(binary, function) : NULL;
    if (folded) {
        g_ptr_array_add(texts, folded);
        return;
    }
    g_autoptr(GArray) places = wants_details ? gct_binary_source_at(binary, offset) : NULL;
    for (guint i = 0; places && i < places->len; i++)
        g_ptr_array_add(texts,
                        name_place(&g_array_index(places, struct gct_source_place, i), symbol));
    if (texts->len == 0)
        g_ptr_array_add(
            texts, symbol ? plain_name(symbol)
                          : g_strdup_printf("[%s+0x%" PRIx64 "]", basename(mapping->path), offset));
}

static void add_frame(const struct search *search, const struct gct_event *frame)
{
    struct gct_native_names *names = search->names;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    name_call(search->space, frame, texts);
    uint64_t method = frame->as.native_frame.method;
    for (guint i = 0; i < texts->len; i++) {
        const char *text = gct_native_names_keep(names, texts->pdata[i]);
        if (i == 0) {
            g_hash_table_insert(search->calls, g_memdup2(&method, sizeof method), (void *)text);
        } else {
            struct gct_event link = {.kind = GCT_EV_inlined_in, .time_ns = frame->time_ns};
            link.as.inlined_in.method = method;
            link.as.inlined_in.caller = method = FIRST_INLINING_METHOD + names->events->len;
            g_array_append_val(names->events, link);
        }
        struct gct_event event = {.kind = GCT_EV_method_name, .time_ns = frame->time_ns};
        event.as.method_name.method = method;
        event.as.method_name.name.text = text;
        g_array_append_val(names->events, event);
    }
}

static void add_site(const struct search *search, const struct gct_event *definition)
{
    struct gct_native_names *names = search->names;
    const struct gct_native_site_fields *site = &definition->as.native_site;
    const char *call = g_hash_table_lookup(search->calls, &site->method);
    if (!call)
        return;
    struct gct_event event = {.kind = GCT_EV_type_name, .time_ns = definition->time_ns};
    event.as.type_name.vtable = site->vtable;
    event.as.type_name.name.text = gct_native_names_keep(
        names, g_strdup_printf("%s (%s%s)", call, site->kind.text, site->batched ? ", batch" : ""));
    g_array_append_val(names->events, event);
}

static void name_definition(const struct gct_event *event, void *search)
{
    if (event->kind == GCT_EV_native_frame)
        add_frame(search, event);
    else
        add_site(search, event);
}

void gct_name_calls(gct_reader *reader, gct_address_space *space, struct gct_native_names *names)
{
    g_autoptr(GHashTable) calls = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    static const enum gct_kind kinds[] = {GCT_EV_native_frame, GCT_EV_native_site, GCT_EV_NONE};
    gct_for_each_event(reader, kinds, name_definition, &(struct search){space, names, calls});
}
