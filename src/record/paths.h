/* Builds the names of trace files, and lists folders. Nothing here allocates, as opendir would, so
 * the drain may use these functions. */
#ifndef GCT_RECORD_PATHS_H
#define GCT_RECORD_PATHS_H

#include <errno.h>
#include <limits.h>

/* Takes the result of snprintf into PATH_MAX bytes, and returns 0 or ENAMETOOLONG. */
static inline int gct_check_path_length(int length)
{
    return length >= 0 && length < PATH_MAX ? 0 : ENAMETOOLONG;
}

/* Returns the suffix of `path`, such as ".gct", or the end of `path` if it has none. A tag such as
 * the process id is inserted there. */
const char *gct_output_suffix(const char *path);

/* Makes `tagged` a copy of `path` with `tag` inserted at `place`, which points into `path`. Returns
 * 0 or ENAMETOOLONG. */
int gct_tag_path(const char *path, const char *place, const char *tag, char tagged[PATH_MAX]);

typedef void gct_name_visitor(int folder, const char *name, void *state);

/* Calls `visit` with each name in the open `folder`, from the descriptor's position on. */
void gct_visit_folder(int folder, gct_name_visitor *visit, void *state);

/* Calls `visit` with each name in the folder that holds `path`, which is absolute. `folder` is a
 * descriptor of that folder. A folder that cannot be read counts as empty. */
void gct_visit_neighbours(const char *path, gct_name_visitor *visit, void *state);

#endif
