/* Lists the files in a folder whose names are a base name and a number. */
#include "read/pieces.h"

#include "base/sorted.h"

#include <stdint.h>
#include <string.h>

struct piece {
    uint64_t number;
    char *path;
};

GPtrArray *gct_find_pieces(const char *base, bool *consecutive)
{
    static const char *const endings[] = {"", ".gz", ".zst", NULL};
    g_autofree char *folder = g_path_get_dirname(base);
    const char *stem = basename(base);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        const char *suffix = g_str_has_prefix(name, stem) ? name + strlen(stem) : "";
        char *ending = NULL;
        if (suffix[0] != '.' || !g_ascii_isdigit(suffix[1]))
            continue;
        uint64_t number = g_ascii_strtoull(suffix + 1, &ending, 10);
        if (g_strv_contains(endings, ending)) {
            struct piece piece = {number, g_strconcat(base, suffix, NULL)};
            g_array_append_val(pieces, piece);
        }
    }
    g_array_sort(pieces, gct_compare_keys);

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const struct piece *all = (const void *)pieces->data;
    *consecutive = true;
    for (guint i = 0; i < pieces->len; i++) {
        *consecutive &= all[i].number == all[0].number + i;
        g_ptr_array_add(paths, all[i].path);
    }
    return paths;
}
