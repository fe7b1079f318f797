/* Lists a folder without allocating, which opendir would do. The drain thread may use it. */
#ifndef GCT_RECORD_FOLDER_H
#define GCT_RECORD_FOLDER_H

/* Calls `visit` with each name in the folder that holds `path`, which is absolute. `folder` is a
 * descriptor of that folder. A folder that cannot be read counts as empty. */
void gct_visit_neighbours(const char *path,
                          void (*visit)(int folder, const char *name, void *state), void *state);

#endif
