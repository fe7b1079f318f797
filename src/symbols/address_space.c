/* Keeps the mappings of a trace, and opens their files; see address_space.h. */
#include "symbols/address_space.h"

#include "base/sorted.h"
#include "symbols/process_files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct gct_address_space {
    GPtrArray *mappings; /* the first `settled` are sorted by time */
    guint settled;
    GPtrArray *all_modules; /* includes the stale ones, to which earlier results may point */
    GHashTable *modules;    /* keyed by build id, fingerprint and path */
    GPtrArray *problems;
    gct_binary_cache *cache; /* may be NULL */
    int pid;
};

static void free_mapping(void *data)
{
    struct gct_mapping *mapping = data;
    g_free(mapping->path);
    g_free(mapping->build_id);
    g_free(mapping);
}

gct_address_space *gct_address_space_new(gct_binary_cache *cache, GPtrArray *problems)
{
    gct_address_space *space = g_new(gct_address_space, 1);
    *space =
        (gct_address_space){.mappings = g_ptr_array_new_with_free_func(free_mapping),
                            .all_modules = g_ptr_array_new_with_free_func(g_free),
                            .modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .problems = problems,
                            .cache = cache};
    return space;
}

void gct_address_space_free(gct_address_space *space)
{
    g_autoptr(GPtrArray) binaries =
        g_ptr_array_new_with_free_func(space->cache ? NULL : (GDestroyNotify)gct_binary_close);
    for (guint i = 0; i < space->all_modules->len; i++) {
        const struct gct_module *module = space->all_modules->pdata[i];
        /* A language's state is about one trace, so only the binary can serve another. */
        if (module->language && module->language->free_state)
            module->language->free_state(module->state);
        if (module->binary)
            g_ptr_array_add(binaries, module->binary);
    }
    if (space->cache)
        gct_binary_cache_put(space->cache, binaries);
    g_hash_table_unref(space->modules);
    g_ptr_array_unref(space->all_modules);
    g_ptr_array_unref(space->mappings);
    g_free(space);
}

/* Whether two mappings share an address, and are not just the same module logged twice. */
static bool displaces(const struct gct_mapping *a, const struct gct_mapping *b)
{
    bool overlap = a->address - b->address < b->size || b->address - a->address < a->size;
    return overlap && (a->address != b->address || strcmp(a->path, b->path) != 0 ||
                       strcmp(a->build_id, b->build_id) != 0 || a->fingerprint != b->fingerprint);
}

void gct_address_space_add(gct_address_space *space, const struct gct_event *event)
{
    const struct gct_native_module_fields *module = &event->as.native_module;
    struct gct_mapping added = {.address = module->addr,
                                .size = module->size,
                                .since_ns = event->time_ns,
                                .since_entry = event->entry,
                                .path = g_strdup(module->path.text),
                                .build_id = g_strdup(module->build_id.text),
                                .fingerprint = module->fingerprint};
    g_ptr_array_add(space->mappings, g_memdup2(&added, sizeof added));
}

static int compare_times(const void *left, const void *right)
{
    return gct_compare_keys(*(void *const *)left, *(void *const *)right);
}

void gct_address_space_settle(gct_address_space *space)
{
    if (space->settled == space->mappings->len)
        return;
    for (; space->settled < space->mappings->len; space->settled++) {
        struct gct_mapping *added = space->mappings->pdata[space->settled];
        for (guint i = 0; i < space->settled; i++) {
            struct gct_mapping *other = space->mappings->pdata[i];
            if (displaces(added, other))
                added->is_reused = other->is_reused = true;
        }
    }
    g_ptr_array_sort(space->mappings, compare_times);
}

void gct_address_space_check_files(gct_address_space *space)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, space->modules);
    for (void *value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct gct_module *module = value;
        if (module->binary && gct_binary_is_stale(module->binary))
            g_hash_table_iter_remove(&iterator);
    }
}

void gct_address_space_set_process(gct_address_space *space, int pid)
{
    space->pid = pid;
}

const GPtrArray *gct_address_space_mappings(const gct_address_space *space)
{
    return space->mappings;
}

const struct gct_mapping *gct_address_space_find(const gct_address_space *space, uint64_t address,
                                                 uint64_t time_ns)
{
    for (guint i = space->mappings->len; i-- > 0;) {
        const struct gct_mapping *mapping = space->mappings->pdata[i];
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
        const struct gct_mapping *mapping = space->mappings->pdata[i];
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

static gct_binary *open_through_process(int pid, const struct gct_mapping *mapping)
{
    g_autoptr(GPtrArray) paths = gct_paths_through_process(pid, mapping);
    return gct_binary_open_any(mapping, paths);
}

static gct_binary *open_binary(gct_address_space *space, const struct gct_mapping *mapping)
{
    if (!gct_is_identified_file(mapping))
        return NULL;
    int error = 0;
    gct_binary *binary = space->cache ? gct_binary_cache_take(space->cache, mapping) : NULL;
    if (!binary)
        binary = gct_binary_open(mapping, &error);
    if (!binary && space->cache)
        binary = gct_binary_cache_open_offered(space->cache, mapping);
    if (!binary && space->pid != 0)
        binary = open_through_process(space->pid, mapping);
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
    module->binary = open_binary(space, mapping);
    if (module->binary)
        module->language = gct_recognise_language(module->binary, &module->state);
    g_ptr_array_add(space->all_modules, module);
    g_hash_table_insert(space->modules, key_of(mapping), module);
    return module;
}
