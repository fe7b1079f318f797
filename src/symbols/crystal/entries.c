/* Walks the tree of each unit once; see entries.h. */
#include "symbols/crystal/entries.h"

struct walk {
    gct_entry_visitor *visit;
    void *data;
    uint64_t header_address;
    Dwarf_Off last; /* the offset of the last entry that was visited */
};

/* In a damaged file, a sibling may lead back to entries that were visited as children. */
// NOLINTNEXTLINE(misc-no-recursion)
static void visit_children(struct walk *walk, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die entry;
    for (int end = depth == 0 || dwarf_child(parent, &entry);
         !end && dwarf_dieoffset(&entry) > walk->last; end = dwarf_siblingof(&entry, &entry)) {
        walk->last = dwarf_dieoffset(&entry);
        walk->visit(&entry, walk->header_address, walk->data);
        visit_children(walk, &entry, depth - 1);
    }
}

void gct_visit_entries(gct_binary *binary, unsigned depth, gct_entry_visitor *visit, void *data)
{
    struct walk walk = {.visit = visit, .data = data};
    Dwarf *dwarf = gct_binary_dwarf(binary, &walk.header_address);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        walk.last = 0;
        if (unit.addr)
            visit_children(&walk, &unit, depth);
    }
}

Dwarf_Die gct_entry_at(gct_binary *binary, uint64_t offset)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct gct_source_place));
    gct_binary_source_at(binary, offset, places);
    return places->len ? g_array_index(places, struct gct_source_place, places->len - 1).die
                       : (Dwarf_Die){0};
}
