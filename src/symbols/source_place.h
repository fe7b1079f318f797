/* Finds the source line that an instruction comes from, using a file's DWARF debug information. */
#ifndef GCT_SYMBOLS_SOURCE_PLACE_H
#define GCT_SYMBOLS_SOURCE_PLACE_H

#include <elfutils/libdwfl.h>
#include <glib.h>
#include <stdbool.h>

/* The texts are valid as long as the module. */
struct gct_source_place {
    const char *function; /* perhaps mangled */
    bool is_inlined;
    const char *file;
    int line;
};

/* Returns an array of struct gct_source_place, which the caller frees. It has the function at
 * `address`, and then those into which that was inlined. Functions that were inlined from system
 * headers are left out. The array is empty if the file has no debug information for the address. */
GArray *gct_find_source_places(Dwfl_Module *module, Dwarf_Addr address);

#endif
