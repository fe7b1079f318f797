/* Searches root ranges with a segment tree, whose leaves are the ranges sorted by their start. Each
 * node records which selected range in its subtree has the highest end, so a search can skip every
 * subtree that ends before the address. */
#include "analyze/heap/root_ranges.h"

#include "base/numbering.h"

/* An entry at which a range begins or ends. */
struct change {
    uint64_t entry;
    uint32_t range;
};

struct gct_root_ranges {
    GArray *all;     /* sorted by start, then by entry */
    GArray *changes; /* sorted by entry */
    /* Node 1 is the root, node i has the children 2i and 2i + 1, and range i is at `leaves + i`.
     * A node holds the index of a range, or GCT_NONE. */
    uint32_t *nodes;
    size_t leaves;
    uint64_t first_entry; /* the selection is from this entry to `last_entry` */
    uint64_t last_entry;
};

static struct gct_root_range *range_at(const gct_root_ranges *ranges, size_t index)
{
    return &g_array_index(ranges->all, struct gct_root_range, index);
}

/* Sets each `last_entry`, and removes the items that only unregister a range. */
static void close_ranges(GArray *ranges)
{
    g_array_sort(ranges, gct_compare_keys); /* GLib's sort is stable */
    struct gct_root_range *all = (void *)ranges->data;
    guint kept = 0;
    for (guint i = 0; i < ranges->len; i++) {
        bool is_ended = i + 1 < ranges->len && all[i + 1].start == all[i].start;
        all[i].last_entry = is_ended ? all[i + 1].first_entry : UINT64_MAX;
        if (all[i].name)
            all[kept++] = all[i];
    }
    g_array_set_size(ranges, kept);
}

gct_root_ranges *gct_root_ranges_new(GArray *registrations)
{
    close_ranges(registrations);
    gct_root_ranges *ranges = g_new(gct_root_ranges, 1);
    size_t leaves = (size_t)1 << g_bit_storage(registrations->len);
    *ranges = (gct_root_ranges){.all = registrations,
                                .changes = g_array_new(FALSE, FALSE, sizeof(struct change)),
                                .nodes = gct_new_nones(2 * leaves),
                                .leaves = leaves};
    for (uint32_t i = 0; i < registrations->len; i++) {
        const struct gct_root_range *range = range_at(ranges, i);
        const struct change changes[] = {{range->first_entry, i}, {range->last_entry, i}};
        g_array_append_vals(ranges->changes, changes, range->last_entry < UINT64_MAX ? 2 : 1);
    }
    g_array_sort(ranges->changes, gct_compare_keys);
    return ranges;
}

void gct_root_ranges_free(gct_root_ranges *ranges)
{
    g_free(ranges->nodes);
    g_array_unref(ranges->changes);
    g_array_unref(ranges->all);
    g_free(ranges);
}

static bool reaches(const gct_root_ranges *ranges, size_t node, uint64_t address)
{
    uint32_t range = ranges->nodes[node];
    return range != GCT_NONE && range_at(ranges, range)->last >= address;
}

static void update(gct_root_ranges *ranges, uint32_t index)
{
    const struct gct_root_range *range = range_at(ranges, index);
    bool is_selected =
        range->first_entry <= ranges->last_entry && range->last_entry >= ranges->first_entry;
    uint32_t *nodes = ranges->nodes;
    size_t node = ranges->leaves + index;
    nodes[node] = is_selected ? index : GCT_NONE;
    for (; node > 1; node /= 2) {
        bool sibling_wins = nodes[node] == GCT_NONE ||
                            reaches(ranges, node ^ 1, range_at(ranges, nodes[node])->last);
        nodes[node / 2] = nodes[sibling_wins ? node ^ 1 : node];
    }
}

/* Updates the ranges that begin or end between two entries, which may come in either order. */
static void update_between(gct_root_ranges *ranges, uint64_t one, uint64_t other)
{
    const struct change *changes = (const void *)ranges->changes->data;
    uint64_t low = MIN(one, other);
    size_t first =
        low > 0 ? gct_count_keys_up_to(changes, ranges->changes->len, sizeof *changes, low - 1) : 0;
    for (size_t i = first; i < ranges->changes->len && changes[i].entry <= MAX(one, other); i++)
        update(ranges, changes[i].range);
}

void gct_root_ranges_select(gct_root_ranges *ranges, uint64_t first_entry, uint64_t last_entry)
{
    uint64_t old_first = ranges->first_entry;
    uint64_t old_last = ranges->last_entry;
    ranges->first_entry = first_entry;
    ranges->last_entry = last_entry;
    update_between(ranges, old_first, first_entry);
    update_between(ranges, old_last, last_entry);
}

const struct gct_root_range *gct_root_range_around(const gct_root_ranges *ranges, uint64_t address)
{
    /* Climb from the first range that starts above the address, until a left sibling reaches it. */
    size_t node = ranges->leaves + gct_count_keys_up_to(ranges->all->data, ranges->all->len,
                                                        sizeof(struct gct_root_range), address);
    while (node > 1 && !(node % 2 == 1 && reaches(ranges, node - 1, address)))
        node /= 2;
    if (node == 1)
        return NULL;
    /* Descend into that sibling, to the right wherever possible. */
    for (node--; node < ranges->leaves;)
        node = 2 * node + reaches(ranges, 2 * node + 1, address);
    return range_at(ranges, ranges->nodes[node]);
}
