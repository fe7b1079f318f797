/* Where in the source an instruction comes from, by a file's DWARF. */
#ifndef GCT_SYMBOLS_SOURCE_PLACE_H
#define GCT_SYMBOLS_SOURCE_PLACE_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* The texts are valid as long as the module. */
struct gct_source_place {
    const char *function; /* perhaps mangled */
    bool is_inlined;
    const char *file;
    int line;
};

/* The innermost function there, except that what was inlined from the system's headers counts as
 * the line that used it. False if the file does not tell. */
bool gct_find_source_place(Dwfl_Module *module, Dwarf_Addr address, struct gct_source_place *place);

#endif
