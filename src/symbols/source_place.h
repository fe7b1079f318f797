/* Where in the source an instruction comes from, by a file's DWARF. */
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

/* The function there, and those that it was inlined in, innermost first; to be freed. What was
 * inlined from the system's headers is left out. It is empty if the file does not tell. */
GArray *gct_find_source_places(Dwfl_Module *module, Dwarf_Addr address);

#endif
