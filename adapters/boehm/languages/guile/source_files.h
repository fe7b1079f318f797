/* Finds the source files that images name, and says whose they are. */
#ifndef GCT_GUILE_SOURCE_FILES_H
#define GCT_GUILE_SOURCE_FILES_H

#include <gctrail/role.h>

#include <stdbool.h>
#include <stddef.h>

struct gct_guile_source_file {
    const char *path; /* the name from the image, if the file was not found */
    enum gct_role role;
};

/* Looks for a file as Guile would at this moment. It calls malloc, and the result is never freed.
 * `name` must last for good. */
struct gct_guile_source_file gct_guile_find_source(const char *name);

/* If the top-level form that contains `line` is a definition, such as `(define-method (area`,
 * copies the name that it defines and returns true. It reads the
 * file, and may run in a signal handler. */
bool gct_guile_read_defined_name(const char *path, unsigned line, char *name, size_t capacity);

#endif
