/* Begins, names and ends the items of the inventory. */
#include "analyze/profile/inventory.h"

void gct_inventory_init(struct gct_inventory *inventory)
{
    *inventory = (struct gct_inventory){.texts = g_string_chunk_new(4096)};
    for (size_t kind = 0; kind < GCT_ITEM_KINDS; kind++) {
        inventory->items[kind] = g_ptr_array_new_with_free_func(g_free);
        inventory->latest[kind] = g_hash_table_new(g_int64_hash, g_int64_equal);
    }
}

void gct_inventory_clear(struct gct_inventory *inventory)
{
    for (size_t kind = 0; kind < GCT_ITEM_KINDS; kind++) {
        g_hash_table_unref(inventory->latest[kind]);
        g_ptr_array_unref(inventory->items[kind]);
    }
    g_string_chunk_free(inventory->texts);
}

static struct gct_item *begin_item(struct gct_inventory *inventory, enum gct_item_kind kind,
                                   const struct gct_event *event, uint64_t id, uint64_t related_id)
{
    struct gct_item *item = g_new(struct gct_item, 1);
    *item = (struct gct_item){.id = id, .related_id = related_id, .since_ns = event->time_ns};
    g_ptr_array_add(inventory->items[kind], item);
    g_hash_table_replace(inventory->latest[kind], &item->id, item);
    return item;
}

static struct gct_item *find_or_begin_item(struct gct_inventory *inventory, enum gct_item_kind kind,
                                           const struct gct_event *event, uint64_t id)
{
    struct gct_item *item = g_hash_table_lookup(inventory->latest[kind], &id);
    return item ? item : begin_item(inventory, kind, event, id, kind == GCT_THREADS ? id : 0);
}

static void set_name(const struct gct_inventory *inventory, struct gct_item *item, gct_value text)
{
    item->name = g_string_chunk_insert_const(inventory->texts, text.text);
}

static void end_item(const struct gct_inventory *inventory, enum gct_item_kind kind,
                     const struct gct_event *event, uint64_t id)
{
    struct gct_item *item = g_hash_table_lookup(inventory->latest[kind], &id);
    if (item && !item->has_ended) {
        item->has_ended = true;
        item->until_ns = event->time_ns;
    }
}

/* The thread may have an item already, because it can be named before it registers. */
static void register_thread(struct gct_inventory *inventory, const struct gct_event *event)
{
    uint64_t handle = event->as.thread_register.thread;
    uint64_t id = event->thread ? event->thread : handle;
    struct gct_item *item = find_or_begin_item(inventory, GCT_THREADS, event, id);
    if (item->has_ended)
        item = begin_item(inventory, GCT_THREADS, event, id, handle);
    item->related_id = handle;
}

static void add_code(struct gct_inventory *inventory, const struct gct_event *event)
{
    if (event->kind == GCT_EV_code_buffer) {
        inventory->helpers++;
        inventory->helper_bytes += event->as.code_buffer.size;
    } else if (event->as.method_name.code != 0) {
        inventory->compiled_methods++;
        inventory->compiled_bytes += event->as.method_name.code_size;
    }
}

void gct_inventory_add(struct gct_inventory *inventory, const struct gct_event *event,
                       bool counts_code)
{
    const __typeof__(event->as) *as = &event->as;
    uint64_t id = as->values[0].u;
    switch (event->kind) {
    case GCT_EV_image_load:
        set_name(inventory, begin_item(inventory, GCT_IMAGES, event, id, 0), as->image_load.path);
        break;
    case GCT_EV_image_unload:
        end_item(inventory, GCT_IMAGES, event, id);
        break;
    case GCT_EV_assembly_load:
        set_name(inventory, begin_item(inventory, GCT_ASSEMBLIES, event, id, 0),
                 as->assembly_load.name);
        break;
    case GCT_EV_assembly_unload:
        end_item(inventory, GCT_ASSEMBLIES, event, id);
        break;
    case GCT_EV_domain_load:
        begin_item(inventory, GCT_DOMAINS, event, id, 0);
        break;
    case GCT_EV_domain_name:
        set_name(inventory, find_or_begin_item(inventory, GCT_DOMAINS, event, id),
                 as->domain_name.name);
        break;
    case GCT_EV_domain_unload_end:
        end_item(inventory, GCT_DOMAINS, event, id);
        break;
    case GCT_EV_context_load:
        begin_item(inventory, GCT_CONTEXTS, event, id, as->context_load.domain);
        break;
    case GCT_EV_thread_register:
        register_thread(inventory, event);
        break;
    case GCT_EV_thread_name:
        set_name(inventory, find_or_begin_item(inventory, GCT_THREADS, event, id),
                 as->thread_name.name);
        break;
    case GCT_EV_thread_unregister:
        end_item(inventory, GCT_THREADS, event, event->thread ? event->thread : id);
        break;
    case GCT_EV_class_load:
        inventory->classes++;
        break;
    case GCT_EV_vtable_load:
        inventory->vtables++;
        break;
    case GCT_EV_method_name:
    case GCT_EV_code_buffer:
        if (counts_code)
            add_code(inventory, event);
        break;
    default:
        break;
    }
}
