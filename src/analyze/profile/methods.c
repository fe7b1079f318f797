/* Finds and sorts the records of methods. */
#include "analyze/profile/methods.h"

#include "analyze/profile/counts.h"

#include <inttypes.h>

struct record {
    struct gct_method method;
    uint64_t id; /* 0 if the name alone identifies the record */
};

static guint hash_record(const void *data)
{
    const struct record *record = data;
    return g_direct_hash(record->method.name) ^ g_int64_hash(&record->id);
}

static gboolean is_same_record(const void *left, const void *right)
{
    const struct record *a = left;
    const struct record *b = right;
    return a->method.name == b->method.name && a->id == b->id;
}

struct gct_methods *gct_methods_new(const gct_names *names, bool keeps_ids_apart)
{
    struct gct_methods *methods = g_new0(struct gct_methods, 1);
    methods->names = names;
    methods->all = g_ptr_array_new_with_free_func(g_free);
    methods->keeps_ids_apart = keeps_ids_apart;
    methods->by_name_and_id = g_hash_table_new(hash_record, is_same_record);
    methods->texts = g_string_chunk_new(65536);
    methods->by_name_address = gct_keyed_array_new(sizeof(struct gct_method *));
    return methods;
}

void gct_methods_free(struct gct_methods *methods)
{
    gct_keyed_array_clear(&methods->by_name_address);
    g_string_chunk_free(methods->texts);
    g_hash_table_unref(methods->by_name_and_id);
    g_ptr_array_unref(methods->all);
    g_free(methods);
}

static struct gct_method *find_or_add(struct gct_methods *methods, const char *name, uint64_t id)
{
    struct record key = {{.name = g_string_chunk_insert_const(methods->texts, name)}, id};
    struct record *record = g_hash_table_lookup(methods->by_name_and_id, &key);
    if (!record) {
        key.method.index = methods->all->len;
        key.method.rank =
            methods->names ? gct_names_rank(methods->names, name) : gct_rank_site(name);
        record = g_memdup2(&key, sizeof key);
        g_ptr_array_add(methods->all, record);
        g_hash_table_add(methods->by_name_and_id, record);
    }
    return &record->method;
}

struct gct_method *gct_method_named(struct gct_methods *methods, const char *name)
{
    return find_or_add(methods, name, 0);
}

struct gct_method *gct_method_at(struct gct_methods *methods, const char *name)
{
    struct gct_method **method = gct_keyed_item(&methods->by_name_address, (uintptr_t)name);
    if (!*method)
        *method = gct_method_named(methods, name);
    return *method;
}

struct gct_method *gct_method_of_location(struct gct_methods *methods,
                                          const struct gct_location *location)
{
    struct gct_method **method = gct_keyed_item(&methods->by_name_address, (uintptr_t)location);
    if (!*method) {
        *method = g_new(struct gct_method, 1);
        **method = (struct gct_method){.name = location->name,
                                       .index = methods->all->len,
                                       .rank = gct_rank_of_role(location->role),
                                       .location = location};
        g_ptr_array_add(methods->all, *method);
    }
    return *method;
}

struct gct_method *gct_find_uncached_method(struct gct_methods *methods, uint64_t id,
                                            uint64_t entry)
{
    /* The method that this one evicts moves to the neighbouring slot. So if two hot methods hash to
     * the same slot, they swap places and neither needs a search. */
    struct gct_cached_method *slot = gct_method_cache_slot(methods, id);
    struct gct_cached_method *neighbour = &methods->cache[(slot - methods->cache) ^ 1];
    struct gct_cached_method found = *neighbour;
    if (found.id != id || entry >= found.until_entry) {
        struct gct_name name = gct_names_find(methods->names, GCT_NAMES_METHOD, id, entry);
        g_autofree char *unnamed = name.text ? NULL : g_strdup_printf("0x%" PRIx64, id);
        found = (struct gct_cached_method){id, MAX(name.last_entry, name.last_entry + 1),
                                           find_or_add(methods, name.text ? name.text : unnamed,
                                                       methods->keeps_ids_apart ? id : 0)};
    }
    if (slot->until_entry > 0)
        *neighbour = *slot;
    *slot = found;
    return found.method;
}

void gct_sort_methods(GPtrArray *methods, enum gct_method_order order)
{
    static const size_t offsets[] = {[GCT_BY_TOTAL_TIME] = offsetof(struct gct_method, total_ns),
                                     [GCT_BY_SELF_TIME] = offsetof(struct gct_method, self_ns),
                                     [GCT_BY_CALLS] = offsetof(struct gct_method, calls)};
    gct_sort_highest_first(methods, offsets[order]);
}

GPtrArray *gct_called_methods(const struct gct_methods *methods)
{
    GPtrArray *called = g_ptr_array_new();
    for (guint i = 0; i < methods->all->len; i++)
        if (gct_was_called(methods->all->pdata[i]))
            g_ptr_array_add(called, methods->all->pdata[i]);
    return called;
}
