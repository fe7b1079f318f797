/* Adds up the sizes of a snapshot's objects by type, and compares two such sums. */
#include "analyze/heap/type_losses.h"

#include "base/arithmetic.h"

/* A loss counts if it is this fraction of the larger snapshot, which is less than the smallest leak
 * worth finding. A runtime lets go of a few objects of its own, so it must also reach this size. */
#define LEAST_LOSS_DIVISOR 32U
#define LEAST_LOSS_BYTES 4096U

struct gct_type_sizes gct_type_sizes_new(void)
{
    return (struct gct_type_sizes){gct_keyed_array_new(sizeof(struct gct_type_size)), 0};
}

void gct_type_sizes_clear(struct gct_type_sizes *sizes)
{
    gct_keyed_array_clear(&sizes->by_vtable);
}

void gct_type_sizes_add(struct gct_type_sizes *sizes,
                        const struct gct_snapshot_object_fields *object)
{
    struct gct_type_size *type = gct_keyed_item(&sizes->by_vtable, object->vtable);
    *type = (struct gct_type_size){object->vtable, gct_capped_sum(type->bytes, object->size)};
    sizes->total = gct_capped_sum(sizes->total, object->size);
}

bool gct_has_lost_much(const struct gct_type_sizes *earlier, const struct gct_type_sizes *later)
{
    /* The loop is over the later types, so that comparing many snapshots with one large earlier
     * snapshot takes no longer than reading them. */
    uint64_t kept = 0;
    const GArray *types = later->by_vtable.items;
    for (guint i = 0; i < types->len; i++) {
        const struct gct_type_size *now = &g_array_index(types, struct gct_type_size, i);
        const struct gct_type_size *before = gct_keyed_find(&earlier->by_vtable, now->vtable);
        kept = gct_capped_sum(kept, before ? MIN(before->bytes, now->bytes) : 0);
    }
    uint64_t lost = earlier->total - kept;
    return lost >= LEAST_LOSS_BYTES &&
           lost >= MAX(earlier->total, later->total) / LEAST_LOSS_DIVISOR;
}
