/* Visits the entries of a binary's debug information. */
#ifndef GCT_SYMBOLS_CRYSTAL_ENTRIES_H
#define GCT_SYMBOLS_CRYSTAL_ENTRIES_H

#include "symbols/binary.h"

/* An offset in the binary plus `header_address` is an address in the entry. */
typedef void gct_entry_visitor(Dwarf_Die *entry, uint64_t header_address, void *data);

/* Visits the entries down to `depth`, where 1 means the children of the units. */
void gct_visit_entries(gct_binary *binary, unsigned depth, gct_entry_visitor *visit, void *data);

/* Returns the entry of the function that begins at `offset`. It has no `addr` if there is none. */
Dwarf_Die gct_entry_at(gct_binary *binary, uint64_t offset);

#endif
