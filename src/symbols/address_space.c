/* Keeps the mappings of a trace, and opens their files; see address_space.h. */
#include "symbols/address_space.h"

#include "base/sorted.h"
#include "symbols/each_event.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct gct_address_space {
    GArray *mappings;    /* sorted by time */
    GHashTable *modules; /* keyed by build id, fingerprint and path */
    GPtrArray *problems;
    gct_address_space *donor; /* may be NULL */
};

static void clear_mapping(void *data)
{
    struct gct_mapping *mapping = data;
    g_free(mapping->path);
    g_free(mapping->build_id);
}

/* A language's state is about one trace, so only the binary can serve another. */
static gct_binary *take_binary(struct gct_module *module)
{
    if (module->language && module->language->free_state)
        module->language->free_state(module->state);
    module->language = NULL;
    return g_steal_pointer(&module->binary);
}

static void free_module(void *module)
{
    gct_binary_close(take_binary(module));
    g_free(module);
}

/* Whether two mappings share an address, and are not just the same module logged twice. */
static bool displaces(const struct gct_mapping *a, const struct gct_mapping *b)
{
    bool overlap = a->address - b->address < b->size || b->address - a->address < a->size;
    return overlap && (a->address != b->address || strcmp(a->path, b->path) != 0 ||
                       strcmp(a->build_id, b->build_id) != 0 || a->fingerprint != b->fingerprint);
}

static void add_mapping(const struct gct_event *event, void *data)
{
    GArray *mappings = data;
    const struct gct_native_module_fields *module = &event->as.native_module;
    struct gct_mapping added = {.address = module->addr,
                                .size = module->size,
                                .since_ns = event->time_ns,
                                .since_entry = event->entry,
                                .path = g_strdup(module->path.text),
                                .build_id = g_strdup(module->build_id.text),
                                .fingerprint = module->fingerprint};
    for (guint i = 0; i < mappings->len; i++) {
        struct gct_mapping *other = &g_array_index(mappings, struct gct_mapping, i);
        if (displaces(&added, other))
            added.is_reused = other->is_reused = true;
    }
    g_array_append_val(mappings, added);
}

gct_address_space *gct_address_space_load(gct_reader *reader, GPtrArray *problems)
{
    gct_address_space *space = g_new0(gct_address_space, 1);
    space->problems = problems;
    space->mappings = g_array_new(FALSE, FALSE, sizeof(struct gct_mapping));
    g_array_set_clear_func(space->mappings, clear_mapping);
    space->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module);

    static const enum gct_kind kinds[] = {GCT_EV_native_module, GCT_EV_NONE};
    gct_for_each_event(reader, kinds, add_mapping, space->mappings);
    g_array_sort(space->mappings, gct_compare_keys);
    return space;
}

void gct_address_space_free(gct_address_space *space)
{
    g_array_unref(space->mappings);
    g_hash_table_unref(space->modules);
    g_free(space);
}

void gct_address_space_reuse_files(gct_address_space *space, gct_address_space *donor)
{
    space->donor = donor;
}

const GArray *gct_address_space_mappings(const gct_address_space *space)
{
    return space->mappings;
}

const struct gct_mapping *gct_address_space_find(const gct_address_space *space, uint64_t address,
                                                 uint64_t time_ns)
{
    for (guint i = space->mappings->len; i-- > 0;) {
        const struct gct_mapping *mapping = &g_array_index(space->mappings, struct gct_mapping, i);
        if (mapping->since_ns <= time_ns && address - mapping->address < mapping->size)
            return mapping;
    }
    return NULL;
}

const struct gct_mapping *gct_address_space_at_entry(const gct_address_space *space,
                                                     uint64_t address, uint64_t entry)
{
    const struct gct_mapping *latest = NULL;
    for (guint i = 0; i < space->mappings->len; i++) {
        const struct gct_mapping *mapping = &g_array_index(space->mappings, struct gct_mapping, i);
        if (mapping->since_entry <= entry && address - mapping->address < mapping->size &&
            (!latest || mapping->since_entry > latest->since_entry))
            latest = mapping;
    }
    return latest;
}

static char *describe_problem(const struct gct_mapping *mapping, int error)
{
    const char *path = mapping->path;
    if (error == 0)
        return g_strdup_printf(
            "%s has changed since the program loaded it%s, so its code has no names", path,
            *mapping->build_id ? " (its build id differs)" : "");
    if (error == ENOENT)
        return g_strdup_printf("%s does not exist any more, so its code has no names", path);
    return g_strdup_printf("%s cannot be read (%s), so its code has no names", path,
                           strerror(error));
}

static gct_binary *open_binary(gct_address_space *space, const struct gct_mapping *mapping)
{
    if (!gct_is_identified_file(mapping))
        return NULL;
    int error = 0;
    gct_binary *binary = gct_binary_open(mapping, &error);
    g_autofree char *problem = binary ? NULL : describe_problem(mapping, error);
    if (problem && !g_ptr_array_find_with_equal_func(space->problems, problem, g_str_equal, NULL))
        g_ptr_array_add(space->problems, g_steal_pointer(&problem));
    return binary;
}

static char *key_of(const struct gct_mapping *mapping)
{
    return g_strdup_printf("%s %" PRIx64 " %s", mapping->build_id, mapping->fingerprint,
                           mapping->path);
}

const struct gct_module *gct_address_space_module_if_open(const gct_address_space *space,
                                                          const struct gct_mapping *mapping)
{
    g_autofree char *key = key_of(mapping);
    return g_hash_table_lookup(space->modules, key);
}

const struct gct_module *gct_address_space_module(gct_address_space *space,
                                                  const struct gct_mapping *mapping)
{
    const struct gct_module *known = gct_address_space_module_if_open(space, mapping);
    if (known)
        return known;
    struct gct_module *module = g_new0(struct gct_module, 1);
    char *key = key_of(mapping);
    struct gct_module *donated =
        space->donor ? g_hash_table_lookup(space->donor->modules, key) : NULL;
    module->binary =
        donated && donated->binary ? take_binary(donated) : open_binary(space, mapping);
    if (module->binary)
        module->language = gct_recognise_language(module->binary, &module->state);
    g_hash_table_insert(space->modules, key, module);
    return module;
}
