/* Looks up each distinct address of the CPU samples once; see sample_names.h. */
#include "symbols/sample_names.h"

#include "symbols/demangle.h"
#include "symbols/each_event.h"
#include "symbols/frame_events.h"

#include <string.h>

/* An address, as an offset into the mapping that held it. */
struct place {
    const struct gct_mapping *mapping;
    uint64_t offset;
};

struct gct_sample_search {
    gct_address_space *space;
    gct_frame_finder *finder;
    struct gct_native_names *names;
    struct gct_frame_writer writer;
    GHashTable *visited; /* a set of struct place: the addresses already looked up */
    GHashTable *named;   /* a set of struct place: the starts of the symbols already added */
    /* Of struct place: the addresses without a symbol, in mappings that are not reused so far. */
    GArray *without_symbol;
    guint mapping_count; /* when those were last checked */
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

gct_sample_search *gct_sample_search_new(gct_address_space *space, gct_frame_finder *finder,
                                         struct gct_native_names *names)
{
    gct_sample_search *search = g_new(gct_sample_search, 1);
    *search = (gct_sample_search){
        .space = space,
        .finder = finder,
        .names = names,
        .writer = gct_frame_writer_begin(names, GCT_FIRST_SAMPLED_ID),
        .visited = g_hash_table_new_full(hash_place, is_same_place, g_free, NULL),
        .named = g_hash_table_new_full(hash_place, is_same_place, g_free, NULL),
        .without_symbol = g_array_new(FALSE, FALSE, sizeof(struct place))};
    return search;
}

void gct_sample_search_free(gct_sample_search *search)
{
    g_array_unref(search->without_symbol);
    g_hash_table_unref(search->named);
    g_hash_table_unref(search->visited);
    gct_frame_writer_end(&search->writer);
    g_free(search);
}

/* Returns true if the place was not in the set yet. */
static bool add_place(GHashTable *places, struct place place)
{
    return !g_hash_table_contains(places, &place) &&
           g_hash_table_add(places, g_memdup2(&place, sizeof place));
}

/* Takes ownership of `name`. */
static void add_symbol(gct_sample_search *search, struct place start, uint64_t size, char *name)
{
    struct gct_event event = {.kind = GCT_EV_native_symbol, .time_ns = start.mapping->since_ns};
    event.as.native_symbol.addr = start.mapping->address + start.offset;
    event.as.native_symbol.size = size;
    event.as.native_symbol.name.text = gct_native_names_keep(search->names, name);
    g_array_append_val(search->names->events, event);
}

static char *name_after_file(const struct gct_mapping *mapping)
{
    return g_strdup_printf("[%s]", *mapping->path ? basename(mapping->path) : "unknown");
}

/* Without a name of its own, an address could be given the symbol of another module that has it at
 * another time. */
static void name_without_symbol(gct_sample_search *search, struct place place)
{
    if (place.mapping->is_reused)
        add_symbol(search, place, 1, name_after_file(place.mapping));
    else
        g_array_append_val(search->without_symbol, place);
}

static void check_for_reused_mappings(gct_sample_search *search)
{
    guint mapping_count = gct_address_space_mappings(search->space)->len;
    if (mapping_count == search->mapping_count)
        return;
    search->mapping_count = mapping_count;
    g_autoptr(GArray) places = search->without_symbol;
    search->without_symbol = g_array_new(FALSE, FALSE, sizeof(struct place));
    for (guint i = 0; i < places->len; i++)
        name_without_symbol(search, g_array_index(places, struct place, i));
}

static void name_function(gct_sample_search *search, struct place place)
{
    const gct_binary *binary = gct_address_space_module(search->space, place.mapping)->binary;
    const struct gct_symbol *function = gct_binary_function_at(binary, place.offset);
    if (function) {
        struct place start = {place.mapping, function->offset};
        if (add_place(search->named, start))
            add_symbol(search, start, function->size, gct_demangle(function->name));
    } else {
        name_without_symbol(search, place);
    }
}

static void name_frames(gct_sample_search *search, struct place place)
{
    const struct gct_mapping *mapping = place.mapping;
    struct gct_event event = {.kind = GCT_EV_sampled_address, .time_ns = mapping->since_ns};
    event.as.sampled_address.addr = mapping->address + place.offset;
    if (*mapping->path) {
        g_autofree char *unnamed = name_after_file(mapping);
        const GArray *frames = gct_find_frames(search->finder, mapping, place.offset, unnamed);
        event.as.sampled_address.frame = gct_write_chain(
            &search->writer, (const void *)frames->data, frames->len, mapping->since_ns);
    }
    g_array_append_val(search->names->events, event);
}

static void name_address(gct_sample_search *search, uint64_t address, uint64_t time_ns)
{
    const struct gct_mapping *mapping = gct_address_space_find(search->space, address, time_ns);
    if (!mapping)
        return;
    struct place place = {mapping, address - mapping->address};
    if (!add_place(search->visited, place))
        return;
    name_function(search, place);
    name_frames(search, place);
}

static void name_sample(const struct gct_event *event, void *search)
{
    const struct gct_u64_list *addresses = event->as.cpu_sample.addresses.list;
    for (size_t i = 0; i < addresses->count; i++)
        name_address(search, addresses->items[i], event->time_ns);
}

void gct_name_samples(gct_sample_search *search, gct_reader *reader)
{
    check_for_reused_mappings(search);
    static const enum gct_kind kinds[] = {GCT_EV_cpu_sample, GCT_EV_NONE};
    gct_for_each_event(reader, kinds, name_sample, search);
}
