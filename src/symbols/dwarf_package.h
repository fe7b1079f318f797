/* Reads a DWARF package, which is a .dwp file that holds all the .dwo files of a program. libdw
 * does that by itself only from version 0.191 on. The format is in section 7.3.5 of DWARF 5. */
#ifndef GCT_SYMBOLS_DWARF_PACKAGE_H
#define GCT_SYMBOLS_DWARF_PACKAGE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

typedef struct gct_dwarf_package gct_dwarf_package;

/* Opens the package beside the binary, or returns NULL. */
gct_dwarf_package *gct_dwarf_package_open(const char *binary_path);
void gct_dwarf_package_close(gct_dwarf_package *package);

/* Finds the split unit that has the skeleton's id. It is valid until the package is closed. libdw
 * does not know its skeleton, so the caller must supply the base address of its ranges. */
bool gct_dwarf_package_find(gct_dwarf_package *package, Dwarf_Die *skeleton, Dwarf_Die *unit);

#endif
