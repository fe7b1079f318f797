/* Names a program and its script or assembly, without the other arguments, which may hold secrets.
 */
#ifndef GCT_RECORD_PROGRAM_H
#define GCT_RECORD_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

/* Returns whether the name has the suffix of a source file or an assembly. */
bool gct_has_script_suffix(const char *name);

/* Writes the name of the calling process, such as "mono app.exe", given its `arguments`: `length`
 * bytes of words that each end in a NUL. The script is the first argument that names an existing
 * file which is executable or has such a suffix. It does not allocate. */
void gct_name_program(const char *arguments, size_t length, char *name, size_t size);

#endif
