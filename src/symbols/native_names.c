/* Runs the look-ups, and names the addresses in CPU samples itself; see native_names.h. */
#include "symbols/native_names.h"

#include "symbols/address_space.h"
#include "symbols/call_names.h"
#include "symbols/demangle.h"
#include "symbols/each_event.h"
#include "symbols/variable_names.h"

#include <string.h>

/* An address, as an offset into the mapping that held it. */
struct place {
    const struct gct_mapping *mapping;
    uint64_t offset;
};

/* The state of the look-up for CPU samples. */
struct search {
    gct_address_space *space;
    GHashTable *visited; /* a set of struct place: the addresses already looked up */
    GHashTable *named;   /* a set of struct place: the starts of the symbols already added */
    struct gct_native_names names;
};

static guint hash_place(const void *data)
{
    const struct place *place = data;
    return g_direct_hash(place->mapping) ^ (guint)place->offset;
}

static gboolean is_same_place(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    return a->mapping == b->mapping && a->offset == b->offset;
}

/* Returns true if the place was not in the set yet. */
static bool add_place(GHashTable *places, struct place place)
{
    return !g_hash_table_contains(places, &place) &&
           g_hash_table_add(places, g_memdup2(&place, sizeof place));
}

/* Takes ownership of `name`. */
static void add_symbol(struct search *search, struct place start, uint64_t size, char *name)
{
    struct gct_event event = {.kind = GCT_EV_native_symbol, .time_ns = start.mapping->since_ns};
    event.as.native_symbol.addr = start.mapping->address + start.offset;
    event.as.native_symbol.size = size;
    event.as.native_symbol.name.text = gct_native_names_keep(&search->names, name);
    g_array_append_val(search->names.events, event);
}

static void name_address(struct search *search, uint64_t address, uint64_t time_ns)
{
    const struct gct_mapping *mapping = gct_address_space_find(search->space, address, time_ns);
    if (!mapping)
        return;
    struct place place = {mapping, address - mapping->address};
    if (!add_place(search->visited, place))
        return;
    const gct_binary *binary = gct_address_space_binary(search->space, mapping);
    const struct gct_symbol *function = gct_binary_function_at(binary, place.offset);
    if (function) {
        struct place start = {mapping, function->offset};
        if (add_place(search->named, start))
            add_symbol(search, start, function->size, gct_demangle(function->name));
    } else if (mapping->is_reused) {
        /* Without a name of its own, this address could be given the symbol of another module that
         * once had it. */
        const char *file = *mapping->path ? basename(mapping->path) : "unknown";
        add_symbol(search, place, 1, g_strdup_printf("[%s]", file));
    }
}

static void name_sample(const struct gct_event *event, void *search)
{
    const struct gct_u64_list *addresses = event->as.cpu_sample.addresses.list;
    for (size_t i = 0; i < addresses->count; i++)
        name_address(search, addresses->items[i], event->time_ns);
}

struct gct_native_names gct_native_names_find(gct_reader *reader, enum gct_native_name_kinds kinds)
{
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);
    struct search search = {
        .space = gct_address_space_load(reader, problems),
        .visited = g_hash_table_new_full(hash_place, is_same_place, g_free, NULL),
        .named = g_hash_table_new_full(hash_place, is_same_place, g_free, NULL),
        .names = {g_array_new(FALSE, FALSE, sizeof(struct gct_event)), g_string_chunk_new(4096),
                  problems},
    };
    if (kinds & GCT_NATIVE_SAMPLES)
        gct_for_each_event(reader, (const enum gct_kind[]){GCT_EV_cpu_sample, GCT_EV_NONE},
                           name_sample, &search);
    if (kinds & GCT_NATIVE_CALLS)
        gct_name_calls(reader, search.space, &search.names);
    if (kinds & GCT_NATIVE_VARIABLES)
        gct_name_variables(reader, search.space, &search.names);
    g_hash_table_unref(search.named);
    g_hash_table_unref(search.visited);
    gct_address_space_free(search.space);
    return search.names;
}

void gct_native_names_clear(struct gct_native_names *names)
{
    g_array_unref(names->events);
    g_string_chunk_free(names->texts);
    g_ptr_array_unref(names->problems);
}
