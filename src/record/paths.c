/* Edits paths in fixed buffers, and reads folders with getdents64 into a buffer on the stack. */
#include "record/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *gct_output_suffix(const char *path)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

int gct_tag_path(const char *path, const char *place, const char *tag, char tagged[PATH_MAX])
{
    return gct_check_path_length(
        snprintf(tagged, PATH_MAX, "%.*s%s%s", (int)(place - path), path, tag, place));
}

void gct_visit_folder(int folder, gct_name_visitor *visit, void *state)
{
    alignas(struct dirent64) char entries[4096];
    for (ssize_t length = 0; (length = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            visit(folder, entry->d_name, state);
            at += entry->d_reclen;
        }
    }
}

void gct_visit_neighbours(const char *path, gct_name_visitor *visit, void *state)
{
    char folder_path[PATH_MAX];
    (void)snprintf(folder_path, sizeof folder_path, "%.*s", (int)(basename(path) - path), path);
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    gct_visit_folder(folder, visit, state);
    close(folder);
}
