/* Lists the links in /proc that may lead to a mapped file; see process_files.h and proc(5). */
#include "symbols/process_files.h"

#include <inttypes.h>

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
