/* Searches sorted definitions; see definitions.h. */
#include "trace/definitions.h"

#include "base/sorted.h"

static int compare_ids_then_entries(const void *left, const void *right)
{
    const struct gct_definition *a = left;
    const struct gct_definition *b = right;
    return a->id != b->id ? gct_order(a->id, b->id) : gct_order(a->entry, b->entry);
}

struct gct_definition *gct_find_definition(const GArray *all, uint64_t id, uint64_t entry)
{
    struct gct_definition *items = (void *)all->data;
    size_t after = gct_count_up_to(items, all->len, sizeof *items,
                                   &(struct gct_definition){.id = id, .entry = entry},
                                   compare_ids_then_entries);
    size_t at = after > 0 && items[after - 1].id == id ? after - 1 : after;
    return at < all->len && items[at].id == id ? &items[at] : NULL;
}
