/* Searches dpkg's lists of installed files; see debian_package.h. */
#include "symbols/debian_package.h"

#include "symbols/text_lists.h"

#include <stdlib.h>
#include <string.h>

#define LISTS_FOLDER "/var/lib/dpkg/info"

/* `line` is the path between two newlines. */
static bool lists_file(const char *list_name, const char *line)
{
    g_autofree char *path = g_build_filename(LISTS_FOLDER, list_name, NULL);
    g_autofree char *files = NULL;
    if (!g_file_get_contents(path, &files, NULL, NULL))
        return false;
    /* /lib is a link to /usr/lib, and a package may list its files under either. */
    g_autofree char *old_line =
        g_str_has_prefix(line, "\n/usr/") ? g_strconcat("\n", line + strlen("\n/usr"), NULL) : NULL;
    return strstr(files, line) || (old_line && strstr(files, old_line));
}

/* Returns what the package's name probably contains, such as "nix" for libnixexpr.so, and "libc"
 * for libc.so.6. */
static char *stem_of(const char *file)
{
    size_t length = strcspn(file, ".-_");
    if (g_str_has_prefix(file, "lib"))
        return length >= 6 ? g_strndup(file + 3, 3) : g_strndup(file, length);
    return g_strndup(file, MIN(length, 3));
}

static char *find_owner(const char *path)
{
    g_autofree char *line = g_strconcat("\n", path, "\n", NULL);
    g_autofree char *hint = stem_of(basename(path));
    g_autoptr(GDir) lists = g_dir_open(LISTS_FOLDER, 0, NULL);
    /* Reading all the lists takes tens of milliseconds, so similar names are tried first. */
    for (int similar = 1; lists && similar >= 0; similar--, g_dir_rewind(lists))
        for (const char *name = NULL; (name = g_dir_read_name(lists));)
            if (g_str_has_suffix(name, ".list") && (strstr(name, hint) != NULL) == similar &&
                lists_file(name, line))
                return g_strndup(name, MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
    return NULL;
}

char *gct_debug_package_of(const char *path)
{
    /* These packages are older than the automatic ones. */
    static const char *const exceptions[][2] = {{"libc6", "libc6-dbg"},
                                                {"mono-runtime-sgen", "mono-runtime-dbg"}};
    g_autofree char *real_path = realpath(path, NULL);
    if (!real_path || g_str_has_prefix(real_path, "/usr/local/") ||
        !gct_has_any_prefix(real_path, GCT_TEXTS("/usr/", "/lib", "/bin/", "/sbin/")))
        return NULL;
    g_autofree char *owner = find_owner(real_path);
    for (size_t i = 0; owner && i < G_N_ELEMENTS(exceptions); i++)
        if (strcmp(owner, exceptions[i][0]) == 0)
            return g_strdup(exceptions[i][1]);
    return owner ? g_strconcat(owner, "-dbgsym", NULL) : NULL;
}
