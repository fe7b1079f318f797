/* Finds the separate files that hold a binary's debug information. It looks only on this machine,
 * and accepts a file only if that belongs to the same build. */
#ifndef GCT_SYMBOLS_DEBUG_FILE_H
#define GCT_SYMBOLS_DEBUG_FILE_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* Callbacks that look for the debug file by build id, and then by .gnu_debuglink. libdw's standard
 * ones would also ask debuginfod servers over the network. */
extern const Dwfl_Callbacks gct_local_debug_files;

/* Returns the folder of the file that has the module's DWARF, where relative links start. The
 * caller frees it. */
char *gct_folder_of_dwarf(Dwfl_Module *module, Dwarf *dwarf);

/* Debug information may refer, by .gnu_debugaltlink, to a file that several binaries share. Returns
 * that file's name if it is missing or is from another build, and otherwise NULL. */
const char *gct_missing_shared_debug_file(Dwarf *dwarf, const char *folder);

/* Returns the name of a unit's .dwo file, or NULL if the unit is not the skeleton of a split one.
 */
const char *gct_split_file_name(Dwarf_Die *skeleton);

/* Returns the unit from that file. Its `addr` is NULL if no file has it. */
Dwarf_Die gct_find_split_unit(Dwarf_Die *skeleton, const char *folder);

/* Opens a regular file for reading, and never blocks on any other. Returns -1 with errno set. */
int gct_open_regular_file(const char *path);

#endif
