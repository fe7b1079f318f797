#include "analyze/profile/methods.h"

#include <inttypes.h>

struct record {
    struct gct_method method;
    uint64_t id; /* 0 where the name alone counts */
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

struct gct_methods *gct_methods_new(const gct_names *names, bool merges_namesakes)
{
    struct gct_methods *methods = g_new0(struct gct_methods, 1);
    methods->names = names;
    methods->merges_namesakes = merges_namesakes;
    methods->all = g_ptr_array_new_with_free_func(g_free);
    methods->by_key = g_hash_table_new(hash_record, is_same_record);
    methods->texts = g_string_chunk_new(65536);
    return methods;
}

void gct_methods_free(struct gct_methods *methods)
{
    g_string_chunk_free(methods->texts);
    g_hash_table_unref(methods->by_key);
    g_ptr_array_unref(methods->all);
    g_free(methods);
}

static struct gct_method *method_for(struct gct_methods *methods, const char *name, uint64_t id)
{
    struct record key = {{.name = g_string_chunk_insert_const(methods->texts, name)}, id};
    struct record *record = g_hash_table_lookup(methods->by_key, &key);
    if (!record) {
        key.method.index = methods->all->len;
        key.method.rank = gct_rank_site(name);
        record = g_memdup2(&key, sizeof key);
        g_ptr_array_add(methods->all, record);
        g_hash_table_add(methods->by_key, record);
    }
    return &record->method;
}

struct gct_method *gct_method_named(struct gct_methods *methods, const char *name)
{
    return method_for(methods, name, 0);
}

struct gct_method *gct_find_method_slowly(struct gct_methods *methods, uint64_t id, uint64_t entry)
{
    /* The place next door keeps whom this one evicts, so that two hot methods can share it. */
    struct gct_recent_method *recent = gct_recent_method(methods, id);
    struct gct_recent_method *spare = &methods->recent[(recent - methods->recent) ^ 1];
    struct gct_recent_method found = *spare;
    if (found.id != id || entry >= found.until_entry) {
        struct gct_name name = gct_names_find(methods->names, GCT_NAMES_METHOD, id, entry);
        g_autofree char *unnamed = name.text ? NULL : g_strdup_printf("0x%" PRIx64, id);
        found = (struct gct_recent_method){id, MAX(name.last_entry, name.last_entry + 1),
                                           method_for(methods, name.text ? name.text : unnamed,
                                                      methods->merges_namesakes ? 0 : id)};
    }
    if (recent->until_entry > 0)
        *spare = *recent;
    *recent = found;
    return found.method;
}
