/* Finds the source files that images name, and says whose they are. */
#ifndef GCT_GUILE_SOURCE_FILES_H
#define GCT_GUILE_SOURCE_FILES_H

#include <gctrail/role.h>

#include <stdbool.h>

struct gct_guile_source_file {
    const char *path; /* the name from the image, if the file was not found */
    enum gct_role role;
};

/* Looks for a file as Guile would at this moment. It calls malloc, and the result is never freed.
 * `name` must last for good. */
struct gct_guile_source_file gct_guile_find_source(const char *name);

/* Whether that function has found a file such as "ice-9/match.scm" to be one of Guile's own. This
 * one takes no lock and makes no system call. */
bool gct_guile_is_library_file(const char *name);

#endif
