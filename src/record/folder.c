/* Reads a folder with getdents64, into a buffer on the stack. */
#include "record/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void gct_visit_neighbours(const char *path,
                          void (*visit)(int folder, const char *name, void *state), void *state)
{
    char folder_path[PATH_MAX];
    (void)snprintf(folder_path, sizeof folder_path, "%.*s", (int)(basename(path) - path), path);
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    alignas(struct dirent64) char entries[4096];
    for (ssize_t length = 0; (length = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            visit(folder, entry->d_name, state);
            at += entry->d_reclen;
        }
    }
    close(folder);
}
