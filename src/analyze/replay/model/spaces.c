/* Keeps nested spaces in their layers. */
#include "analyze/replay/model/spaces.h"

void gct_spaces_clear(struct gct_spaces *spaces)
{
    for (size_t i = 0; i < spaces->layer_count; i++)
        gct_range_set_clear(&spaces->layers[i]);
}

static bool strictly_encloses(struct gct_address_range outer, struct gct_address_range inner)
{
    return outer.size > inner.size && gct_range_covers(outer, inner);
}

static bool replaces(const struct gct_space *added, const struct gct_space *old)
{
    bool shares_an_end = added->extent.start == old->extent.start ||
                         gct_range_end(added->extent) == gct_range_end(old->extent);
    return (shares_an_end && added->name_hash == old->name_hash) ||
           (!strictly_encloses(added->extent, old->extent) &&
            !strictly_encloses(old->extent, added->extent));
}

/* A space that is replaced contains the first or the last byte of the new one. */
static void remove_replaced(struct gct_range_set *layer, const struct gct_space *added)
{
    const uint64_t ends[] = {added->extent.start, gct_range_end(added->extent) - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        struct gct_space *old = gct_range_set_find(layer, ends[i]);
        if (old && replaces(added, old))
            gct_range_set_remove(layer, &old->extent);
    }
}

/* Puts the space in a layer. If an enclosing space is there, that one moves up in the same way. */
static void insert(struct gct_spaces *spaces, struct gct_space space, size_t index)
{
    for (; index < GCT_MAX_SPACE_DEPTH; index++) {
        struct gct_range_set *layer = &spaces->layers[index];
        if (index == spaces->layer_count) {
            gct_range_set_init(layer, g_free);
            spaces->layer_count++;
        }
        struct gct_space *outer = gct_range_set_find(layer, space.extent.start);
        const struct gct_space displaced = outer ? *outer : (struct gct_space){0};
        if (outer)
            gct_range_set_remove(layer, &outer->extent);
        gct_range_set_add(layer, g_memdup2(&space, sizeof space));
        if (displaced.extent.size == 0)
            return;
        space = displaced;
    }
    spaces->is_too_deep = true;
}

void gct_spaces_add(struct gct_spaces *spaces, struct gct_space space)
{
    if (space.extent.size == 0)
        return;
    size_t index = 0;
    for (size_t i = 0; i < spaces->layer_count; i++) {
        remove_replaced(&spaces->layers[i], &space);
        const struct gct_space *other = gct_range_set_overlapping(&spaces->layers[i], space.extent);
        if (other && gct_range_covers(space.extent, other->extent))
            index = i + 1;
    }
    insert(spaces, space, index);
}

void gct_spaces_remove(struct gct_spaces *spaces, struct gct_address_range range)
{
    for (size_t i = 0; i < spaces->layer_count; i++) {
        const struct gct_space *space = gct_range_set_find(&spaces->layers[i], range.start);
        if (!space || !strictly_encloses(space->extent, range))
            gct_range_set_remove_overlapping(&spaces->layers[i], range);
    }
}

static gboolean list_space(void *start, void *space, void *list)
{
    (void)start;
    g_array_append_vals(list, space, 1);
    return FALSE;
}

void gct_spaces_list(const struct gct_spaces *spaces, GArray *list)
{
    for (size_t i = 0; i < spaces->layer_count; i++)
        g_tree_foreach(spaces->layers[i].tree, list_space, list);
}
