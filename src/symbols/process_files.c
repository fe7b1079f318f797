/* Follows the links in /proc that may lead to a mapped file; see process_files.h and proc(5). */
#include "symbols/process_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_HELD_FILES 256U

/* The links are named after their ranges. Following one takes CAP_CHECKPOINT_RESTORE or
 * CAP_SYS_ADMIN, but nothing else leads to a library that has been replaced. */
static void add_mapped_file(GPtrArray *paths, int pid, uint64_t address)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/map_files", pid);
    g_autofree char *start = g_strdup_printf("%" PRIx64 "-", address);
    g_autoptr(GDir) links = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; links && (name = g_dir_read_name(links));)
        if (g_str_has_prefix(name, start))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
}

GPtrArray *gct_paths_through_process(int pid, const struct gct_mapping *mapping)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (*mapping->path == '/')
        g_ptr_array_add(paths, g_strdup_printf("/proc/%d/root%s", pid, mapping->path));
    g_ptr_array_add(paths, g_strdup_printf("/proc/%d/exe", pid));
    add_mapped_file(paths, pid, mapping->address);
    return paths;
}

static bool is_held(const GArray *held, const struct stat *file)
{
    struct stat other;
    for (guint i = 0; i < held->len; i++)
        if (fstat(g_array_index(held, int, i), &other) == 0 && other.st_dev == file->st_dev &&
            other.st_ino == file->st_ino)
            return true;
    return false;
}

/* Frees `path`. O_PATH only keeps the file in existence, and has no effect on a device. */
static void hold(GArray *held, char *path)
{
    int fd = held->len < MAX_HELD_FILES ? open(path, O_PATH | O_CLOEXEC) : -1;
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && !is_held(held, &file))
        g_array_append_val(held, fd);
    else if (fd >= 0)
        close(fd);
    g_free(path);
}

void gct_hold_files_of_process(int pid, GArray *held)
{
    hold(held, g_strdup_printf("/proc/%d/exe", pid));
    g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", pid);
    g_autofree char *maps = NULL;
    g_file_get_contents(maps_path, &maps, NULL, NULL);
    /* A line begins with a range and permissions such as "r-xp", and may end with a path. */
    for (char *rest = maps, *line = NULL; (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, '/');
        if (path && g_strstr_len(line, path - line, "xp "))
            hold(held, g_strdup_printf("/proc/%d/root%s", pid, path));
    }
}
