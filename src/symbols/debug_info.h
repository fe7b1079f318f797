/* Finds the source lines that an instruction comes from, using a file's DWARF debug information. A
 * compilation unit is indexed when the first address in it is looked up. */
#ifndef GCT_SYMBOLS_DEBUG_INFO_H
#define GCT_SYMBOLS_DEBUG_INFO_H

#include "symbols/source_place.h"

#include <elfutils/libdw.h>
#include <glib.h>

typedef struct gct_debug_info gct_debug_info;

/* `dwarf` must outlive the result. `folder` is from gct_folder_of_dwarf. */
gct_debug_info *gct_debug_info_new(Dwarf *dwarf, const char *binary_path, const char *folder);
void gct_debug_info_free(gct_debug_info *info);

/* Appends to `places` the struct gct_source_place of the function at `address`, and then of those
 * into which that was inlined. It leaves out their `function` and `role`. A place has no `symbol`
 * if only its line is known. The texts are valid as long as `info`. */
void gct_debug_info_find(gct_debug_info *info, Dwarf_Addr address, GArray *places);

/* Returns the path of a .dwo file that a look-up has needed and not found, or NULL. */
const char *gct_debug_info_missing_file(const gct_debug_info *info);

#endif
