/* Names the global variables that are roots of a snapshot; see variable_names.h. */
#include "symbols/variable_names.h"

#include "symbols/cxx_names.h"
#include "symbols/demangle.h"
#include "symbols/each_event.h"

struct range {
    uint64_t start;
    uint64_t size;
    uint64_t key;
    const struct gct_mapping *mapping;
    GHashTable *named; /* the offsets of the variables that already have a name */
};

struct search {
    gct_address_space *space;
    struct gct_native_names *names;
    GArray *ranges; /* the registered ranges of roots that lie in a module */
};

static void clear_range(void *range)
{
    g_hash_table_unref(((struct range *)range)->named);
}

/* Applies a root_register or root_unregister event. Both have `start` as their first field. */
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

static char *readable_name(const struct gct_module *module, const char *symbol)
{
    if (module->language && module->language->name_variable)
        return module->language->name_variable(module->state, symbol);
    g_autofree char *name = gct_demangle(symbol);
    return g_str_has_prefix(symbol, "_Z") ? gct_readable_name(name) : g_steal_pointer(&name);
}

static void name_root(const struct search *search, const struct range *range, uint64_t slot)
{
    const struct gct_mapping *mapping = range->mapping;
    const struct gct_module *module = gct_address_space_module(search->space, mapping);
    const struct gct_symbol *variable =
        gct_binary_variable_at(module->binary, slot - mapping->address);
    if (!variable || !g_hash_table_add(range->named, GSIZE_TO_POINTER(variable->offset)))
        return;
    struct gct_event event = {.kind = GCT_EV_variable_name, .time_ns = mapping->since_ns};
    event.as.variable_name.key = range->key;
    event.as.variable_name.addr = mapping->address + variable->offset;
    event.as.variable_name.size = variable->size;
    event.as.variable_name.name.text =
        gct_native_names_keep(search->names, readable_name(module, variable->name));
    g_array_append_val(search->names->events, event);
}

static void visit_root_event(const struct gct_event *event, void *data)
{
    const struct search *search = data;
    if (event->kind != GCT_EV_snapshot_root) {
        change_ranges(search->ranges, search->space, event);
        return;
    }
    for (guint i = 0; i < search->ranges->len; i++) {
        const struct range *range = &g_array_index(search->ranges, struct range, i);
        if (event->as.snapshot_root.ptr - range->start < range->size)
            name_root(search, range, event->as.snapshot_root.ptr);
    }
}

void gct_name_variables(gct_reader *reader, gct_address_space *space,
                        struct gct_native_names *names)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
    g_array_set_clear_func(ranges, clear_range);
    static const enum gct_kind kinds[] = {GCT_EV_root_register, GCT_EV_root_unregister,
                                          GCT_EV_snapshot_root, GCT_EV_NONE};
    gct_for_each_event(reader, kinds, visit_root_event, &(struct search){space, names, ranges});
}
