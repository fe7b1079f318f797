/* Sorts ranges by their start, and links each to the one around it; see nested_ranges.h. */
#include "symbols/nested_ranges.h"

#include "base/sorted.h"

#include <dwarf.h>

struct range {
    uint64_t start; /* first, because ranges are searched by it */
    uint64_t end;
    uint32_t item;
    uint32_t outer; /* the index of the last earlier range that contains `start` */
};

GArray *gct_ranges_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct range));
}

gboolean gct_ranges_add(GArray *ranges, Dwarf_Die *entry, Dwarf_Addr unit_base, uint32_t item)
{
    guint before = ranges->len;
    Dwarf_Addr base = 0;
    struct range range = {.item = item};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &range.start, &range.end)) > 0;) {
        Dwarf_Addr shift = unit_base && !base && dwarf_hasattr(entry, DW_AT_ranges) ? unit_base : 0;
        range.start += shift;
        range.end += shift;
        /* A linker moves the code that it has discarded to the address 0 or 1. */
        if (range.start > 1 && range.start < range.end)
            g_array_append_val(ranges, range);
    }
    return ranges->len > before;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return a->start != b->start ? gct_order(a->start, b->start) : gct_order(a->item, b->item);
}

/* Returns the first range that contains the address, going outwards from `index`. */
static uint32_t leave_until_inside(const GArray *ranges, uint32_t index, uint64_t address)
{
    const struct range *all = (const void *)ranges->data;
    while (index != GCT_NO_ITEM && all[index].end <= address)
        index = all[index].outer;
    return index;
}

void gct_ranges_finish(GArray *ranges)
{
    g_array_sort(ranges, compare_ranges);
    struct range *all = (void *)ranges->data;
    for (uint32_t i = 0; i < ranges->len; i++)
        all[i].outer = i > 0 ? leave_until_inside(ranges, i - 1, all[i].start) : GCT_NO_ITEM;
}

uint32_t gct_ranges_find(const GArray *ranges, uint64_t address)
{
    const struct range *all = (const void *)ranges->data;
    size_t after = gct_count_keys_up_to(all, ranges->len, sizeof *all, address);
    uint32_t index =
        after > 0 ? leave_until_inside(ranges, (uint32_t)after - 1, address) : GCT_NO_ITEM;
    return index == GCT_NO_ITEM ? GCT_NO_ITEM : all[index].item;
}
