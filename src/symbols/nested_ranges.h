/* Finds the innermost of a set of address ranges that contains an address. */
#ifndef GCT_SYMBOLS_NESTED_RANGES_H
#define GCT_SYMBOLS_NESTED_RANGES_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdint.h>

#define GCT_NO_ITEM UINT32_MAX

GArray *gct_ranges_new(void);

/* Adds the ranges of a DWARF entry, and returns whether it has any. `item` is the caller's number
 * for the entry, and must be higher than that of any entry around it. `unit_base` is 0, unless
 * libdw does not know the base address of the entry's unit. */
gboolean gct_ranges_add(GArray *ranges, Dwarf_Die *entry, Dwarf_Addr unit_base, uint32_t item);

/* Call this between the last addition and the first search. */
void gct_ranges_finish(GArray *ranges);

/* Returns the item of the innermost range, or GCT_NO_ITEM. */
uint32_t gct_ranges_find(const GArray *ranges, uint64_t address);

#endif
