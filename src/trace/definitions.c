/* Indexes definitions by their ids; see definitions.h. */
#include "trace/definitions.h"

struct gct_definitions gct_definitions_new(size_t item_size)
{
    return (struct gct_definitions){.items = g_array_new(FALSE, FALSE, (guint)item_size),
                                    .item_size = item_size,
                                    .numbered = g_array_new(FALSE, FALSE, sizeof(guint)),
                                    .hashed = gct_keyed_array_new(sizeof(guint)),
                                    .reused = gct_keyed_array_new(sizeof(GArray *))};
}

void gct_definitions_clear(struct gct_definitions *all)
{
    for (guint i = 0; i < all->reused.items->len; i++)
        g_array_unref(g_array_index(all->reused.items, GArray *, i));
    gct_keyed_array_clear(&all->reused);
    gct_keyed_array_clear(&all->hashed);
    g_array_unref(all->numbered);
    g_array_unref(all->items);
}

static void note_reuse(struct gct_definitions *all, const struct gct_definition *first, guint index)
{
    GArray **indexes = gct_keyed_item(&all->reused, first->id);
    if (!*indexes) {
        guint first_index = (guint)gct_index_of_definition(all, first);
        *indexes = g_array_new(FALSE, FALSE, sizeof(guint));
        g_array_append_val(*indexes, first_index);
    }
    g_array_append_val(*indexes, index);
}

void *gct_define(struct gct_definitions *all, const void *item)
{
    uint64_t id = ((const struct gct_definition *)item)->id;
    guint index = all->items->len;
    const struct gct_definition *first = gct_first_definition(all, id);
    if (first)
        note_reuse(all, first, index);
    else if (id - 1 == all->numbered->len)
        g_array_append_val(all->numbered, index);
    else
        *(guint *)gct_keyed_item(&all->hashed, id) = index;
    g_array_append_vals(all->items, item, 1);
    return gct_definition_at(all, index);
}

void gct_definitions_remove_looked_up(struct gct_definitions *all)
{
    struct gct_definitions kept = gct_definitions_new(all->item_size);
    for (guint i = 0; i < all->items->len; i++) {
        const struct gct_definition *definition = gct_definition_at(all, i);
        if (definition->entry != GCT_LOOKED_UP)
            gct_define(&kept, definition);
    }
    gct_definitions_clear(all);
    *all = kept;
}

static struct gct_definition *item_of(const struct gct_definitions *all, const GArray *indexes,
                                      size_t at)
{
    return gct_definition_at(all, g_array_index(indexes, guint, at));
}

void *gct_find_definition_and_range(const struct gct_definitions *all, uint64_t id, uint64_t entry,
                                    struct gct_name *name)
{
    *name = (struct gct_name){NULL, 0, UINT64_MAX};
    GArray *const *reused = gct_keyed_find(&all->reused, id);
    if (!reused)
        return gct_first_definition(all, id);
    const GArray *indexes = *reused;
    size_t after = 1;
    for (size_t high = indexes->len; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (item_of(all, indexes, middle)->entry <= entry)
            after = middle + 1;
        else
            high = middle;
    }
    struct gct_definition *found = item_of(all, indexes, after - 1);
    if (after > 1)
        name->first_entry = found->entry;
    if (after < indexes->len)
        name->last_entry = item_of(all, indexes, after)->entry - 1;
    return found;
}

void *gct_find_definition(const struct gct_definitions *all, uint64_t id, uint64_t entry)
{
    struct gct_name unused;
    return gct_find_definition_and_range(all, id, entry, &unused);
}

struct gct_name gct_find_defined_text(const struct gct_definitions *all, uint64_t id,
                                      uint64_t entry)
{
    struct gct_name name;
    const struct gct_defined_text *found = gct_find_definition_and_range(all, id, entry, &name);
    name.text = found ? found->text : NULL;
    return name;
}
