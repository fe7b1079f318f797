/* Watches the allocations of arrays of ephemerons, and counts the ephemerons of each snapshot. */
#include "analyze/culprits/weak_tables.h"

#include "base/sorted.h"

static void add_array(gct_weak_tables *tables, const struct gct_event *event, uint64_t vtable,
                      uint64_t size, uint64_t stack)
{
    const struct gct_context *context = tables->context;
    const uint64_t *vtables = (const void *)tables->vtables->data;
    size_t count = gct_count_keys_up_to(vtables, tables->vtables->len, sizeof *vtables, vtable);
    bool is_weak = count > 0 && vtables[count - 1] == vtable;
    /* The id may stand for another type at this point of the trace. */
    if (!is_weak ||
        g_strcmp0(gct_names_find(context->names, GCT_NAMES_TYPE, vtable, event->entry).text,
                  context->traits.weak_array_type) != 0)
        return;
    struct gct_weak_array array = {event->entry, size / context->traits.weak_slot_bytes,
                                   stack ? gct_site_location(context->names, stack) : NULL};
    GArray *arrays = tables->arrays;
    struct gct_weak_array *last =
        arrays->len ? &g_array_index(arrays, struct gct_weak_array, arrays->len - 1) : NULL;
    if (!last || array.slots > last->slots)
        g_array_append_val(arrays, array);
    else if (array.slots == last->slots && !last->site)
        last->site = array.site; /* An allocation may be logged as itself and then as a sample. */
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    gct_weak_tables *tables = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_snapshot_begin) {
            tables->entries_so_far = 0;
        } else if (event->kind == GCT_EV_snapshot_ephemeron) {
            tables->entries_so_far++;
            tables->entries = MAX(tables->entries, tables->entries_so_far);
        } else if (event->kind == GCT_EV_alloc_sample) {
            const struct gct_alloc_sample_fields *sample = &event->as.alloc_sample;
            add_array(tables, event, sample->vtable, sample->size, sample->stack);
        } else {
            add_array(tables, event, event->as.alloc.vtable, event->as.alloc.size, 0);
        }
    }
    return true;
}

gct_weak_tables *gct_weak_tables_collect(gct_driver *driver)
{
    static const enum gct_kind kinds[] = {GCT_EV_snapshot_begin, GCT_EV_snapshot_ephemeron};
    const struct gct_context *context = gct_driver_context(driver);
    gct_weak_tables *tables = g_new(gct_weak_tables, 1);
    *tables = (gct_weak_tables){.context = context,
                                .arrays = g_array_new(FALSE, FALSE, sizeof(struct gct_weak_array)),
                                .vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    const char *type = context->traits.weak_array_type;
    bool has_arrays =
        type && gct_names_search(context->names, GCT_NAMES_TYPE, type, texts, tables->vtables);
    g_array_sort(tables->vtables, gct_compare_keys);
    if (!has_arrays && !gct_trace_has(context, GCT_EV_snapshot_ephemeron))
        return tables;
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    if (has_arrays) {
        gct_filter_add_kind(filter, GCT_EV_alloc_sample);
        gct_filter_add_alloc_events(filter);
    }
    gct_driver_add(driver,
                   (struct gct_consumer){.filter = filter, .consume = consume, .state = tables});
    return tables;
}

void gct_weak_tables_free(gct_weak_tables *tables)
{
    g_array_unref(tables->arrays);
    g_array_unref(tables->vtables);
    g_free(tables);
}

const struct gct_weak_array *gct_weak_array_before(const gct_weak_tables *tables, uint64_t entry)
{
    const struct gct_weak_array *arrays = (const void *)tables->arrays->data;
    size_t count = gct_count_keys_up_to(arrays, tables->arrays->len, sizeof *arrays, entry);
    return count > 0 ? &arrays[count - 1] : NULL;
}

uint64_t gct_weak_slots_at(const gct_weak_tables *tables, uint64_t entry)
{
    if (tables->arrays->len == 0)
        return tables->entries;
    const struct gct_weak_array *array = gct_weak_array_before(tables, entry);
    return array ? array->slots : 0;
}
