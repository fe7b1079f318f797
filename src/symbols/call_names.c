/* Names the calls of stacks and sites, by debug information or symbols; see call_names.h. */
#include "symbols/call_names.h"

#include "symbols/demangle.h"

#include <inttypes.h>
#include <string.h>

/* No code has such an address. */
#define FIRST_INLINING_METHOD (1ULL << 63)

/* The compiler's copies and pieces of a function are that function to its author. Their suffix ends
 * the symbol or leads on to another, which sets it apart from a name such as Go's cache.coldest. */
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

/* It is in every stack, allocates nothing from a collector, and its debug file takes 0.1 s. */
static bool is_c_library(const char *path)
{
    return g_str_has_prefix(basename(path), "libc.so");
}

/* Such as "parse at lexer.c:12". `symbol` is that of the function's code, or NULL. */
static char *name_place(const struct gct_source_place *place, const char *symbol)
{
    /* DWARF gives a C++ function without linkage only its last name. */
    bool prefers_symbol = symbol && !place->is_inlined && g_str_has_prefix(symbol, "_Z") &&
                          !g_str_has_prefix(place->function, "_Z");
    g_autofree char *name = plain_name(prefers_symbol ? symbol : place->function);
    return g_strdup_printf("%s" GCT_PLACE_SEPARATOR "%s:%d", name, basename(place->file),
                           place->line);
}

/* Compilers and linkers fold functions that have the same code, and a call in it may be any one's.
 * Such as "new_apple or new_pear"; NULL if the function has no twin. */
static char *name_twins(const gct_binary *binary, const struct gct_symbol *function)
{
    enum { MOST_NAMED = 3 };
    g_autoptr(GPtrArray) symbols = gct_binary_names_of(binary, function);
    g_autoptr(GPtrArray) twins = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < symbols->len && twins->len <= MOST_NAMED; i++) {
        g_autofree char *name = plain_name(symbols->pdata[i]);
        /* A library's inner name for its function, which sorts after the plain one. */
        bool is_alias = twins->len > 0 && *name == '_' && g_str_has_suffix(name, twins->pdata[0]);
        if (!is_alias && !g_ptr_array_find_with_equal_func(twins, name, g_str_equal, NULL))
            g_ptr_array_add(twins, twins->len < MOST_NAMED ? g_strdup(name) : g_strdup("others"));
    }
    g_ptr_array_add(twins, NULL);
    return twins->len > 2 ? g_strjoinv(" or ", (char **)twins->pdata) : NULL;
}

/* Adds as much as is certain of the call, and then of each that it was inlined in. */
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
    struct gct_symbol function;
    const char *symbol =
        binary && gct_binary_function_at(binary, offset, &function) ? function.name : NULL;
    char *twins = symbol && !is_c_library(mapping->path) ? name_twins(binary, &function) : NULL;
    if (twins) {
        g_ptr_array_add(texts, twins);
        return;
    }
    g_autoptr(GArray) places =
        binary && !is_c_library(mapping->path) ? gct_binary_source_at(binary, offset) : NULL;
    for (guint i = 0; places && i < places->len; i++)
        g_ptr_array_add(texts,
                        name_place(&g_array_index(places, struct gct_source_place, i), symbol));
    if (texts->len == 0)
        g_ptr_array_add(
            texts, symbol ? plain_name(symbol)
                          : g_strdup_printf("[%s+0x%" PRIx64 "]", basename(mapping->path), offset));
}

static void add_frame(struct gct_native_names *names, gct_address_space *space, GHashTable *calls,
                      const struct gct_event *frame)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    name_call(space, frame, texts);
    uint64_t method = frame->as.native_frame.method;
    for (guint i = 0; i < texts->len; i++) {
        const char *text = gct_native_names_keep(names, texts->pdata[i]);
        if (i == 0) {
            g_hash_table_insert(calls, g_memdup2(&method, sizeof method), (void *)text);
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

static void add_site(struct gct_native_names *names, GHashTable *calls,
                     const struct gct_event *definition)
{
    const struct gct_native_site_fields *site = &definition->as.native_site;
    const char *call = g_hash_table_lookup(calls, &site->method);
    if (!call)
        return;
    struct gct_event event = {.kind = GCT_EV_type_name, .time_ns = definition->time_ns};
    event.as.type_name.vtable = site->vtable;
    event.as.type_name.name.text = gct_native_names_keep(
        names, g_strdup_printf("%s (%s%s)", call, site->kind.text, site->batched ? ", batch" : ""));
    g_array_append_val(names->events, event);
}

void gct_name_calls(gct_reader *reader, gct_address_space *space, struct gct_native_names *names)
{
    g_autoptr(GHashTable) calls = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_native_frame);
    gct_filter_add_kind(filter, GCT_EV_native_site);
    gct_reader_rewind(reader, filter);
    const struct gct_event *events = NULL;
    for (size_t count = 0; (count = gct_reader_next(reader, &events)) > 0;) {
        for (const struct gct_event *event = events; event < events + count; event++) {
            if (event->kind == GCT_EV_native_frame)
                add_frame(names, space, calls, event);
            else
                add_site(names, calls, event);
        }
    }
    gct_reader_rewind(reader, NULL);
    gct_filter_free(filter);
}
