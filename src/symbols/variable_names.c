/* Names the global variables that are roots of a snapshot; see variable_names.h. */
#include "symbols/variable_names.h"

#include "symbols/demangle.h"

struct range {
    uint64_t start;
    uint64_t size;
    uint64_t key;
    const struct gct_mapping *mapping;
    GHashTable *named; /* the offsets of the variables so far */
};

static void clear_range(void *range)
{
    g_hash_table_unref(((struct range *)range)->named);
}

static void change_ranges(GArray *ranges, const gct_address_space *space,
                          const struct gct_event *event)
{
    const struct gct_root_register_fields *fields = &event->as.root_register;
    for (guint i = ranges->len; i-- > 0;)
        if (g_array_index(ranges, struct range, i).start == fields->start)
            g_array_remove_index_fast(ranges, i);
    if (event->kind != GCT_EV_root_register || fields->key == 0)
        return;
    const struct gct_mapping *mapping =
        gct_address_space_at_entry(space, fields->start, event->entry);
    if (!mapping)
        return;
    struct range range = {fields->start, fields->size, fields->key, mapping,
                          g_hash_table_new(NULL, NULL)};
    g_array_append_val(ranges, range);
}

static void name_root(struct gct_native_names *names, gct_address_space *space,
                      const struct range *range, uint64_t slot)
{
    const struct gct_mapping *mapping = range->mapping;
    const gct_binary *binary = gct_address_space_binary(space, mapping);
    struct gct_symbol variable;
    if (!binary || !gct_binary_variable_at(binary, slot - mapping->address, &variable) ||
        !g_hash_table_add(range->named, GSIZE_TO_POINTER(variable.offset)))
        return;
    struct gct_event event = {.kind = GCT_EV_variable_name, .time_ns = mapping->since_ns};
    event.as.variable_name.key = range->key;
    event.as.variable_name.addr = mapping->address + variable.offset;
    event.as.variable_name.size = variable.size;
    event.as.variable_name.name.text = gct_native_names_keep(names, gct_demangle(variable.name));
    g_array_append_val(names->events, event);
}

void gct_name_variables(gct_reader *reader, gct_address_space *space,
                        struct gct_native_names *names)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
    g_array_set_clear_func(ranges, clear_range);
    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_root_register);
    gct_filter_add_kind(filter, GCT_EV_root_unregister);
    gct_filter_add_kind(filter, GCT_EV_snapshot_root);
    gct_reader_rewind(reader, filter);
    const struct gct_event *events = NULL;
    for (size_t count = 0; (count = gct_reader_next(reader, &events)) > 0;) {
        for (const struct gct_event *event = events; event < events + count; event++) {
            if (event->kind != GCT_EV_snapshot_root) {
                change_ranges(ranges, space, event);
                continue;
            }
            for (guint i = 0; i < ranges->len; i++) {
                const struct range *range = &g_array_index(ranges, struct range, i);
                if (event->as.snapshot_root.ptr - range->start < range->size)
                    name_root(names, space, range, event->as.snapshot_root.ptr);
            }
        }
    }
    gct_reader_rewind(reader, NULL);
    gct_filter_free(filter);
}
