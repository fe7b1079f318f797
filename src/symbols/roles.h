/* Decides whose code a native frame is, by the rules for C and C++. Code is the program's own
 * unless something shows otherwise, so a program keeps its sites in its shared libraries and
 * plugins. */
#ifndef GCT_SYMBOLS_ROLES_H
#define GCT_SYMBOLS_ROLES_H

#include "symbols/binary.h"

/* Returns the role that all the code in this file has, or GCT_ROLE_PROGRAM if it may vary. */
enum gct_role gct_role_of_file(const char *path);

/* Returns the role of libgc or the recorder if the code at `offset` is part of one that was linked
 * into the binary, or else GCT_ROLE_PROGRAM. */
enum gct_role gct_role_of_linked_code(gct_binary *binary, uint64_t offset);

/* Judges a function by its source file and by its name, as gct_bare_name gives that. */
enum gct_role gct_role_of_function(const char *bare_name, const struct gct_source_place *place);

#endif
