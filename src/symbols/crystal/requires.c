/* Follows `require` to files; see requires.h. */
#include "symbols/crystal/requires.h"

#include "symbols/crystal/syntax.h"

#include <string.h>

// NOLINTNEXTLINE(misc-no-recursion)
static void add_files_in(const char *folder, bool is_recursive, GPtrArray *paths)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".cr"))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (is_recursive && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_files_in(path, true, paths);
    }
}

void gct_crystal_add_required_files(gct_crystal_sources *sources, const char *path,
                                    GPtrArray *paths)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *text = NULL;
    for (unsigned line = 1; (text = gct_crystal_line(sources, path, line)); line++) {
        const char *quoted = gct_crystal_after_word(text, "require");
        if (!quoted || !g_str_has_prefix(quoted, "\"."))
            continue;
        g_autofree char *written = g_strndup(quoted + 1, strcspn(quoted + 1, "\"*"));
        g_autofree char *stem = g_canonicalize_filename(written, folder);
        const char *stars = quoted + 1 + strlen(written);
        g_autofree char *file = g_strconcat(stem, g_str_has_suffix(stem, ".cr") ? "" : ".cr", NULL);
        if (*stars == '*')
            add_files_in(stem, stars[1] == '*', paths);
        else if (g_file_test(file, G_FILE_TEST_EXISTS))
            g_ptr_array_add(paths, g_steal_pointer(&file));
        else
            g_ptr_array_add(paths, g_build_filename(stem, basename(file), NULL));
    }
}
